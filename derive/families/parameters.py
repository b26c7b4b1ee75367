"""Parameters that several families read in the same way."""

from derive.families.family import Rule, at_least_zero, positive, whole
from derive.terms.arithmetic import is_call, rational
from derive.terms.core import Term, Value
from derive.terms.functions import sqrt


def as_sd(name: str, spelling: str, value: Term) -> tuple[Term, list[Rule]]:
    sd = value if spelling == "sd" else sqrt(value) if spelling == "var" else 1 / sqrt(value)
    return sd, [positive(value, f"the {spelling} of {name}")]


def as_rate(name: str, spelling: str, value: Term) -> tuple[Term, list[Rule]]:
    return value if spelling == "rate" else 1 / value, [positive(value, f"the {spelling} of {name}")]


def whole_trials(n: Value, name: str) -> list[Rule]:
    return [whole(n, f"the n of {name}"), at_least_zero(n, f"the n of {name}")]


def variance_of(sd: Term) -> Term:
    """As it was given, if a variance or a precision was."""
    if is_call(sd, "/") and rational(sd.parts[0]) == 1 and is_call(sd.parts[1], "sqrt"):
        return 1 / sd.parts[1].parts[0]
    return sd.parts[0] if is_call(sd, "sqrt") else sd**2
