"""Checking the steps that speak of several unknowns at once, in doubles.

The verifier has no notation for plates and matrices, and should not need the rules' own reduction of a model. So an
identity is tested at seeded points, and the integral that is left is taken by a plain rule and held against the
verifier's value. This guards what is shown. No printed digit rests on it.
"""
