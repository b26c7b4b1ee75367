"""Expressions, and the exact operations on them. Nothing here approximates."""
