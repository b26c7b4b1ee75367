"""A question about a quantity whose posterior is a named law, put to the rules for that family.

They are shown a model of one variable, which stands in for the quantity. So they cannot take two tied unknowns for
independent ones.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

from flint import fmpq

from derive.language.model import Declaration, Model
from derive.rules.editing import edited
from derive.rules.steps import Derivation, Phrase, Step
from derive.rules.textbook.figures import shown_parts
from derive.rules.textbook.known import Known
from derive.rules.textbook.page import NotCovered, Page, say
from derive.rules.textbook.summaries import write_answer
from derive.terms.arithmetic import folded, is_call, rational, rebuilt, substituted, unnamed
from derive.terms.core import Call, Named, Question, Symbol, Term, Variable, as_term, walk
from derive.terms.functions import gamma, sqrt
from derive.terms.lettering import shown_name
from derive.terms.notation import Given, Item, Label, Rounded, figure
from derive.terms.questions import P, mean, var

GeneralRules = Callable[[Model, Question], Derivation]


def one_sided(question: Question) -> Question:
    """A comparison of two random quantities, as one of their difference with 0."""
    event = unnamed(question.parts[0]) if question.name == "P" else question
    if isinstance(event, Call) and event.name[0] in "<>" and all(part.random for part in event.parts):
        return P(Call(event.name, event.parts[0] - event.parts[1], 0))
    return question


def carriers(question: Question) -> Iterator[Term]:
    """The parts of its subject through which all its randomness passes, from the outside in."""
    if any(part.random for part in question.parts[1:]):
        return
    for subject in question.parts[:1]:
        for part in walk(subject):
            if part.random and not part.is_event and not substituted(subject, {part: as_term(1)}).random:
                yield part


def write_from_law(
    page: Page, question: Question, carrier: Term, law: Known, general: GeneralRules, root: fmpq | None = None
) -> Any:
    """Gives the closed form, or None. With a `root`, the law is that of the carrier to this power."""
    is_named = isinstance(carrier, Variable | Named) and root is None
    name = shown_name(carrier) if is_named and isinstance(carrier, Variable | Named) else page.name("w", "u", "z")
    model, stand_in = Model(), Variable(name)
    model.names = {**dict.fromkeys(_plain_names(page.model)), name: stand_in}
    model.declarations[stand_in] = Declaration(stand_in, law.family(*map(page.exact, law.parameters)), None)
    image = stand_in if root is None else sqrt(stand_in) if root == 2 else stand_in ** (1 / root)
    meaning = carrier if root is None else carrier**root
    restated = substituted(question, {carrier: image})
    assert isinstance(restated, Question)

    def restored(term: Term) -> Term:
        if term is stand_in:
            return meaning
        if root is not None and _power_of(term, stand_in) == 1 / root:
            return carrier
        if isinstance(term, Label) and not is_named and _is_a_density(term):  # it stays p(w), under its integral
            return Label(restored(term.meaning), term.template, *term.shown)
        if isinstance(term, Rounded):
            return Rounded(restored(term.meaning), term.text)
        return Item(restored(term.question), *term.path) if isinstance(term, Item) else rebuilt(term, restored)

    own, first = (page.model, page.samples, page.events, page.laws), len(page.steps)
    page.model, page.samples, page.events, page.laws = model, [], [], {stand_in: law}
    try:
        value = _answered(page, restated, stand_in, law, general)
    finally:
        page.model, page.samples, page.events, page.laws = own
    page.steps[first:] = [_changed(step, restored) for step in page.steps[first:]]
    for place, step in enumerate(page.steps[first:], first) if not is_named else ():
        if any(getattr(part, "name", "") == name for part in shown_parts(*step.sides)):
            page.steps[place] = replace(step, sentence=say("Write {} for {}.", stand_in, meaning).then(step.sentence))
            break
    return value


def _is_a_density(label: Label) -> bool:
    asked = label.shown[0].subject if label.shown and isinstance(label.shown[0], Given) else None
    return isinstance(asked, Question) and asked.name == "pdf"


def _plain_names(model: Model) -> Iterator[str]:
    return (name for name in model.names if "[" not in name)


def _answered(page: Page, question: Question, x: Variable, law: Known, general: GeneralRules) -> Any:
    subject = unnamed(question.parts[0])
    if law.form.gamma_power and question.name in ("mean", "var", "sd") and (r := _power_of(subject, x)):
        return _moment_of_a_power(page, question, law, r)
    with page.attempt():
        return write_answer(page, question)
    has_symbols = any(isinstance(part, Symbol) for part in walk(question, *page.model.declarations[x].law.terms))
    if question.is_law or has_symbols or (found := general(page.model, question)).closed is None:
        if subject is x and not question.is_law:
            return None  # the law itself is all that there is to say
        raise NotCovered
    page.steps += edited(found.steps, page.conditions)
    return found.closed


def _power_of(term: Term, x: Term) -> fmpq | None:
    if not (is_call(term, "sqrt", "^") and term.parts[0] is x):
        return None
    return rational(term.parts[1]) if term.parts[1:] else fmpq(1, 2)


def _moment_of_a_power(page: Page, question: Question, law: Known, r: fmpq) -> Term:
    """A power of a gamma or of an inverse gamma joins its kernel."""
    law = law.in_letters(page)
    subject, (a, b) = question.parts[0], law.parameters
    sign = law.form.gamma_power

    def moment(k: fmpq) -> Term:
        page.require(shape := folded(a + sign * k))
        size = sqrt(b) if 2 * k == 1 else folded(b**k)
        return gamma(shape) / (gamma(a) * size) if sign > 0 else size * gamma(shape) / gamma(a)

    first = moment(r)
    sentence = say(f"A power joins the kernel of the {law.facts.noun}, and only moves its shape.")
    page.write("The mean of a power", sentence, page.given(mean(subject)), *page.worked(first))
    if question.name == "mean":
        return first
    second = law.quoted(page, "mean") if 2 * r == 1 else moment(2 * r)
    value = folded(second, figure) - page.held(first) ** 2
    sentence = say("It is the mean square less the square of the mean.")
    general = second - page.given(mean(subject)) ** 2
    page.write("The variance", sentence, page.given(var(subject)), general, page.worked(value)[-1])
    if question.name == "sd":
        sentence = say("It is the square root of the variance.")
        page.write(
            "The standard deviation", sentence, page.given(question), *page.worked(value := sqrt(page.held(value)))
        )
    return value


def _changed(step: Step, change: Callable[[Term], Term]) -> Step:
    pieces = tuple(change(piece) if isinstance(piece, Term) else piece for piece in step.sentence.pieces)
    return replace(
        step,
        sentence=Phrase(step.sentence.words, pieces),
        left=change(step.left),
        right=change(step.right),
        further=tuple((sign, change(side)) for sign, side in step.further),
    )
