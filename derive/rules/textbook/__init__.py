"""The derivations that courses teach, written as a book writes them: in letters first, and then in numbers.

`page` holds what has been written, `laws` finds the law of a quantity, and `summaries` answers a question from it.
These work on terms; only `calculus` uses SymPy. What is not covered keeps the steps of the general rules.
"""
