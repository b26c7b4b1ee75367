"""The likelihood of many rows that differ in their constants, from a few sums over them."""

from collections import Counter

from flint import fmpq
from sympy import Mul, S

from derive.rules.samples import Sample, normal_sums
from derive.rules.workspace import rational
from derive.symbolic.functions import Exp, Expr, Gamma, Power, sqrt
from derive.terms import arithmetic
from derive.terms.core import Term


def pooled_rows(sample: Sample, unknown: Term, x: Expr) -> Expr | None:
    """For normal rows whose means are lines in x, and Poisson rows whose rates are multiples of it."""
    if sample.form.is_normal:
        return _normal(sample, unknown, x)
    return _poisson(sample, unknown, x) if sample.form.events is not None else None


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
