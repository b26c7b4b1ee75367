"""Which variable of a hierarchy is averaged out first, and how a step speaks of its law."""

from derive.families import FACTS
from derive.rules.steps import Phrase
from derive.rules.textbook.dependence import is_unobserved, parents, variables
from derive.rules.textbook.figures import as_typed
from derive.rules.textbook.known import Known, declared
from derive.rules.textbook.page import NotCovered, Page, say
from derive.terms.core import Call, Term, Variable


def last_child(page: Page, term: Term) -> Variable:
    """The variable that is averaged out first. Given its parents, it is independent of the others in the term."""
    own = [x for x in page.model.declarations.values() if x.variable in set(variables(term))]
    children = [each.variable for each in own if parents(page, each.variable)]
    if not children or not is_unobserved(page, children[-1]):
        raise NotCovered
    return children[-1]


def given_its_parents(page: Page, y: Term) -> Phrase:
    """As in `Given n, k ~ Binomial(n, p)`."""
    (name, arguments), own = declared(page, y), parents(page, y)
    opening = "Given " + " and ".join(["{}"] * len(own))
    if name not in FACTS:
        return say(opening + ",", *own)
    return say(opening + ", {}, so", *own, Call("~", y, Known(name, tuple(map(as_typed, arguments))).law))
