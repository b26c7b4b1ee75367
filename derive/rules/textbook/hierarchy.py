"""Which variable of a hierarchy is averaged out first, and how a step speaks of its law."""

from derive.families import FACTS
from derive.rules.steps import Phrase
from derive.rules.textbook import calculus
from derive.rules.textbook.dependence import is_unobserved, parents, variables
from derive.rules.textbook.figures import as_typed, with_sums_done
from derive.rules.textbook.known import Known, declared
from derive.rules.textbook.linear import combination, times
from derive.rules.textbook.page import NotCovered, Page, say
from derive.terms.arithmetic import is_call, is_number, product
from derive.terms.core import Call, Term, Variable, as_term


def last_child(page: Page, term: Term) -> Variable:
    """The variable that is averaged out first. Given its parents, it is independent of the others in the term."""
    own = [x for x in page.model.declarations.values() if x.variable in set(variables(term))]
    children = [each.variable for each in own if parents(page, each.variable)]
    if not children or not is_unobserved(page, children[-1]):
        raise NotCovered
    return children[-1]


def given_parents(page: Page, y: Term, name: str) -> Term:
    """The mean or the var of a child, as a function of its parents."""
    with page.attempt():
        return _from_its_table(page, y, name)
    centre = calculus.given_parents(page, y, y)
    return centre if name == "mean" else calculus.simplified(page, calculus.given_parents(page, y**2, y) - centre**2)


def _from_its_table(page: Page, y: Term, name: str) -> Term:
    """If it is a multiple of one parent, it keeps the factors that the family's formula has."""
    family, arguments = declared(page, y)
    if family not in FACTS or not (entry := getattr(FACTS[family], name)):
        raise NotCovered
    if FACTS[family].needs.get(name) or not all(map(_is_a_factor, arguments)):
        raise NotCovered  # the algebra of `calculus` sees to these
    shown = with_sums_done(as_term(entry(*map(as_typed, arguments))))
    weights, shift = combination(shown)
    if not weights:
        return page.exact(shown)
    if weights[1:] or not isinstance(weights[0][1], Variable) or not is_number(shift, 0):
        raise NotCovered
    return (product if is_call(shown, "*") else times)(*weights[0])


def _is_a_factor(term: Term) -> bool:
    return not term.random or isinstance(term, Variable) or (is_call(term, "*") and all(map(_is_a_factor, term.parts)))


def given_its_parents(page: Page, y: Term) -> Phrase:
    """As in `Given n, k ~ Binomial(n, p)`."""
    (name, arguments), own = declared(page, y), parents(page, y)
    opening = "Given " + " and ".join(["{}"] * len(own))
    if name not in FACTS:
        return say(opening + ",", *own)
    return say(opening + ", {}, so", *own, Call("~", y, Known(name, tuple(map(as_typed, arguments))).law))
