"""Bounds on an expression over many boxes at once, in NumPy's doubles, rounded outward. They give no printed digit.

forms      what is known of a function on a box and beside it, and the arithmetic of that
curves     the functions of one argument; `bessel` is one more
tables     inner integrals
others     the functions that have no curve
bounds     an expression as a list of such operations, with terms that have one of `shapes` as one array
"""
