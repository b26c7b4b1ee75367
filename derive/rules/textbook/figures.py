"""How numbers stand in a derivation: as they were typed, as brief fractions, or rounded."""

from collections.abc import Iterator

from flint import fmpq

from derive.symbolic.cancellation import significant
from derive.symbolic.numeric import mp
from derive.terms import printing
from derive.terms.arithmetic import elementary, is_call, is_number, rational, rebuilt
from derive.terms.core import Named, Number, Question, Symbol, Term, Variable, walk
from derive.terms.notation import Column, Figure, Given, Label, Law, Letter, Mean, Over, Rounded, Running

_DIGITS = 4  # of a number that has no short exact form
_LARGEST_DENOMINATOR = 999
_SHORT = 7  # characters of one that has


def figure(value: fmpq) -> Number:
    """A short decimal, or else a fraction."""
    return Figure(value) if 10**6 % value.q == 0 else Number(value)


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


def in_decimals(term: Term) -> Term:
    """A long fraction is rounded too, where other numbers have been."""
    if isinstance(term, Number) and term.value.q > (_LARGEST_DENOMINATOR if term.value.p == 1 else _SHORT + 5):
        return short(term, always=True)
    return term if isinstance(term, Named | Rounded | Given) else rebuilt(term, in_decimals)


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
    from_table = is_call(last, "Phi") or (is_call(last, "+") and is_number(last.parts[0], 1) and last.size <= 6)
    is_rounded = any(isinstance(part, Rounded) for part in shown_parts(before))
    return len(printing.text(last)) > 48 or (is_rounded and not from_table)


def short(exact: Term, always: bool = False) -> Term:
    """Itself if it is brief or holds a free symbol, and otherwise a rounded decimal."""
    if isinstance(exact, Number):
        exact = figure(exact.value)
    is_figure = isinstance(exact, Figure)
    if not is_numeric(exact) or len(printing.text(exact)) <= (_SHORT + 1 if is_figure else 0 if always else _SHORT):
        return exact
    value = significant(elementary(exact), _DIGITS + 12, 30)
    if not mp.isfinite(value):
        return exact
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
