"""Derivations: general rules that rewrite means, one textbook step at a time."""
