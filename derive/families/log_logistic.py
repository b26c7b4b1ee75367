"""The log-logistic distribution."""

from derive.families.family import Distribution, Form, family, positive
from derive.families.logistic import logistic
from derive.terms.core import PI, Term, Value, X
from derive.terms.functions import exp, log, sin


@family("LogLogistic")
def log_logistic(shape: Term, scale: Term) -> Form:
    odds = (X / scale) ** shape
    return Form(
        shape * odds / (X * (1 + odds) ** 2),
        0,
        tails=(odds / (1 + odds), 1 / (1 + odds)),
        moment=lambda k: scale**k * (k * PI / shape) / sin(k * PI / shape),
        moments_below=shape,
        standard=(scale * exp(X / shape), lambda: logistic(0, 1)),
        ceiling=shape / (X * (1 + (shape * log(X / scale)) ** 2)),
    )


def LogLogistic(*, shape: Value, scale: Value) -> Distribution:
    """The odds of being below x are (x/scale)^shape."""
    rules = [positive(shape, "the shape of LogLogistic"), positive(scale, "the scale of LogLogistic")]
    return log_logistic(shape, scale, rules=rules)
