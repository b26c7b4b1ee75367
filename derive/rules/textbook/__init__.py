"""The derivations that courses teach, written as a book writes them: in letters first, and then in numbers.

These work on terms, and use no SymPy. `page` holds what has been written, `laws` finds the law of a quantity, and
`summaries` answers a question from it. What they do not cover keeps the steps of the general rules.
"""
