"""The gamma distribution."""

from flint import fmpq

from derive.families.facts import SHAPE_AND_RATE, Alias, Facts
from derive.families.family import Distribution, Form, family, one_of, positive
from derive.families.formulas import rising
from derive.families.parameters import as_rate
from derive.terms.arithmetic import is_call, is_number, rational
from derive.terms.core import Number, Term, Value, X
from derive.terms.functions import digamma, exp, gamma, gammainc, gammainc_upper, log


def _freedom(shape: Term, rate: Term) -> Term | None:
    """df, if the shape was written as df/2 and the scale is 2."""
    is_halved = is_call(shape, "/") and is_number(shape.parts[1], 2)
    return shape.parts[0] if is_halved and rational(rate) == fmpq(1, 2) else None


_FACTS = Facts(
    "gamma",
    ("", "rate"),
    SHAPE_AND_RATE,
    mean=lambda a, b: a / b,
    var=lambda a, b: a / b**2,
    mode=lambda a, b: (a - 1) / b,
    kernel=lambda x, a, b: x ** (a - 1) * exp(-(b * x)),
    score=lambda x, a, b: (a - 1) / x - b,
    needs={"mode": lambda a, b: [a - 1]},
    words={"mean": "It is the shape over the rate.", "var": "It is the shape over the square of the rate."},
    special=lambda a, b: ("Exponential", (b,)) if rational(a) == 1 else None,
    images={"reciprocal": "InverseGamma"},
    alias=Alias(
        "ChiSquared",
        "chi-squared",
        "k nu",
        _freedom,
        lambda df: (df / 2, Number(fmpq(1, 2))),
        {"mean": lambda df: df, "var": lambda df: 2 * df},
        adds=True,
    ),
)


@family("Gamma", _FACTS)
def gamma_family(shape: Term, rate: Term) -> Form:
    return Form(
        rate**shape * X ** (shape - 1) * exp(-rate * X) / gamma(shape),
        0,
        tails=(gammainc(shape, rate * X), gammainc_upper(shape, rate * X)),
        moment=lambda k: rising(shape, k) / rate**k,
        standard=(X / rate, lambda: gamma_family(shape, 1)),
        ceiling=shape**0.5 / X,  # by Stirling, t^a e^-t ≤ √a Γ(a)
        as_gamma=(shape, rate),
        log_statistics=((log(X), shape, digamma(shape) - log(rate)),),
        gamma_power=1,
        adds=True,
    )


def Gamma(
    shape: Value, unnamed: Value | None = None, *, rate: Value | None = None, scale: Value | None = None
) -> Distribution:
    speed, rules = as_rate("Gamma", *one_of("Gamma", unnamed, rate=rate, scale=scale))
    return gamma_family(shape, speed, rules=[positive(shape, "the shape of Gamma"), *rules])
