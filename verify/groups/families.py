"""Response families. A row's likelihood is a constant times a kernel; `trials` is 1 unless the family is binomial."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

from flint import fmpq

from verify.factors.arithmetic import Arithmetic, Number
from verify.factors.kernels import Exponent, Logistic, LogLinear, ProbabilityKernel

Conversion: TypeAlias = Callable[[fmpq], Number]


class Observation(NamedTuple):
    """One row, exactly. Its linear predictor is eta + u·intercept + z·slope, and its likelihood has the power `weight`.

    Where u is not 1, "intercept" and "slope" only mean the first effect and the second.
    """

    eta: fmpq
    y: Number
    trials: int = 1
    z: fmpq = fmpq(0)
    u: fmpq = fmpq(1)
    weight: Exponent = 1


@dataclass(frozen=True)
class Binomial:
    kernel: ProbabilityKernel

    def powers(self, y: Number, trials: Number, number: Conversion = fmpq) -> tuple[Number, Number]:
        return y, trials - y

    def log_constant_terms(self, m: Arithmetic, y: Number, trials: Number) -> list[Number]:
        return m.log_binomial_terms(trials, y)

    def inverse_link(self, m: Arithmetic, x: Number) -> Number:
        return self.kernel.tails(m, x)[0]


class _LogLink:
    def inverse_link(self, m: Arithmetic, x: Number) -> Number:
        return m.exp(x)


@dataclass(frozen=True)
class Poisson(_LogLink):
    kernel = LogLinear()

    def powers(self, y: Number, trials: Number, number: Conversion = fmpq) -> tuple[Number, Number]:
        return y, trials

    def log_constant_terms(self, m: Arithmetic, y: Number, trials: Number) -> list[Number]:
        return [-m.log_gamma(y + 1)]


@dataclass(frozen=True)
class NegativeBinomial(_LogLink):
    """Mean μ = e^x and variance μ + μ²/size: y successes and `size` failures, at odds μ/size."""

    size: fmpq

    @property
    def kernel(self) -> Logistic:
        return Logistic(self.size)

    def powers(self, y: Number, trials: Number, number: Conversion = fmpq) -> tuple[Number, Number]:
        return y, trials * number(self.size)

    def log_constant_terms(self, m: Arithmetic, y: Number, trials: Number) -> list[Number]:
        return [*m.log_rising_terms(m.number(self.size), y), -m.log_gamma(y + 1)]


@dataclass(frozen=True)
class Gaussian:
    """Conjugate, so it needs no kernel: see `gaussian`."""

    residual_variance: fmpq
    weights_divide_variance: bool = False  # as in lmer. Against a power, this changes only the evidence's constant


CountFamily: TypeAlias = Binomial | Poisson | NegativeBinomial
Family: TypeAlias = CountFamily | Gaussian
