"""Seeded random models, and a slow reference in mpmath that shares no code with the product.

    python -m tests.random_models FIRST LAST

prints every question of those seeds that was not answered rightly, and the counts.
"""
