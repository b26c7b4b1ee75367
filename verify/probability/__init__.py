"""Measures, and the questions that can be asked of them."""
