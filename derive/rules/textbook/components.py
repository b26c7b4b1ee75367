"""The components of a mixture or of a variable with few values, and the likelihood under each."""

from typing import NamedTuple

from derive.families import FACTS, form_of
from derive.families.family import Component
from derive.families.parameters import variance_of
from derive.rules.samples import Row, Sample, family_of
from derive.rules.textbook import calculus
from derive.rules.textbook.dependence import events_of, is_unobserved, is_written, lineage, parents
from derive.rules.textbook.figures import as_typed
from derive.rules.textbook.gains import common, summed
from derive.rules.textbook.known import Known, is_uniform_count
from derive.rules.textbook.linear import ONE, ZERO
from derive.rules.textbook.page import NotCovered, Page, say
from derive.rules.textbook.updates import mean_name
from derive.terms.arithmetic import folded, product, rational, substituted, total
from derive.terms.core import Call, Term, Variable, X, as_term
from derive.terms.functions import sqrt
from derive.terms.notation import Law, figure

_MOST_PARTS, _MOST_VALUES = 8, 6
_MOST_CASES = 3


class Part(NamedTuple):
    """A component with its weight: a law, or an atom."""

    weight: Term
    law: Known | None
    at: Term = ZERO

    @property
    def shown(self) -> Law:
        return self.law.law if self.law else Law("Point", ("", self.at))


class Statistic(Sample):
    """One value that stands for a whole sample. The model does not declare its variable."""


def is_mixed(page: Page, x: Term) -> bool:
    return len(_components(page, x)) > 1 and x not in page.model.data and not parents(page, x)


def _components(page: Page, x: Term) -> tuple[Component, ...]:
    """A prior that is uniform on a few whole numbers is so many atoms."""
    name, ends = family_of(page.law(x))
    low, high = (rational(page.exact(end)) for end in ends) if is_uniform_count(name) else (None, None)
    if low is None or high is None or high - low >= _MOST_PARTS or is_unobserved(page, x):
        return page.law(x).components
    return tuple(Component(ONE / (high - low + 1), None, (as_term(k),)) for k in range(int(low), int(high) + 1))


def cases(page: Page, term: Term) -> Variable:
    """A variable of few values that the term depends on."""
    own = lineage(page, term)
    for x, declared in page.model.declarations.items():
        parts = page.law(x).components if x in own else ()
        if 1 < len(parts) <= _MOST_CASES and all(part.is_atom for part in parts) and not parents(page, x):
            return declared.variable
    raise NotCovered


def parts_of(page: Page, x: Term) -> list[Part]:
    def part(component: Component) -> Part:
        weight, arguments = _plain(component.weight), tuple(map(as_typed, component.arguments))
        if component.is_atom:
            return Part(weight, None, _plain(arguments[0]))
        if not component.family or component.family.name not in FACTS:
            raise NotCovered
        return Part(weight, Known(component.family.name, arguments))

    if len(components := _components(page, x)) > _MOST_PARTS or events_of(page, x):
        raise NotCovered
    parts = list(map(part, components))
    atoms = [rational(page.exact(each.at)) for each in parts if not each.law]
    if None in atoms or len(set(atoms)) < len(atoms):
        raise NotCovered
    return parts[::-1] if form_of(family_of(page.law(x))[0]).is_one_trial else parts


def _plain(term: Term) -> Term:
    """A fraction stays as it was typed."""
    return term if isinstance(term, Call) and term.name == "/" else folded(as_typed(term), figure)


def is_counted(page: Page, y: Term) -> bool:
    return all(part.is_discrete for part in page.law(y).components)


def sufficient(page: Page, seen: list[Sample]) -> list[Sample]:
    """Repeats give way to their mean or their sum, which changes every likelihood by the same factor."""
    if len(seen) != 1 or not (values := seen[0].values)[1:] or not (sample := seen[0]).family:
        return seen
    if any(common(sample, place) is None for place in range(len(sample.rows[0].arguments))):
        return seen
    n, own = len(values), tuple(as_typed(page.with_data(term)) for term in sample.rows[0].arguments)
    each = Known("Binomial", (ONE, *own)) if sample.form.is_one_trial else Known(sample.family, own).general
    name, (first, *rest) = each.name, each.parameters
    form, value = form_of(name), summed(page, values)
    arguments: tuple[Term, ...]
    if form.is_normal and not rest[0].random:
        y, value, arguments = mean_name(sample), value / n, (first, sqrt(page.exact(variance_of(rest[0]) / n)))
    elif form.adds and (form.events is not None or not first.random):
        y, arguments = f"Σ{sample.name}", (folded(n * first, figure), *rest)
    else:
        return seen
    statistic = page.remembered(f"statistic of {sample.name}", lambda: Variable(page.name(y)))
    if page.is_news("sufficient", statistic):
        law = Call("~", statistic, Known(name, arguments).law)
        page.opening = page.opening.then(say("The data enter only through {}.", law))
    return [Statistic(name, [Row(statistic, arguments, (page.exact(value),), [])])]


def is_mass(page: Page, sample: Sample) -> bool:
    return sample.form.lattice if isinstance(sample, Statistic) else is_counted(page, sample.rows[0].variable)


def _height(page: Page, name: str, arguments: tuple[Term, ...], value: Term, at: dict[Term, Term]) -> Term:
    own = tuple(folded(substituted(as_typed(term), at), figure) for term in arguments)
    if is_uniform_count(name):
        ends, height = own, 1 / folded(own[1] - own[0] + 1)
    else:
        ends, height = Known(name, own).support, Known(name, own).density(as_typed(value))
    return _within(page, height, value, *ends)


def _within(page: Page, height: Term, value: Term, *ends: Term) -> Term:
    gaps = (rational(page.exact(gap)) for gap in (value - ends[0], ends[1] - value))
    return ZERO if any(gap is not None and gap < 0 for gap in gaps) else height


def chance_of(page: Page, y: Term, value: Term, x: Term, at: Term) -> Term:
    """The mass or density of y at a value, where its parent x is `at`."""
    law = page.law(y)
    name, arguments = family_of(law)
    if name in FACTS or is_uniform_count(name):
        return _height(page, name, arguments, value, {x: at})
    if is_written(page, y) and isinstance(y, Variable):
        height, *ends = calculus.written_density(page, y, x, at)
        if any(page.are_alike([value, end]) or page.is_symbolic(end) for end in ends):
            raise NotCovered
        return _within(page, substituted(height, {X: as_typed(value)}), value, *ends)
    places = [rational(part.arguments[0]) if part.is_atom else None for part in law.components]
    if None in places or (seen := rational(value)) is None:
        raise NotCovered
    weight = total(part.weight for part, place in zip(law.components, places, strict=True) if place == seen)
    return folded(substituted(as_typed(weight), {x: at}), figure)


def likelihood_at(page: Page, seen: list[Sample], x: Term, at: Term) -> Term:
    if isinstance(seen[0], Statistic):
        return _height(page, seen[0].family, seen[0].rows[0].arguments, seen[0].values[0], {x: at})
    pairs = [(row.variable, value) for sample in seen for row in sample.rows for value in row.values]
    factors: dict[str, list[Term]] = {}
    for y, value in pairs[: 40 * _MOST_VALUES]:
        factors.setdefault(page.spelt(chance := chance_of(page, y, value, x, at)), []).append(chance)
    if len(factors) > _MOST_VALUES or len(pairs) > 40 * _MOST_VALUES:
        raise NotCovered
    return product(*(alike[0] ** len(alike) if alike[1:] else alike[0] for alike in factors.values()))
