"""Rigorous integration, summation and root isolation in ball arithmetic. It knows nothing of `derive`.

This module is the only door: nothing outside the package imports any other. Its names are listed in `__init__.pyi`.
Each is loaded on first use, so a question that the planner answers never pays for the general methods.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
