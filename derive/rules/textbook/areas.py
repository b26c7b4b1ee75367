"""Probabilities under independent uniforms, as areas and volumes."""

from itertools import combinations
from math import factorial

from derive.rules.textbook.laws import combination, independent_laws
from derive.rules.textbook.maps import Span
from derive.rules.textbook.page import NotCovered, Page, say
from derive.terms.arithmetic import folded, product, total, unnamed
from derive.terms.core import Term, as_term
from derive.terms.questions import P

_SHAPES = {2: ("Area", "rectangle", "triangle"), 3: ("Volume", "box", "tetrahedron")}


def area(page: Page, asked: Term, span: Span) -> Term:
    """For a linear combination of two or three."""
    weights, shift = combination(unnamed(span.subject))
    if len(weights) not in _SHAPES or span.is_point:
        raise NotCovered
    with page.in_figures():
        laws = independent_laws(page, [part for _, part in weights])
    if any(law.name != "Uniform" for law in laws) or not all(page.sign(c) for c, _ in weights):
        raise NotCovered
    pairs = [(c, page.sign(c), law.parameters[0], law.parameters[1]) for (c, _), law in zip(weights, laws, strict=True)]
    least = page.exact(total([shift, *(c * (a if side > 0 else b) for c, side, a, b in pairs)]))
    widths = [page.exact(side * c * (b - a)) for c, side, a, b in pairs]
    (rule, whole, corner), n = _SHAPES[len(widths)], len(widths)

    def below(edge: Term, left: Term) -> Term:
        reach, terms = page.exact(edge - least), []
        page.require(reach, total(widths) - reach)
        for size in range(n):
            for passed in combinations(widths, size):
                if page.sign(rest := total([reach, *(-width for width in passed)])) > 0:
                    terms.append(-(rest**n) if size % 2 else rest**n)
        value = total(terms) / product(factorial(n), *widths)
        words = f"The point is uniform on a {whole}. From one corner, {{}} cuts off a {corner}"
        words += ", less the parts of it that lie outside." if terms[1:] else "."
        page.write(
            rule,
            say(words + f" Divide by the {rule.lower()} of the whole.", span.subject <= edge),
            left,
            *page.worked(value),
        )
        return page.exact(value)

    if span.lower is None and span.upper is not None:
        return below(span.upper, asked)
    ends = [(None if end is None else page.given(P(span.subject <= end)), end) for end in (span.upper, span.lower)]
    values = [as_term(1) if left is None or end is None else below(end, left) for left, end in ends]
    top, bottom = (as_term(1) if left is None else left for left, _ in ends)
    page.write("Subtract", say("The event is what remains."), asked, top - bottom, *page.worked(values[0] - values[1]))
    return folded(values[0] - values[1])
