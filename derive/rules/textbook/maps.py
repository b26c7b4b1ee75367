"""Monotone maps and events, undone one operation after another."""

from collections.abc import Callable
from typing import NamedTuple

from flint import fmpq

from derive.families import form_of
from derive.rules.textbook.dependence import parents, variables
from derive.rules.textbook.figures import as_typed
from derive.rules.textbook.known import as_conjugate, declared
from derive.rules.textbook.page import NotCovered, Page
from derive.terms.arithmetic import folded, is_call, is_number, line, product, rational, substituted, total, unnamed
from derive.terms.core import Call, Number, Term, Variable, as_term
from derive.terms.functions import Phi_inv, exp, expit, log, logit, sqrt
from derive.terms.notation import Abbreviation, figure

_INVERSES: dict[str, Callable[[Term], Term]] = {
    "exp": log,
    "log": exp,
    "sqrt": lambda c: c**2,
    "expit": logit,
    "logit": expit,
    "Phi": Phi_inv,
}
_FLIPPED = {"<": ">", "<=": ">=", ">": "<", ">=": "<=", "==": "=="}


class Map(NamedTuple):
    """`whole` is a strictly monotone function of `inner`. `size` is the size of a line's slope.

    `margins(c)` are positive if the map reaches c.
    """

    whole: Term
    inner: Term
    kind: str
    rising: bool
    inverse: Callable[[Term], Term]
    margins: Callable[[Term], list[Term]] = lambda _: []
    size: Term = as_term(1)

    def forward(self, value: Term) -> Term:
        if self.whole is self.inner:
            return value
        return folded(as_typed(substituted(self.whole, {self.inner: value})))


def peeled(page: Page, term: Term, once: bool = False) -> Map:
    """As many of the outer operations as are monotone or, if `once`, one function or one line."""
    outer = _outermost(page, term)
    if outer is None:
        return Map(term, term, "same", True, lambda c: c)
    inner = peeled(page, outer.inner, once)
    kind = {("line", "line"): "line", ("line", "log"): "minus log"}.get((outer.kind, inner.kind), "")
    if kind == "minus log" and (outer.rising or not is_number(outer.forward(as_term(0)), 0)):
        kind = ""
    if inner.kind == "same" or (once and not kind):
        return _as_a_line(outer) if outer.kind == "line" else outer
    both = Map(
        term,
        inner.inner,
        kind,
        outer.rising == inner.rising,
        lambda c: inner.inverse(outer.inverse(c)),
        lambda c: outer.margins(c) + inner.margins(outer.inverse(c)),
        product(outer.size, inner.size),
    )
    return _as_a_line(both) if kind == "line" else both


def _as_a_line(change: Map) -> Map:
    """It is undone in one go: (c - b)/a, or (b - c)/a."""
    start, size = change.forward(as_term(0)), folded(change.size)
    is_divided = isinstance(size, Number) and size.value.p == 1 and size.value.q > 1

    def inverse(c: Term) -> Term:
        terms = [c, folded(-start)] if change.rising else [start, -c]
        return folded(
            total(product(folded(1 / size), each) for each in terms) if is_divided else total(terms) / change.size,
            figure,
        )

    return change._replace(inverse=inverse)


def _outermost(page: Page, whole: Term) -> Map | None:
    term = unnamed(whole)
    own = [part for part in term.parts if part.random]
    if is_call(term, "/") and _is_a_chance(page, x := term.parts[0]) and line(term.parts[1], x) == (fmpq(1), fmpq(-1)):
        return Map(term, x, "odds", True, lambda c: c / (1 + c), lambda c: [c])
    if not isinstance(term, Call) or len(own) != 1 or (isinstance(whole, Abbreviation) and variables(term)[1:]):
        return None
    inner, name, others = own[0], term.name, [as_typed(part) for part in term.parts if not part.random]
    if name in _INVERSES:
        ends = 2 if name in ("expit", "Phi") else int(name in ("exp", "sqrt"))
        return Map(term, inner, name, True, _INVERSES[name], lambda c: [c, 1 - c][:ends])
    if name == "neg":
        return Map(term, inner, "line", False, lambda c: -c)
    if name == "+":
        return Map(term, inner, "line", True, lambda c: c - total(others))
    if name == "/" and inner is term.parts[1]:
        if rational(others[0]) == 1 and _is_positive(page, inner):
            return Map(term, inner, "reciprocal", False, lambda c: 1 / c, lambda c: [c])
    elif name in ("*", "/") and (side := page.sign(factor := product(*others))):
        size = folded(side * (factor if name == "*" else 1 / factor))
        if side < 0 and name == "*":
            return Map(term, inner, "line", False, lambda c: -(c / size), size=size)
        return Map(term, inner, "line", side > 0, lambda c: c / factor if name == "*" else factor * c, size=size)
    return None


