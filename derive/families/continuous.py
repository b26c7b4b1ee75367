"""The continuous families: the formulas of each, and the constructor that users call."""

from collections.abc import Callable
from math import prod

from flint import fmpq

from derive.families.family import Component, Distribution, Form, Rule, family, one_of, positive, rising, shifted
from derive.terms.core import INFINITY, PI, Call, Term, Value, X, as_term
from derive.terms.functions import (
    Phi,
    atan,
    beta,
    betainc,
    betainc_upper,
    exp,
    expit,
    gamma,
    gammainc,
    gammainc_upper,
    log,
    phi,
    sqrt,
)


def _by_side(z: Term, tail: Term) -> tuple[Term, Term]:
    """Both tails of a symmetric distribution, from the mass beyond |z|."""
    return Call("if", z < 0, tail, 1 - tail), Call("if", z < 0, 1 - tail, tail)


def _as_sd(name: str, spelling: str, value: Term) -> tuple[Term, list[Rule]]:
    sd = value if spelling == "sd" else sqrt(value) if spelling == "var" else 1 / sqrt(value)
    return sd, [positive(value, f"the {spelling} of {name}")]


def _as_rate(name: str, spelling: str, value: Term) -> tuple[Term, list[Rule]]:
    return value if spelling == "rate" else 1 / value, [positive(value, f"the {spelling} of {name}")]


@family("Normal")
def normal(mean: Term, sd: Term) -> Form:
    z = (X - mean) / sd
    moment = shifted(mean, sd, lambda k: prod(range(1, k, 2)))
    return Form(phi(z) / sd, tails=(Phi(z), Phi(-z)), moment=moment, standard=(mean + sd * X, lambda: normal(0, 1)))


def Normal(
    mean: Value,
    unnamed: Value | None = None,
    *,
    sd: Value | None = None,
    var: Value | None = None,
    precision: Value | None = None,
) -> Distribution:
    spread, rules = _as_sd("Normal", *one_of("Normal", unnamed, sd=sd, var=var, precision=precision))
    return normal(mean, spread, rules=rules)


@family("LogNormal")
def lognormal(mu: Term, sd: Term) -> Form:
    z = (log(X) - mu) / sd
    return Form(phi(z) / (sd * X), 0, tails=(Phi(z), Phi(-z)), standard=(exp(mu + sd * X), lambda: normal(0, 1)))


def LogNormal(
    mu: Value, unnamed: Value | None = None, *, sd: Value | None = None, var: Value | None = None
) -> Distribution:
    """Its logarithm is normal, with these parameters."""
    spread, rules = _as_sd("LogNormal", *one_of("LogNormal", unnamed, sd=sd, var=var))
    return lognormal(mu, spread, rules=rules)


@family("Beta")
def beta_family(a: Term, b: Term) -> Form:
    return Form(
        X ** (a - 1) * (1 - X) ** (b - 1) / beta(a, b),
        0,
        1,
        tails=(betainc(a, b, X), betainc_upper(a, b, X)),
        moment=lambda k: rising(a, k) / rising(a + b, k),
    )


def Beta(a: Value, b: Value) -> Distribution:
    return beta_family(a, b, rules=[positive(a, "the a of Beta"), positive(b, "the b of Beta")])


@family("Gamma")
def gamma_family(shape: Term, rate: Term) -> Form:
    return Form(
        rate**shape * X ** (shape - 1) * exp(-rate * X) / gamma(shape),
        0,
        tails=(gammainc(shape, rate * X), gammainc_upper(shape, rate * X)),
        moment=lambda k: rising(shape, k) / rate**k,
        standard=(X / rate, lambda: gamma_family(shape, 1)),
    )


def Gamma(
    shape: Value, unnamed: Value | None = None, *, rate: Value | None = None, scale: Value | None = None
) -> Distribution:
    speed, rules = _as_rate("Gamma", *one_of("Gamma", unnamed, rate=rate, scale=scale))
    return gamma_family(shape, speed, rules=[positive(shape, "the shape of Gamma"), *rules])


def ChiSquared(df: Value) -> Distribution:
    """Gamma(df/2, scale=2)."""
    return gamma_family(as_term(df) / 2, fmpq(1, 2), rules=[positive(df, "the df of ChiSquared")])


@family("InverseGamma")
def inverse_gamma(shape: Term, scale: Term) -> Form:
    return Form(
        scale**shape * X ** (-shape - 1) * exp(-scale / X) / gamma(shape),
        0,
        tails=(gammainc_upper(shape, scale / X), gammainc(shape, scale / X)),
        standard=(scale / X, lambda: gamma_family(shape, 1)),
    )


def InverseGamma(shape: Value, unnamed: Value | None = None, *, scale: Value | None = None) -> Distribution:
    """Its reciprocal is Gamma(shape, rate=scale)."""
    _, size = one_of("InverseGamma", unnamed, scale=scale)
    rules = [positive(shape, "the shape of InverseGamma"), positive(size, "the scale of InverseGamma")]
    return inverse_gamma(shape, size, rules=rules)


@family("Exponential")
def exponential(rate: Term) -> Form:
    above = exp(-rate * X)
    return Form(rate * above, 0, tails=(1 - above, above), standard=(X / rate, lambda: exponential(1)))


