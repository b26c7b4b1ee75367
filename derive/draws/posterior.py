"""The exact posterior of each variable of the draws, at the few cuts where the test needs it."""

import math
import re
from collections.abc import Iterator, Sequence
from decimal import Decimal
from typing import Any

from flint import arb

from derive.draws.against import Exact
from derive.engine.session import Session, near
from derive.errors import InputError, NotEstablished
from derive.language.model import Ask, Model
from derive.language.parser import parse
from derive.language.tokens import ACCENTS, plain
from derive.terms.core import Named, Term, Variable
from derive.terms.questions import P, mean, quantile, sd, skewness
from verify import Tree

_LEVELS = (0.01, 0.05, 0.15, 0.3, 0.5, 0.7, 0.85, 0.95, 0.99)
_DIGITS = 12
_ATOM = 0.02  # a quantile with this much mass next to it is cut on both sides


def exact_posteriors(text: str, names: Sequence[str], data: Any = None) -> dict[str, Exact]:
    """For those of `names` that the model has."""
    model = parse(text, data=data)
    session = Session(model, tails=True)
    return {name: _exact(session, term) for name, term in _match(model, names).items()}


def _match(model: Model, names: Sequence[str]) -> dict[str, Term]:
    """`theta[1]` and `theta.1` are the model's `theta[1]`, `theta_1` or `theta1`. A lone column is a lone unknown."""
    unknowns: dict[str, Term] = {
        name: term
        for name, term in model.names.items()
        if isinstance(term, Variable | Named) and term.random and term not in model.data and not term.is_event
    }
    matched = {}
    for name in names:
        parts = re.findall(rf"[\w{ACCENTS}]+", plain(name))
        spellings = (f"{parts[0]}[{', '.join(parts[1:])}]", "_".join(parts), "".join(parts)) if parts else ()
        if spelling := next((each for each in spellings if each in unknowns), None):
            matched[name] = unknowns[spelling]
    if not matched and len(names) == len(unknowns) == 1:
        return dict(zip(names, unknowns.values(), strict=True))
    if not matched:
        mend = f"The draws have: {', '.join(names[:10])}. The model's unknowns are: {', '.join(unknowns) or 'none'}."
        raise InputError("no variable of the draws is an unknown of the model", mend=mend)
    return matched


def _exact(session: Session, x: Term) -> Exact:
    quantiles = sorted({q for level in _LEVELS if math.isfinite(q := _value(session, quantile(x, level)))})
    cuts: dict[float, float] = {}  # by probability, so that cuts between the same two atoms count once
    for below, above in _around(quantiles):
        low, high = (_value(session, P(x <= cut)) for cut in (below, above))
        if high - low > _ATOM:
            cuts.setdefault(low, below)
        cuts.setdefault(high, above)
    try:
        moments = _value(session, mean(x)), _value(session, sd(x)), _value(session, skewness(x))
    except NotEstablished:
        moments = math.nan, math.nan, math.nan
    usable = all(map(math.isfinite, moments)) and moments[1] > 0
    return Exact(tuple(sorted((cut, p) for p, cut in cuts.items())), moments if usable else None)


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
