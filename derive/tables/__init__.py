"""Verified reference values: a model's questions over many rows of inputs.

names       which of a model's names are free
grid        the values that `--grid` stands for
inputs      a file's rows and a grid, bound to the free names
evaluation  the verified answers for one row; this is what a worker runs
ranges      the values that `--search` stands for, and `hard` the inputs that are drawn from them
tabulate    the entry point, and `result` what it returns
formulas    the closed forms, derived once for the whole table
"""
