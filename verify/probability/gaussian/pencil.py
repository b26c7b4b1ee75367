"""A core of any size whose variances have at most two shapes, as a regression's data and priors have.

The rows are then summed up in two constant matrices, and Q is (G + tH)/V for one expression t. Each minor of G + tH is
a polynomial in t, which its values at whole numbers determine. Rational data give exact polynomials.
"""

from collections.abc import Callable, Sequence
from typing import Any

from flint import arb_mat, arb_poly, ctx, fmpq, fmpq_mat, fmpq_poly

from verify.algebra.expr import ONE, ZERO, Ball, Expr, Number, Variable, add, terms_of
from verify.algebra.values import ball
from verify.errors import Undecided
from verify.precision import check_time, working_precision
from verify.probability.gaussian.core import Core, Slopes, undetermined
from verify.probability.gaussian.rows import Row, short, split
from verify.proof import Theorem, by

_MOST_OFFSETS = 8
_MOST_EXACT_SCALES = 64
_MOST_EXACT_UNKNOWNS = 40
Matrix = Any  # of rationals or of balls, and so are the polynomials
Polynomial = Any


def fits(rows: Sequence[Row]) -> bool:
    if len({each.shape for each in rows}) > 2 or not all(each.line.has_constant_slopes for each in rows):
        return False
    return len({split(term)[1] for each in rows for term, _ in terms_of(each.line.rest)}) <= _MOST_OFFSETS


