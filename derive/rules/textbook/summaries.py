"""One question, answered from the law of its subject."""

from collections.abc import Callable
from contextlib import suppress

from derive.rules.textbook import mixtures, moments
from derive.rules.textbook.dependence import parents, samples_of, variables
from derive.rules.textbook.facts import Known, declared, lettered
from derive.rules.textbook.figures import as_typed
from derive.rules.textbook.laws import law_of, predicted
from derive.rules.textbook.maps import peeled
from derive.rules.textbook.page import NotCovered, Page, say
from derive.rules.textbook.probabilities import probability
from derive.rules.textbook.updates import as_conjugate
from derive.terms.arithmetic import folded, holds, is_call, rational, total, unnamed
from derive.terms.core import INFINITY, PI, Named, Question, Term, Variable, as_term
from derive.terms.functions import exp, log, sqrt
from derive.terms.notation import Label, Running
from derive.terms.questions import P, pdf, quantile

Answer = Term | list[Term] | None  # None, if the steps end in an equation


def write_answer(page: Page, question: Question) -> Answer:
    name, parts = question.name, question.parts
    if any(part.asks or holds(part, INFINITY) for part in (*parts, *page.events)) or (parts and not parts[0].random):
        raise NotCovered
    with suppress(NotCovered), page.tentatively():
        return mixtures.answer(page, question)
    if name in ("mean", "var", "sd"):
        return moments.moment(page, name, parts[0])
    if name in ("median", "quantile", "interval"):
        return _quantiles(page, question)
    if name in _WRITERS:
        return _WRITERS[name](page, question)
    raise NotCovered


def _distribution(page: Page, question: Question) -> Term:
    subject = question.parts[0]
    if isinstance(subject, Variable) and mixtures.is_mixed(page, subject):
        with suppress(NotCovered), page.tentatively():
            return mixtures.mixture_law(page, subject)
    law = law_of(page, subject).law
    if not page.steps or law.name == "Bernoulli":
        page.unsaid = []
        page.write("Name the law", say(""), page.given(subject), page.worked(law)[-1], relation="~")
    return law


def _folded_density(page: Page, question: Question) -> Term:
    """Of a square or a magnitude, to which two values may lead."""
    subject, at = question.parts[0], as_typed(question.parts[1])
    is_square = is_call(term := unnamed(subject), "^") and rational(term.parts[1]) == 2
    if not (is_square or is_call(term, "abs")) or (law := law_of(page, x := term.parts[0])).lattice:
        raise NotCovered
    page.require(at)
    (lower, upper), root = law.support, sqrt(at) if is_square else at
    is_inside = [holds(lower, INFINITY), upper is INFINITY]
    roots = [
        each
        for each in (root, -root)
        if all(free or _strictly(page, gap) for free, gap in zip(is_inside, (each - lower, upper - each), strict=True))
    ]
    if not roots:
        raise NotCovered
    w = Running(page.name("w", "u"), as_term(0), INFINITY)
    edge, asked = sqrt(w) if is_square else w, page.given(question)
    sentence = say("For {}, solve the event for {}.", w > 0, x)
    page.write(
        "The distribution function", sentence, page.given(P(subject <= w)), page.given(P((-edge <= x) & (x <= edge)))
    )
    slope = 2 * root if is_square else as_term(1)
    general = folded(total(page.given(pdf(x, each)) for each in roots) / slope)
    value = folded(total(law.density(each) for each in roots) / slope)
    words = "Each end of that range" if roots[1:] else "Only one end of that range lies in the support. It"
    page.write(
        "Differentiate",
        say(words + " adds the density there, times the rate at which it moves."),
        asked,
        general,
        *page.worked(value),
    )
    return value


def _strictly(page: Page, gap: Term) -> bool:
    """Whether it is positive. At an end of the support the density may jump."""
    if not (side := page.sign(gap)):
        raise NotCovered
    return side > 0


def _density(page: Page, question: Question) -> Term:
    with suppress(NotCovered), page.tentatively():
        return _named_density(page, question)
    return _folded_density(page, question)


def _named_density(page: Page, question: Question) -> Term:
    law, at = law_of(page, question.parts[0]), as_typed(question.parts[1])
    if law.lattice:
        return probability(page, question.parts[0] == at)
    lower, upper = law.support
    page.require(*[at - lower] * (not is_call(lower, "neg") or lower.parts[0] is not INFINITY))
    page.require(*[upper - at] * (upper is not INFINITY))
    value = law.density(at)
    if law.name == "Gamma" and all(rational(2 * each) == 1 for each in law.parameters):
        value = exp(-(at / 2)) / sqrt(2 * PI * at)
    page.write(
        "The density", say(f"Put {{}} into that of {law.a_noun}.", at), page.given(question), *page.worked(value)
    )
    return value


