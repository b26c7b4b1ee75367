"""An answer as plain numbers, with the proof that they rest on."""

from collections.abc import Callable
from typing import Any, TypeAlias

from flint import arb, fmpq

from verify.algebra.expr import Expr, Extreme, Number
from verify.algebra.values import ball, defined, exact_if_possible
from verify.proof import Proof, Theorem, by, require_support

Tree: TypeAlias = Any  # a number, or lists and dictionaries of trees
Enclosed: TypeAlias = arb | fmpq | str  # the string is "inf", "-inf" or "undefined"


def mapped(function: Callable[..., Any], tree: Tree, *others: Tree) -> Tree:
    """A function of the numbers in trees of one shape."""
    if isinstance(tree, list):
        return [mapped(function, *parts) for parts in zip(tree, *others, strict=True)]
    if isinstance(tree, dict):
        return {key: mapped(function, part) for key, part in tree.items()}
    return function(tree, *others)


def flattened(tree: Tree) -> list[Any]:
    parts = list(tree.values()) if isinstance(tree, dict) else tree
    return [leaf for part in parts for leaf in flattened(part)] if isinstance(parts, list) else [tree]


def enclosed(tree: Tree, exact: bool = False) -> tuple[Tree, Proof]:
    """Each constant as an `Enclosed`. With `exact`, algebra is tried on each, in case it is rational."""
    proof = require_support(by().union(*(leaf.proof for leaf in flattened(tree))))
    if isinstance(tree, Extreme):
        proof |= by(Theorem.DIVERGENCE)
    return mapped(_enclosed, mapped(exact_if_possible, tree) if exact else tree), proof


def _enclosed(value: Expr) -> Enclosed:
    if isinstance(value, Extreme):
        return repr(value)
    return value.value if isinstance(value, Number) else ball(defined(value))
