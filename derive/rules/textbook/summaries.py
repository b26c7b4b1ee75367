"""One question, answered from the law of its subject."""

from collections.abc import Callable
from contextlib import nullcontext

from derive.rules.steps import Phrase
from derive.rules.textbook import calculus, covariances, evidence, mixtures, moments, peaks
from derive.rules.textbook.components import is_mixed
from derive.rules.textbook.dependence import (
    core,
    in_terms_of,
    lineage,
    parents,
    samples_of,
    variables,
)
from derive.rules.textbook.events import probability
from derive.rules.textbook.figures import as_typed, short
from derive.rules.textbook.laws import law_of
from derive.rules.textbook.linear import ZERO
from derive.rules.textbook.page import NotCovered, Page, say
from derive.rules.textbook.placement import placed_law
from derive.rules.textbook.quantiles import Answer, quantiles
from derive.rules.textbook.truncation import truncated_law
from derive.terms.arithmetic import folded, holds, is_call, rational, rebuilt, substituted, unnamed
from derive.terms.core import INFINITY, Call, Compound, Conditional, Question, Symbol, Term, Variable, as_term, walk
from derive.terms.notation import Abbreviation, Given, Rounded, figure
from derive.terms.questions import P

_SHORT, _LONG = 5, 14  # characters


def write_answer(page: Page, question: Term) -> Answer:
    if type(question) is Question and question.parts:
        question = _abbreviated(page, question)
    page.asked = page.key(question)
    own = lineage(page, question, *page.events)
    page.roots = [x for x in page.model.declarations if x in own and not parents(page, x)]
    return _answer(page, question)


def _abbreviated(page: Page, question: Question) -> Term:
    """A long quantity gets a letter, and so does any whose density is sought."""
    subject, wants_density = question.parts[0], question.name in ("pdf", "distribution")
    inner = subject if wants_density or not subject.random else core(subject)
    if not isinstance(inner, Call) or inner.is_event or not inner.random or inner.asks:
        return question
    own = variables(inner)
    is_long = len(page.spelt(inner)) > (_SHORT if wants_density else _LONG) and (wants_density or len(own) > 2)
    if not (is_long or own[3:]):
        return question
    if len(extremes := [part for part in walk(*inner.parts) if is_call(part, "min", "max")]) == 2:
        if not in_terms_of(in_terms_of(subject, extremes[0], ZERO), extremes[1], ZERO).random:
            names = [Abbreviation(page.name(*"MU" if is_call(part, "max") else "LV"), part) for part in extremes]
            page.opening = say("Let {} and {}.", *(name == name.meaning for name in names))
            return substituted(question, {name.meaning: name for name in names})
    wishes = [*{"max": "MW", "min": "LW", "+": "STW"}.get(inner.name if own[1:] else "", "WYT")]
    for part in walk(subject):
        if _is_average(part, own) and not in_terms_of(subject, part, as_term(0)).random:
            stem = own[0].name.partition("[")[0].rstrip("0123456789")
            inner, wishes = part, [stem + "\N{COMBINING MACRON}"] * (len(stem) == 1) + ["M"]
    name = Abbreviation(page.name(*wishes), inner)
    page.opening = say("Let {}.", name == as_typed(inner))
    if wants_density and not isinstance(question.parts[-1], Symbol):
        page.value_name(name)  # before a part of it takes that letter
    return Question(question.name, in_terms_of(subject, inner, name), *question.parts[1:])


def _is_average(term: Term, own: list[Variable]) -> bool:
    if not (is_call(term, "/") and is_call(term.parts[0], "+")):
        return False
    return {*term.parts[0].parts} == {*own} and rational(term.parts[1]) == len(term.parts[0].parts)


def _answer(page: Page, question: Term) -> Answer:
    if isinstance(question, Conditional):
        with page.supposing(question.event):
            return _answer(page, question.question)
    if not isinstance(question, Question):
        return _assembled(page, question, question, say("Put in what has been found."))
    name, parts = question.name, question.parts
    if name in ("P", "mean") and parts[0].asks and parts[0].random:
        return _with_inner_answers(page, question)
    if any(part.asks or holds(part, INFINITY) for part in (*parts, *page.events)) or (parts and not parts[0].random):
        raise NotCovered
    if (known := rebuilt(question, page.with_data)) is not question:
        return _with_what_is_given(page, question, known)
    if name in ("mean", "var"):
        return moments.moment(page, name, parts[0])
    if name in ("median", "quantile", "interval"):
        return quantiles(page, question)
    for way in _WRITERS.get(name, ()):
        with page.attempt():
            return way(page, question)
    if isinstance(question, Compound):
        return _assembled(page, question, question.meaning, say(_MEANINGS.get(name, "Put in what has been found.")))
    raise NotCovered