def Exponential(unnamed: Value | None = None, *, rate: Value | None = None, scale: Value | None = None) -> Distribution:
    speed, rules = _as_rate("Exponential", *one_of("Exponential", unnamed, rate=rate, scale=scale))
    return exponential(speed, rules=rules)


@family("StudentT")
def student(df: Term, loc: Term, scale: Term) -> Form:
    z = (X - loc) / scale

    def even_moment(k: int) -> Term:
        return Call("*", 1, *(df * (2 * j - 1) / (df - 2 * j) for j in range(1, k // 2 + 1)))

    return Form(
        (1 + z**2 / df) ** (-(df + 1) / 2) / (scale * sqrt(df) * beta(df / 2, fmpq(1, 2))),
        tails=_by_side(z, betainc(df / 2, fmpq(1, 2), df / (df + z**2)) / 2),
        moment=shifted(loc, scale, even_moment),
        moments_below=df,
        standard=(loc + scale * X, lambda: student(df, 0, 1)),
    )


def StudentT(df: Value, loc: Value = 0, scale: Value = 1) -> Distribution:
    return student(df, loc, scale, rules=[positive(df, "the df of StudentT"), positive(scale, "the scale of StudentT")])


@family("Cauchy")
def cauchy(loc: Term, scale: Term) -> Form:
    z, half = (X - loc) / scale, fmpq(1, 2)
    return Form(
        1 / (PI * scale * (1 + z**2)),
        tails=(half + atan(z) / PI, half - atan(z) / PI),
        standard=(loc + scale * X, lambda: cauchy(0, 1)),
    )


def Cauchy(loc: Value, scale: Value) -> Distribution:
    return cauchy(loc, scale, rules=[positive(scale, "the scale of Cauchy")])


@family("Laplace")
def laplace(loc: Term, scale: Term) -> Form:
    z = (X - loc) / scale
    tail = exp(-abs(X - loc) / scale) / 2
    return Form(
        tail / scale,
        tails=_by_side(z, tail),
        moment=shifted(loc, scale, lambda k: prod(range(1, k + 1))),
        standard=(loc + scale * X, lambda: laplace(0, 1)),
    )


def Laplace(loc: Value, scale: Value) -> Distribution:
    return laplace(loc, scale, rules=[positive(scale, "the scale of Laplace")])


@family("Logistic")
def logistic(loc: Term, scale: Term) -> Form:
    z = (X - loc) / scale
    return Form(
        exp(-z) / (scale * (1 + exp(-z)) ** 2),
        tails=(expit(z), expit(-z)),
        moment=shifted(loc, scale, lambda k: PI**k * abs((2**k - 2) * fmpq.bernoulli(k))),
        standard=(loc + scale * X, lambda: logistic(0, 1)),
    )


def Logistic(loc: Value, scale: Value) -> Distribution:
    return logistic(loc, scale, rules=[positive(scale, "the scale of Logistic")])


@family("Uniform")
def uniform(lower: Term, upper: Term) -> Form:
    width = upper - lower
    return Form(
        1 / width,
        lower,
        upper,
        tails=((X - lower) / width, (upper - X) / width),
        standard=(lower + width * X, lambda: uniform(0, 1)),
    )


def Uniform(lower: Value, upper: Value) -> Distribution:
    return uniform(lower, upper, rules=[positive(as_term(upper) - lower, "the width of Uniform, upper - lower,")])


@family("Weibull")
def weibull(shape: Term, scale: Term) -> Form:
    above = exp(-((X / scale) ** shape))
    return Form(
        shape / scale * (X / scale) ** (shape - 1) * above,
        0,
        tails=(1 - above, above),
        moment=lambda k: scale**k * gamma(1 + k / shape),
        standard=(scale * X ** (1 / shape), lambda: exponential(1)),
    )


def Weibull(shape: Value, unnamed: Value | None = None, *, scale: Value | None = None) -> Distribution:
    _, size = one_of("Weibull", unnamed, scale=scale)
    return weibull(shape, size, rules=[positive(shape, "the shape of Weibull"), positive(size, "the scale of Weibull")])


@family("Pareto")
def pareto(shape: Term, minimum: Term) -> Form:
    above = (minimum / X) ** shape
    return Form(shape * minimum**shape * X ** (-shape - 1), minimum, tails=(1 - above, above))


def Pareto(*, shape: Value, minimum: Value) -> Distribution:
    """The chance of exceeding x is (minimum/x)^shape."""
    rules = [positive(shape, "the shape of Pareto"), positive(minimum, "the minimum of Pareto")]
    return pareto(shape, minimum, rules=rules)


@family("SkewNormal")
def skew_normal(loc: Term, scale: Term, shape: Term) -> Form:
    z = (X - loc) / scale
    return Form(2 * phi(z) * Phi(shape * z) / scale, standard=(loc + scale * X, lambda: skew_normal(0, 1, shape)))


def SkewNormal(loc: Value, scale: Value, shape: Value) -> Distribution:
    return skew_normal(loc, scale, shape, rules=[positive(scale, "the scale of SkewNormal")])


def Density(expr: Value | Callable[[Term], Value], lower: Value = -INFINITY, upper: Value = INFINITY) -> Distribution:
    """Proportional to an expression in the variable being defined; in Python, to a function of it."""
    kernel = as_term(expr(X) if callable(expr) else expr)
    return Distribution((Component(as_term(1), None, (kernel, as_term(lower), as_term(upper))),))
