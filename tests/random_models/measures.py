"""Integrals against a prior times a likelihood, by adaptive Gauss–Legendre panels about peaks that a scan finds."""

from functools import cache
from itertools import pairwise

from mpmath.calculus.quadrature import GaussLegendre

from .families import exp, expit, inf, log, mp

_NODES = GaussLegendre(mp).calc_nodes(3, 140)
_TOLERANCE = mp.mpf(10) ** -17
_FAR = 384
_CLIPPED = mp.mpf(10) ** -300  # `one_minus` and `exp` leave a floor far below this
_GRID = [mp.mpf(k) / 4 for k in range(-48, 49)] + [mp.mpf(s * k) for s in (-1, 1) for k in (14, 17, 20, 24, 32, 48)]
_PANELS = [
    mp.mpf(s * k) for s in (-1, 1) for k in (0, 1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 96, 128, 192, 256, _FAR)
]


class NoReference(Exception):
    """The reference cannot vouch for a value."""


class Stretch:
    """A density on an interval, drawn on the whole line so that every tail decays exponentially."""

    def __init__(self, density, low, high, centre, scale, kinks):
        self.density, self.low, self.high, self.centre, self.scale = density, low, high, centre, scale
        self.at = cache(self._at)
        self.peaks = list(self._about_peaks(kinks))
        self.edges = sorted({*_PANELS, *self._coordinates(kinks), *self.peaks})

    def _at(self, u):
        """The point, and the mass for each unit of u."""
        if self.low == -inf:
            x, rate = self.centre + self.scale * mp.sinh(u), self.scale * mp.cosh(u)
        elif self.high == inf:
            x = rate = self.centre * exp(u)
        else:
            near = (self.high - self.low) * expit(-abs(u))
            x = mp.fadd(*((self.low, near) if u < 0 else (self.high, -near)), exact=True)
            rate = near * expit(abs(u))
        return x, self.density(x) * rate

    def _coordinates(self, points):
        for x in (x for x in points if self.low < x < self.high):
            if self.low == -inf:
                yield mp.asinh((x - self.centre) / self.scale)
            else:
                yield log(x / self.centre if self.high == inf else (x - self.low) / (self.high - x))

    def _about_peaks(self, kinks):
        grid = sorted({*_GRID, *self._coordinates(kinks)})

        def height(u):
            return self.at(u)[1]

        faint = max(map(height, grid)) * 1e-300
        for left, top, right in zip(grid, grid[1:], grid[2:], strict=False):
            if max(height(left), faint) < height(top) >= height(right):
                step = (right - left) / 2
                while step > 1e-12 and min(height(top - step), height(top + step)) < height(top) / 2:
                    step /= 2
                    top = max((top - step, top, top + step), key=height)
                yield from (top + side * step * 2**k for side in (-1, 1) for k in range(40) if step * 2**k < 1)

    def integral(self, g, cuts):
        """Infinite, or NaN, if the integrand does not decay at one end, or at both with opposite signs."""

        def f(u):
            x, weight = self.at(u)
            return weight and weight * g(x)

        def rule(a, b):
            return (b - a) / 2 * mp.fdot((w, f((a + b) / 2 + (b - a) / 2 * t)) for t, w in _NODES)

        ends = [(f(side * mp.mpf(_FAR)), f(side * mp.mpf(_FAR - 64))) for side in (-1, 1)]
        if growing := [last * inf for last, before in ends if abs(last) > max(abs(before) / 2, _CLIPPED)]:
            return sum(growing)
        edges = sorted({*self.edges, *(u for u in self._coordinates(cuts) if abs(u) < _FAR)})
        sizes = {(a, b): (b - a) * max(abs(f(a + (b - a) * k / 64)) for k in (1, 63)) for a, b in pairwise(edges)}
        total, size, pending = mp.zero, mp.zero, []
        for (a, b), rough in sorted(sizes.items(), key=lambda pair: -pair[1]):
            if rough > size * _TOLERANCE / 1e4:
                pending.append((a, b, rule(a, b)))
                size += abs(pending[-1][2])
        for a, b, whole in pending:
            halves = [(a, (a + b) / 2), ((a + b) / 2, b)]
            values = [rule(*half) for half in halves] if abs(whole) > size * _TOLERANCE else [whole]
            if abs(sum(values) - whole) <= size * _TOLERANCE:
                total += sum(values)
            elif len(pending) < 1500:
                pending += [(*half, value) for half, value in zip(halves, values, strict=True)]
            else:
                raise NoReference
        if any(abs(last) > size * _TOLERANCE for last, _ in ends):
            raise NoReference
        return total


class Posterior:
    """`components` are (weight, family, parameters), or (weight, None, point). `kinks` are the likelihood's."""

    def __init__(self, components, likelihood=lambda x: 1, kinks=()):
        self.atoms, self.stretches, self.kinks, self.endless = [], [], list(kinks), []
        for weight, family, parameters in components:

            def density(x, weight=weight, family=family, parameters=parameters):
                prior = family.density(x, parameters) if family else 1
                return prior and weight * prior * likelihood(x)

            if family is None:
                self.atoms.append((parameters, density(parameters)))
            elif family.discrete:
                self.atoms += _listed(density, family, parameters)
                self.endless += self.atoms[-1:] * (family.support(*parameters)[1] == inf)
            else:
                centre, scale = typical(family, parameters)
                self.kinks += [centre, *(end for end in family.support(*parameters) if mp.isfinite(end))]
                self.stretches.append(Stretch(density, *family.support(*parameters), centre, scale, [centre, *kinks]))
        self.atoms = [atom for atom in self.atoms if atom[1]]
        self.evidence = self._integral(lambda x: 1, ())
        if not 0 < self.evidence < inf:
            raise NoReference

    def _integral(self, g, cuts):
        terms = [mass * g(x) for x, mass in self.atoms]
        if any(abs(mass * g(x)) > mp.fsum(terms, absolute=True) * _TOLERANCE for x, mass in self.endless):
            raise NoReference
        return mp.fsum(terms) + sum(stretch.integral(g, cuts) for stretch in self.stretches)

    def mean(self, g, cuts=()):
        """`cuts` are the points where g is not smooth."""
        return self._integral(g, cuts) / self.evidence

    def density(self, x):
        return sum(stretch.density(x) for stretch in self.stretches) / self.evidence

    def grid(self):
        return [stretch.at(u)[0] for stretch in self.stretches for u in {*stretch.edges, *_GRID} if abs(u) < 14]


def typical(family, parameters):
    """A point in the bulk of a continuous family, and its scale."""
    low, high = family.support(*parameters)
    if low == -inf:
        return parameters[family.kinds.index("r")], parameters[family.kinds.index("s")]
    if high < inf:
        return (low + high) / 2, high - low
    if family.kinds == "rs":
        return exp(parameters[0]), None
    return family.moments(*parameters)[0] if family.moments else parameters[1] / parameters[0], None


def _listed(mass, family, parameters):
    mean, variance = family.moments(*parameters)
    reach = 14 * mp.sqrt(variance) + 60 * variance / mean + 90
    last = min(family.support(*parameters)[1], mean + reach)
    if last > 12000:
        raise NoReference
    return [(mp.mpf(k), mass(mp.mpf(k))) for k in range(int(last) + 1)]
