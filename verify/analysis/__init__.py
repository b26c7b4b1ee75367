"""Roots, integrals and sums of expressions in one variable, each with a rigorous enclosure."""
