"""Every group's random effect in a fitted GLMM: `predict_groups`, behind `derive groups`.

request, data       what is asked, and the rows, both validated
exported            a fit from R, as `export_fit.R` writes it
fitted              a model from either source
agreement           the exported modes, held against ours
predict             chooses the speed, and gathers a `result`
precise             any number of digits, from the verifier
fast/               doubles, a block of groups at a time
exact_fit/          the maximum of the exact likelihood, which `comparison` sets beside the exported estimates
output, plot        a result as text or as a figure
explain             one group as model text
"""