class Pencil(Core):
    """The columns are the unknowns, and then the `offsets`: the expressions of which each row's rest is a sum."""

    def __init__(self, unknowns: Sequence[Variable], rows: Sequence[Row]) -> None:
        self._size = size = len(unknowns)
        self._place: dict[Expr, int] = {u: i for i, u in enumerate(unknowns)} | {ONE: size}
        classes: dict[Expr, list[tuple[dict[int, Expr], Expr]]] = {}
        for each in rows:
            classes.setdefault(each.shape, []).append((self._entries(each), each.scale))
        self._offsets = list(self._place)[size:]
        # H is the class with more rows, which is the data's.
        shapes = sorted(classes, key=lambda shape: len(classes[shape])) or [ONE]
        self._variance, self._t = shapes[0], shapes[0] / shapes[-1]
        self._classes = [classes.get(shapes[0], []), classes[shapes[1]] if shapes[1:] else []]
        constants = [c for group in self._classes for entries, scale in group for c in (scale, *entries.values())]
        self._proof = by(Theorem.GAUSSIAN).union(*(c.proof for c in constants))
        self._exact = (
            all(isinstance(c, Number) for c in constants)
            and len({each.scale for each in rows}) <= _MOST_EXACT_SCALES
            and size <= _MOST_EXACT_UNKNOWNS
        )
        self._bits = 2 * ctx.prec + 64 + 8 * size
        with working_precision(self._bits):
            self._solve(unknowns)

    def _entries(self, each: Row) -> dict[int, Expr]:
        entries = {self._place[u]: slope for u, slope in each.line.slopes.items()}
        for term, c in terms_of(each.line.rest):
            constant, offset = split(term)
            column = self._place.setdefault(offset, len(self._place))
            entries[column] = entries.get(column, ZERO) + constant * c
        return entries

    def _matrix(self, rows: int, columns: int, entries: list[Any]) -> Matrix:
        return (fmpq_mat if self._exact else arb_mat)(rows, columns, entries)

    def _gram(self, group: list[tuple[dict[int, Expr], Expr]]) -> Matrix:
        def value(constant: Expr) -> Any:
            return constant.value if self._exact and isinstance(constant, Number) else ball(constant)

        width = len(self._place)
        plain, weighted = ([0] * (len(group) * width) for _ in range(2))
        for index, (entries, scale) in enumerate(group):
            check_time()
            weight = 1 / value(scale)
            for column, entry in entries.items():
                plain[index * width + column] = number = value(entry)
                weighted[index * width + column] = number * weight
        return self._matrix(len(group), width, plain).transpose() * self._matrix(len(group), width, weighted)

    def _powers(self, order: int, columns: int) -> range:
        """The powers of t in a minor of this order within the first columns: G and H each give at most their rank."""
        ranks = []
        for group in self._classes:
            held = [[column for column in entries if column < columns] for entries, _ in group]
            ranks.append(min(sum(map(bool, held)), len(set().union(*held))))
        return range(max(0, order - ranks[0]), min(order, ranks[1]) + 1)

    def _solve(self, unknowns: Sequence[Variable]) -> None:
        size, width = self._size, len(self._place)
        if not (in_det := self._powers(size, size)):
            raise undetermined(unknowns)
        self._in_cofactor, self._in_pull = self._powers(size - 1, size), self._powers(size, width)
        in_residual = self._powers(size + 1, width)
        self._count = max(map(len, (in_det, self._in_cofactor, self._in_pull, in_residual)))
        first, second = map(self._gram, self._classes)
        self._dets, self._inverses, self._pulls, residuals = [], [], [], []
        for t in range(1, self._count + 1):
            check_time()
            whole = (first + second * t).tolist()
            square = self._matrix(size, size, [entry for line in whole[:size] for entry in line[:size]])
            side = self._matrix(size, width - size, [entry for line in whole[:size] for entry in line[size:]])
            corner = self._matrix(width - size, width - size, [entry for line in whole[size:] for entry in line[size:]])
            # G and H are positive semidefinite, so G + tH is singular for one t > 0 just if it is for all.
            if (det := square.det()) == 0:
                raise undetermined(unknowns)
            if not det > 0:
                raise Undecided("the observations could not be shown to determine each unknown with a flat prior")
            try:
                inverse = square.inv()
            except ZeroDivisionError:
                raise Undecided("a matrix is too near to being singular for the working precision") from None
            self._dets.append(det)
            self._inverses.append(inverse)
            self._pulls.append(pull := inverse * side)
            residuals.append(corner - side.transpose() * pull)
        self._det = self._minor(lambda _: 1, in_det)
        self._denominator = self._written(self._det)
        self.determinant = [(self._denominator, 1), (self._variance, -size)]
        offsets = list(enumerate(self._offsets))
        pairs = ((i, j, a * b) for i, a in offsets for j, b in offsets)
        parts = (h * self._over_det(self._minor(lambda k: residuals[k][i, j], in_residual)) for i, j, h in pairs)  # noqa: B023
        self.residual = add(parts) / self._variance

    def _minor(self, share: Callable[[int], Any], powers: range) -> Polynomial:
        """The polynomial with these powers whose value at t = k + 1 is `share(k)` times the determinant."""
        kind = fmpq_poly if self._exact else arb_poly
        if not (count := len(powers)):
            return kind([])
        nodes = self._matrix(count, count, [fmpq(k + 1) ** n for k in range(count) for n in powers])
        values = self._matrix(count, 1, [share(k) * self._dets[k] for k in range(count)])
        try:
            return kind([0] * powers.start + nodes.solve(values).entries())
        except ZeroDivisionError:
            raise Undecided("a polynomial could not be found at the working precision") from None

    def _written(self, polynomial: Polynomial) -> Expr:
        def constant(value: Any) -> Expr:
            return short(Number(value)) if self._exact else Ball(value, self._proof)

        terms = [(k, constant(c)) for k, c in enumerate(polynomial.coeffs()) if not c == 0]  # noqa: SIM201
        lowest = terms[0][0] if terms else 0
        return add(c * self._t ** (k - lowest) for k, c in terms) * self._t**lowest

    def _over_det(self, polynomial: Polynomial) -> Expr:
        """Divided out, since the quotient is most of it, and bounds on a ratio would not see that.

        The two parts cancel as t falls to 0, which is harmless only if they are not then divided by a small V.
        """
        if self._variance.free or polynomial.degree() < self._det.degree() or not self._det.coeffs()[-1] > 0:
            return self._written(polynomial) / self._denominator
        quotient, remainder = divmod(polynomial, self._det)
        return self._written(quotient) + self._written(remainder) / self._denominator

    def _by_shape(self, slopes: Slopes) -> list[tuple[Expr, Matrix]]:
        """The slopes as a sum of expressions times constant rows."""
        vectors: dict[Expr, list[Any]] = {}
        for u, slope in slopes.items():
            constant, shape = split(slope)
            if self._exact and not isinstance(constant, Number):
                constant, shape = ONE, slope
            value = constant.value if isinstance(constant, Number) else ball(constant)
            vectors.setdefault(shape, [0] * self._size)[self._place[u]] = value
        return [(shape, self._matrix(1, self._size, vector)) for shape, vector in vectors.items()]

    def mean(self, slopes: Slopes) -> Expr:
        parts = []
        with working_precision(self._bits):
            for shape, vector in self._by_shape(slopes):
                pulls = [vector * pull for pull in self._pulls]
                for j, offset in enumerate(self._offsets):
                    minor = self._minor(lambda k: pulls[k][0, j], self._in_pull)  # noqa: B023
                    parts.append(-shape * offset * self._over_det(minor))
        return add(parts)

    def covariance(self, first: Slopes, second: Slopes) -> Expr:
        parts = []
        with working_precision(self._bits):
            for left, a in self._by_shape(first):
                for right, b in self._by_shape(second):
                    values = [(a * inverse * b.transpose())[0, 0] for inverse in self._inverses]
                    parts.append(left * right * self._written(self._minor(values.__getitem__, self._in_cofactor)))
        return add(parts) * self._variance / self._denominator
