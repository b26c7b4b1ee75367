"""Derivations for models whose observations tie several unknowns together. Like the textbook's, they use no SymPy.

`reading` folds a model's statements into `nodes`, one for each plate. `linear_model`, `chains`, `dirichlet` and
`networks` derive the closed forms that books have, and `marginals` hands a named law to the textbook's steps.
Any other model goes through `elimination` as far as algebra does, and `remainder` writes the integral that is left.
"""