def _is_a_chance(page: Page, x: Term) -> bool:
    return isinstance(x, Variable) and form_of(as_conjugate(*declared(page, x))[0]).as_beta is not None


def _is_positive(page: Page, x: Term) -> bool:
    if not isinstance(x, Variable) or parents(page, x):
        return False
    families = [part.family for part in page.law(x).components]
    return all(each and not each.form.lattice and rational(as_term(each.form.lower)) == 0 for each in families)


def is_never_negative(page: Page, term: Term) -> bool:
    """As is plain from its form, and from the families of its variables."""
    if isinstance(term := unnamed(term), Variable):
        ends = (
            part.family.form.lower if part.family else part.arguments[0 if part.is_atom else 1]
            for part in page.law(term).components
        )
        return all((lowest := rational(as_term(end))) is not None and lowest >= 0 for end in ends)
    if not term.random:
        return page.is_positive(term)
    if (
        term.is_event
        or is_call(term, "exp", "abs")
        or (is_call(term, "^") and rational(term.parts[1]) in (fmpq(2), fmpq(4)))
    ):
        return True
    parts = term.parts[:1] if is_call(term, "^") else term.parts
    return is_call(term, "+", "*", "/", "^", "sqrt", "min", "max") and all(is_never_negative(page, p) for p in parts)


class Span(NamedTuple):
    """An event that puts `subject` between two ends, each of which may be missing, or may be `closed`."""

    subject: Term
    lower: Term | None
    upper: Term | None
    closed: tuple[bool, bool]

    @property
    def is_point(self) -> bool:
        return self.lower is self.upper

    @property
    def event(self) -> Term:
        x, (below, above) = self.subject, ("<=" if closed else "<" for closed in self.closed)
        if self.lower is None:
            assert self.upper is not None
            return Call(above, x, self.upper)
        if self.upper is None or self.is_point:
            return Call("==" if self.is_point else _FLIPPED[below], x, self.lower)
        return Call("and", Call(below, self.lower, x), Call(above, x, self.upper))


def span_of(page: Page, event: Term) -> Span:
    event = unnamed(event)
    if is_call(event, "and"):
        return intersection(page, [span_of(page, part) for part in event.parts])
    if not (isinstance(event, Call) and event.name in _FLIPPED and event.random):
        raise NotCovered
    name, (left, right) = event.name, event.parts
    if not left.random:
        name, left, right = _FLIPPED[name], right, left
    elif right.random:
        left, right = left - right, as_term(0)
    edge, closed = as_typed(right), ("=" in name, "=" in name)
    if is_call(left, "abs") and name[0] == "<":
        page.require(edge)
        return Span(left.parts[0], folded(-edge), edge, closed)
    if is_call(left, "^") and rational(left.parts[1]) == 2 and name[0] == "<":
        page.require(edge)
        return Span(left.parts[0], -sqrt(edge), sqrt(edge), closed)
    return Span(left, None if name[0] == "<" else edge, None if name[0] == ">" else edge, closed)


def whole_range(page: Page, span: Span) -> tuple[int | None, int | None]:
    """The first and the last whole number in it."""

    def edge(end: Term | None, closed: bool, side: int) -> int | None:
        if end is None:
            return None
        if (value := rational(page.exact(end))) is None:
            raise NotCovered
        nearest = int(value.ceil() if side > 0 else value.floor())
        return nearest + side * (value == nearest and not closed)

    return edge(span.lower, span.closed[0], 1), edge(span.upper, span.closed[1], -1)


def intersection(page: Page, spans: list[Span]) -> Span:
    found, *others = spans
    for other in others:
        if page.key(other.subject) != page.key(found.subject):
            raise NotCovered
        ends = []
        for index, side in ((0, 1), (1, -1)):
            a, b = ((span.upper if index else span.lower, span.closed[index]) for span in (found, other))
            if a[0] is None or b[0] is None:
                ends.append(b if a[0] is None else a)
            else:
                order = side * page.order(a[0], b[0])
                ends.append(a if order > 0 else b if order < 0 else (a[0], a[1] and b[1]))
        found = Span(found.subject, ends[0][0], ends[1][0], (ends[0][1], ends[1][1]))
    if found.lower is None or found.upper is None or (width := page.order(found.upper, found.lower)) > 0:
        return found
    if width < 0 or not all(found.closed):
        raise NotCovered
    return found._replace(upper=found.lower)


def solved(page: Page, span: Span) -> tuple[Span, Map]:
    """The same event, for what stands inside the monotone operations."""
    change = peeled(page, span.subject)
    if change.kind == "same" or span.is_point:
        return span, change._replace(kind="same")
    ends = []
    for end in (span.lower, span.upper):
        page.require(*(change.margins(end) if end is not None else ()))
        ends.append(None if end is None else change.inverse(end))
    if change.rising:
        return Span(change.inner, ends[0], ends[1], span.closed), change
    return Span(change.inner, ends[1], ends[0], (span.closed[1], span.closed[0])), change
