"""A `Mass` on a few whole numbers, as the atoms that it is."""

from derive.families.family import Component, Distribution
from derive.language.model import Model
from derive.rules.textbook.figures import as_typed
from derive.rules.textbook.maps import Span, whole_range
from derive.rules.textbook.page import NotCovered, Page, say
from derive.terms.arithmetic import is_number, substituted, total
from derive.terms.core import Number, Term, X, as_term
from derive.terms.notation import Over, Running

_MOST_VALUES = 12


def with_atoms(page: Page) -> Model:
    """The model with each such law spelt out. A step finds the constant of any that needs one."""
    model = page.model.copy()
    for x, declared in page.model.declarations.items():
        if any(part.opaque for part in declared.law.components):
            model.declarations[x] = declared._replace(law=_atoms(page, declared.variable, declared.law))
    return model


def _atoms(page: Page, x: Term, law: Distribution) -> Distribution:
    part, *others = law.components
    if others or not part.on_lattice or part.parent:
        raise NotCovered
    kernel, lower, upper = map(as_typed, part.arguments)
    first, last = whole_range(page, Span(x, lower, upper, (True, True)))
    if first is None or last is None or not 0 < last - first < _MOST_VALUES:
        raise NotCovered
    heights = {k: page.exact(substituted(kernel, {X: as_term(k)})) for k in range(first, last + 1)}
    if not all(isinstance(height, Number) for height in heights.values()):
        raise NotCovered
    heights = {k: height for k, height in heights.items() if not is_number(height, 0)}
    if not is_number(whole := page.exact(total(heights.values())), 1):
        c, k = page.result(whole, "c", "Z"), Running(page.name("k", "j"), lower, upper, True)
        body = substituted(kernel, {X: k})
        sentence = say("The mass at {} is {}, where {} makes the masses add up to 1.", x == k, body / c, c)
        page.write("Normalise", sentence, c, Over("+", body, (k, lower, upper)), total(heights.values()), whole)
        heights = {k: height / whole for k, height in heights.items()}
    return Distribution(tuple(Component(height, None, (as_term(k),)) for k, height in heights.items()))
