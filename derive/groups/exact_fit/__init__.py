"""`--fit`: the maximum of the exact marginal likelihood, for a model with one random effect.

likelihood   its value, gradient and Hessian in doubles
search       Newton's method on those, and the sd's profile interval
estimates    the maximum, proven by the verifier, beside the exported estimates
average      each group's effect, averaged over the parameters' uncertainty
"""
