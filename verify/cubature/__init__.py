"""Integrals over two and three variables: Gauss–Legendre cells inside a box, and a bound on all that lies outside it.

weights       integrals against a weight that is stated as `factors`; `integrals` has those of one smooth region
regions       a weight on a box; `cutting` parts it until no kink is left
pooling       rewriting a product of many observations in few terms
charts        the coordinate of each variable; `frames` finds the mass, and `coordinates` suits them to it
mesh          the cells, with their rules from `ellipses`; `grids` gives the values at their nodes, in balls
words/        balls in one or two doubles, which stand in for Arb's on a large grid
doubles/      bounds on thousands of cells at once, real and complex
tails         the box and what lies outside it, by `growth` on cones and `concavity`; `recession` shows infinite mass
majorants     elementary weights above a weight, for tails in which its terms cancel
slices        the density of a quantity
profiles      that density as polynomials, whose peaks and crossings `piecewise` finds
summit        the highest point of a weight
inner         a factor that is itself an integral over one more variable, which `nesting` bounds and evaluates
"""
