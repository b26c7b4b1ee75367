"""Rigorous integration, summation and root isolation in ball arithmetic. It knows nothing of `derive`."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from verify.calculus import *  # noqa: F403


def __getattr__(name: str) -> Any:
    calculus = import_module("verify.calculus")
    if name not in calculus.__all__:
        raise AttributeError(f"module 'verify' has no attribute {name!r}")
    return getattr(calculus, name)
