"""Every group's random effect in a fitted GLMM: `predict_groups`, behind `derive groups`.

request, data       what is asked, and the rows, both validated
predict             chooses the speed, and gathers a `result`
precise             any number of digits: `verify.groups`, and `slopes` on top of it
fast/               doubles, a block of groups at a time
output, plot        a result as text or as a figure
explain             one group as model text
"""
