"""Quantiles and equal-tail intervals."""

from collections.abc import Sequence
from typing import Any

from derive.rules.textbook import calculus
from derive.rules.textbook.components import is_mixed
from derive.rules.textbook.events import masses_of
from derive.rules.textbook.figures import as_typed, rounded, short
from derive.rules.textbook.inversion import root_of, rough
from derive.rules.textbook.known import Known
from derive.rules.textbook.laws import law_of
from derive.rules.textbook.linear import ONE, ZERO, times
from derive.rules.textbook.maps import Map, Span, peeled
from derive.rules.textbook.page import NotCovered, Page, say
from derive.rules.textbook.probabilities import mass
from derive.symbolic.numeric import mp
from derive.terms.arithmetic import folded, product, rational, substituted, total
from derive.terms.core import INFINITY, Call, Number, Question, Symbol, Term, Variable, as_term, exact_decimal
from derive.terms.notation import Label, Law, Running, figure
from derive.terms.questions import P, quantile

Answer = Term | list[Any] | None  # None, if the steps end in an equation
_MOST_VALUES, _FURTHEST_PEAK = 300, 60  # of a count whose masses are added up
EQUAL_TAILS, _INVERT = "Equal tails", "Invert the distribution function"
_ENDS = "The lower end leaves {} below it.", "The upper end leaves {} above it."


def quantiles(page: Page, question: Question) -> Answer:
    subject, name = question.parts[0], "interval" if question.is_list else question.name
    level = as_typed(question.parts[1]) if question.parts[1:] else as_term(1) / 2
    page.require(level, 1 - level)
    with page.attempt():
        return _of_a_named_law(page, question, level)
    if name != "interval":
        with page.attempt():
            return _of_a_few_values(page, question, level)
        return calculus.quantile_of(page, subject, level, page.given(question))
    levels = [page.exact((1 + side * level) / 2) for side in (-1, 1)]
    ends = [calculus.quantile_of(page, subject, p, page.given(quantile(subject, p))) for p in levels]
    return [end for end in ends if end is not None] if all(end is not None for end in ends) else None


def _of_a_named_law(page: Page, question: Question, level: Term) -> Answer:
    subject, name = question.parts[0], "interval" if question.is_list else question.name
    change = peeled(page, subject)
    law, x = law_of(page, change.inner), change.inner
    if law.lattice and change.kind != "same":
        raise NotCovered
    levels = [page.exact((1 + side * level) / 2) for side in (-1, 1)] if name == "interval" else [level]
    asks: list[Term] = (
        [page.given(quantile(subject, p)) for p in levels] if name == "interval" else [page.given(question)]
    )
    if law.lattice:
        ends = [_of_a_count(page, law, x, p, asked) for p, asked in zip(levels, asks, strict=True)]
        return ends if name == "interval" else ends[0]
    exact = Known(law.name, tuple(map(page.exact, law.parameters)))
    if exact.special.form.is_lifetime and not law.form.is_lifetime:
        law = Known(exact.special.name, law.parameters[1:])
        page.opening = page.opening.then(say(f"A {exact.facts.noun} of shape 1 is {law.a_noun}."))
    q = law.running(page.name("q", "c"))
    if change.kind != "same":
        words = "{} is strictly %s in {}, so these two events are the same. Quantiles therefore pass through the map%s."
        words %= ("increasing", "") if change.rising else ("decreasing", ", with the tails exchanged")
        sides = P(subject <= change.forward(q)), P(x <= q if change.rising else x >= q)
        page.write("Monotone map", say(words, change.whole, x), *map(page.given, sides), shared=True)
    inner = [p if change.rising else page.exact(1 - p) for p in levels]
    if law.form.bell is not None and name == "interval":
        with page.attempt():
            return _about_the_centre(page, question, law, change, levels[1], asks)
    if name != "interval" and rational(2 * level) == 1 and (centre := law.centre(page)) is not None:
        whose = "The logarithm is normal, and half of its" if law.form.is_normal_in_logarithm else "Half of the"
        sentence = say(f"{whose} mass lies on each side of the centre.")
        page.write("Symmetry", sentence, asks[0], *page.worked(value := change.forward(centre)))
        return value
    if not law.facts.quantile:
        law = law._replace(is_derived=True).in_figures(page)
        page.state_in_figures()
    with page.attempt():
        found = [change.forward(law.quantile(page, p)) for p in inner]
        for index, (value, asked) in enumerate(zip(found, asks, strict=True)):
            sentence = say(_ENDS[index], levels[0]) if name == "interval" else say("")
            equation = say("Solve {} for {}.", law.tail(q, False) == inner[index], q)
            page.write(_INVERT, sentence if index else sentence.then(equation), asked, *page.worked(value))
        return found if name == "interval" else found[0]
    _write_equations(page, question, law, change, inner, q.name, asks)
    return None


def as_asked(page: Page, question: Question, end: Term) -> Term:
    """An interval is no number, so it stands for one of its ends."""
    if not question.is_list:
        return end
    return Label(end, question.name + "({})", page.given(Label(end, "{}, {}", *question.parts)))


def together(terms: Sequence[Term]) -> Term:
    """The ends of an interval, which the audit takes for the last of them."""
    return Label(terms[-1], "[{}, {}]", *terms) if terms[1:] else terms[0]


