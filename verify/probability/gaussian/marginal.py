"""A block, integrated out: the weight that it leaves on the other variables, and its law given them."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from flint import fmpq

from verify.algebra.expr import HALF, ONE, ZERO, Expr, Sum, Variable, add, exp, factors_of, multiply, product
from verify.algebra.functions import equal, pi
from verify.algebra.rewrite import substitute, walk
from verify.algebra.values import ball
from verify.errors import Unsupported
from verify.precision import check_time
from verify.probability.distribution import Distribution
from verify.probability.gaussian.block import Block, prediction
from verify.probability.gaussian.core import Core, Small
from verify.probability.gaussian.peeling import Peeled, peel
from verify.probability.gaussian.pencil import Pencil, fits
from verify.probability.gaussian.rows import Affine, Row, affine, is_flat, short, weighted_sum
from verify.probability.joint import Joint

_FEW = 12  # so many are solved together at once
_MOST_IN_A_PENCIL = {1: 600, 2: 100}  # by the number of shapes


class _Parts(NamedTuple):
    """A line in the core's unknowns, plus multiples of the independent noise of each other unknown."""

    line: Affine
    noise: dict[Variable, Expr]


class Marginal:
    """`dependents` are the unobserved variables that depend on the block and are not normal about a line in it."""

    def __init__(self, block: Block, joint: Joint) -> None:
        self._support, self.rescaled = joint.support, block.rescaled
        peeled, self._core = _reduced(list(block.unknowns), block.rows)
        self.normal = set(block.unknowns)
        self.removed = self.normal | block.rescaled.keys()
        self.dependents: dict[Variable, Distribution] = {}
        predictions: dict[Variable, Row] = {}
        for x, law in joint.children.items():
            if x not in self.removed and not law.parents.isdisjoint(self.removed):
                self.removed.add(x)
                if found := prediction(law, block, self.normal, self.dependents.keys()):
                    predictions[x] = found
                    self.normal.add(x)
                else:
                    self.dependents[x] = law
        self._laws = dict(reversed(predictions.items())) | peeled.laws
        self.weights = [*block.factors, *peeled.factors, *self._integral(peeled)]
        # The event that the integral is infinite, as where a slope is zero. A normal prior on each would prevent it.
        self.flat = [u for u in block.unknowns if u in joint.roots and is_flat(joint.law_of(u))]
        det = self._core.determinant[0][0]
        may_vanish = self.flat and isinstance(self._core, Small) and 0 in self._support.signs(det)
        self.singular = equal(det, ZERO) if may_vanish else ZERO

    def _integral(self, peeled: Peeled) -> Iterator[Expr]:
        shapes = Counter(each.shape for each in peeled.rows)
        scales = Counter(each.scale for each in peeled.rows)
        yield short((2 * pi) ** fmpq(len(peeled.left) - len(peeled.rows), 2))
        yield short(multiply((scale, fmpq(-count, 2)) for scale, count in scales.items()))
        for base, power in self._core.determinant:
            shapes[base] += power
        yield from (self.power(base, fmpq(-count, 2)) for base, count in shapes.items())
        yield exp(-self._core.residual * HALF)

    def power(self, positive: Expr, exponent: fmpq) -> Expr:
        """Taken factor by factor where none can be negative, so that the root of σ² is σ."""
        factors = factors_of(positive)
        if all(self._support.span(base).low >= 0 for base, _ in factors):
            return multiply((base, power * exponent) for base, power in factors)
        return positive**exponent

    def line(self, g: Expr) -> Affine | None:
        """g, if given the other variables it is normal."""
        return None if not g.free.isdisjoint(self.dependents) else affine(substitute(g, self.rescaled), self.normal)

    def _parts(self, line: Affine) -> _Parts:
        slopes, rests, noise = dict(line.slopes), [line.rest], {}
        for u, law in self._laws.items():
            if u in slopes:
                check_time()
                noise[u] = weight = slopes.pop(u)
                taken = weighted_sum((-weight, law.line), without=u)
                slopes |= {x: short(slopes.get(x, ZERO) + slope) for x, slope in taken.slopes.items()}
                rests.append(taken.rest)
        return _Parts(Affine(slopes, add(rests)), noise)

    def moments(self, lines: Sequence[Affine]) -> tuple[list[Expr], list[list[Expr]]]:
        """Their means, and the lower half of their covariance, given the other variables."""
        parts = list(map(self._parts, lines))

        def covariance(a: _Parts, b: _Parts) -> Expr:
            shared = (weight * b.noise[u] * self._laws[u].variance for u, weight in a.noise.items() if u in b.noise)
            return short(add(shared) + self._core.covariance(a.line.slopes, b.line.slopes))

        means = [short(each.line.rest + self._core.mean(each.line.slopes)) for each in parts]
        return means, [[covariance(a, b) for b in parts[: i + 1]] for i, a in enumerate(parts)]

    def drawn(self, lines: Sequence[Affine], noises: Sequence[Variable]) -> list[Expr]:
        """Lines that are linearly independent, in terms of standard normals, by Cholesky's factors."""
        means, rest = self.moments(lines)
        for k, z in enumerate(noises):
            for i in range(k, len(lines)):
                means[i] += z * (self.power(rest[k][k], fmpq(1, 2)) if i == k else self._loading(rest, i, k))
                for j in range(k + 1, i + 1):
                    rest[i][j] -= rest[i][k] * rest[j][k] / rest[k][k]
        return means

    def _loading(self, covariance: list[list[Expr]], i: int, k: int) -> Expr:
        return covariance[i][k] * self.power(covariance[k][k], fmpq(-1, 2))

    def through_one_line(self, exprs: Sequence[Expr], w: Variable) -> tuple[Affine, list[Expr]] | None:
        """If they depend on the normal variables only through one line: it, and the expressions with w for it."""
        for part in (part for expr in exprs for part in walk(expr) if isinstance(part, Sum | Variable)):
            held = product(x for expr in exprs for x in expr.free if x in self.normal).free
            if held <= part.free and (line := affine(part, self.normal)) and line.slopes and line.has_constant_slopes:
                (first, slope), *others = line.slopes.items()
                if not ball(slope).contains(0):
                    solved = (w - add(x * weight for x, weight in others)) / slope
                    changed = [substitute(expr, {first: solved}) for expr in exprs]
                    if all(expr.free.isdisjoint(self.normal) for expr in changed):
                        return Affine(line.slopes, ZERO), changed
        return None

    def needed(self, variables: Iterable[Variable]) -> tuple[list[Variable], list[Distribution]]:
        """The normal variables and the dependents, parents first, that these variables are or depend on."""
        involved = set(variables)
        for x, law in reversed(self.dependents.items()):
            involved |= law.parents if x in involved else frozenset()
        normal = (involved & self.removed) - self.dependents.keys()
        return sorted(normal, key=repr), [law for x, law in self.dependents.items() if x in involved]


def _reduced(unknowns: list[Variable], rows: list[Row]) -> tuple[Peeled, Core]:
    whole = Peeled({}, unknowns, rows, [])
    shapes = [shape for shape, _ in Counter(each.shape for each in rows).most_common()]
    if len(unknowns) <= _FEW and shapes[1:] in ([], [ONE]) and fits(rows):  # as in a regression
        return whole, Pencil(unknowns, rows)
    peeled = peel(unknowns, rows)
    for each in (peeled, whole):
        if each.left and fits(each.rows) and len(each.left) <= _most(each.rows):
            return each, Pencil(each.left, each.rows)
        if len(each.left) <= Small.MOST:
            return each, Small(each.left, each.rows)
    raise Unsupported(
        f"{len(peeled.left)} jointly normal unknowns are left, such as {peeled.left[0]}, which is too many for"
        " variances or slopes that depend on the other unknowns in so many ways"
    )


def _most(rows: list[Row]) -> int:
    return _MOST_IN_A_PENCIL[max(1, len({each.shape for each in rows}))]


def unit(x: Variable) -> Affine:
    return Affine({x: ONE}, ZERO)