def _evidence(page: Page, question: Question) -> Term:
    """Of one observation, it is the prior predictive density."""
    if page.events or len(page.samples) != 1 or len((sample := page.samples[0]).values) != 1:
        raise NotCovered
    y, arguments, (seen,), _ = sample.rows[0]
    if len(own := parents(page, y)) != 1 or not samples_of(page, x := own[0]):
        raise NotCovered
    prior = lettered(page, *as_conjugate(*declared(page, x)))
    inner, law = predicted(page, sample.family, arguments, x, prior)
    value = law.density(page.letter(seen, own=y.name))
    words = f"Averaged over the {{}} prior, the {inner.facts.noun} becomes {law.a_noun}."
    page.write("Marginal likelihood", say(words, prior.law), page.given(question), *page.worked(value))
    return value


def _mode(page: Page, question: Question) -> Term:
    subject = question.parts[0]
    law = law_of(page, subject)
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


def _quantiles(page: Page, question: Question) -> Answer:
    subject, name = question.parts[0], question.name
    level = as_typed(question.parts[1]) if question.parts[1:] else as_term(1) / 2
    page.require(level, 1 - level)
    change = peeled(page, subject)
    law, x = law_of(page, change.inner), change.inner
    if law.lattice:
        raise NotCovered
    levels = [page.exact((1 + side * level) / 2) for side in (-1, 1)] if name == "interval" else [level]
    asks: list[Term] = (
        [page.given(quantile(subject, p)) for p in levels] if name == "interval" else [page.given(question)]
    )
    q = law.running(page.name("q", "c"))
    if change.kind != "same":
        words = "{} is strictly %s in {}, so these two events are the same. Quantiles therefore pass through the map%s."
        words %= ("increasing", "") if change.rising else ("decreasing", ", with the tails exchanged")
        sides = P(subject <= change.forward(q)), P(x <= q if change.rising else x >= q)
        page.write("Monotone map", say(words, change.whole, x), *map(page.given, sides), shared=True)
    found = []
    for index, (p, asked) in enumerate(zip(levels, asks, strict=True)):
        own = p if change.rising else page.exact(1 - p)
        end = ("The lower end leaves {} below it.", "The upper end leaves {} above it.")[index]
        sentence = say(end, levels[0]) if name == "interval" else say("")
        if law.name in ("Normal", "StudentT", "LogNormal") and rational(2 * own) == 1:
            value = law.parameters[-2] if law.name != "LogNormal" else law.quoted(page, "quantile", own)
            rule, sentence = "Symmetry", say("Half of the mass lies on each side of the centre.")
        elif law.facts.quantile:
            rule, value = "Invert the distribution function", law.quoted(page, "quantile", own)
            if not index:
                sentence = sentence.then(say("Solve {} for {}.", law.tail(q, False) == own, q))
        else:
            root = _write_equation(page, law, x, own, q.name, index if name == "interval" else None)
            if change.kind != "same":
                page.write("Map it back", say(""), asked, change.forward(root))
            continue
        found.append(value := change.forward(value) if change.kind != "same" else value)
        page.write(rule, sentence, asked, *page.worked(value))
    return None if len(found) < len(levels) else found if name == "interval" else found[0]


def _write_equation(page: Page, law: Known, x: Term, p: Term, name: str, index: int | None) -> Term:
    name += "" if index is None else "₁₂"[index]
    q = Label(quantile(x, p), "{}", Running(name, *law.support))
    below = law.tail(q, False)
    if law.name == "StudentT":
        df, loc, scale = law.parameters
        below = Label(below, "T({}; {})", folded((q - loc) / scale), df)
        page.unsaid += [say("T is Student's distribution function")] * (not index)
    which = "quantile" if index is None else ("lower end", "upper end")[index]
    sentence = say(f"The {which} {{}} is where the distribution function of the {law.facts.noun} reaches {{}}.", q, p)
    page.write("Invert the distribution function", sentence, page.given(P(x <= q)), below, p)
    return q


def write_laws(page: Page, question: Term) -> None:
    """Only the updates of the variables in a question, for the general rules to go on from."""
    own = variables(question)
    roots = list(dict.fromkeys(root for x in own for root in parents(page, x) or [x]))
    for x in roots:
        if x not in page.model.data and samples_of(page, x):
            law_of(page, x)


_WRITERS: dict[str, Callable[[Page, Question], Term]] = {
    "P": lambda page, question: probability(page, question.parts[0]),
    "cov": lambda page, question: moments.covariance(page, *question.parts),
    "bayes_factor": mixtures.bayes_factor,
    "distribution": _distribution,
    "pdf": _density,
    "evidence": _evidence,
    "mode": _mode,
}
