"""A density as a product of factors of known kinds, and the rules that integrate it without searching.

kinds, recognition   each kind's values and bounds; and how an expression is read as factors, once for all rows
density, panels      the product on one stretch of the line, and Gauss–Legendre panels that cover it
quantiles            the point beyond which such panels hold a given share of the mass
kernels, effect      a normal effect behind counts, whose density is log-concave; `scaled` gives rows coefficients
normal_tail          the probit kernel's values at many points
trapezoid            its integrals over the whole line
pair, lattice_rule   two such effects, and their integrals over the whole plane
fourier              a distribution function, from the nodes of either rule
formulas             normal, gamma and beta kernels, whose integrals are known
integration          the choice between the trapezoid and the panels
slots                the values of constants that are left open when a model is lowered
"""
