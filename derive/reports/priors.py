"""Prior, likelihood and posterior on one axis, for the model's prior and for others in its place."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from flint import arb, fmpq

from derive.engine.session import Session, near
from derive.errors import InputError, NotEstablished
from derive.families.family import Distribution
from derive.language.model import Ask, Model
from derive.reports.request import law
from derive.terms.core import Term, Variable
from derive.terms.questions import pdf, quantile
from verify import Enclosed

MOST_PRIORS = 3  # besides the model's own
_DIGITS, _POINTS = 4, 70
_WIDEST = 4  # posterior ranges, that the view may extend on each side to take in a prior


class Update(NamedTuple):
    """Heights at `xs`. The likelihood is scaled to the posterior's peak, and is NaN where the prior has no density."""

    title: str
    xs: list[float]
    prior: list[float]
    likelihood: list[float]
    posterior: list[float]


def updates(model: Model, effect: Term, others: Sequence[str], seconds: float) -> list[Update]:
    if not model.observations:
        raise InputError("nothing is observed, so there is no likelihood to draw")
    if len(others) > MOST_PRIORS:
        raise InputError(f"a figure takes at most {MOST_PRIORS} other priors")
    models = [model, *(_with_prior(model, effect, law(text, model)) for text in others)]
    pairs = [(Session(each.unobserved(), seconds=seconds), Session(each, seconds=seconds)) for each in models]
    ranges = [_range(after, effect, fmpq(1, 1000)) for _, after in pairs]
    try:
        wide = [_range(before, effect, fmpq(1, 100)) for before, _ in pairs]
    except InputError as error:
        raise InputError(f"the prior cannot be drawn: {error.cause}") from None
    low, high = min(a for a, _ in ranges), max(b for _, b in ranges)
    reach = _WIDEST * (high - low)
    view = max(low - reach, min(low, *(a for a, _ in wide))), min(high + reach, max(high, *(b for _, b in wide)))
    titles = ["The model's prior" * bool(others), *others]
    return [_update(*each, effect, view) for each in zip(titles, pairs, ranges, strict=True)]


def _with_prior(model: Model, effect: Term, prior: Distribution) -> Model:
    if not isinstance(effect, Variable):
        raise InputError("only a variable declared with `~` can be given another prior")
    if any(part.is_discrete for part in prior.components):
        raise InputError("only a prior with a density and no atoms can be drawn")
    if any(term.random or term.asks for term in prior.terms):
        raise InputError("the parameters of another prior must be constants")
    changed = model.copy()
    changed.declarations[effect] = model.declarations[effect]._replace(law=prior, place=None)
    return changed


def _value(session: Session, question: Term) -> float:
    return near(session.enclose(Ask(question, ""), _DIGITS, lambda value, _: _is_tight(value)).value)


def _is_tight(value: Enclosed) -> bool:
    """To far less than a line's width. A drawing needs no rounding to be decided."""
    return not isinstance(value, arb) or bool(value.rad() <= abs(value.mid()) * 1e-4 + 1e-300)


def _range(session: Session, effect: Term, tail: fmpq) -> tuple[float, float]:
    return _value(session, quantile(effect, tail)), _value(session, quantile(effect, 1 - tail))


def _update(
    title: str, sessions: tuple[Session, Session], own: tuple[float, float], effect: Term, view: tuple[float, float]
) -> Update:
    xs = sorted({a + (b - a) * i / _POINTS for a, b in (own, view) for i in range(_POINTS + 1)})

    def height(session: Session, x: float) -> float:
        try:
            return _value(session, pdf(effect, x))
        except NotEstablished:  # a gap in the curve, and not a guess
            return math.nan

    prior, posterior = ([height(session, x) for x in xs] for session in sessions)
    ratios = [
        after / before if 0 < before < math.inf else math.nan for before, after in zip(prior, posterior, strict=True)
    ]
    top, peak = (max(filter(math.isfinite, heights), default=0) for heights in (ratios, posterior))
    if not top:
        raise NotEstablished("the densities could not be found")
    return Update(title, xs, prior, [ratio * peak / top for ratio in ratios], posterior)
