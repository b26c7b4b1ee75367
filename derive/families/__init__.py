"""The distributions. Each is declared once, and feeds the parser, the rules, the verifier and the catalogue.

`HalfStudentT` is in `half_student_t.py`, and so on. A file is loaded only when a model names its distribution.
"""

import re
from collections.abc import Callable, Iterator, Mapping
from importlib import import_module
from types import ModuleType
from typing import TypeVar

from derive.families.facts import Facts
from derive.families.family import Distribution, Family, Form
from derive.families.vectors import VectorLaw
from derive.terms.core import X

T = TypeVar("T")

_WITH_FORMULAS = """
    Normal StudentT Cauchy Laplace Logistic SkewNormal
    LogNormal Gamma InverseGamma Exponential Weibull Pareto LogLogistic InverseGaussian Rayleigh Rice BetaPrime
    HalfNormal HalfCauchy HalfStudentT
    F NoncentralT NoncentralChiSquared NoncentralF NoncentralBeta StudentizedRange
    Gumbel GEV GeneralizedPareto
    Beta Uniform Triangular VonMises
    DiscreteUniform Binomial BetaBinomial Poisson NegativeBinomial Geometric Hypergeometric Skellam Zipf
"""
_MADE_FROM_OTHERS = "ChiSquared ScaledInverseChiSquared Point Atoms Categorical Bernoulli Density Mass Truncated"


class _Shelf(Mapping[str, T]):
    """Names, each with what `take` finds in the file of that name."""

    def __init__(self, names: str, take: Callable[[ModuleType, str], T]) -> None:
        self._names, self._take = dict.fromkeys(names.split()), take
        self._taken: dict[str, T] = {}

    def __getitem__(self, name: str) -> T:
        if name not in self._taken:
            if name not in self._names:
                raise KeyError(name)
            file = re.sub("(?<=[a-z])(?=[A-Z])", "_", name).lower()
            self._taken[name] = self._take(import_module(f"{__name__}.{file}"), name)
        return self._taken[name]

    def __contains__(self, name: object) -> bool:
        return name in self._names

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)


class _Table(Mapping[str, Facts]):
    """The families that a book's table has."""

    def __getitem__(self, name: str) -> Facts:
        if not (facts := FAMILIES[name].facts):
            raise KeyError(name)
        return facts

    def __iter__(self) -> Iterator[str]:
        return (name for name in FAMILIES if name in self)

    def __len__(self) -> int:
        return sum(1 for _ in self)


def _declared(file: ModuleType, name: str) -> Family:
    return next(each for each in vars(file).values() if isinstance(each, Family) and each.name == name)


FAMILIES: Mapping[str, Family] = _Shelf(_WITH_FORMULAS, _declared)
DISTRIBUTIONS: Mapping[str, Callable[..., Distribution]] = _Shelf(_WITH_FORMULAS + _MADE_FROM_OTHERS, getattr)
VECTOR_LAWS: Mapping[str, Callable[..., VectorLaw]] = _Shelf("Dirichlet Multinomial MultivariateNormal", getattr)
FACTS: Mapping[str, Facts] = _Table()
_FOR_THE_RULES: Mapping[str, Family] = _Shelf(_WITH_FORMULAS + "Bernoulli", _declared)
_NO_PROPERTIES = Form(X)


def family_named(name: str) -> Family:
    return _FOR_THE_RULES[name]


def form_of(name: str) -> Form:
    """A law that is of no family has the name "", and none of the properties."""
    return family_named(name).form if name else _NO_PROPERTIES
