"""A plate of normal observations, as a few that have the same likelihood.

A row's residual is x·f, for its own numbers x and `features` f that the rows share. Its variance is V/w, for its own
number w. With Σ w x x' = L D L', the rows' Σ w (x·f)² is Σ d (l·f)² over the columns l of L. So each of those is one
observation with the variance V/d; and each row that is left over gives only its V^(-1/2), as a residual of 0 does.

Rows whose features differ, as those of two groups do, are reduced apart, and what is left of them together.
"""

from collections.abc import Iterator, Sequence, Set
from dataclasses import dataclass, field
from operator import add as plus
from operator import mul
from typing import Any, NamedTuple, TypeAlias

from flint import arb, arb_mat, ctx, fmpq, fmpq_mat

from verify.algebra.expr import HALF, ONE, ZERO, Ball, Expr, Number, Variable, add, factors_of, log, multiply
from verify.algebra.functions import phi
from verify.algebra.rewrite import substitute
from verify.algebra.values import decided
from verify.precision import check_time, working_precision
from verify.probability.definition import Plate, Sample
from verify.probability.distribution import Atom, Distribution, Formulas, Piece
from verify.probability.gaussian.rows import MOST_EXACT_BITS, Normal, as_normal, monomials
from verify.probability.plates import Columns, Real
from verify.proof import Theorem, by

_MOST_EXACT_WEIGHTS = 64
_MOST_EXACT_FEATURES = 41
_ROWS_AT_ONCE = 4000
Square: TypeAlias = list[list[Real]]


class _Line(NamedTuple):
    weight: Real
    numbers: Sequence[Real]  # for the last so many features


@dataclass
class _Pool:
    """The rows with one V: how many are not yet accounted for, and the part of their Σ w x x' that is not."""

    count: int = 0
    square: Square = field(default_factory=list)


def condensed(plate: Plate) -> list[Sample] | None:
    """None unless the rows are normal or lognormal, and balls can tell their rank. The requirements must hold."""
    if not (normal := as_normal(plate.law)):
        return None
    with working_precision(2 * ctx.prec + 64 + 8 * len(plate.columns)):
        return _Regression(Columns(plate), normal).samples()


class _Regression:
    def __init__(self, columns: Columns, normal: Normal) -> None:
        self._columns, plate = columns, columns.plate
        residual = normal.mean - (log(plate.value) if normal.logged else plate.value)
        coefficients: dict[Expr, Expr] = {}
        for term, c in monomials(residual, residual.free - columns.numeric):
            own, feature = _apart(term, columns.numeric)
            coefficients[feature] = coefficients.get(feature, ZERO) + own * c
        self._scale, self._shape = _apart(normal.sd, columns.numeric)
        self._jacobians = columns(plate.value) if normal.logged else []
        numbers = {feature: columns(coefficient) for feature, coefficient in coefficients.items()}
        exact = {feature: _are_exact(own) for feature, own in numbers.items()}
        slots = plate.columns.keys()
        # Exact columns come early, so that one that depends on the others is seen to.
        self._features = sorted(numbers, key=lambda f: (not f.free & slots, f == ONE, not exact[f]))
        self._numbers = [numbers[feature] for feature in self._features]
        self._own = sum(bool(feature.free & slots) for feature in self._features)
        self._keys = self._shape.free.union(*(feature.free for feature in self._features)) & slots
        self._weights = columns(self._scale**-2)
        self._proof = by(Theorem.SUFFICIENT)

    def samples(self) -> list[Sample] | None:
        inexact = (value for own in self._numbers for value in own if type(value) is arb)
        if not (all(map(arb.is_finite, inexact)) and all(scale > 0 for scale in self._columns(self._scale))):
            return None
        found: list[Sample] = []
        pools: dict[Expr, _Pool] = {}
        squared = _product(self._weights) / _product(self._jacobians) ** 2  # the constant factor that is still owed
        for group in self._columns.groups(self._keys):
            check_time()
            entries = self._columns.entries(group[0], self._keys)
            shape, *features = (decided(substitute(each, entries)) for each in (self._shape, *self._features))
            lines, rest = self._reduced(group)
            found += (self._sample(line, features, shape) for line in lines)
            squared /= _product([line.weight for line in lines])
            if len(group) > len(lines):
                pool = pools.setdefault(shape, _Pool())
                pool.count += len(group) - len(lines)
                pool.square = _sum(pool.square, rest) if pool.square else rest
        for shape, pool in pools.items():
            if not (factored := _factored_whole(pool.square)):
                return None
            found += (self._sample(line, self._features, shape) for line in factored[0])
            squared /= _product([line.weight for line in factored[0]])
            if left := pool.count - len(factored[0]):
                found.append(Sample(_normal(self._columns.plate.law.x, ZERO, shape), [ZERO] * left))
        constant = Atom(ZERO, Ball(squared.sqrt(), self._proof))
        return [*found, Sample(Distribution(self._columns.plate.law.x, (constant,)), [ZERO])]

    def _reduced(self, group: list[int]) -> tuple[list[_Line], Square]:
        """Lines for the group's own features, and the square that is left for the shared ones."""
        if len(group) > self._own and (factored := _factored(self._square(group), self._own)):
            return factored
        return [_Line(self._weights[row], [own[row] for own in self._numbers]) for row in group], []

    def _square(self, group: list[int]) -> Square:
        """Σ w x x', exact between columns that are."""
        numbers = [[own[row] for row in group] for own in self._numbers]
        weights = [self._weights[row] for row in group]
        few = _are_exact(weights) and len({each.q for each in weights if isinstance(each, fmpq)}) <= _MOST_EXACT_WEIGHTS
        exact = [i for i, own in enumerate(numbers) if few and _are_exact(own)]
        if len(exact) == len(numbers):
            return _gram(fmpq_mat, numbers, weights)
        square = _gram(arb_mat, numbers, weights)
        for i, line in zip(exact, _gram(fmpq_mat, [numbers[i] for i in exact], weights) if exact else (), strict=True):
            for j, entry in zip(exact, line, strict=True):
                square[i][j] = entry
        return square

    def _sample(self, line: _Line, features: Sequence[Expr], shape: Expr) -> Sample:
        numbers = dict(enumerate(map(self._constant, line.numbers), len(features) - len(line.numbers)))
        value = -numbers.pop(len(features) - 1) if self._features[-1] == ONE else ZERO
        mean = add(number * features[k] for k, number in numbers.items())
        return Sample(_normal(self._columns.plate.law.x, mean, shape / self._constant(line.weight) ** HALF), [value])

    def _constant(self, value: Real) -> Expr:
        return Number(value) if isinstance(value, fmpq) else ZERO if value == 0 else Ball(value, self._proof)


