"""The response families of a mixed model: each a distribution of `derive.families`, behind a link."""

from collections.abc import Callable
from functools import cache

from flint import fmpq

import verify
from derive.engine.lowering import Lowering
from derive.families.binomial import Binomial
from derive.families.family import Distribution
from derive.families.negative_binomial import NegativeBinomial
from derive.families.poisson import Poisson
from derive.terms.core import Symbol, Term
from derive.terms.functions import Phi, exp, expit

_SLOTS = _PREDICTOR, _TRIALS, _SIZE = Symbol("x"), Symbol("trials"), Symbol("size")

# A family's first link is its default.
_COUNTS: dict[str, tuple[Callable[[Term], Distribution], dict[str, Callable[[Term], Term]]]] = {
    "binomial": (
        lambda p: Binomial(_TRIALS, p),
        {"logit": expit, "probit": Phi, "cloglog": lambda x: 1 - exp(-exp(x))},
    ),
    "poisson": (Poisson, {"log": exp}),
    "negative-binomial": (lambda mean: NegativeBinomial(_SIZE, mean=mean), {"log": exp}),
}
LINKS = {name: list(links) for name, (_, links) in _COUNTS.items()} | {"gaussian": ["identity"]}


def response_family(name: str, link: str, dispersion: fmpq | None = None) -> verify.CountFamily | verify.Gaussian:
    """`dispersion` is a negative binomial's size, or a gaussian's residual sd."""
    if name == "gaussian":
        assert dispersion is not None
        return verify.Gaussian(dispersion**2)
    return _lowered(name, link).with_size(dispersion)


@cache
def _lowered(name: str, link: str) -> verify.CountFamily:
    law, inverse_links = _COUNTS[name]
    slots = {symbol.name: verify.Variable(symbol.name) for symbol in _SLOTS}
    lower = Lowering(values=slots)
    for slot in slots.values():
        lower.support.declare_slot(slot)
    row = lower.distribution(law(inverse_links[link](_PREDICTOR)), verify.Variable("y"))
    return verify.count_family(row, *slots.values())
