"""A log-concave weight has no finite mass if in some direction it never falls, as with separated data."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import combinations

import numpy as np

from verify.algebra.expr import (
    ZERO,
    Expr,
    Product,
    Sum,
    Variable,
    add,
    argument_of,
    as_expr,
    exp,
    expm1,
    factors_of,
    log,
    terms_of,
)
from verify.algebra.rewrite import derivative, expand, separate, substitute, walk
from verify.algebra.sigmoids import Phi
from verify.algebra.values import ascending, ball, sign
from verify.cubature.concavity import Curvature
from verify.cubature.doubles.forms import Array
from verify.errors import Undecided

_T = Variable("⟨distance⟩")


class _Steep(Exception):
    """It falls faster than any line."""


def never_falls(
    concave: Expr, variables: Sequence[Variable], ends: Sequence[tuple[float, float]], guess: Array
) -> bool:
    """True only if the slope of its logarithm tends to 0 or more on a ray that stays inside, as on any parallel."""
    for direction in _directions(concave, variables, guess):
        with suppress(_Steep, Undecided):
            sides = list(map(sign, direction))
            if any(sides) and all(
                (low < 0 or way >= 0) and (high > 1 or way <= 0) for way, (low, high) in zip(sides, ends, strict=True)
            ):
                if (
                    sign(
                        expand(
                            _rate(
                                substitute(
                                    concave, {x: each * _T for x, each in zip(variables, direction, strict=True)}
                                )
                            )
                        )
                    )
                    >= 0
                ):
                    return True
    return False


def _rate(expr: Expr) -> Expr:
    """The limit of the slope of log |expr|, exactly, for the forms whose curvature is known."""
    if not expr.free:
        return ZERO
    if isinstance(expr, Product) or len(factors_of(expr)) > 1:
        return add(_rate(base) * power for base, power in factors_of(expr))
    if isinstance(expr, Sum):
        return max((_rate(term) for term, _ in terms_of(expr)), key=ascending)
    if z := argument_of(exp, expr):
        return _slope(z)
    if z := argument_of(expm1, expr):
        return min(ZERO, _rate(z), key=ascending)
    if (z := argument_of(Phi, expr)) and sign(_slope(z)) >= 0:
        return ZERO
    raise _Steep


def _slope(expr: Expr) -> Expr:
    slopes = []
    for term, c in terms_of(expand(expr)):
        scale, own = separate(term, _T)
        if z := argument_of(log, own):
            slopes.append(_rate(z) * scale * c)
        elif own == _T:
            slopes.append(scale * c)
        elif own.free and not ((z := argument_of(exp, own) or argument_of(expm1, own)) and sign(_slope(z)) <= 0):
            raise _Steep
    return expand(add(slopes))


def _directions(concave: Expr, variables: Sequence[Variable], guess: Array) -> Iterator[list[Expr]]:
    """The guess; and the guess made level with the lines inside the weight that it is nearly level with."""
    curvature, lines = Curvature(), dict[tuple[Expr, ...], None]()
    for part in walk(concave):
        if not curvature.of(part):
            lines[tuple(derivative(part, x) for x in variables)] = None

    def tilt(line: tuple[Expr, ...]) -> float:
        slopes = np.array([float(ball(each)) for each in line])
        return float(abs(slopes @ guess) / (np.linalg.norm(slopes) + 1e-300))

    nearest = sorted(lines, key=tilt)[:6]
    for count in range(len(variables)):
        for level in combinations(nearest, count):
            direction = [as_expr(float(each)) for each in guess + 1e-3 * np.abs(guess).max() + 1e-9]
            normals: list[Sequence[Expr]] = []
            for line in level:
                normals.append(_square_to(line, normals))
            found = _square_to(direction, normals)
            yield from (found, [-each for each in found])


def _square_to(vector: Sequence[Expr], normals: list[Sequence[Expr]]) -> list[Expr]:
    """A multiple of its part at right angles to vectors that are so to one another."""
    for normal in normals:
        square, along = (add(a * b for a, b in zip(normal, other, strict=True)) for other in (normal, vector))
        vector = [expand(a * square - b * along) for a, b in zip(vector, normal, strict=True)]
    return list(vector)
