"""How numbers stand in a derivation: as they were typed, as brief fractions, or rounded."""

from collections.abc import Iterator

from flint import fmpq

from derive.symbolic.cancellation import significant
from derive.symbolic.numeric import Real, mp
from derive.terms import printing
from derive.terms.arithmetic import elementary, folded, is_call, is_number, rational, rebuilt, taken_from_one
from derive.terms.core import Call, Named, Number, Question, Symbol, Term, Variable, as_term, walk
from derive.terms.notation import Column, Figure, Given, Label, Law, Letter, Mean, Over, Rounded, Running, figure

_DIGITS = 4  # of a number that has no short exact form
_LARGEST_DENOMINATOR = 999
_SHORT = 7  # characters of one that has


def shown_parts(*terms: Term) -> Iterator[Term]:
    """Those that the reader sees: not the meanings of names."""
    for term in terms:
        yield term
        if not isinstance(term, Named | Rounded):
            yield from shown_parts(*getattr(term, "shown", term.parts))


def put_in(term: Term) -> Term:
    """Each letter's figure in its place, with nothing worked out."""
    if isinstance(term, Letter):
        return term.figure
    if isinstance(term, Rounded | Given):
        return term
    if isinstance(term, Named):
        return Figure(term.meaning.value) if isinstance(term.meaning, Number) else term
    return rebuilt(term, put_in)


def with_sums_done(term: Term) -> Term:
    """C(10, 8) 0.7⁸ 0.3², for C(10, 8) 0.7⁸ (1 - 0.7)^(10 - 8). A factor that is plainly 1 is left out."""
    if isinstance(term, Named | Rounded | Given):
        return term

    def done(part: Term) -> Term:
        return folded(part, figure) if is_call(part, "+") else with_sums_done(part)

    def factor(part: Term) -> Term:
        return with_sums_done(part) if taken_from_one(part) is None else done(part)

    if is_call(term, "*"):
        kept = [part for part in map(factor, term.parts) if not _is_empty(part)] or [as_term(1)]
        return Call("*", *kept) if kept[1:] else kept[0]
    if is_call(term, "/") and is_call(term.parts[1], "factorial") and rational(term.parts[1]) == 1:
        return with_sums_done(term.parts[0])
    if is_call(term, "^"):
        base, exponent = factor(term.parts[0]), done(term.parts[1])
        if is_call(base, "sqrt") and is_number(exponent, 2):
            return base.parts[0]
        base = rebuilt(base, done) if is_call(base, "/") else base
        return base if is_number(exponent, 1) else base**exponent
    return rebuilt(term, done if is_call(term, "choose", "beta", "gamma") or isinstance(term, Over) else with_sums_done)


def _is_empty(factor: Term) -> bool:
    """As x⁰, C(n, 0) and C(n, n) are."""
    if is_call(factor, "choose") and isinstance(n := factor.parts[0], Number) and rational(factor.parts[1]) == n.value:
        return True
    return is_call(factor, "^", "choose") and is_number(factor.parts[1], 0)


def as_typed(term: Term) -> Term:
    """A number in a model was typed as a decimal, since a fraction is a division."""
    if isinstance(term, Number):
        return Figure(term.value)
    return term if isinstance(term, Named | Rounded) else rebuilt(term, as_typed)


def as_fractions(term: Term) -> Term:
    """Short decimals, as the fractions that they are."""
    if isinstance(term, Number) and 1 < term.value.q <= _LARGEST_DENOMINATOR:
        size = Number(fmpq(abs(term.value.p))) / int(term.value.q)
        return -size if term.value < 0 else size
    return term if isinstance(term, Named | Rounded | Given) else rebuilt(term, as_fractions)


def in_decimals(term: Term, every: bool = False) -> Term:
    """A long fraction is rounded. Beside rounded numbers `every` one is, but for an exponent, and so is a height."""
    if isinstance(term, Number):
        is_long = term.value.q > (1 if every else _LARGEST_DENOMINATOR if term.value.p == 1 else _SHORT + 5)
        return short(term, always=True) if is_long else term
    if isinstance(term, Named | Rounded | Given):
        return term
    if (
        every
        and is_call(term, "exp", "phi", "Phi_inv", "digamma")
        and all(isinstance(p, Number | Call) for p in shown_parts(term))
    ):
        return short(term, always=True)
    kept = term.parts[1] if every and is_call(term, "^") else None
    return rebuilt(term, lambda part: in_decimals(part, every and part is not kept))


def as_decimals(term: Term) -> Term:
    """A factor such as 1/2 or 1/4, as the short decimal that it is."""
    if isinstance(term, Named | Rounded | Given):
        return term

    def factor(part: Term) -> Term:
        is_plain = isinstance(part, Number) or (is_call(part, "/") and is_number(part.parts[0], 1))
        value = rational(part) if is_plain and all(isinstance(each, Number) for each in part.parts) else None
        return Figure(value) if value is not None and 100 % value.q == 0 else as_decimals(part)

    return rebuilt(term, factor if is_call(term, "*") else as_decimals)


def is_numeric(term: Term) -> bool:
    return not any(
        isinstance(part, Symbol | Variable | Running | Column | Over | Mean | Question) for part in walk(term)
    )


def is_brief(number: Number) -> bool:
    return len(printing.text(figure(number.value))) <= _SHORT + 3


def is_cluttered(last: Term, before: Term) -> bool:
    """Whether a decimal would read better: the form is long, or follows rounded numbers and is no table's entry."""
    from_table = is_call(last if (other := taken_from_one(last)) is None else other, "Phi")
    is_rounded = any(isinstance(part, Rounded) for part in shown_parts(before))
    return len(printing.text(last)) > 48 or (is_rounded and not from_table)


def short(exact: Term, always: bool = False) -> Term:
    """Itself if it is brief or holds a free symbol, and otherwise a rounded decimal."""
    if isinstance(exact, Number):
        exact = figure(exact.value)
    is_figure, always = isinstance(exact, Figure), always or (is_call(exact, "sqrt") and "/" in printing.text(exact))
    if not is_numeric(exact) or len(printing.text(exact)) <= (_SHORT + 1 if is_figure else 0 if always else _SHORT):
        return exact
    value = significant(elementary(exact), _DIGITS + 12, 30)
    return rounded(exact, value) if mp.isfinite(value) else exact


def rounded(exact: Term, value: Real) -> Rounded:
    text = mp.nstr(value, max(_DIGITS, min(int(mp.log10(abs(value))) + 2, 9)), strip_zeros=False, min_fixed=-5)
    return Rounded(exact, text.replace("e+", "e").rstrip("."))


def with_short_arguments(exact: Term) -> Term:
    """With the arguments of its functions rounded, where they are long."""
    if isinstance(exact, Law) or is_call(exact, "Phi", "phi"):
        return rebuilt(exact, short)
    if isinstance(exact, Number) and not is_brief(exact):
        return short(exact)
    if isinstance(exact, Label):
        return Label(exact.meaning, exact.template, *map(short, exact.shown))
    return exact if isinstance(exact, Named) else rebuilt(exact, with_short_arguments)
