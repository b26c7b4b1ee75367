"""The likelihood of many rows that differ in their constants, from a few sums over them."""

from collections import Counter

from flint import fmpq
from sympy import Mul, S

from derive.rules.samples import Sample
from derive.rules.workspace import rational
from derive.symbolic.functions import Exp, Expr, Gamma, Power, sqrt
from derive.terms import arithmetic
from derive.terms.core import Term


def pooled_rows(sample: Sample, unknown: Term, x: Expr) -> Expr | None:
    """For normal rows whose means are lines in x, and Poisson rows whose rates are multiples of it."""
    if sample.family == "Normal":
        return _normal(sample, unknown, x)
    return _poisson(sample, unknown, x) if sample.family == "Poisson" else None


def normal_sums(sample: Sample, unknown: Term) -> tuple[fmpq, fmpq, fmpq, Counter[tuple[int, int]]] | None:
    """Σ c²/v, Σ c y/v and Σ y²/v for rows of mean c x and variance v, and how many rows have each variance."""
    squares = products = residuals = fmpq(0)
    variances: Counter[tuple[int, int]] = Counter()
    for row in sample.rows:
        mean, sd = arithmetic.line(row.arguments[0], unknown), row.arguments[1]
        as_variance = arithmetic.is_call(sd, "sqrt")
        spread = arithmetic.rational(sd.parts[0] if as_variance else sd)
        if not mean or mean[0] is None or spread is None or spread <= 0:
            return None
        variance = spread if as_variance else spread * spread
        variances[int(variance.p), int(variance.q)] += len(row.values)
        for value in row.values:
            if (y := arithmetic.rational(value)) is None:
                return None
            y -= mean[0]
            squares += mean[1] * mean[1] / variance
            products += mean[1] * y / variance
            residuals += y * y / variance
    return squares, products, residuals, variances


def _normal(sample: Sample, unknown: Term, x: Expr) -> Expr | None:
    if not (sums := normal_sums(sample, unknown)):
        return None
    squares, products, residuals, variances = sums
    exponent = -rational(squares) * x**2 / 2 + rational(products) * x - rational(residuals) / 2
    return Mul(*(Power(sqrt(2 * S.Pi * p / q), -count) for (p, q), count in variances.items()), Exp(exponent))


def _poisson(sample: Sample, unknown: Term, x: Expr) -> Expr | None:
    exposure, constant = fmpq(0), fmpq(1)
    counts: Counter[int] = Counter()
    for row in sample.rows:
        rate = arithmetic.line(row.arguments[0], unknown)
        if not rate or rate[0] != 0 or rate[1] <= 0:
            return None
        for value in row.values:
            if (y := arithmetic.rational(value)) is None or y.q != 1 or not 0 <= y <= 1000:
                return None
            exposure, constant = exposure + rate[1], constant * rate[1] ** int(y.p)
            counts[int(y.p)] += 1
    factorials = (Power(Gamma(y + 1), -count) for y, count in counts.items())
    events = sum(y * count for y, count in counts.items())
    return Mul(rational(constant), *factorials, Power(x, events), Exp(-rational(exposure) * x))
