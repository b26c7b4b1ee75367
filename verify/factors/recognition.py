"""Reading an expression as a product of factors of known kinds. Constants may hold slots, so it is read only once.

Kinds are matched in the normal form, so spelling does not matter: exp(z)/(1 + exp(z)) is expit(z).
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from verify.algebra.expr import (
    ONE,
    ZERO,
    Apply,
    Expr,
    Product,
    Sum,
    Variable,
    add,
    argument_of,
    as_expr,
    combine,
    exp,
    expm1,
    factors_of,
    log,
    multiply,
    product,
    select,
    terms_of,
)
from verify.algebra.functions import gammainc, gammainc_upper, log_gamma
from verify.algebra.rewrite import coefficients, separate, substitute, walk
from verify.algebra.sigmoids import Phi
from verify.factors import kinds
from verify.factors.gamma_kinds import GammaFunction, GammaTail

u = Variable("⟨u⟩")


class Pivot(NamedTuple):
    """The change of variable x = point + way × e^u, which sends a singular point to u = -∞."""

    point: Expr
    way: int


class Match(NamedTuple):
    """`arguments` are those of the kind: a, b, the power, and any of its own."""

    kind: Callable[..., kinds.Factor]
    arguments: tuple[Expr, ...]


@dataclass
class InCoordinate:
    """exp(linear × w + square × w²) times the matches."""

    linear: Expr = ZERO
    square: Expr = ZERO
    matches: list[Match] = field(default_factory=list)


@dataclass
class Reading:
    """exp(`log_scale`) × `scale`, times factors in x, factors in u, and `general` expressions of no known kind.

    With a pivot, the general ones are in u. Without, there are no factors in u, and the general ones are in x.
    """

    scale: Expr = ONE
    log_scale: Expr = ZERO
    in_x: InCoordinate = field(default_factory=InCoordinate)
    in_u: InCoordinate = field(default_factory=InCoordinate)
    general: list[Expr] = field(default_factory=list)

    @cached_property
    def has_only_powers(self) -> bool:
        """Of lines in x, beside any Gaussian factor or tilt."""
        return not (self.general or self.in_u.matches) and all(match.kind is kinds.Power for match in self.in_x.matches)


def read(expr: Expr, x: Variable, pivot: Pivot | None) -> Reading:
    """For an expression without kinks."""
    reading = Reading()
    moved = {x: pivot.point + exp(u) * pivot.way} if pivot else {}
    for part in _parts(expr, x, pivot):
        if x not in part.free:
            reading.scale *= part
            continue
        # A Gaussian factor in x is tighter whole than as exponentials in u.
        is_bell = (exponent := argument_of(exp, part)) and coefficients(exponent, x) is not None
        views = [(substitute(part, moved), u, reading.in_u)] if pivot and not is_bell else []
        for view, w, found in (*views, (part, x, reading.in_x)):
            if (matcher := _Matcher(w)).factor(view, ONE):
                reading.scale *= product(matcher.scales)
                reading.log_scale += matcher.constant
                found.linear, found.square = found.linear + matcher.linear, found.square + matcher.square
                found.matches += matcher.matches
                break
        else:
            reading.general.append(substitute(part, moved))
    return reading


def _parts(expr: Expr, x: Variable, pivot: Pivot | None) -> Iterator[Expr]:
    """The smallest factors: each base with its power, and the exponential of each term of an exponent."""
    for base, power in factors_of(expr):
        if not (exponent := argument_of(exp, base)) or x not in base.free:
            yield multiply([(base, power)])
            continue
        pending = [term * (c * power) for term, c in terms_of(exponent)]
        while pending:
            outside, own = separate(term := pending.pop(), x)
            if isinstance(own, Sum):
                pending += [outside * part * c for part, c in terms_of(own)]
            elif pivot and (z := argument_of(log_gamma, own)) and substitute(z, {x: pivot.point}) == ZERO:
                pending += [outside * log_gamma(z + 1), -outside * log(z)]  # its pole is set apart
            else:
                yield exp(term)


def singular_points(expr: Expr, x: Variable) -> list[Expr]:
    """Where a line that stands under a root, a logarithm or a division is zero."""
    lines: list[Expr] = []
    for part in walk(expr):
        if isinstance(part, Product):
            lines += [base for base, power in part.factors.items() if power < 0 or power.q != 1]
        elif isinstance(part, Apply) and part.function.domain[0] is ZERO:
            lines += [base for base, _ in factors_of(part.arguments[-1])]
    found = (line_in(line, x) for line in dict.fromkeys(lines) if x in line.free)
    return list(dict.fromkeys(-b / a for a, b in filter(None, found)))


def line_in(expr: Expr, w: Variable) -> tuple[Expr, Expr] | None:
    """(a, b), if `expr` is a w + b."""
    if expr == w:
        return ONE, ZERO
    found = coefficients(expr, w)
    return (found[1], found.get(0, ZERO)) if found and max(found) == 1 else None


class _Matcher(InCoordinate):
    """Gathers the factors in one coordinate. Each method says whether all of its argument was of known kinds."""

    def __init__(self, w: Variable) -> None:
        super().__init__()
        self.w, self.constant, self.scales = w, ZERO, list[Expr]()

    def factor(self, expr: Expr, power: Expr) -> bool:
        """A power that is not whole may be shared out only among bases that are positive, which a logarithm's are."""
        w = self.w
        if w not in expr.free:
            self.scales.append(expr**power)
            return True
        if exponent := argument_of(exp, expr):
            return all(self._term(term, power * c) for term, c in terms_of(exponent))
        if len(parts := factors_of(expr)) > 1 or parts[0][1] != 1:
            if power != ONE:
                return self._signed(expr, power) or self._signed(1 / expr, -power)
            return all(self.factor(base, as_expr(own)) for base, own in parts)
        return self._signed(expr, power)

    def _signed(self, expr: Expr, power: Expr) -> bool:
        """A base as it stands, with any constant that it is multiplied by, since that may carry its sign."""
        w = self.w
        outside, own = separate(expr, w)
        if (z := argument_of(Phi, own)) and (line := line_in(z, w)):
            return self._found(kinds.NormalTail, (*line, power), outside**power)
        if (z := argument_of(expm1, own)) and (rate := _exponential(-z, w)):
            return self._found(kinds.GompertzTail, (rate[0], log(rate[1]), power), (-outside) ** power)
        if isinstance(own, Apply) and own.function in (gammainc, gammainc_upper) and w not in own.arguments[0].free:
            (k, v), side = own.arguments, ONE if own.function is gammainc else -ONE
            if k == ONE:
                return self.factor(outside * (-expm1(-v) if side == ONE else exp(-v)), power)
            if rate := _exponential(v, w):
                return self._found(GammaTail, (rate[0], log(rate[1]), power, k, side), outside**power)
        if (found := coefficients(expr, w)) and max(found) in (1, 2):
            if max(found) == 1:
                return self._found(kinds.Power, (found[1], found.get(0, ZERO), power), ONE)
            middle, k = _completed(found)
            return self._found(kinds.Student, (ONE, middle, power, k), found[2] ** power)
        terms = terms_of(own)
        varying = [(term, c) for term, c in terms if w in term.free]
        shapes = {separate(term, w)[1] for term, _ in varying}
        if len(shapes) != 1 or len(varying) == len(terms):
            return False
        # It is fixed + weight × shape.
        (shape,), fixed = shapes, combine(pair for pair in terms if w not in pair[0].free) * outside
        weight = add(separate(term, w)[0] * c for term, c in varying) * outside
        if (rate := _exponential(shape, w)) and all(c > 0 for _, c in terms):
            return self._found(kinds.Softplus, (rate[0], log(rate[1] * weight / fixed), power), fixed**power)
        if (z := argument_of(Phi, shape)) and (line := line_in(z, w)):
            offset = fixed / weight
            return self._found(
                kinds.offset_normal_tail, (*line, power, offset), select(offset, -weight, weight, weight) ** power
            )
        if rate := _exponential(1 / shape - 1, w):  # the shape is an expit
            top = (rate[0], log(rate[1] * fixed / (fixed + weight)), power)
            self._found(kinds.Softplus, (rate[0], log(rate[1]), -power), ONE)
            return self._found(kinds.Softplus, top, (fixed + weight) ** power)
        return False

    def _found(self, kind: Callable[..., kinds.Factor], arguments: tuple[Expr, ...], scale: Expr) -> bool:
        self.matches.append(Match(kind, arguments))
        self.scales.append(scale)
        return True

    def _term(self, term: Expr, weight: Expr) -> bool:
        """The factor exp(weight × term)."""
        w = self.w
        outside, own = separate(term, w)
        weight *= outside
        if base := argument_of(log, own):
            return self.factor(base, weight)
        if rate := _exponential(own, w):
            return self._found(kinds.DoubleExponential, (rate[0], ZERO, weight * rate[1]), ONE)
        if (z := argument_of(log_gamma, own)) and (line := line_in(z, w)):
            return self._found(GammaFunction, (*line, weight), ONE)
        if (found := coefficients(own, w)) and max(found) <= 2:
            self.constant += weight * found.get(0, ZERO)
            self.linear += weight * found.get(1, ZERO)
            self.square += weight * found.get(2, ZERO)
            return True
        if not isinstance(own, Sum) and (found := coefficients(1 / own, w)) and max(found) == 2:
            middle, k = _completed(found)
            return self._found(kinds.Bump, (ONE, middle, weight / found[2], k), ONE)
        return isinstance(own, Sum) and all(self._term(part, weight * c) for part, c in terms_of(own))


def _completed(quadratic: Mapping[int, Expr]) -> tuple[Expr, Expr]:
    """(m, k), where it is a multiple of (w + m)² + k."""
    c, b, a = (quadratic.get(degree, ZERO) for degree in range(3))
    middle = b / (2 * a)
    return middle, c / a - middle**2


def _exponential(expr: Expr, w: Variable) -> tuple[Expr, Expr] | None:
    """(a, c), if `expr` is c × exp(a w)."""
    outside, own = separate(expr, w)
    if (z := argument_of(exp, own)) and (line := line_in(z, w)):
        return line[0], outside * exp(line[1])
    return None
