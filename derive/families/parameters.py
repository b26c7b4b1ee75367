"""Parameters that several families read in the same way."""

from derive.families.family import Rule, at_least_zero, positive
from derive.terms.core import Term, Value, as_term
from derive.terms.functions import sqrt


def as_sd(name: str, spelling: str, value: Term) -> tuple[Term, list[Rule]]:
    sd = value if spelling == "sd" else sqrt(value) if spelling == "var" else 1 / sqrt(value)
    return sd, [positive(value, f"the {spelling} of {name}")]


def as_rate(name: str, spelling: str, value: Term) -> tuple[Term, list[Rule]]:
    return value if spelling == "rate" else 1 / value, [positive(value, f"the {spelling} of {name}")]


def whole_trials(n: Value, name: str) -> list[Rule]:
    whole = Rule(as_term(n), as_term(n), f"the n of {name} must be a whole number", whole=True)
    return [whole, at_least_zero(n, f"the n of {name}")]
