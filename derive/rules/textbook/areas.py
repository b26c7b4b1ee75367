"""Probabilities under independent uniforms, as areas and volumes."""

from itertools import combinations
from math import comb, prod

from derive.rules.textbook.laws import independent_laws
from derive.rules.textbook.linear import combination, powered
from derive.rules.textbook.maps import Span
from derive.rules.textbook.page import NotCovered, Page, say
from derive.terms.arithmetic import folded, is_number, product, total, unnamed
from derive.terms.core import Term, as_term
from derive.terms.functions import choose, factorial
from derive.terms.notation import Over, Running
from derive.terms.questions import P

_MOST_TERMS = 4
_SHAPES = {2: ("Area", "rectangle", "triangle"), 3: ("Volume", "box", "tetrahedron")}


def area(page: Page, asked: Term, span: Span) -> Term:
    """For a linear combination. Of more than three, the widths must be equal."""
    weights, shift = combination(unnamed(span.subject))
    if len(weights) < 2 or span.is_point:
        raise NotCovered
    with page.in_figures():
        laws = independent_laws(page, [part for _, part in weights])
    if any(not law.form.is_flat for law in laws) or not all(page.sign(c) for c, _ in weights):
        raise NotCovered
    pairs = [(c, page.sign(c), law.parameters[0], law.parameters[1]) for (c, _), law in zip(weights, laws, strict=True)]
    if len(pairs) == 2 and not page.are_alike([side * c for c, side, _, _ in pairs]):
        raise NotCovered  # an integral shows the slope better
    least = page.exact(total([shift, *(c * (a if side > 0 else b) for c, side, a, b in pairs)]))
    widths = [page.exact(side * c * (b - a)) for c, side, a, b in pairs]
    (rule, whole, corner), n = _SHAPES.get(len(widths), ("Volume", "box", "simplex")), len(widths)
    if not (is_cube := page.are_alike(widths)) and n not in _SHAPES:
        raise NotCovered

    def tail(edge: Term, left: Term, upper: bool = False) -> Term:
        reach, terms = page.exact(edge - least), []
        page.require(reach, beyond := page.exact(total(widths) - reach))
        if is_opposite := page.sign(reach - beyond) > 0:
            reach = beyond
        for size in range(n):
            ways = (
                [(1, passed) for passed in combinations(widths, size)]
                if not is_cube
                else [(comb(n, size), [size * widths[0]])]
            )
            for count, passed in ways:
                if page.sign(rest := total([reach, *(folded(-width) for width in passed)])) > 0:
                    terms.append(-product(count, rest**n) if size % 2 else product(count, rest**n))
        sizes = powered(width for width in widths if not is_number(width, 1))
        value = total(terms) / product(factorial(n) if n > 2 else 2, sizes)
        if len(terms) > _MOST_TERMS:
            k = Running(page.name("k", "j"), as_term(0), as_term(len(terms) - 1), True)
            body = product(as_term(-1) ** k, choose(n, k), (reach - product(widths[0], k)) ** n)
            value = Over("+", body, (k, k.lower, k.upper)) / product(factorial(n), sizes)
            exact = page.exact(total(terms) / product(prod(range(1, n + 1)), sizes))
        else:
            exact = page.exact(value)
        if is_rest := is_opposite != upper:
            value, exact = 1 - value, page.exact(1 - exact)
        words = f"The point is uniform on a {whole}. " * (not page.has_written(rule))
        words += f"From one corner, {{}} cuts off a {corner}"
        words += (
            ", less the parts of it that lie outside" * bool(terms[1:])
            + ", by inclusion and exclusion" * bool(terms[2:] and n > 2)
            + "."
        )
        words += f" Divide by the {rule.lower()} of the whole{', and take that from 1' * is_rest}."
        page.write(
            rule,
            say(words, span.subject > edge if is_opposite else span.subject <= edge),
            left,
            *page.worked(value)[:-1] or [value],
            page.worked(exact)[-1],
        )
        return exact

    if span.lower is None and span.upper is not None:
        return tail(span.upper, asked)
    if span.upper is None and span.lower is not None:
        return tail(span.lower, asked, upper=True)
    assert span.lower is not None and span.upper is not None
    top, bottom = (page.given(P(span.subject <= end)) for end in (span.upper, span.lower))
    values = tail(span.upper, top), tail(span.lower, bottom)
    page.write("Subtract", say("The event is what remains."), asked, top - bottom, *page.worked(values[0] - values[1]))
    return folded(values[0] - values[1])
