"""The exact posterior of each variable of the draws, at the few cuts where the test needs it."""

import math
from collections.abc import Iterator
from decimal import Decimal

from flint import arb
from scipy.special import ndtri

from derive.draws.against import Exact
from derive.engine.session import Session, near
from derive.errors import NotEstablished
from derive.language.model import Ask
from derive.terms.core import Term
from derive.terms.questions import P, mean, quantile, sd, skewness
from verify import Tree

_LEVELS = (0.01, 0.05, 0.15, 0.3, 0.5, 0.7, 0.85, 0.95, 0.99)
_DIGITS = 12
_GUESSES, _NEAR = 4, 0.1  # in standard normal units
_ATOM = 0.02  # a quantile with this much mass next to it is cut on both sides


def exact_posterior(session: Session, x: Term) -> Exact:
    moments = _moments(session, x)
    near_enough = _guessed(session, x, *moments[:2]) if moments and session.model.tied() else {}
    found = (near_enough[level] if level in near_enough else _value(session, quantile(x, level)) for level in _LEVELS)
    quantiles = sorted(set(filter(math.isfinite, found)))
    cuts: dict[float, float] = {}  # by probability, so that cuts between the same two atoms count once
    for below, above in _around(quantiles):
        low, high = (_value(session, P(x <= cut)) for cut in (below, above))
        if high - low > _ATOM:
            cuts.setdefault(low, below)
        cuts.setdefault(high, above)
    return Exact(tuple(sorted((cut, p) for p, cut in cuts.items())), moments)


def _moments(session: Session, x: Term) -> tuple[float, float, float] | None:
    try:
        moments = _value(session, mean(x)), _value(session, sd(x)), _value(session, skewness(x))
    except NotEstablished:
        return None
    return moments if all(map(math.isfinite, moments)) and moments[1] > 0 else None


def _guessed(session: Session, x: Term, centre: float, spread: float) -> dict[float, float]:
    """Points near the quantiles, which serve as well. With several unknowns, a true one costs ten probabilities."""
    found = {}
    for level in _LEVELS:
        guess = centre + spread * (wanted := float(ndtri(level)))
        for _ in range(_GUESSES):
            if not 0 < (p := _value(session, P(x <= guess))) < 1:
                break
            if abs(error := wanted - float(ndtri(p))) < _NEAR:
                found[level] = guess
                break
            guess += spread * error
    return found


def _around(quantiles: list[float]) -> Iterator[tuple[float, float]]:
    """Short decimals just below and just above each. They end in 5, so no draw crosses one by being printed short."""
    for q in quantiles:
        gap = min((abs(q - other) for other in quantiles if other != q), default=abs(q) or 1.0)
        unit = Decimal(10) ** math.floor(math.log10(max(gap / 100, abs(q) * 1e-13, 1e-300)))
        nearest = round(Decimal(q) / unit)
        yield float((nearest - Decimal("1.5")) * unit), float((nearest + Decimal("1.5")) * unit)


def _value(session: Session, question: Term) -> float:
    return near(session.enclose(Ask(question, ""), _DIGITS, _close_enough).value)


def _close_enough(value: Tree, tried_exactly: bool) -> bool:
    """Nothing here is rounded, so a zero need not be proven to be one."""
    return not isinstance(value, arb) or value.rel_accuracy_bits() > 40 or (tried_exactly and value.rad() < 2.0**-80)
