"""One group from its definition, in mpmath alone: bisection for the mode, and Gauss-Legendre panels for the rest."""

import random
from functools import cached_property

import mpmath

mp = mpmath.mp.clone()
mp.dps = 40

FAMILIES = {
    "logit": {"family": "binomial", "link": "logit"},
    "probit": {"family": "binomial", "link": "probit"},
    "cloglog": {"family": "binomial", "link": "cloglog"},
    "poisson": {"family": "poisson"},
    "negative-binomial": {"family": "negative-binomial", "size": "2.7"},
    "gaussian": {"family": "gaussian", "residual_sd": "0.8"},
}


def inverse_link(name, x):
    if name == "logit":
        return 1 / (1 + mp.exp(-x))
    if name == "cloglog":
        return -mp.expm1(-mp.exp(min(x, 20)))
    return mp.ncdf(x) if name == "probit" else x if name == "gaussian" else mp.exp(x)


def log_kernel(name, x, y, trials):
    if name == "gaussian":
        return -((y - x) ** 2) / (2 * mp.mpf("0.64"))
    if name == "poisson":
        return y * x - mp.exp(x)
    if name == "negative-binomial":
        return y * x - (y + mp.mpf("2.7")) * mp.log(mp.exp(x) + mp.mpf("2.7"))
    total = y * mp.log(inverse_link(name, x)) if y else 0
    if y < trials:
        total += (trials - y) * (-mp.exp(x) if name == "cloglog" else mp.log(inverse_link(name, -x)))
    return total


def log_constant(name, y, trials):
    if name == "gaussian":
        return -mp.log(2 * mp.pi * mp.mpf("0.64")) / 2
    if name == "negative-binomial":
        size = mp.mpf("2.7")
        return mp.log(mp.binomial(y + size - 1, y)) + size * mp.log(size)
    return -mp.loggamma(y + 1) if name == "poisson" else mp.log(mp.binomial(trials, y))


class Group:
    def __init__(self, name, sd, rows, coefficients=None, weights=None):
        """`rows` are (eta, y, trials), with decimals as text. A weight is a power of its row's likelihood."""
        self.name, self.sd = name, mp.mpf(sd)
        self.coefficients, self.weights = ([*map(mp.mpf, each or [1] * len(rows))] for each in (coefficients, weights))
        self.rows = [(mp.mpf(eta), mp.mpf(y), trials) for eta, y, trials in rows]

    def log(self, b):
        rows = zip(self.rows, self.coefficients, self.weights, strict=True)
        return sum(w * log_kernel(self.name, eta + u * b, y, n) for (eta, y, n), u, w in rows) - (b / self.sd) ** 2 / 2

    @cached_property
    def mode(self):
        low, high = mp.mpf(-1), mp.mpf(1)
        while mp.diff(self.log, low) < 0:
            low *= 2
        while mp.diff(self.log, high) > 0:
            high *= 2
        for _ in range(125):
            middle = (low + high) / 2
            low, high = (middle, high) if mp.diff(self.log, middle) > 0 else (low, middle)
        return low

    @cached_property
    def laplace_sd(self):
        return 1 / mp.sqrt(-mp.diff(self.log, self.mode, 2))

    @cached_property
    def top(self):
        return self.log(self.mode)

    def nodes(self, start, direction, depth=85):
        """(b, weight × density) outward from `start`, in panels short against the density's fall and every bend."""
        found, floor, b, width = [], self.log(start) - depth, start, min(self.laplace_sd, 1)
        while (level := self.log(b)) > floor:
            width = min(2 * width, max(1.5, min(abs(eta + b) for eta, _, _ in self.rows) / 3))
            while self.log(b + direction * width) < level - 12:
                width /= 2
            found += self.panel(*sorted((b, b + direction * width)))
            b += direction * width
        return found

    def panel(self, low, high):
        places = [(low + (high - low) * (x + 1) / 2, w * (high - low) / 2) for x, w in _RULE]
        return [(b, w * mp.exp(self.log(b) - self.top)) for b, w in places]

    @cached_property
    def weighted(self):
        return self.nodes(self.mode, -1) + self.nodes(self.mode, 1)

    @cached_property
    def mass(self):
        return mp.fsum(w for _, w in self.weighted)

    def expect(self, function):
        return mp.fsum(w * function(b) for b, w in self.weighted) / self.mass

    def above(self, b):
        side = 1 if b > self.mode else -1
        tail = mp.fsum(w for _, w in self.nodes(mp.mpf(b), side)) / self.mass
        return tail if side > 0 else 1 - tail

    def evidence_from(self, mass):
        constant = sum(w * log_constant(self.name, y, n) for (_, y, n), w in zip(self.rows, self.weights, strict=True))
        return constant + self.top + mp.log(mass / self.sd / mp.sqrt(2 * mp.pi))

    def adaptive(self, count):
        """The log evidence by adaptive Gauss-Hermite quadrature."""
        nodes, weights = mp.gauss_quadrature(count, "hermite")
        scale = self.laplace_sd * mp.sqrt(2)
        terms = (
            w * mp.exp(x * x + self.log(self.mode + scale * x) - self.top) for x, w in zip(nodes, weights, strict=True)
        )
        return self.evidence_from(scale * mp.fsum(terms))

    def columns(self):
        mean = self.expect(lambda b: b)
        sd = mp.sqrt(self.expect(lambda b: (b - mean) ** 2))
        evidence = self.evidence_from(self.mass)
        return {"mode": self.mode, "laplace_sd": self.laplace_sd, "mean": mean, "sd": sd, "log_evidence": evidence}


_RULE = list(zip(*mp.gauss_quadrature(40, "legendre"), strict=True))


def rounds_to(text, value, digits):
    unit = mp.mpf(10) ** (mp.floor(mp.log10(abs(value))) + 1 - digits)
    return abs(mp.mpf(text) - value) <= unit * mp.mpf("0.501")


def as_data(groups):
    """Lists of rows (eta, y, trials), as columns with the labels 0, 1, 2, ..."""
    rows = [(label, *row) for label, group in enumerate(groups) for row in group]
    return dict(zip(("group", "eta", "y", "trials", "z"), map(list, zip(*rows, strict=True)), strict=False))


def random_rows(name, rng: random.Random):
    """An awkward group: counts up to tens of thousands, at odds with eta, and often with one kind of outcome."""
    most, spread, kind = rng.choice([1, 1, 12, 500, 40_000]), rng.choice([0.5, 2, 4]), rng.randrange(4)
    rows = []
    for _ in range(rng.choice([1, 1, 2, 5])):
        trials = rng.randint(1, most)
        y = [0, trials, rng.randint(0, trials), rng.randint(0, trials)][kind]
        eta = rng.uniform(-spread, spread)
        y = f"{rng.gauss(0, most**0.5):.3f}" if name == "gaussian" else y
        rows.append((f"{eta:.4f}", y, trials if FAMILIES[name]["family"] == "binomial" else 1))
    return rows
