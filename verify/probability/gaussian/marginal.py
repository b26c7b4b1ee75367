"""A block, integrated out: the weight that it leaves on the other variables, and its law given them."""

from collections import Counter
from collections.abc import Container, Iterable, Iterator, Sequence
from functools import cached_property
from heapq import heappop, heappush
from typing import NamedTuple

from flint import fmpq

from verify.algebra.expr import HALF, ONE, ZERO, Expr, Sum, Variable, add, exp, multiply, product
from verify.algebra.functions import equal, pi
from verify.algebra.rewrite import substitute, walk
from verify.algebra.values import ball
from verify.precision import check_time
from verify.probability.distribution import Distribution
from verify.probability.gaussian.block import Block, in_unknowns, prediction
from verify.probability.gaussian.choice import reduced, spectral
from verify.probability.gaussian.core import Core, Small
from verify.probability.gaussian.misfit import least_residual
from verify.probability.gaussian.peeling import Peeled
from verify.probability.gaussian.rows import Affine, Row, affine, is_flat, short, weighted_sum
from verify.probability.gaussian.series import SharedMeans
from verify.probability.gaussian.spectral import Spectral
from verify.probability.gaussian.variances import power
from verify.probability.joint import Joint

_MANY_GROUPS = 50


class _Parts(NamedTuple):
    """A line in the core's unknowns, plus multiples of the independent noise of each other unknown."""

    line: Affine
    noise: dict[Variable, Expr]


class Marginal:
    """`dependents` are the unobserved variables that depend on the block and are not normal about a line in it."""

    def __init__(self, block: Block, joint: Joint) -> None:
        self._support, self._block, self.rescaled = joint.support, block, block.rescaled
        peeled, self._core, self.variances = reduced(list(block.unknowns), block.rows, joint.support)
        self.normal, self._rows = set(block.unknowns), peeled.rows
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
        self._order = {u: k for k, u in enumerate(self._laws)}  # a law holds only later unknowns
        self._bounded = _with_bounded_variance(block.rows)
        self.has_many_groups = len(peeled.laws) >= _MANY_GROUPS
        self.shared: SharedMeans | None = None  # once there is a posterior to take means under
        self.weights = [*block.factors, *peeled.factors, *self._integral(peeled)]
        # The event that the integral is infinite, as where a slope is zero. A normal prior on each would prevent it.
        self.flat = [u for u in block.unknowns if u in joint.roots and is_flat(joint.law_of(u))]
        det = self._core.unweighted_determinant() if self.flat and isinstance(self._core, Small) else ONE
        self.singular = equal(det, ZERO) if 0 in self._support.signs(det) else ZERO

    def _integral(self, peeled: Peeled) -> Iterator[Expr]:
        shapes = Counter(each.shape for each in peeled.rows)
        scales = Counter(each.scale for each in peeled.rows)
        yield short((2 * pi) ** fmpq(len(peeled.left) - len(peeled.rows), 2))
        yield short(multiply((scale, fmpq(-count, 2)) for scale, count in scales.items()))
        for base, count in self._core.determinant:
            shapes[base] += count
        yield from self.variances.roots(shapes)
        yield self.misfit

    @property
    def misfit(self) -> Expr:
        """One of the weights."""
        return exp(-self._core.residual * HALF)

    @property
    def misfit_ceiling(self) -> Expr:
        """The rows that hold unknowns cost some work, which is worth it only where the cubature will need it."""
        rows = [each for each in self._rows if len(self._core.residual.free) > 1 or not each.line.slopes]
        return exp(-least_residual(rows, self._support) * HALF)

    def power(self, positive: Expr, exponent: fmpq) -> Expr:
        return power(positive, exponent, self._support)

    def line(self, g: Expr) -> Affine | None:
        """g, if given the other variables it is normal."""
        return None if any(x in self.dependents for x in g.free) else affine(in_unknowns(g, self.rescaled), self.normal)

    def has_bounded_variance(self, line: Affine) -> bool:
        """True only if one number bounds it, for all values of the other variables."""
        return line.has_constant_slopes and all(u in self._bounded for u in line.slopes)

    @cached_property
    def _unpeeled(self) -> Core | None:
        """A spectral core shows a variance to be positive only for constant slopes, which peeling spoils."""
        is_wanted = isinstance(self._core, Spectral) and any(u in self._laws for u in self._block.unknowns)
        return spectral(list(self._block.unknowns), self._block.rows, self._support) if is_wanted else None

    def _parts(self, line: Affine, kept: Container[Variable]) -> _Parts:
        slopes, rests, noise = dict(line.slopes), [line.rest], {}
        waiting = sorted((self._order[u], u) for u in slopes if u in self._order and u not in kept)
        while waiting:
            check_time()
            u = heappop(waiting)[1]
            noise[u] = weight = slopes.pop(u)
            taken = weighted_sum((-weight, self._laws[u].line), without=u)
            for x in (x for x in taken.slopes if x not in slopes and x in self._order and x not in kept):
                heappush(waiting, (self._order[x], x))
            slopes |= {x: short(slopes.get(x, ZERO) + slope) for x, slope in taken.slopes.items()}
            rests.append(taken.rest)
        return _Parts(Affine(slopes, add(rests)), noise)

    def moments(self, lines: Sequence[Affine], unpeeled: Core | None = None) -> tuple[list[Expr], list[list[Expr]]]:
        """Their means, and the lower half of their covariance, given the other variables."""
        core, kept = (unpeeled, self._block.unknowns) if unpeeled else (self._core, {})
        parts = [self._parts(line, kept) for line in lines]

        def covariance(a: _Parts, b: _Parts) -> Expr:
            shared = (weight * b.noise[u] * self._laws[u].variance for u, weight in a.noise.items() if u in b.noise)
            return short(add(shared) + core.covariance(a.line.slopes, b.line.slopes))

        means = [short(each.line.rest + core.mean(each.line.slopes)) for each in parts]
        return means, [[covariance(a, b) for b in parts[: i + 1]] for i, a in enumerate(parts)]

    def drawn(self, lines: Sequence[Affine], noises: Sequence[Variable]) -> list[Expr]:
        """Lines that are linearly independent, in terms of standard normals, by Cholesky's factors."""
        means, rest = self.moments(lines, self._unpeeled)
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


def _with_bounded_variance(rows: list[Row]) -> set[Variable]:
    """Other rows only add precision, so a row's line varies by at most the row's own variance."""
    bounded: set[Variable] = set()
    for line in (each.line for each in rows if each.shape == ONE and each.line.has_constant_slopes):
        if len(new := [u for u in line.slopes if u not in bounded]) == 1 and not ball(line.slopes[new[0]]).contains(0):
            bounded.add(new[0])
    return bounded


def unit(x: Variable) -> Affine:
    return Affine({x: ONE}, ZERO)
