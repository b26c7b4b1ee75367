"""Probability questions, answered from the definition of a model by integration, summation and root isolation."""
