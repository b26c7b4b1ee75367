"""With no closed form: this model's own posterior density, and the integral of it that was computed."""

import re
from collections.abc import Iterator

from flint import fmpq

from derive.families import FACTS
from derive.families.family import Family
from derive.rules.samples import Sample
from derive.rules.textbook import calculus
from derive.rules.textbook.dependence import is_written, parents, samples_of, variables
from derive.rules.textbook.figures import as_typed
from derive.rules.textbook.known import Known, declared, formula
from derive.rules.textbook.maps import Span, intersection, span_of, whole_range
from derive.rules.textbook.page import NotCovered, Page, in_brackets, say
from derive.rules.textbook.probabilities import mass
from derive.terms import printing
from derive.terms.arithmetic import folded, holds, is_call, is_number, product, rational, rebuilt, substituted
from derive.terms.core import INFINITY, Call, Question, Symbol, Term, X, as_term, walk
from derive.terms.functions import exp, sqrt
from derive.terms.lettering import shown_name
from derive.terms.notation import Column, Draw, Item, Label, Mean, Over, Running, figure
from derive.terms.questions import P, mean, pdf, quantile, sd

RULE = "The integral"
PEAKS = "mode", "modes"  # for these only the density is written
_MOST_LISTED = 8  # rows
_OF_COUNTS = "mean", "P", "var", "sd", "evidence"
QUESTIONS = ("mean", "P", "var", "sd", "skewness", "pdf", "evidence", "median", "quantile", "interval", "hpd", *PEAKS)


def write_integral(page: Page, question: Question) -> None:
    """For one unknown with a density, or with a family's masses."""
    model = page.model
    censored = {y: event for event in page.events for y in variables(event) if parents(page, y)}
    if any(holds(part, y) for y in censored for part in question.parts) or len({*map(id, censored.values())}) < len(
        censored
    ):
        raise NotCovered
    unknowns = [variable for variable in model.declarations if variable not in model.data and variable not in censored]
    if len(unknowns) != 1 or question.name not in QUESTIONS or any(part.asks for part in question.parts):
        raise NotCovered
    x, (prior, *others) = model.declarations[unknowns[0]].variable, model.declarations[unknowns[0]].law.components
    ends = prior.arguments[1:] if prior.on_lattice else None
    if prior.parent and prior.on_lattice:  # it is that law, between other ends
        prior, *others = prior.parent.components
    if others or prior.is_atom or (prior.opaque and not prior.on_lattice) or (prior.parent and prior.opaque):
        raise NotCovered
    if prior.is_discrete and question.name not in _OF_COUNTS:
        raise NotCovered
    if question.name in ("pdf", "hpd", *PEAKS) and question.parts[0] is not x:
        raise NotCovered
    whole = question.name == "evidence"  # it needs every constant
    if whole and ends:
        raise NotCovered
    if prior.family:
        form, arguments = prior.family.form, tuple(map(as_typed, prior.arguments))
        lower, upper = (formula(prior.family, as_term(end), arguments) for end in (form.lower, form.upper))
        density = _density(prior.family, arguments, x)
    elif whole:
        raise NotCovered
    else:
        density, lower, upper = substituted(prior.arguments[0], {X: x}), *prior.arguments[1:]
    if ends:
        first, last = whole_range(page, intersection(page, [_between(x, lower, upper), _between(x, *ends)]))
        if first is None:
            raise NotCovered
        lower, upper = as_term(first), INFINITY if last is None else as_term(last)
    at = Running(page.name("k", "j") if prior.is_discrete else shown_name(x), lower, upper, prior.is_discrete)
    data = [
        *(_likelihood(page, each, x, at, whole) for each in page.samples),
        *(_chance(page, x, e) for e in page.events),
    ]
    before, after = (substituted(each, {x: at}) for each in (_kernel(density, x, whole), product(*data)))
    kernel = product(before, after)
    letters = "fhq" if not re.fullmatch("p[^A-Za-z]*", at.name) else "hq"  # the density of a p is itself written f
    f = Label(kernel, page.name(*letters) + "({})", at)
    if page.samples and not is_number(before, 1) and not is_number(after, 1):
        kernel = Label(
            kernel, "{} × {}", *(Label(each, "({})", each) if is_call(each, "+") else each for each in (before, after))
        )
    rule, words = "The mass function" if at.whole else "The density", "Leave out its constant factors."
    if page.samples or censored:
        rule, words = "Bayes' rule", "Multiply the prior by the likelihood" + "." * whole
        words += ", and leave out the constant factors." * (not whole)
    page.write(
        rule, say(words), page.given(P(x == at) if at.whole else pdf(x, at)), f, kernel, relation="∝", shared=True
    )
    if question.name not in PEAKS:
        _write_answer(page, question, x, at, f)


