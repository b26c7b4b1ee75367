"""The conditional distribution of one group's random effect in a GLMM, enclosed in balls.

families, kernels   each response family, defined once for any `arithmetic`
posterior           the strictly log-concave density of one effect, and its mode
scaled              the same where the effect has a coefficient for each row
trapezoid           its integrals over the whole line, with strip and tail bounds
saturated           the same where the outcome was all but certain, and they are next to 0
cumulative          its quantiles and P(b > 0), through the general integrator
hermite             the nodes of the approximations that the exact evidence is compared with
exact, gaussian     what rational arithmetic settles: symmetries, zeros, normal responses
summary             `enclose`: everything that is asked about a group
"""
