"""Arithmetic on moments that are infinite or undefined, and on `inf` itself."""

from collections.abc import Callable
from functools import reduce

from verify.algebra.expr import EXTREMES, INF, NEG_INF, ONE, UNDEFINED, ZERO, Expr, Extreme
from verify.algebra.values import sign
from verify.errors import IllPosed


def with_infinity(name: str, parts: list[Expr], formula: Callable[..., Expr], compares: bool) -> Expr:
    """An operation on parts of which some are not finite. `formula` is the operation on finite ones."""
    if UNDEFINED in parts:
        return UNDEFINED
    if compares or name == "neg":
        return formula(*parts)
    signs = [part.sign if isinstance(part, Extreme) else None if part.free else sign(part) for part in parts]
    infinite = {part for part in parts if isinstance(part, Extreme)}
    if name in ("min", "max"):
        winner, loser = (INF, NEG_INF) if name == "max" else (NEG_INF, INF)
        rest = [part for part in parts if part is not loser]
        return winner if winner in infinite else formula(*rest) if rest else loser
    if None not in signs:
        if name == "+":
            return infinite.pop() if len(infinite) == 1 else UNDEFINED
        if name == "/" and isinstance(parts[1], Extreme):
            return UNDEFINED if isinstance(parts[0], Extreme) else ZERO
        if name in ("*", "/"):
            return EXTREMES[reduce(lambda a, b: a * (b or 0), signs, 1)]
        if name == "abs" or (parts[0] is INF and (name in ("sqrt", "log", "exp") or (name == "^" and signs[1] == 1))):
            return INF
        if name in ("exp", "Phi", "expit"):
            return ONE if parts[0] is INF else ZERO
    raise IllPosed(f"`{name}` cannot take an infinite value here")
