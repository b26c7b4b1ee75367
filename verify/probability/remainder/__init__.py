"""Two or three continuous unknowns that observations tie together, and that no formula integrates out.

reduction   which they are, once conjugate layers are taken off
groups      normal effects behind counts, each an inner integral
unknowns    their weight, as the cubature takes it
smooth      a family's tails without their kink
joint       means of anything, through them
law         the quantiles and densities of a quantity
outline     its mode and its regions
peak        the joint mode
"""
