"""Unknowns that are jointly normal given the rest, integrated out exactly.

`sufficient` makes many observations few. `block` finds the unknowns, and states the model as `rows`. `peeling` removes
those that few rows hold, and a core the rest: `choice` takes one from `core`, `pencil` or `spectral`. `marginal` puts
them back for a question, and `misfit` bounds what they leave.
"""
