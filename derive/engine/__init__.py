"""From a model to results: lowering to the verifier, derivation by the rules, and the comparison of the two."""