def _between(x: Term, *ends: Term) -> Span:
    lower, upper = (None if holds(end, INFINITY) else end for end in ends)
    return Span(x, lower, upper, (True, True))


def _write_answer(page: Page, question: Question, x: Term, at: Running, f: Term) -> None:
    def integral(g: Term | int, upper: Term = at.upper) -> Term:
        if at.whole:
            return Over("+", product(g, f), (at, at.lower, upper))
        return Mean(product(g, f), (Draw(at, None, (), at.lower, upper),))

    name, subject = question.name, question.parts[0] if question.parts else as_term(1)
    g = substituted(as_typed(subject), {x: at})
    if name == "hpd":
        first = Item(Question(name, x, level := as_typed(question.parts[1])), 0, 0)
        c = Running(page.name("c", "k"), as_term(0), INFINITY)
        sentence = say("It is where {} is at least {}, for the largest {} that gives it a mass of {}.", f, c, c, level)
        page.write("The region", sentence, first, Label(first, "inf({}: {} ≥ {})", at, f, c))
        return
    if name in ("median", "quantile", "interval"):
        if any(part.random and (part.is_event or is_call(part, "min", "max", "floor")) for part in walk(subject)):
            raise NotCovered  # at an atom the distribution function jumps past the level
        level = as_typed(question.parts[1]) if question.parts[1:] else as_term(1) / 2
        ends = [(quantile(question.parts[0], p), p) for p in ((1 - level) / 2, (1 + level) / 2)]
        for index, (end, p) in enumerate(ends if name == "interval" else [(question, level)]):
            q = Label(end, "{}", Running(page.name("q" + "₁₂"[index] * (name == "interval"), "c"), at.lower, at.upper))
            below = integral(1, q) if question.parts[0] is x else integral(g <= q)
            which = ("lower end", "upper end")[index] if name == "interval" else name
            sentence = say(f"The {which} {{}} solves this equation.", q)
            page.write(RULE, sentence, page.given(P(question.parts[0] <= q)), below / integral(1), folded(p, figure))
        return
    sentence = say(f"Divide by the {'sum' if at.whole else 'integral'} of {{}}, so that the total probability is 1.", f)
    if name == "evidence":
        sentence = say("The evidence is the constant that Bayes' rule divides by.")
    if name in ("var", "sd", "skewness"):
        m, s = page.given(mean(subject)), page.given(sd(subject))
        value = integral(((g - m) / s) ** 3 if name == "skewness" else (g - m) ** 2) / integral(1)
        value = sqrt(value) if name == "sd" else value
    elif name == "pdf":
        value = substituted(f, {at: question.parts[1]}) / integral(1)
    elif name == "P" and (part := _part_of_the_range(page, subject, x, at)) is not None:
        value = Mean(f, (part,)) / integral(1)
    else:
        value = integral(1) if name == "evidence" else integral(g) / integral(1)
    page.write("The sum" if at.whole else RULE, sentence, page.given(question), value)


def _part_of_the_range(page: Page, event: Term, x: Term, at: Running) -> Draw | None:
    """If the event keeps a continuous unknown between two ends."""
    with page.attempt():
        span = intersection(page, [span_of(page, event), _between(x, at.lower, at.upper)])
        if not (at.whole or span.is_point):
            lower, upper = (
                own if end is None else end for end, own in ((span.lower, at.lower), (span.upper, at.upper))
            )
            return Draw(at, None, (), lower, upper)
    return None


def _chance(page: Page, x: Term, event: Term) -> Term:
    """Of an event, given x."""
    y, *others = variables(event)
    if y is x and not others:
        return event
    name, arguments = declared(page, y)
    if others or name not in FACTS or sum(holds(each, y) for each in page.events) > 1 or samples_of(page, y):
        raise NotCovered
    law, span = Known(name, tuple(map(as_typed, arguments))), span_of(page, event)
    if span.subject is not y or any(end.random for end in law.support):
        raise NotCovered
    return mass(page, law, span)


