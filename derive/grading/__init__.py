"""Grading another implementation against verified values, and saying what is wrong with it.

accuracy        one double against one reference: relative error, correct digits, ulps
regions         where in the inputs the failures lie
slips           known slips, named only when they fit
misreadings     a model restated as a slip would have it; `conventions` does so for sample quantiles
result          the grade of many rows; `text` and `plot` show it
models, groups  the entry points: a model's question over rows, and a GLMM's groups
search          looking for failing inputs, given only their ranges
distributions   SciPy's distributions, as models (`scipy.toml`) to search; `scoreboard` is their grade
claims          a package's output for the groups, by quantity, group and effect
curvature       the references for a random slope that only grading needs
"""
