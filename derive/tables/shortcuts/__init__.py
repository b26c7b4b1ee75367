"""Shapes of model that are recognised once, and then enclosed row by row without the general integrator.

Each is a proof in ball arithmetic, and the tests hold it against the general verifier. Whatever a shortcut does not
settle, bad parameters included, is left to that verifier.

one_family   one variable of a continuous family, perhaps truncated
one_effect   a normal unknown behind binomial or Poisson counts, which is one group of a GLMM
rounding     chooses a shortcut, and raises its precision until the digits are certain
"""
