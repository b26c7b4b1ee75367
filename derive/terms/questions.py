"""The questions of the model language. Each is conditional on every observation, and on `given`."""

from collections.abc import Callable

from derive.errors import InputError
from derive.terms.core import Compound, Conditional, Question, Term, Value


def _given(question: Question, event: Term | None) -> Question:
    if event is None:
        return question
    if not (isinstance(event, Term) and event.is_event):
        raise InputError("a question can be conditional only on an event", mend="Write, for example, mean(x | y > 0).")
    if event.asks:
        raise InputError("a condition cannot depend on a question")
    return Conditional(question, event)


def P(event: Term, *, given: Term | None = None) -> Question:
    if not (isinstance(event, Term) and event.is_event):
        raise InputError("P needs an event", mend="Write, for example, P(x > 0) or P(k == 2).")
    return _given(Question("P", event), given)


def mean(x: Value, *, given: Term | None = None) -> Question:
    return _given(Question("mean", x), given)


def var(x: Value, *, given: Term | None = None) -> Question:
    return _given(Question("var", x), given)


def sd(x: Value, *, given: Term | None = None) -> Question:
    return _given(Question("sd", x), given)


def skewness(x: Value, *, given: Term | None = None) -> Question:
    return _given(Question("skewness", x), given)


def _fourth_cumulant_ratio(x: Term) -> Term:
    m = mean(x)
    return (mean(x**4) - 4 * m * mean(x**3) + 6 * m**2 * mean(x**2) - 3 * m**4) / var(x) ** 2 - 3


def excess_kurtosis(x: Value, *, given: Term | None = None) -> Question:
    """It is 0 for a normal."""
    return _given(Compound("excess_kurtosis", _fourth_cumulant_ratio, x), given)


def entropy(x: Value, *, given: Term | None = None) -> Question:
    """In nats: the mean of minus the logarithm of the density or, if x has only atoms, of the mass."""
    return _given(Question("entropy", x), given)


def kl(x: Value, y: Value, *, given: Term | None = None) -> Question:
    """In nats: the mean under x's law of the logarithm of its density over y's."""
    return _given(Question("kl", x, y), given)


def pdf(x: Value, at: Value, *, given: Term | None = None) -> Question:
    """The density or, if x has only atoms, the mass."""
    return _given(Question("pdf", x, at), given)


def evidence(*, given: Term | None = None) -> Question:
    """The probability or density of all that was observed."""
    return _given(Question("evidence"), given)


def quantile(x: Value, p: Value, *, given: Term | None = None) -> Question:
    """inf{c: P(x ≤ c) ≥ p}."""
    return _given(Question("quantile", x, p), given)


def median(x: Value, *, given: Term | None = None) -> Question:
    return _given(Question("median", x), given)


def medians(x: Value, *, given: Term | None = None) -> Question:
    """The least and the greatest m with P(x ≤ m) ≥ 1/2 and P(x ≥ m) ≥ 1/2."""
    return _given(Question("medians", x), given)


def interval(x: Value, level: Value, *, given: Term | None = None) -> Question:
    """The equal-tail interval."""
    return _given(Question("interval", x, level), given)


def hpd(x: Value, level: Value, *, given: Term | None = None) -> Question:
    """The highest-density region, on x's own scale."""
    return _given(Question("hpd", x, level), given)


def mode(x: Value, *, given: Term | None = None) -> Question:
    """The highest peak; of several, the leftmost."""
    return _given(Question("mode", x), given)


def modes(x: Value, *, given: Term | None = None) -> Question:
    """Every local peak, from left to right."""
    return _given(Question("modes", x), given)


def joint_mode(first: Value, second: Value, *others: Value, given: Term | None = None) -> Question:
    """The peak of these unknowns' joint density, any others being integrated out."""
    return _given(Question("joint_mode", first, second, *others), given)


def distribution(x: Value, *, given: Term | None = None) -> Question:
    """The law of x, as a named family."""
    return _given(Question("distribution", x), given)


def posterior(x: Value, *, given: Term | None = None) -> Question:
    """Another name for `distribution`."""
    return distribution(x, given=given)


def _covariance(x: Term, y: Term) -> Term:
    return mean(x * y) - mean(x) * mean(y)


def cov(x: Value, y: Value, *, given: Term | None = None) -> Question:
    return _given(Compound("cov", _covariance, x, y), given)


def _correlation(x: Term, y: Term) -> Term:
    return cov(x, y) / (sd(x) * sd(y))


def corr(x: Value, y: Value, *, given: Term | None = None) -> Question:
    return _given(Compound("corr", _correlation, x, y), given)


def _change_of_odds(first: Term, second: Term) -> Term:
    return P(first) / P(second) / (Conditional(P(first), None) / Conditional(P(second), None))


def bayes_factor(first: Term, second: Term, *, given: Term | None = None) -> Question:
    """The posterior odds of the first event against the second, over their odds before anything was observed."""
    if not all(isinstance(event, Term) and event.is_event for event in (first, second)):
        raise InputError("bayes_factor needs two events", mend="Write, for example, bayes_factor(x = 0, x != 0).")
    if first.asks or second.asks:
        cause = "an event of bayes_factor cannot depend on a question, whose answer the observations would change"
        raise InputError(cause, mend="Ask the question first, and write its value in.")
    return _given(Compound("bayes_factor", _change_of_odds, first, second), given)


_ALL: list[Callable[..., Question]] = [
    *(mean, var, sd, skewness, excess_kurtosis, entropy, kl, P, pdf, evidence),
    *(quantile, median, medians, interval, hpd, mode, modes, joint_mode),
    *(distribution, posterior, cov, corr, bayes_factor),
]
QUESTIONS = {question.__name__: question for question in _ALL}
