"""A height, a quantile and a peak, from a density that is known piece by piece."""

from sympy import S

from derive.rules.steps import Phrase
from derive.rules.symbols import model_terms
from derive.rules.textbook.calculus.algebra import Algebra
from derive.rules.textbook.calculus.densities import density_of, distribution_function, extreme_tail, is_extreme
from derive.rules.textbook.calculus.integrals import integrated, write_integrals
from derive.rules.textbook.calculus.regions import Piece, Region
from derive.rules.textbook.calculus.solving import solutions
from derive.rules.textbook.calculus.variables import on, range_of
from derive.rules.textbook.figures import as_typed
from derive.rules.textbook.page import NotCovered, Page, say
from derive.symbolic.algebra import score
from derive.symbolic.functions import Expr
from derive.terms.arithmetic import holds, is_call, unnamed
from derive.terms.core import Question, Symbol, Term
from derive.terms.notation import Label, Running
from derive.terms.questions import P, pdf, quantile


def density_at(page: Page, question: Question) -> Term:
    """Where two pieces meet, they must agree."""
    algebra, (subject, at) = Algebra.of(page), question.parts
    is_general = isinstance(at, Symbol) and not any(holds(term, at) for term in (subject, *model_terms(page.model)))
    if is_general and isinstance(at, Symbol):
        page.take_values_as(subject, at)
    density, point, region = density_of(page, subject, at), algebra.expr(at), Region(algebra)
    near = [p for p in density.pieces if region.order(point, p.lower) >= 0 and region.order(p.upper, point) >= 0]
    values = {algebra.neat(region.smooth(part.value.xreplace({density.x: point}))) for part in near}
    if len(values) != 1 or (len(near) == 1 and point in (near[0].lower, near[0].upper)):
        raise NotCovered
    value = values.pop()
    sentence = say("Take {}.", algebra.terms[density.x] == as_typed(at))
    plain = algebra.term(near[0].value, {density.x: as_typed(at)})
    said = map(page.spelt, (algebra.term(value), plain))
    if not (is_general and page.steps and page.spelt(page.steps[-1].sides[-1]) in said):
        sentence = say("") if is_general else sentence
        page.write(
            "The density", sentence, page.given(pdf(subject, at)), *[plain] * bool(plain.parts), algebra.term(value)
        )
    return algebra.term(value)


def _below(algebra: Algebra, subject: Term, level: Expr) -> tuple[Expr, Piece[Expr]]:
    """The piece of the distribution function that reaches this level."""
    page, top = algebra.page, Region(algebra)
    if is_extreme(subject):
        q, tails = extreme_tail(algebra, subject)
        least = is_call(unnamed(subject), "min")
        return q, _reaching(top, q, [Piece(p.lower, p.upper, 1 - p.value if least else p.value) for p in tails], level)
    density = density_of(page, subject)
    q = algebra.running(page.name("q", "c"), density.ends[0])
    found = _reaching(top, q, top.pieces(q, *density.ends, lambda r: distribution_function(r, density, q)), level)
    inside, shown, where = top.within(q, found.lower, found.upper), on(algebra, q, found), range_of(algebra, q, found)
    parts = tuple(
        each
        for part in density.pieces
        if inside.order(q, part.lower) > 0
        for each in integrated(inside, part.value, density.x, part.lower, min(q, part.upper, key=inside.key))
    )
    sentence = Phrase(f"Integrate the density, for {where.words}.", where.pieces)
    left = page.given(P(subject <= shown[q]))
    write_integrals(algebra, "The distribution function", sentence, [left], density.x, parts, shown, found.value)
    return q, found


def _reaching(region: Region, q: Expr, pieces: list[Piece[Expr]], level: Expr) -> Piece[Expr]:
    rising = [part for part in pieces if part.value.has(q)]
    for part in rising[:-1]:
        if region.sign(part.value.xreplace({q: part.upper}) - level) >= 0:
            return part
    return rising[-1]


def quantile_of(page: Page, subject: Term, level: Term, asked: Term) -> Term | None:
    """None if the steps end in an equation."""
    algebra = Algebra.of(page)
    p, region = algebra.expr(level), Region(algebra)
    if (key := page.key(quantile(subject, 0))) not in page.found or page.found[key][1].upper != S.Infinity:
        page.found[key] = _below(algebra, subject, p)
    q, part = page.found[key]
    equation = algebra.term(part.value) == level
    with region.attempt(q):
        for root in solutions(part.value, q, p):
            if region.holds(root, part.lower, part.upper) or algebra.neat(root.at) == part.upper:
                value = algebra.term(algebra.neat(root.at))
                page.write("Solve", say("Set {}, and solve for {}.", equation, algebra.terms[q]), asked, value)
                return value
    unknown = Label(page.given(quantile(subject, level)), "{}", algebra.terms[q])
    sentence = say("The quantile {} is the root of this equation.", algebra.terms[q])
    page.write("Solve", sentence, algebra.term(part.value, {q: unknown}), level)
    return None


def mode_of(page: Page, question: Question) -> Term:
    """For a density of one piece that is monotone, or rises and then falls."""
    algebra, asked = Algebra.of(page), page.given(question)
    density, top = density_of(page, question.parts[0]), Region(algebra)
    x, (part, *others) = density.x, density.pieces
    if others:
        raise NotCovered
    slope = score(top.within(x, part.lower, part.upper).smooth(part.value), x)
    runs = top.pieces(x, part.lower, part.upper, lambda region: region.sign(slope))
    if (signs := [run.value for run in runs]) not in ([1], [-1], [1, -1]):
        raise NotCovered
    peak = algebra.term(runs[0].upper if signs[0] > 0 else runs[0].lower)
    if len(signs) == 1:
        words = "The log density has slope {}, so the density %s and is highest at the end of its range."
        page.write(
            "A monotone density", say(words % ("rises" if signs[0] > 0 else "falls"), algebra.term(slope)), asked, peak
        )
        return peak
    at = Label(peak, "{}", Running(x.name, peak, peak))
    sentence = say("At the peak, the log density has slope zero.")
    page.write("Score equation", sentence, algebra.term(slope, {x: at}), algebra.term(S.Zero))
    page.write("Solve", say("There is one root, and the slope is positive before it and negative after."), asked, peak)
    return peak
