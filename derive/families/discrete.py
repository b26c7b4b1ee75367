"""The discrete families: the formulas of each, and the constructor that users call."""

from collections.abc import Callable, Iterable, Mapping

from flint import fmpz

from derive.errors import InputError
from derive.families.family import (
    Component,
    Distribution,
    Form,
    Rule,
    at_least_zero,
    family,
    one_of,
    positive,
    probability,
    rising,
    sums_to_one,
)
from derive.terms.core import Call, Term, Value, X, as_term
from derive.terms.functions import beta, betainc, betainc_upper, exp, gamma, gammainc, gammainc_upper


def _from_factorial_moments(falling: Callable[[int], Term]) -> Callable[[int], Term]:
    """E[X^k], from E[X (X - 1) ... (X - j + 1)] and Stirling's numbers."""
    return lambda k: Call("+", *(falling(j) * int(fmpz.stirling_s2(k, j)) for j in range(k + 1)))


def _atoms(pairs: Iterable[tuple[Value, Value]], rules: Iterable[Rule] = ()) -> Distribution:
    return Distribution(tuple(Component(as_term(mass), None, (as_term(at),)) for at, mass in pairs), tuple(rules))


def Point(x: Value) -> Distribution:
    return _atoms([(x, 1)])


def Atoms(masses: Mapping[Value, Value]) -> Distribution:
    """Each value with its mass."""
    if not isinstance(masses, Mapping) or not masses:
        raise InputError("Atoms needs values with their masses", mend="Write, for example, Atoms({-2: 0.2, 1: 0.8}).")
    weights = [as_term(mass) for mass in masses.values()]
    rules = [*(at_least_zero(weight, "a mass") for weight in weights), sums_to_one(weights, "masses")]
    return _atoms(zip(masses, weights, strict=True), rules)


def Bernoulli(p: Value) -> Distribution:
    return _atoms([(0, 1 - as_term(p)), (1, p)], [probability(p, "the p of Bernoulli")])


@family("DiscreteUniform")
def discrete_uniform(lower: Term, upper: Term) -> Form:
    count = upper - lower + 1
    return Form(1 / count, lower, upper, lattice=True, tails=((X - lower + 1) / count, (upper - X) / count))


def DiscreteUniform(lower: Value, upper: Value) -> Distribution:
    """Both ends are included."""
    low, high = as_term(lower), as_term(upper)
    rules = [Rule(end, end, "an end of DiscreteUniform must be a whole number", whole=True) for end in (low, high)]
    return discrete_uniform(low, high, rules=[*rules, at_least_zero(high - low, "upper - lower of DiscreteUniform")])


def whole_trials(n: Value, name: str) -> list[Rule]:
    whole = Rule(as_term(n), as_term(n), f"the n of {name} must be a whole number", whole=True)
    return [whole, at_least_zero(n, f"the n of {name}")]


@family("Binomial")
def binomial(n: Term, p: Term) -> Form:
    return Form(
        gamma(n + 1) / (gamma(X + 1) * gamma(n - X + 1)) * p**X * (1 - p) ** (n - X),
        0,
        n,
        lattice=True,
        tails=(betainc_upper(X + 1, n - X, p), betainc(X + 1, n - X, p)),
        moment=_from_factorial_moments(lambda j: rising(n - j + 1, j) * p**j),
    )


def Binomial(n: Value, p: Value) -> Distribution:
    return binomial(n, p, rules=[*whole_trials(n, "Binomial"), probability(p, "the p of Binomial")])


@family("BetaBinomial")
def beta_binomial(n: Term, a: Term, b: Term) -> Form:
    return Form(
        gamma(n + 1) / (gamma(X + 1) * gamma(n - X + 1)) * beta(a + X, b + n - X) / beta(a, b),
        0,
        n,
        lattice=True,
        moment=_from_factorial_moments(lambda j: rising(n - j + 1, j) * rising(a, j) / rising(a + b, j)),
    )


def BetaBinomial(n: Value, a: Value, b: Value) -> Distribution:
    """A binomial whose p is drawn from Beta(a, b)."""
    shapes = positive(a, "the a of BetaBinomial"), positive(b, "the b of BetaBinomial")
    return beta_binomial(n, a, b, rules=[*whole_trials(n, "BetaBinomial"), *shapes])


@family("Poisson")
def poisson(rate: Term) -> Form:
    return Form(
        rate**X * exp(-rate) / gamma(X + 1),
        0,
        lattice=True,
        tails=(gammainc_upper(X + 1, rate), gammainc(X + 1, rate)),
        moment=_from_factorial_moments(lambda j: rate**j),
    )


def Poisson(rate: Value) -> Distribution:
    return poisson(rate, rules=[at_least_zero(rate, "the rate of Poisson")])


@family("NegativeBinomial")
def negative_binomial(size: Term, p: Term) -> Form:
    return Form(
        gamma(X + size) / (gamma(size) * gamma(X + 1)) * p**size * (1 - p) ** X,
        0,
        lattice=True,
        tails=(betainc(size, X + 1, p), betainc_upper(size, X + 1, p)),
        moment=_from_factorial_moments(lambda j: rising(size, j) * ((1 - p) / p) ** j),
    )


def NegativeBinomial(
    size: Value, unnamed: Value | None = None, *, mean: Value | None = None, p: Value | None = None
) -> Distribution:
    """The failures before `size` successes of probability p, which is size/(size + mean)."""
    spelling, value = one_of("NegativeBinomial", unnamed, mean=mean, p=p)
    rules = [positive(size, "the size of NegativeBinomial")]
    if spelling == "mean":
        rules.append(at_least_zero(value, "the mean of NegativeBinomial"))
        return negative_binomial(size, size / (value + size), rules=rules)
    what = "the p of NegativeBinomial"
    return negative_binomial(size, value, rules=[*rules, positive(value, what), probability(value, what)])
