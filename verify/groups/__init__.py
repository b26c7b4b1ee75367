"""The conditional distribution of one group's random effects in a GLMM, enclosed in balls.

summary               `enclose_group`: everything that is asked about a group, which is one of the next three
lone, pairs, normal   counts with one effect or with two, and normal responses
families, covariance  each response family, for any `arithmetic`; and the prior of two effects
values                what is asked, and values with their proofs
exact                 the rows in rational arithmetic, and the symmetries and zeros that it settles
cumulative, panelled  intervals and P(b > 0), by a Fourier series or by panels
responses             means on the scale of the response
saturated             where the outcome was all but certain, and the mean and the log evidence are next to 0
maximum, scores       the marginal likelihood of all groups: a local maximum, from each group's derivatives
hermite               the nodes of the approximations that the exact evidence is compared with
"""