def _about_the_centre(
    page: Page, question: Question, law: Known, change: Map, p: Term, asks: list[Term]
) -> list[Term] | None:
    """The interval of a symmetric law, whose last two parameters are its location and its scale."""
    *shape, centre, scale = law.parameters
    standard, is_closed = Known(law.name, (*shape, ZERO, ONE)), law.facts.quantile is not None
    sentence = say(f"The {law.facts.noun} is symmetric, and each tail holds {{}}.", page.exact(1 - p))
    if is_closed:
        z = standard.quoted(page, "quantile", p)
        figured, value = short(page.exact(z), always=True), z
    else:
        table = Law(law.name, *(("", page.exact(each)) for each in shape))
        z, root = Label(quantile(table, p), "{}", Symbol(page.name("t", "c"))), root_of(page, standard, p)
        figured, value = rounded(z.meaning, root), Number(exact_decimal(mp.nstr(root, 15)))
        sentence = sentence.then(say("Let {} be the {} quantile of {}.", z, p, table))

    def ends_at(z: Term) -> list[Term]:
        ends = [change.forward(total([centre, times(as_term(side), product(z, scale))])) for side in (-1, 1)]
        return ends if change.rising else ends[::-1]

    def both(centre: Term, z: Term, scale: Term) -> Term:
        """It is checked at the end that lies above the centre."""
        whole, reach = as_typed(change.whole), product(z, scale)
        upper, shown = (substituted(whole, {change.inner: Call(sign, centre, reach)}) for sign in "+±")
        return Label(upper, "{}", shown)

    sides = [both(centre, z, scale)]
    if not any(map(page.is_symbolic, ends := ends_at(value))):
        figures = [rounded(exact, rough(page, end)) for exact, end in zip(ends_at(z), ends, strict=True)]
        sides.append(both(short(page.exact(centre)), figured, short(page.exact(scale))))
        sides.append(Label(figures[change.rising], "[{}, {}]", *figures))
    left = as_asked(page, question, asks[change.rising])
    page.write(EQUAL_TAILS, sentence, left, *sides)
    return ends if is_closed else None


def _write_equations(
    page: Page, question: Question, law: Known, change: Map, levels: list[Term], name: str, asks: list[Term]
) -> None:
    x, roots = change.inner, []
    for index, p in sorted(enumerate(levels), key=lambda pair: pair[0] if change.rising else -pair[0]):
        mark = "₁₂"[index == change.rising] * (len(levels) > 1)
        roots.append(q := Label(quantile(x, p), "{}", Running(name + mark, *law.support)))
        below = law.tail(q, False)
        if table := law.facts.tabulated:
            df, loc, scale = law.parameters
            below = Label(below, table.letter + "({}; {})", folded((q - loc) / scale), df)
            page.unsaid += [say(f"{table.letter} is {table.words}")] * (len(roots) == 1)
        sentence = say(f"Let {{}} be where the distribution function of the {law.facts.noun} reaches {{}}.", q, p)
        rule, sentence = ("Likewise", say("")) if roots[1:] else (_INVERT, sentence)
        page.write(rule, sentence, page.given(P(x <= q)), below, p)
    sides = [together([change.forward(q) for q in (roots if change.rising else roots[::-1])])]
    with page.attempt():
        values = (Number(exact_decimal(mp.nstr(root_of(page, law, p), 15))) for p in levels)
        sides.append(together([rounded(a, rough(page, change.forward(v))) for a, v in zip(asks, values, strict=True)]))
    page.write("Solve", say(""), as_asked(page, question, asks[-1]), *sides)


def _of_a_count(page: Page, law: Known, subject: Term, p: Term, asked: Term) -> Term:
    """The first value at which the distribution function reaches p."""
    if (lowest := rational(page.exact(law.support[0]))) is None or page.is_symbolic(page.exact(p)):
        raise NotCovered
    far = as_term(int(lowest) + _FURTHEST_PEAK)
    if law.support[1] is INFINITY or page.is_positive(law.support[1] - far):
        if page.is_positive(law.density(far + 1) / law.density(far) - 1):  # no book adds up so many
            raise NotCovered
    sums: list[Term] = []
    for k in range(int(lowest), int(lowest) + _MOST_VALUES):
        sums.append(page.exact(total([*sums[-1:], law.density(as_term(k))])))
        if page.sign(sums[-1] - p) >= 0:
            break
    else:
        raise NotCovered
    values = list(map(as_term, range(int(lowest), k + 1)))[-2:]
    general = (mass(page, law, Span(subject, None, value, (True, True))) for value in values)
    return _write_crossing(page, subject, p, asked, list(zip(values, general, sums[-2:], strict=True)))


def _of_a_few_values(page: Page, question: Question, p: Term) -> Term:
    if not isinstance(x := question.parts[0], Variable) or not is_mixed(page, x):
        raise NotCovered
    rows, masses = [], []
    for at, own in sorted(masses_of(page, x).items()):
        masses.append(own)
        rows.append((figure(at), total(masses), below := page.exact(total(masses))))
        if page.sign(below - p) >= 0:
            return _write_crossing(page, x, p, page.given(question), rows[-2:])
    raise NotCovered


def _write_crossing(page: Page, x: Term, p: Term, asked: Term, rows: Sequence[tuple[Term, Term, Term]]) -> Term:
    """Each row has a value, the masses up to it and their sum. The last is the first to reach p."""
    last = rows[-1][0]
    for value, general, below in rows:
        sentence = say("This reaches {}." if value is last else "This falls short of {}.", p)
        page.write("Add up the masses", sentence, page.given(P(x <= value)), general, short(below))
    page.write("The quantile", say("It is the first value at which the sum reaches {}.", p), asked, last)
    return last
