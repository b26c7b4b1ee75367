"""Seeded random models, and a slow reference in mpmath that shares no code with the product.

    python -m tests.random_models FIRST LAST

prints every question of those seeds that was not answered rightly, and the counts. "unjudged" means that the reference
could not vouch for a value. Work out each "wrong" a third way: the reference has 32 digits and clips double
exponentials, so it can miss a near tie, a step far narrower than its panels, or a divergence very far out.
"""
