"""Terms as SymPy expressions and as mpmath numbers, and the targeted algebra that the rules stand on."""
