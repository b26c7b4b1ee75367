"""Which variables, observations and events bear on one another."""

from derive.families.family import Cells, Moments
from derive.rules.samples import Sample
from derive.rules.textbook.page import NotCovered, Page
from derive.terms import printing
from derive.terms.arithmetic import holds, is_call, rational, rebuilt, substituted, unnamed
from derive.terms.core import Call, Term, Variable, X, as_term, walk
from derive.terms.vectors import stem_and_index


def variables(*terms: Term) -> list[Variable]:
    return [term for term in walk(*(each for each in terms if each.random or each.asks)) if isinstance(term, Variable)]


def parents(page: Page, x: Term) -> list[Variable]:
    """Those that are unknown."""
    return variables(*page.law(x).terms)


def is_written(page: Page, x: Term) -> bool:
    """Whether its law is a `Density`, and no more. It must have no jump, where its formula would not give its value."""
    part, *others = page.law(x).components
    if others or part.family or part.is_discrete or part.opaque:
        return False
    varying = [each for each in walk(part.arguments[0]) if holds(each, X)]
    if any(each.is_event or is_call(each, "floor") for each in varying):
        return False
    return not (any(map(_may_have_a_kink, varying)) and any(map(_may_have_a_pole, varying)))  # as y/|y| has


def _may_have_a_kink(term: Term) -> bool:
    is_a_root = is_call(term, "^") and any(is_call(each, "^", "*") for each in walk(term.parts[0]))
    return is_a_root or is_call(term, "abs", "min", "max", "sqrt")


def _may_have_a_pole(term: Term) -> bool:
    if is_call(term, "^"):
        return (power := rational(term.parts[1])) is None or power < 0
    return is_call(term, "/") and holds(term.parts[1], X)


def whole_law(page: Page, term: Term) -> Moments | Cells | None:
    """That of the vector of which the term is an element."""
    return page.model.declarations[x].law.whole if isinstance(x := unnamed(term), Variable) else None


def place_of(element: Term) -> int:
    assert isinstance(element, Variable)
    return stem_and_index(element.name)[1][0]


def lineage(page: Page, *terms: Term) -> set[Term]:
    """The variables in these terms, with all their ancestors."""
    found: set[Term] = set()
    pending = variables(*terms)
    while pending:
        if (x := pending.pop()) not in found:
            found.add(x)
            pending += parents(page, x)
    return found


def _ties(page: Page) -> list[set[Term]]:
    """For each observation, the unknowns that it bears on."""
    rows = (sample.rows[0].variable for sample in page.samples)
    return [lineage(page, *parents(page, y)) for y in rows] + [lineage(page, event) for event in page.events]


def are_independent(page: Page, terms: list[Term]) -> bool:
    """Shown by their sharing no ancestor, and by no chain of observations joining them."""
    groups, ties = [lineage(page, term) for term in terms], _ties(page)
    for group in groups:
        while more := [tie for tie in ties if not (tie.isdisjoint(group) or tie <= group)]:
            group.update(*more)
    return sum(map(len, groups)) == len(set().union(*groups))


def require_independent(page: Page, terms: list[Term]) -> None:
    if not are_independent(page, terms):
        raise NotCovered


def is_unobserved(page: Page, *own: Term) -> bool:
    """Whether nothing was seen of these variables, or of any that descends from them."""
    return not any(x in page.model.data or any(x in tie for tie in _ties(page)) for x in own)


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


def alike(page: Page, terms: list[Term]) -> list[list[Term]]:
    """In groups that have one law: the same function of variables that were declared in the same way."""
    if len(terms) == 1:
        return [terms]
    groups: dict[object, list[Term]] = {}
    for term in terms:
        key: object = len(groups), id(term)
        if len(own := variables(term)) == 1 and is_unobserved(page, own[0]):
            law = page.law(own[0])
            spelt = (printing.code(each) for each in (substituted(term, {own[0]: X}), *law.terms))
            key = *(part.family for part in law.components), *spelt
        groups.setdefault(key, []).append(term)
    return list(groups.values())


def kin(page: Page, x: Term) -> list[Term]:
    """The variables of the question that were declared just as this one was, and of which nothing was seen."""
    groups = page.remembered("kin", lambda: {id(each): own for own in alike(page, page.roots) for each in own})
    return groups.get(id(x), [x])


def core(term: Term) -> Term:
    """The smallest part that the term is a function of: a variable, or else an expression in several."""
    own = variables(term)
    if len(own) == 1:
        return own[0]
    parts = (part for part in walk(term) if part.random and not part.is_event and len(variables(part)) == len(own))
    return min((part for part in parts if not in_terms_of(term, part, as_term(0)).random), key=_size, default=term)


def _size(term: Term) -> int:
    """A name counts as smaller than its meaning, so that it is the one that is shown."""
    return 2 * unnamed(term).size - (term is not unnamed(term))


def in_terms_of(term: Term, part: Term, value: Term) -> Term:
    """With a value for the part, wherever that is written out."""
    spelt, size = printing.code(unnamed(part)), unnamed(part).size

    def change(each: Term) -> Term:
        if not each.random:
            return each
        is_same = unnamed(each).size == size and printing.code(unnamed(each)) == spelt
        return value if is_same else rebuilt(each, change)

    return change(term)


def halves(term: Term) -> tuple[Term, list[Term]]:
    """Two parts that the term is a function of, and the term written so that both stand in it."""
    if len(own := variables(term)) == 2:
        return term, [*own]
    inner = unnamed(core(term))
    random = [part for part in inner.parts if part.random]
    if not isinstance(inner, Call) or len(random) < 2 or (random[2:] and not is_call(inner, "+", "*")):
        raise NotCovered
    both = [Call(inner.name, *random[:-1]), random[-1]] if random[2:] else random
    joined = Call(inner.name, *both, *(part for part in inner.parts if not part.random)) if random[2:] else inner
    return in_terms_of(term, inner, joined), both
