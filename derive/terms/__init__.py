"""Expressions as the user wrote them: typed, immutable, and never simplified."""
