"""Observations of one shape, which differ only in their constants, as one plate: many rows are data, not many trees."""

from collections.abc import Iterator
from typing import NamedTuple

from derive.families.family import Distribution
from derive.language.model import Model
from derive.terms.core import Call, Named, Term, Variable

_FEWEST_ROWS = 6


class Member(NamedTuple):
    """An observed variable, and the constants in its distribution, in the order in which they stand there."""

    variable: Term
    constants: list[Term]


def alike(model: Model) -> Iterator[list[Member]]:
    """Sets of observed variables whose distributions have one shape, and that have enough values among them."""
    if sum(map(len, model.data.values())) < _FEWEST_ROWS:
        return
    shapes: dict[tuple[object, ...], list[Member]] = {}
    for variable in model.data:
        law = model.declarations[variable].law
        if all(part.family or part.is_atom for part in law.components):
            shape, constants = _shape(law, model)
            shapes.setdefault(shape, []).append(Member(variable, constants))
    for members in shapes.values():
        if sum(len(model.data[member.variable]) for member in members) >= _FEWEST_ROWS:
            yield members


def _shape(law: Distribution, model: Model) -> tuple[tuple[object, ...], list[Term]]:
    """All that a distribution is, apart from its constants. A term that stands twice is given by its first place."""
    shape: list[object] = [(part.family, len(part.arguments)) for part in law.components]
    rules = law.all_rules
    shape += [rule.whole for rule in rules]
    constants: list[Term] = []
    places: dict[Term, int] = {}
    pending = [*law.terms, *(term for rule in rules for term in rule[:2])]
    while pending:
        if (term := pending.pop()) in places:
            shape.append(places[term])
            continue
        places[term] = len(places)
        if not term.random or (isinstance(term, Variable) and term in model.data):
            shape.append(None)
            constants.append(term)
        elif isinstance(term, Call | Named):
            shape.append((term.name if isinstance(term, Call) else "", len(term.parts)))
            pending += term.parts
        else:
            shape.append((id(term),))
    return tuple(shape), constants
