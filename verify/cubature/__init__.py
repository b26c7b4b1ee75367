"""Integrals over two and three variables: Gauss–Legendre cells inside a box, and a bound on all that lies outside it.

integrals     the integrals of one weight against any function, which share their work
regions       cutting the variables' ranges until no kink is left
pooling       rewriting a product of many observations in few terms
charts        the coordinate of each variable; `frames` finds where the mass lies in them
mesh          the cells, their rules and their errors; `grids` gives the values at their nodes, in balls
doubles/      bounds on thousands of cells at once, real and complex
tails         the box, and what lies outside it, by `growth` along cones and by `concavity`
summit        the highest point of a weight
inner         a factor that is itself an integral over one more variable
"""
