"""With no closed form, a derivation still shows the integral or the equation that defines the value."""

from sympy import Add, Mul, S

from derive.rules.conditions import NoClosedForm
from derive.rules.marginal import marginal
from derive.rules.peaks import heights
from derive.rules.posterior import SymbolicPosterior
from derive.rules.steps import Equation
from derive.symbolic.algebra import score
from derive.symbolic.laws import Expect, expect
from derive.terms.core import Call, Question, Symbol
from derive.terms.notation import Item, Label

_DEFINITIONS = {
    "mean": "E[{0} L]/E[L]",
    "P": "E[1({0}) L]/E[L]",
    "var": "E[({0} - m)^2 L]/E[L]",
    "sd": "sqrt(E[({0} - m)^2 L]/E[L])",
    "skewness": "E[(({0} - m)/s)^3 L]/E[L]",
    "entropy": "-E[log f({0})]",
    "kl": "E[log(f({0})/g({0}))]",
    "evidence": "E[L]",
    "pdf": "f({1})",
    "quantile": "inf(x: P({0} ≤ x) ≥ {1})",
    "median": "inf(x: P({0} ≤ x) ≥ 1/2)",
    "medians": "inf(x: P({0} ≤ x) ≥ 1/2)",
    "interval": "inf(x: P({0} ≤ x) ≥ (1 - {1})/2)",
    "hpd": "inf(x: f(x) ≥ c)",
    "mode": "argmax f",
    "modes": "inf(x: f peaks at x)",
    "joint_mode": "argmax f",
}
_MEANS = "L is the likelihood, the means are over the prior, and m and s are the posterior mean and sd."
_SENTENCES = {
    **dict.fromkeys(("mean", "P", "evidence"), "L is the likelihood, and the means are over the prior."),
    **dict.fromkeys(("var", "sd", "skewness"), _MEANS),
    "joint_mode": "f is their joint posterior density, or mass. This is the first coordinate of its peak.",
    "kl": "f is the posterior density, or mass, of the first quantity, and g that of the second.",
    **dict.fromkeys(
        ("pdf", "mode", "modes", "entropy"), "f is the posterior density, or mass, on this quantity's own scale."
    ),
    **dict.fromkeys(("quantile", "median"), "This is the generalized quantile of the posterior."),
    "medians": "This is the least median. The greatest is the last x with P ≥ 1/2 at or above it.",
    "interval": "This is the lower end. The upper end is the quantile at one minus that tail.",
    "hpd": "The region is where the density f is at least c, for the largest c that gives it the mass asked for.",
}
_WITHOUT_DATA = {
    **dict.fromkeys(("mean", "P", "evidence"), "The mean is over the joint distribution."),
    **dict.fromkeys(("var", "sd", "skewness"), "m and s are the mean and the sd."),
}


def define(posterior: SymbolicPosterior, question: Question) -> Equation | None:
    work, count = posterior.work, len(posterior.work.steps)
    try:
        if question.name in ("mode", "modes"):
            return _score_equation(posterior, question)
        if question.name in ("mean", "P", "evidence"):
            _integrals(posterior, question)
            return None
    except NoClosedForm:
        del work.steps[count:]
    template, words = _DEFINITIONS[question.name], _SENTENCES[question.name]
    if not posterior.model.observations:
        template = template.replace(" L]/E[L]", "]").replace("E[L]", "1")
        words = _WITHOUT_DATA.get(question.name, words.replace("posterior ", "").replace(" of the posterior", ""))
    else:
        template = template.replace("≤ x)", "≤ x | data)").replace("f(x)", "f(x | data)")
    shown = [question.parts[int(piece[0])] for piece in template.split("{")[1:]]
    first = Item(question, *[0] * (1 + (question.name == "hpd"))) if question.is_list else question
    right = Label(first, template.replace("{0}", "{}").replace("{1}", "{}"), *shown)
    work.record("Definition", work.phrase(words), first, right)
    return None


def _integrals(posterior: SymbolicPosterior, question: Question) -> None:
    work = posterior.work
    g = posterior.translate(question.parts[0]) if question.parts else S.One
    unknowns = posterior.unknowns(g) if question.parts else [x for x in posterior.likelihoods if x is not None]
    if len(unknowns) != 1 or unknowns[0] in posterior.children:
        raise NoClosedForm
    (x,) = unknowns
    likelihood, parts = posterior.likelihoods.get(x, S.One), posterior.priors[x]
    if len(parts) > 4 or not all(part.law and not part.law.lattice for part in parts):
        raise NoClosedForm
    top, bottom = (
        Add(*(w * expect(factor * likelihood * rest * law.density, law.unfolded()) for w, law, rest in parts if law))
        for factor in (g, S.One)
    )
    if not question.parts:
        value = work.term(bottom * posterior.likelihoods.get(None, S.One))
    else:
        common = Mul(*(part for part in Mul.make_args(bottom) if not part.has(Expect) or part.is_Pow))
        value = work.term(top) if likelihood == 1 else Call("/", work.term(top / common), work.term(bottom / common))
    work.record("Definition", work.phrase("The value is this integral."), question, value)


def _score_equation(posterior: SymbolicPosterior, question: Question) -> Equation:
    work = posterior.work
    with work.quietly():
        found = marginal(posterior, posterior.translate(question.parts[0]))
    pieces = heights(work, found)
    if found.g != found.x or len(pieces) != 1 or not all(end.is_infinite for end in pieces[0][1][3:]):
        raise NoClosedForm
    slope, unknown = score(pieces[0][0], found.x), Symbol("m")
    shown = work.symbol(Label(Item(question, 0) if question.is_list else question, "{}", work.terms[found.x]))
    sentence = work.phrase("At a peak the log density has slope zero.")
    work.record("Score equation", sentence, slope.xreplace({found.x: shown}), S.Zero)
    return Equation(work.term(slope.xreplace({found.x: work.symbol(unknown)})), unknown)
