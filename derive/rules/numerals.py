"""One way of writing numbers for a whole derivation, whichever rules wrote its steps."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial

from flint import fmpq

from derive.rules.steps import Derivation, Phrase, Step
from derive.rules.textbook.figures import shown_parts
from derive.terms import printing
from derive.terms.arithmetic import is_call, is_number, product, rational, rebuilt
from derive.terms.core import Call, Named, Number, Term, walk
from derive.terms.notation import Figure, Label, Mean, Rounded
from verify import mapped

_SHORT = 10**4  # a fraction is a short decimal if its denominator divides this


def in_one_style(found: Derivation, problem: Iterable[Term]) -> Derivation:
    """A problem that was typed in decimals is worked in decimals. No value changes."""
    typed = list(walk(*problem))
    if not any(map(_is_fractional, typed)):
        return found
    shown = list(shown_parts(*(term for step in found.steps for term in _terms(step))))
    kept = {k for part in typed if (k := _divisor(part))}
    has_decimal_factors = any(map(_has_a_decimal_factor, shown))

    def divisors(terms: list[Term]) -> set[int]:
        """As the 5 in 0.16 n + n/5."""
        parts = shown_parts(*terms) if has_decimal_factors else ()
        return {k for part in parts if (k := _divisor(part)) and not _is_arithmetic(part)} - kept

    def answer(term: Term) -> Term:
        """A plain number has its decimal printed beside it."""
        return term if isinstance(term, Number) else _in_decimals(term, divisors([term]))

    has_a_half = 2 not in kept and any(isinstance(part, Number) and 2 * part.value == 1 for part in typed)
    steps = tuple(_restyled(step, divisors(_terms(step)), has_a_half) for step in found.steps)
    return replace(found, closed=None if found.closed is None else mapped(answer, found.closed), steps=steps)


def _terms(step: Step) -> list[Term]:
    return [*step.sides, *step.sentence.terms]


def _is_fractional(term: Term) -> bool:
    return isinstance(term, Number) and term.value.q > 1


def _divisor(term: Term) -> int | None:
    """k, if the term is divided by a whole number k whose reciprocal is a short decimal."""
    if is_call(term, "/") and isinstance(k := term.parts[1], Number) and k.value.q == 1 and k.value > 1:
        return int(k.value.p) if _SHORT % k.value.p == 0 else None
    return None


def _is_arithmetic(term: Term) -> bool:
    return all(isinstance(part, Number | Call) for part in shown_parts(term))


def _has_a_decimal_factor(term: Term) -> bool:
    """As in 0.16 n, or in x/10 - 0.25."""
    if not is_call(term, "*", "+") or _is_arithmetic(term):
        return False
    parts = [part.parts[0] if is_call(part, "neg") else part for part in term.parts]
    has_a_decimal = any(isinstance(part, Number) and part.value.q > 1 and _is_short(part) for part in parts)
    return has_a_decimal and (is_call(term, "*") or any(map(_divisor, parts)))


def _restyled(step: Step, divisors: set[int], has_a_half: bool) -> Step:
    written = partial(_in_decimals, divisors=divisors, has_a_half=has_a_half)
    pieces = (written(each) if isinstance(each, Term) else each for each in step.sentence.pieces)
    links = [(sign, written(side)) for sign, side in step.links]
    texts = [printing.text(side) for _, side in links] if links[1:] else []
    further = (link for i, link in enumerate(links[1:], 1) if texts[i] != texts[i - 1])
    return replace(
        step,
        sentence=Phrase(step.sentence.words, tuple(pieces)),
        left=written(step.left),
        right=links[0][1],
        further=tuple(further),
    )


def _in_decimals(term: Term, divisors: set[int], has_a_half: bool = False) -> Term:
    """If the problem has a 0.5, so do the steps."""

    def written(part: Term) -> Term:
        if isinstance(part, Number):
            return Figure(part.value) if type(part) is Number and part.value.q > 1 and _is_short(part) else part
        if isinstance(part, Named | Rounded):
            return part
        if isinstance(part, Label):
            return Label(part.meaning, part.template, *map(written, part.shown))
        if is_call(part, "^") and rational(part.parts[1]) is not None:  # a root keeps its fraction
            return Call("^", written(part.parts[0]), part.parts[1])
        if is_call(part, "+", "*") and any(isinstance(each, Number) and not _is_short(each) for each in part.parts):
            return part  # thirds have no decimal, so their neighbours stay fractions
        if has_a_half and _divisor(part) == 2 and is_number(part.parts[0], 1):
            return Figure(fmpq(1, 2))
        if (k := _divisor(part)) and k in divisors and not (k == 2 and is_call(part.parts[0], "^", "+")):
            return _times(fmpq(1, k), written(part.parts[0]))  # but the half in exp(-x²/2) belongs to the formula
        if isinstance(part, Mean):
            draws = (draw._replace(lower=_end(draw.lower), upper=_end(draw.upper)) for draw in part.draws)
            part = type(part)(part.integrand, tuple(draws))
        return rebuilt(part, written)

    return written(term)


def _end(term: Term | None) -> Term | None:
    """Of an integral."""
    value = rational(term) if term is not None and is_call(term, "/", "neg") and _is_arithmetic(term) else None
    return Figure(value) if value is not None and _SHORT % value.q == 0 else term


def _is_short(number: Number) -> bool:
    return isinstance(number, Figure) or _SHORT % number.value.q == 0


def _times(factor: fmpq, term: Term) -> Term:
    if is_call(term, "*") and isinstance(first := term.parts[0], Number) and not isinstance(term.parts[1], Number):
        return product(Figure(factor * first.value), *term.parts[1:])
    return Call("*", Figure(factor), term)