def _with_what_is_given(page: Page, question: Question, known: Term) -> Answer:
    if question.is_law:
        return _answer(page, known)
    if question.is_list or isinstance(question, Compound):
        raise NotCovered
    page.write("Substitute", say("Put in the value that is given."), page.given(question), page.given(known))
    return _answer(page, known)


def _with_inner_answers(page: Page, question: Question) -> Answer:
    """As for P(x > mean(x))."""
    known = rebuilt(question, lambda part: folded(substituted(part, _answers_in(page, part)[0]), figure))
    if known.parts[0].asks:  # an inner question has no closed form
        raise NotCovered
    page.write("Substitute", say("Put in what has been found."), page.given(question), page.given(known))
    return _answer(page, known)


def _answers_in(page: Page, expression: Term) -> tuple[dict[Term, Term], dict[Term, Term]]:
    """The value of each question in it, and how that question is shown."""
    values: dict[Term, Term] = {}
    shown: dict[Term, Term] = {}

    def answer_each(term: Term) -> None:
        if not isinstance(term, Question):
            for part in term.parts:
                answer_each(part)
        elif isinstance(value := _answer(page, term), Term):
            values[term] = page.held(value)
            with page.supposing(term.event) if isinstance(term, Conditional) else nullcontext():
                shown[term] = page.given(term.question if isinstance(term, Conditional) else term)
        else:
            raise NotCovered

    answer_each(expression)
    if not values:
        raise NotCovered
    return values, shown


def _assembled(page: Page, asked: Term, expression: Term, sentence: Phrase) -> Term:
    """An expression in other questions."""
    values, shown = _answers_in(page, expression := as_typed(expression))
    if any(isinstance(value, Rounded) for value in values.values()):
        values = {question: short(value, always=True) for question, value in values.items()}
    general, value = (substituted(expression, each) for each in (shown, values))
    is_question = isinstance(asked, Question)
    page.write(
        "Definition" if is_question else "Substitute",
        sentence,
        *[Given(asked, (), page.suppositions)] * is_question,
        general,
        *(page.in_numbers(value) or [value]),
    )
    return value


def _distribution(page: Page, question: Question) -> Term:
    subject = question.parts[0]
    if isinstance(subject, Variable) and is_mixed(page, subject):
        with page.attempt():
            return mixtures.mixture_law(page, subject)
    law = (known := law_of(page, subject)).law
    if not page.steps or (known.alias and known.form.trials):
        page.unsaid = []
        page.write("Name the law", say(""), page.given(subject), page.worked(law)[-1], relation="~")
    return law


def _density_of_a_transform(page: Page, question: Question) -> Term:
    """To name the law first would only quote the density that is asked for."""
    if isinstance(subject := unnamed(question.parts[0]), Variable) or len(variables(subject)) > 1:
        raise NotCovered
    return calculus.density_at(page, question)


def _named_density(page: Page, question: Question) -> Term:
    law, at = law_of(page, question.parts[0]).in_figures(page), as_typed(question.parts[1])
    if law.lattice:
        if page.asked == page.key(question):
            page.asked = page.key(P(question.parts[0] == at))
        return probability(page, question.parts[0] == at)
    lower, upper = law.support
    page.require(*[at - lower] * (not is_call(lower, "neg") or lower.parts[0] is not INFINITY))
    page.require(*[upper - at] * (upper is not INFINITY))
    value = law.density(at)
    page.write(
        "The density", say(f"Put {{}} into that of {law.a_noun}.", at), page.given(question), *page.worked(value)
    )
    return value


def write_laws(page: Page, question: Term) -> None:
    """Only the updates of the variables in a question, for the general rules to go on from."""
    own = variables(question)
    roots = list(dict.fromkeys(root for x in own for root in parents(page, x) or [x]))
    for x in roots:
        if x not in page.model.data and samples_of(page, x):
            law_of(page, x)


_MEANINGS = {
    "excess_kurtosis": "Expand the fourth moment about the mean, standardise it, and take off 3.",
    "bayes_factor": "The Bayes factor is the posterior odds over the prior odds.",
}
_WRITERS: dict[str, list[Callable[[Page, Question], Answer]]] = {
    "P": [lambda page, question: probability(page, question.parts[0])],
    "sd": [lambda page, question: moments.standard_deviation(page, question.parts[0])],
    "cov": [lambda page, question: covariances.covariance(page, *question.parts)],
    "corr": [covariances.correlation],
    "skewness": [covariances.skewness],
    "bayes_factor": [mixtures.bayes_factor],
    "distribution": [
        _distribution,
        placed_law,
        truncated_law,
        lambda page, question: calculus.named_law(page, question.parts[0]),
    ],
    "pdf": [_density_of_a_transform, _named_density, lambda page, question: calculus.density_at(page, question)],
    "evidence": [mixtures.answer, evidence.of_one_value, evidence.of_a_normal_sample, evidence.by_constants],
    "hpd": [peaks.highest_density],
    "mode": [peaks.mode, peaks.likeliest, lambda page, question: calculus.mode_of(page, question)],
}