def _likelihood(page: Page, sample: Sample, x: Term, at: Running, whole: bool) -> Term:
    first, values = sample.rows[0], sample.values
    family = page.model.declarations[first.variable].law.components[0].family
    y = Column(sample.name, values) if len(values) > 1 else as_typed(values[0])
    arguments = tuple(map(as_typed, sample.general(page.names()))) if sample.family else ()
    if not sample.family:
        height, lower, upper = _written(page, sample, x, at, whole)
        density = substituted(height, {X: y})
    elif family is None:
        density, lower, upper = arguments[0] ** y * (1 - arguments[0]) ** (1 - y), y, y
    else:
        lower, upper = (formula(family, as_term(end), arguments) for end in (family.form.lower, family.form.upper))
        density = _density(family, arguments, y)
    kernel = _kernel(product(density, *[lower <= y] * holds(lower, x), *[y <= upper] * holds(upper, x)), x, whole)
    if not isinstance(y, Column):
        return kernel
    kernel = Over("*", kernel) if whole else _over_rows(page, kernel, len(values))
    for column in (part for part in walk(kernel) if isinstance(part, Column)):
        if len(values) <= _MOST_LISTED:
            page.unsaid.append(say("{}", Symbol(column.name) == in_brackets(list(map(as_typed, column.values)))))
        elif column is y:
            page.unsaid.append(say("{} runs over the {} observed values", y, len(values)))
        else:
            page.unsaid.append(say("the rows differ in {}", column))
    return kernel


def _written(page: Page, sample: Sample, x: Term, at: Running, whole: bool) -> tuple[Term, Term, Term]:
    """A `Density` in X, and its ends. If x only shifts it along the line, its constant is free of x."""
    if sample.rows[1:] or not is_written(page, y := sample.rows[0].variable) or at.whole:
        raise NotCovered
    kernel, lower, upper = map(as_typed, page.law(y).components[0].arguments)
    gaps = {part: as_term(0) for part in walk(kernel) if printing.code(part) in map(printing.code, (X - x, x - X))}
    is_shifted = not any(holds(substituted(kernel, gaps), each) for each in (X, x))
    if is_shifted and holds(lower, INFINITY) and holds(upper, INFINITY) and not whole:
        return kernel, lower, upper
    kernel, lower, upper = (substituted(each, {at: x}) for each in calculus.written_density(page, y, x, at))
    return kernel, lower, upper


def _over_rows(page: Page, kernel: Term, count: int) -> Term:
    """The product. The powers of a base that is the same in each row are added up, where that gives a number."""
    gathered, rest = [], []
    for factor, above in factors(kernel, True):
        base, power = factor.parts if is_call(factor, "^") else (factor, as_term(1))
        columns = [part for part in walk(power) if isinstance(part, Column)]
        rows = ({column: column.values[i] for column in columns} for i in range(count))
        is_common = not any(isinstance(part, Column) for part in walk(base)) and not factor.is_event
        if not (
            is_common and None not in (powers := [rational(substituted(power, dict(row.items()))) for row in rows])
        ):
            rest.append((factor, above))
            continue
        whole = figure(sum((each for each in powers if each is not None), fmpq(0)))
        gathered.append((exp(whole * base.parts[0]) if is_call(base, "exp") else base**whole, above))
    return product(_quotient(gathered), *[Over("*", _quotient(rest))] * bool(rest))


def _density(family: Family, arguments: tuple[Term, ...], at: Term) -> Term:
    """With factorials, where a book has them."""
    if family.name in FACTS and FACTS[family.name].density:
        return Known(family.name, arguments).density(at)
    return formula(family, family.form.density, arguments, at)


def _kernel(density: Term, x: Term, whole: bool) -> Term:
    """Without the factors that do not hold x, unless it is wanted `whole`."""
    if whole:
        return folded(density, figure)
    return _quotient([(_plain(factor), above) for factor, above in factors(density, True) if holds(factor, x)])


def _plain(term: Term) -> Term:
    """x²/8 for (x/2)²/2, and x⁶ for (x²)³."""
    term = folded(rebuilt(term, _plain), figure) if isinstance(term, Call) else term
    if is_call(term, "^") and is_number(term.parts[1], 2) and is_call(term.parts[0], "/"):
        return folded(term.parts[0].parts[0] ** 2 / term.parts[0].parts[1] ** 2, figure)
    if is_call(term, "^") and is_call(base := term.parts[0], "^"):
        if all((power := rational(each.parts[1])) is not None and power.q == 1 for each in (term, base)):
            return folded(base.parts[0] ** (base.parts[1] * term.parts[1]), figure)
    if is_call(term, "/") and is_call(top := term.parts[0], "/"):
        return folded(top.parts[0] / (term.parts[1] * top.parts[1]), figure)
    return term


def _quotient(kept: list[tuple[Term, bool]]) -> Term:
    top, bottom = (product(*(factor for factor, above in kept if above == side)) for side in (True, False))
    return folded(top / bottom, figure)


def factors(term: Term, above: bool) -> Iterator[tuple[Term, bool]]:
    if is_call(term, "*", "/"):
        assert isinstance(term, Call)
        for index, part in enumerate(term.parts):
            yield from factors(part, above != (term.name == "/" and index == 1))
    else:
        yield exp(-(term.parts[0] ** 2 / 2)) if is_call(term, "phi") else term, above
