"""Closed forms with textbook steps for probability models, every digit independently verified."""
