"""Unknowns that are jointly normal given the rest, integrated out exactly.

`block` finds them, and states the model as `rows`. `peeling` removes those that few rows hold, and `core` the dense
remainder. `posterior` puts them back for a question.
"""
