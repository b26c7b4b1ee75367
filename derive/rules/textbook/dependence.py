"""Which variables, observations and events bear on one another."""

from derive.rules.samples import Sample
from derive.rules.textbook.page import NotCovered, Page
from derive.terms.core import Term, Variable, walk


def variables(*terms: Term) -> list[Variable]:
    return [term for term in walk(*terms) if isinstance(term, Variable)]


def parents(page: Page, x: Term) -> list[Variable]:
    return variables(*page.model.declarations[x].law.terms)


def lineage(page: Page, *terms: Term) -> set[Term]:
    """The variables in these terms, with all their ancestors."""
    found: set[Term] = set()
    pending = variables(*terms)
    while pending:
        if (x := pending.pop()) not in found:
            found.add(x)
            pending += parents(page, x)
    return found


def require_independent(page: Page, terms: list[Term]) -> None:
    """Under the prior. Each one's own law is then found only if no observation ties it to another."""
    lineages = [lineage(page, term) for term in terms]
    if sum(map(len, lineages)) != len(set().union(*lineages)):
        raise NotCovered


def samples_of(page: Page, x: Term) -> list[Sample]:
    """Those that bear on x. They must depend on it directly, and on nothing else."""
    found = []
    for sample in page.samples:
        own = parents(page, sample.rows[0].variable)
        if x in lineage(page, *own):
            if len(own) > 1 or own[0] is not x:
                raise NotCovered
            found.append(sample)
    return found


def events_of(page: Page, x: Term) -> list[Term]:
    """The observed events that bear on x. They must speak of it alone."""
    found = [event for event in page.events if x in lineage(page, event)]
    if any(set(variables(event)) != {x} for event in found):
        raise NotCovered
    return found
