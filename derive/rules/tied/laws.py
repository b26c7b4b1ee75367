"""A declared distribution as a node, and the unknown that it is the law of."""

from derive.families.family import Component, Distribution
from derive.rules.samples import family_of, spelling
from derive.rules.textbook.known import formula
from derive.rules.textbook.page import NotCovered
from derive.rules.tied.forms import tidied, unknowns_in
from derive.rules.tied.nodes import Node
from derive.terms.arithmetic import holds, product, rational, substituted, total
from derive.terms.arrays import Array, Unknown
from derive.terms.core import INFINITY, Call, Term, X, as_term, walk
from derive.terms.notation import Label

_MOST_COUNTS = 5000  # of an unbounded count, the values at which a step is checked


def bound_in(node: Node) -> tuple[Unknown, str, Term] | None:
    """x, < or >, and c, if the node is the observed event that an unknown x lies on that side of a constant c."""
    event = node.formula.meaning if isinstance(node.formula, Label) else node.formula
    if not (isinstance(event, Call) and event.name[0] in "<>"):
        return None
    (x, edge), sign = event.parts, event.name[0]
    if isinstance(edge, Unknown):
        x, edge, sign = edge, x, "<" if sign == ">" else ">"
    return (x, sign, edge) if isinstance(x, Unknown) and not unknowns_in(edge) else None


def truncating(node: Node) -> Node:
    """The event narrows the range of a single unknown."""
    if (bound := bound_in(node)) and node.count == 1 and not bound[0].index and not bound[0].atoms:
        x, sign, edge = bound
        end = x.lower if sign == ">" else x.upper
        if holds(end, INFINITY) or ((gap := rational(edge - end)) is not None and (gap > 0) == (sign == ">")):
            x.lower, x.upper = (edge, x.upper) if sign == ">" else (x.lower, edge)
    return node


def restated(law: Distribution, terms: list[Term]) -> Distribution:
    if any(part.opaque or (part.family and part.family.form.inside is not None) for part in law.components):
        raise NotCovered
    own = iter(terms)
    parts = (
        part._replace(weight=next(own), arguments=tuple(next(own) for _ in part.arguments)) for part in law.components
    )
    return Distribution(tuple(parts))


def _ends(part: Component) -> tuple[Term, Term]:
    if not part.family:
        return part.arguments[1], part.arguments[2]
    lower, upper = (as_term(end) for end in (part.family.form.lower, part.family.form.upper))
    return tidied(formula(part.family, lower, part.arguments)), tidied(formula(part.family, upper, part.arguments))


def unknown_of(name: str, law: Distribution, size: int, index: str) -> Unknown:
    """An end that turns on other unknowns is left to the density."""
    parts = law.components
    if all(part.is_atom for part in parts):
        places = [rational(part.arguments[0]) for part in parts]
        if len(atoms := sorted({each for each in places if each is not None})) < len(parts):
            raise NotCovered
        return Unknown(name, as_term(atoms[0]), as_term(atoms[-1]), size, index, atoms)
    if any(part.is_atom for part in parts) or len({tuple(map(spelling, _ends(part))) for part in parts}) > 1:
        raise NotCovered
    lower, upper = _ends(parts[0])
    lower, upper = -INFINITY if unknowns_in(lower) else lower, INFINITY if unknowns_in(upper) else upper
    if any(isinstance(each, Array) for each in walk(lower, upper)):
        raise NotCovered
    if not (parts[0].family and parts[0].family.form.lattice):
        return Unknown(name, lower, upper, size, index)
    first, last = rational(lower), rational(upper)
    if first is None or (last is None and upper is not INFINITY) or (last or first) - first > _MOST_COUNTS:
        raise NotCovered
    values = [first + k for k in range(_MOST_COUNTS if last is None else int((last - first).floor()) + 1)]
    return Unknown(name, lower, upper, size, index, values)


def as_node(subject: Term, law: Distribution, size: int) -> Node:
    (first, *others), (name, arguments) = law.components, family_of(law)
    if name:
        return Node(subject, first.family, arguments, size)
    if all(part.is_atom for part in law.components):
        masses = (product(part.weight, subject == tidied(part.arguments[0])) for part in law.components)
        return Node(subject, count=size, formula=total(masses))
    if all(part.family for part in law.components):
        densities = (product(part.weight, Node(subject, part.family, part.arguments).row) for part in law.components)
        if len({tuple(map(spelling, _ends(part))) for part in law.components}) == 1:
            return Node(subject, count=size, formula=total(densities))
    if others or unknowns_in(*first.arguments):
        raise NotCovered  # its constant would turn on the unknowns
    return Node(subject, count=size, formula=substituted(first.arguments[0], {X: subject}))
