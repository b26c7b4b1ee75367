"""Priors for a scale: the magnitude of a variable that is symmetric about 0."""

from flint import fmpq

from derive.families.family import Distribution, Form, family, one_of, positive
from derive.terms.core import PI, Term, Value, X
from derive.terms.functions import Phi, atan, beta, betainc, gamma, gammainc, phi, sqrt

_HALF = fmpq(1, 2)


@family("HalfNormal")
def half_normal(sd: Term) -> Form:
    z = X / sd
    return Form(
        2 * phi(z) / sd,
        0,
        tails=(gammainc(_HALF, z**2 / 2), 2 * Phi(-z)),
        moment=lambda k: (sd * sqrt(2)) ** k * gamma(fmpq(k + 1, 2)) / sqrt(PI),
        standard=(sd * X, lambda: half_normal(1)),
    )


def HalfNormal(unnamed: Value | None = None, *, sd: Value | None = None, var: Value | None = None) -> Distribution:
    """|Z|, where Z is normal with mean 0 and this sd or variance."""
    spelling, value = one_of("HalfNormal", unnamed, sd=sd, var=var)
    return half_normal(
        value if spelling == "sd" else sqrt(value), rules=[positive(value, f"the {spelling} of HalfNormal")]
    )


@family("HalfCauchy")
def half_cauchy(scale: Term) -> Form:
    z = X / scale
    return Form(
        2 / (PI * scale * (1 + z**2)),
        0,
        tails=(2 * atan(z) / PI, 1 - 2 * atan(z) / PI),
        standard=(scale * X, lambda: half_cauchy(1)),
    )


def HalfCauchy(scale: Value) -> Distribution:
    return half_cauchy(scale, rules=[positive(scale, "the scale of HalfCauchy")])


@family("HalfStudentT")
def half_student(df: Term, scale: Term) -> Form:
    square = (X / scale) ** 2
    return Form(
        2 * (1 + square / df) ** (-(df + 1) / 2) / (scale * sqrt(df) * beta(df / 2, _HALF)),
        0,
        tails=(betainc(_HALF, df / 2, square / (df + square)), betainc(df / 2, _HALF, df / (df + square))),
        standard=(scale * X, lambda: half_student(df, 1)),
    )


def HalfStudentT(df: Value, scale: Value) -> Distribution:
    rules = [positive(df, "the df of HalfStudentT"), positive(scale, "the scale of HalfStudentT")]
    return half_student(df, scale, rules=rules)
