"""A model with one continuous unknown, lowered once, and the quickest proof for each question about it.

Whatever is not shown here raises `NotPlanned`, and is left to the general verifier in `probability`. So an error in
the model, a divergent integral and an exact zero are all found there.
"""
