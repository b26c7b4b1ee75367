"""Seeded random models, of two kinds.

    python -m tests.random_models FIRST LAST [--grammar]

prints every check of those seeds that did not pass, and the counts.

`generator` draws from a menu of models for which there is a slow reference in mpmath, which shares no code with the
product. "unjudged" means that the reference could not vouch for a value. Work out each "wrong" a third way: the
reference has 32 digits and clips double exponentials, so it can miss a near tie, a step far narrower than its panels,
or a divergence very far out.

`grammar` draws any model, with poles, powers, kinks, atoms and seams. There is no reference for those, so `consistency`
holds the product against itself. It cannot see a fault that every way to ask has in common.
"""
