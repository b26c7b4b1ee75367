"""The free symbols on which an answer depends."""

from collections.abc import Collection

from derive.language.model import Model
from derive.terms.core import Symbol, Term, walk


def free_symbols(model: Model, term: Term, values: Collection[str]) -> list[Symbol]:
    """Those of the model, which every question depends on, and those of the term."""
    declared = [each for each in model.names.values() if isinstance(each, Symbol) and each.name not in values]
    used = set(walk(term, *model_terms(model))) if declared else set()
    return [symbol for symbol in declared if symbol in used]


def model_terms(model: Model) -> list[Term]:
    terms = [part for each in model.declarations.values() for part in each.law.terms]
    return terms + [part for seen in model.observations for part in (seen.subject, *(seen.values or ()))]
