"""What a question can be about: a transform of the unknown, a prediction, or a comparison of two arms."""

from collections.abc import Callable
from typing import NamedTuple

from .families import Phi, exp, expit, inf, log, mp, sqrt
from .measures import NoReference


class Transform(NamedTuple):
    """`solutions(c)` holds every x that maps to c. The unknown must lie within `domain`."""

    text: str
    value: Callable
    solutions: Callable
    domain: tuple = (-inf, inf)
    kinks: tuple = ()
    flat: bool = False
    squeezes: bool = False  # it draws a whole tail into less than the last digit below 1


def _logit(p):
    return log(p) - log(1 - p)


def _probit(p):
    with mp.extradps(min(int(-mp.log10(p)), 400)):
        return sqrt(2) * mp.erfinv(2 * p - 1)


def _bounded_ratio(c):
    if not c or 2 * abs(c) > 1:
        return [mp.zero]
    far = (1 + sqrt(1 - 4 * c * c)) / (2 * c)
    return [far, 1 / far]


_BENDS = (0, *(side * 2**k for side in (-1, 1) for k in range(7)))
IDENTITY = Transform("x", lambda x: x, lambda c: [c])
TRANSFORMS = [
    Transform("3 - 2*x", lambda x: 3 - 2 * x, lambda c: [(3 - c) / 2]),
    Transform("exp(x)", exp, lambda c: [log(c)] if c > 0 else []),
    Transform("exp(-x/4)", lambda x: exp(-x / 4), lambda c: [-4 * log(c)] if c > 0 else []),
    Transform("x^2", lambda x: x * x, lambda c: [-sqrt(c), sqrt(c)] if c > 0 else [], kinks=(0,)),
    Transform("x^3", lambda x: x**3, lambda c: [mp.sign(c) * mp.cbrt(abs(c))], kinks=(0,)),
    Transform("abs(x - 1)", lambda x: abs(x - 1), lambda c: [1 - c, 1 + c] if c > 0 else [], kinks=(1,)),
    Transform("max(x, 0.5)", lambda x: max(x, mp.mpf(0.5)), lambda c: [c] if c > 0.5 else [], kinks=(0.5,), flat=True),
    Transform("min(x, 2)", lambda x: min(x, mp.mpf(2)), lambda c: [c] if c < 2 else [], kinks=(2,), flat=True),
    Transform("expit(x)", expit, lambda c: [_logit(c)] if 0 < c < 1 else [], kinks=_BENDS, squeezes=True),
    Transform(
        "Phi(x/2)", lambda x: Phi(x / 2), lambda c: [2 * _probit(c)] if 0 < c < 1 else [], kinks=_BENDS, squeezes=True
    ),
    Transform("atan(x)", mp.atan, lambda c: [mp.tan(c)] if abs(c) < mp.pi / 2 else [], kinks=_BENDS),
    Transform("x/(1 + x^2)", lambda x: x / (1 + x * x), _bounded_ratio, kinks=(-1, 1)),
    Transform("log(x)", log, lambda c: [exp(c)], (0, inf)),
    Transform("sqrt(x)", sqrt, lambda c: [c * c] if c > 0 else [], (0, inf)),
    Transform("1/x", lambda x: 1 / x, lambda c: [1 / c] if c > 0 else [], (0, inf)),
    Transform("x/(1 + x)", lambda x: x / (1 + x), lambda c: [c / (1 - c)] if 0 < c < 1 else [], (0, inf)),
    Transform("logit(x)", _logit, lambda c: [expit(c)], (0, 1)),
    Transform("x/(1 - x)", lambda x: x / (1 - x), lambda c: [mp.fsub(1, 1 / (1 + c), exact=True)] * (c > 0), (0, 1)),
]


class Transformed:
    def __init__(self, posterior, transform):
        self.posterior, self.transform = posterior, transform
        self.discrete, self.squeezes = not posterior.stretches, transform.squeezes

    def moment(self, order, centre=0):
        return self.posterior.mean(lambda x: (self.transform.value(x) - centre) ** order, self.transform.kinks)

    def tail(self, c, upper):
        """P(X > c), or P(X ≤ c)."""
        cuts = [*self.transform.solutions(c), *self.transform.kinks]
        return self.posterior.mean(lambda x: int((self.transform.value(x) > c) == upper), cuts)

    def density(self, c):
        with mp.workdps(70):
            points = [x for x in self.transform.solutions(c) if self.posterior.density(x)]
            slopes = (mp.diff(self.transform.value, x, h=min(abs(x) or 1, abs(1 - x) or 1) * 1e-25) for x in points)
            pairs = zip(points, slopes, strict=True)
            return sum((self.posterior.density(x) / abs(slope) if slope else inf for x, slope in pairs), mp.zero)

    def atoms(self):
        masses = {}
        for x, mass in self.posterior.atoms:
            value = self.transform.value(x)
            masses[value] = masses.get(value, 0) + mass / self.posterior.evidence
        return sorted(masses.items())

    def grid(self):
        return sorted({self.transform.value(x) for x in self.posterior.grid()})


