"""Verified reference values: a model's questions over many rows of inputs.

names       which of a model's names are free
grid        the values that `--grid` stands for
inputs      a file's rows and a grid, bound to the free names
evaluation  the verified answers for one row; this is what a worker runs
shortcuts   common shapes of model, enclosed without the general integrator
tabulate    the entry point, and `result` what it returns
formulas    the closed forms, derived once for the whole table
"""