def _apart(term: Expr, numeric: Set[Variable]) -> tuple[Expr, Expr]:
    """A product, as the factors that are numbers in each row, and the others."""
    factors = factors_of(term)
    own, others = ([f for f in factors if (f[0].free <= numeric) == wanted] for wanted in (True, False))
    return multiply(own), multiply(others)


def _are_exact(values: Sequence[Real]) -> bool:
    return arb not in map(type, values)


def _product(values: Sequence[Real]) -> arb:
    total = arb(1)
    for value in values:
        total *= value
    return total


def _gram(kind: Any, numbers: Square, weights: list[Real]) -> Square:
    size, even = len(numbers), weights.count(weights[0]) == len(weights)
    total = kind(size, size)
    for start in range(0, len(weights), _ROWS_AT_ONCE):
        check_time()
        part = slice(start, start + _ROWS_AT_ONCE)
        plain = kind([own[part] for own in numbers])
        weighted = plain if even else kind([list(map(mul, own[part], weights[part])) for own in numbers])
        total += weighted * plain.transpose()
    square: Square = (total * weights[0] if even else total).tolist()
    return square


def _sum(first: Square, second: Square) -> Square:
    """The groups' denominators differ, so an exact total could grow without end."""

    def short(value: Real) -> Real:
        return arb(value) if isinstance(value, fmpq) and value.height_bits() > MOST_EXACT_BITS else value

    return [list(map(short, map(plus, a, b))) for a, b in zip(first, second, strict=True)]


def _factored(square: Square, count: int) -> tuple[list[_Line], Square] | None:
    """So many steps of L D L', and the square that they leave. It is semidefinite, so a pivot of 0 has a row of 0."""
    lines = []
    for _ in range(count):
        check_time()
        (pivot, *side), *rows = square
        if pivot == 0:
            square = [row[1:] for row in rows]
            continue
        if not pivot > 0:
            return None
        ratios = [entry / pivot for entry in side]
        lines.append(_Line(pivot, [fmpq(1), *ratios]))
        square = [[entry - row[0] * ratio for entry, ratio in zip(row[1:], ratios, strict=True)] for row in rows]
    return lines, square


def _factored_whole(square: Square) -> tuple[list[_Line], Square] | None:
    """The fractions of a large square grow long, so balls are tried first."""

    def ways() -> Iterator[Square]:
        if len(square) > _MOST_EXACT_FEATURES:
            yield [list(map(arb, row)) for row in square]
        yield square

    return next(filter(None, (_factored(way, len(way)) for way in ways())), None)


def _normal(x: Variable, mean: Expr, sd: Expr) -> Distribution:
    formulas = Formulas(standard=lambda: (mean + sd * x, Piece(phi(x), mass=ONE)))
    return Distribution(x, (), (Piece(phi((x - mean) / sd) / sd, mass=ONE, formulas=formulas),))
