"""The mode of a named law, and its region of highest density."""

from flint import fmpq

from derive.rules.textbook.figures import as_typed
from derive.rules.textbook.known import Known
from derive.rules.textbook.laws import law_of
from derive.rules.textbook.page import NotCovered, Page, say
from derive.rules.textbook.quantiles import Answer, quantiles
from derive.terms.arithmetic import folded, rational
from derive.terms.core import Named, Number, Question, Term, Variable, as_term
from derive.terms.functions import exp, log
from derive.terms.notation import Item, Label, Running
from derive.terms.questions import P


def mode(page: Page, question: Question) -> Term:
    subject = question.parts[0]
    law = law_of(page, subject)
    if law.lattice:
        return _of_a_count(page, law, subject, page.given(question))
    value, asked = law.quoted(page, "mode"), page.given(question)
    if law.name in ("Normal", "StudentT"):
        page.write(
            "Symmetry", say(f"The density of {law.a_noun} has one peak, at its centre."), asked, *page.worked(value)
        )
        return value
    a, b = law.parameters
    x = Label(
        value,
        "{}",
        Running(subject.name if isinstance(subject, Variable | Named) else page.name("x", "w"), *law.support),
    )
    slope = {
        "Beta": lambda: (a - 1) / x - (b - 1) / (1 - x),
        "Gamma": lambda: (a - 1) / x - b,
        "InverseGamma": lambda: b / x**2 - (a + 1) / x,
        "LogNormal": lambda: -(1 / x) - (log(x) - a) / (b**2 * x),
    }[law.name]()
    page.write("Score equation", say("At the peak, the log density has slope zero."), folded(slope), as_term(0))
    page.write(
        "Solve",
        say("There is one root, and the slope is positive before it and negative after."),
        asked,
        *page.worked(value),
    )
    return value


def _of_a_count(page: Page, law: Known, subject: Term, asked: Term) -> Term:
    a, b, k = law.parameters[0], law.parameters[-1], Running(page.name("k", "j"), as_term(1), law.support[1], True)
    ratios = {
        "Poisson": (a / k, a),
        "Binomial": ((a - k + 1) * b / (k * (1 - b)), (a + 1) * b),
        "NegativeBinomial": ((a + k - 1) * (1 - b) / k, (a - 1) * (1 - b) / b),
    }
    if law.name not in ratios or law.alias:
        raise NotCovered
    ratio, edge = ratios[law.name]
    page.require(edge, *[b, 1 - b] * (law.name != "Poisson"))
    if (turn := rational(page.exact(edge))) is None:
        raise NotCovered
    left = page.given(P(subject == k)) / page.given(P(subject == k - 1))
    page.write("Successive masses", say("Divide each mass by the one before."), left, ratio)
    words = "The masses rise while {}, which is {}, and then they fall." + " The two highest are equal." * (turn.q == 1)
    page.write("The peak", say(words, k < edge, page.exact(edge)), asked, value := Number(fmpq(turn.ceil() - 1)))
    return value


def highest_density(page: Page, question: Question) -> Answer:
    """For a density that rises to one peak and falls."""
    subject, level = question.parts[0], as_typed(question.parts[1])
    law = law_of(page, subject)
    page.require(level, 1 - level)
    if law.name in ("Normal", "StudentT"):
        page.opening = page.opening.then(say("The density is symmetric with one peak, so the region has equal tails."))
        ends = quantiles(page, Question("interval", *question.parts))
        return ends and [ends]
    if law.name not in ("Beta", "Gamma", "InverseGamma"):
        raise NotCovered
    law.quoted(page, "mode")
    low, high = (
        Label(Item(question, 0, i), "{}", Running(page.name(name), *law.support)) for i, name in enumerate("lu")
    )
    sentence = say(
        "The density has one peak, so the region is an interval from {} to {}, whose ends are equally high.", low, high
    )
    a, b = law.parameters
    kernels = {
        "Beta": lambda x: x ** (a - 1) * (1 - x) ** (b - 1),
        "Gamma": lambda x: x ** (a - 1) * exp(-(b * x)),
        "InverseGamma": lambda x: x ** -(a + 1) * exp(-(b / x)),
    }
    page.write("Equal heights", sentence, *map(kernels[law.name], (low, high)))
    inside = page.given(P((low <= subject) & (subject <= high)))
    sentence = say("It must hold {} of the mass. These two equations fix the ends.", level)
    page.write("The mass", sentence, inside, law.tail(high, False) - law.tail(low, False), level)
    return None
