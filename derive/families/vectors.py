"""Distributions of vectors. Each is stated as a chain of scalar ones, so the rules and the verifier need no more."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from derive.errors import InputError
from derive.families.family import Distribution, Rule
from derive.terms.arithmetic import rational
from derive.terms.core import Call, Number, Term, as_term

Draw = Callable[[Distribution], Term]


class VectorLaw(NamedTuple):
    """`chain` draws its variables in turn. They are the elements or, if `of_shares`, each one's share of the rest."""

    chain: Callable[[Draw], None]
    of_shares: bool = False


def listed(values: Any, what: str, least: int = 1) -> list[Term]:
    if isinstance(values, Term | str) or not hasattr(values, "__len__") or len(values) < least:
        raise InputError(f"{what} must be a list of at least {least}", mend="Write it in square brackets.")
    return list(map(as_term, values))


def worked_out(term: Term) -> Term:
    return term if (value := rational(term)) is None else Number(value)


def total_of(terms: Sequence[Term]) -> Term:
    return worked_out(Call("+", *terms)) if len(terms) > 1 else terms[0]


def with_rules(law: Distribution, rules: Sequence[Rule]) -> Distribution:
    return replace(law, rules=tuple(rules))