class Predicted:
    """A draw from `family`, whose parameters are a function of the unknown."""

    def __init__(self, posterior, family, parameters, kinks):
        self.posterior, self.family, self.parameters, self.kinks = posterior, family, parameters, kinks
        self.discrete, self.squeezes = family.discrete, False

    def moment(self, order, centre=0):
        def given(x):
            mean, variance = self.family.moments(*self.parameters(x))
            return mean if order == 1 else variance + (mean - centre) ** 2

        return self.posterior.mean(given)

    def tail(self, c, upper):
        return self.posterior.mean(lambda x: self.family.both_tails(c, self.parameters(x))[upper], self.kinks(c))

    def density(self, c):
        return self.posterior.mean(lambda x: self.family.density(c, self.parameters(x)), self.kinks(c))

    def atoms(self):
        raise NoReference

    def grid(self):
        return []


class Comparison(NamedTuple):
    """It rises with b. `b_at(a, c)` and `a_at(b, c)` are where it equals c; `parts` are its factors in a and in b."""

    text: str
    b_at: Callable
    a_at: Callable
    domain: tuple = (-inf, inf)
    parts: tuple | None = None


def _odds(p):
    return p / (1 - p)


COMPARISONS = [
    Comparison("b - a", lambda a, c: c + a, lambda b, c: b - c),
    Comparison("b + a", lambda a, c: c - a, lambda b, c: c - b),
    Comparison("b/a", lambda a, c: c * a, lambda b, c: b / c, (0, inf), (lambda a: 1 / a, lambda b: b)),
    Comparison("a*b", lambda a, c: c / a, lambda b, c: c / b, (0, inf), (lambda a: a, lambda b: b)),
    Comparison(
        "(b/(1 - b))/(a/(1 - a))",
        lambda a, c: expit(log(c * _odds(a))),
        lambda b, c: b / (b + c * (1 - b)),
        (0, 1),
        (lambda a: 1 / _odds(a), _odds),
    ),
]


class Compared:
    """The second arm is a plain family, so that its distribution function is at hand."""

    discrete = squeezes = False

    def __init__(self, comparison, first, second, family, parameters):
        self.comparison, self.first, self.second = comparison, first, second
        self.family, self.parameters = family, parameters

    def moment(self, order, centre=0):
        own, other = self.comparison.parts or (lambda a: a if "+" in self.comparison.text else -a, lambda b: b)
        a, b = self.first.mean(own), self.second.mean(other)
        if order == 1:
            return a * b if self.comparison.parts else a + b
        if self.comparison.parts:
            return self.first.mean(lambda x: own(x) ** 2) * self.second.mean(lambda x: other(x) ** 2) - centre**2
        return self.first.mean(lambda x: (own(x) - a) ** 2) + self.second.mean(lambda x: (other(x) - b) ** 2)

    def _cuts(self, c):
        (stretch,) = self.second.stretches
        return [self.comparison.a_at(b, c) for b in (*self.second.kinks, *(stretch.at(u)[0] for u in stretch.peaks))]

    def tail(self, c, upper):
        if self.comparison.parts and c <= 0:
            return mp.mpf(upper)
        b_at = self.comparison.b_at
        return self.first.mean(lambda a: self.family.both_tails(b_at(a, c), self.parameters)[upper], self._cuts(c))

    def density(self, c):
        def given(a):
            step = (abs(c) or 1) * mp.mpf(10) ** -20
            with mp.extradps(200):
                slope = (self.comparison.b_at(a, c + step) - self.comparison.b_at(a, c - step)) / (2 * step)
            return self.family.density(self.comparison.b_at(a, c), self.parameters) * slope

        return mp.zero if self.comparison.parts and c <= 0 else self.first.mean(given, self._cuts(c))

    def grid(self):
        return []
