"""What a family declares, and the distributions that are made from families."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pkgutil import resolve_name
from typing import NamedTuple

from derive.errors import InputError
from derive.families.facts import Facts
from derive.terms.arithmetic import holds, is_call, substituted
from derive.terms.core import INFINITY, Call, Number, Symbol, Term, Value, X, as_term, walk


class Rule(NamedTuple):
    """A condition on a parameter. If `whole`, `holds` is the parameter itself, and must be a whole number."""

    holds: Term
    subject: Term
    message: str
    whole: bool = False


class Trials(NamedTuple):
    """X counts the successes in this `number` of independent trials."""

    chance: Term
    number: Value


class Waits(NamedTuple):
    """X, less its lower end, counts the failures before this `number` of successes."""

    chance: Term
    number: Value


class Rate(NamedTuple):
    """The density holds `parameter` only as u^shape exp(-u statistic), where u is the parameter to this `power`.

    So a gamma law for u is conjugate. If there is a `unit`, this holds only where that is 1.
    """

    parameter: Term
    power: Value
    shape: Value
    statistic: Term
    unit: Term | None = None


@dataclass(frozen=True, eq=False)
class Form:
    """A distribution's formulas, in X and its parameters. The rules and the verifier both read these.

    `tails` are P(· ≤ X) and P(· > X) inside the support. `moment(k)` is E[X^k], finite for k < `moments_below`.
    `standard` is (T, Z): T(X) has this distribution if X has Z's. `summed` are tails in functions that only the
    verifier has. An end may be `if(event, end, ±inf)`. While unknowns leave that event open,
    the support is where `inside` holds. `ceiling` is never below the density, and is simple in the
    parameters: it bounds the tails of a likelihood in several unknowns.

    The rest is what the rules ask of a family. `bell` is the centre of a density that is symmetric and falls from it.
    `normal_in` is the function of X that is normal, with the two parameters for its mean and sd. `standard_slope` is
    the sign of T's slope, if means are better taken in Z. Each of `log_statistics` is (S, a, E[S]), where the density
    holds the parameter a only in a factor exp(a S) and in its constant. `as_gamma` is (shape, rate) and `as_beta`
    is (a, b), if it is one of those laws. X to the `gamma_power` is gamma, with the two parameters for its shape and
    rate. Above its lower end, the upper tail of a `power_law` falls as X to minus that power. `events` is the mean of a
    count of events that come independently. A `memoryless` law's excess over any point has the law itself, and its
    first parameter is its hazard. If a family `adds`, independent members that differ only in their first parameters
    sum to a member, and those parameters add. If it is `stable`, so does any linear combination: the locations combine,
    and the scales add when raised to this power.
    """

    density: Term
    lower: Value = -INFINITY
    upper: Value = INFINITY
    lattice: bool = False
    tails: tuple[Term, Term] | None = None
    moment: Callable[[int], Term] | None = None
    moments_below: Term | None = None
    standard: tuple[Term, Callable[[], Distribution]] | None = None
    ceiling: Term | None = None
    summed: tuple[Term, Term] | None = None
    inside: Term | None = None
    bell: Term | None = None
    normal_in: Term | None = None
    standard_slope: int = 0
    log_statistics: tuple[tuple[Term, Term, Term], ...] = ()
    as_gamma: tuple[Value, Term] | None = None
    as_beta: tuple[Term, Term] | None = None
    gamma_power: int = 0
    power_law: Term | None = None
    trials: Trials | None = None
    waits: Waits | None = None
    events: Term | None = None
    rates: tuple[Rate, ...] = ()
    memoryless: bool = False
    adds: bool = False
    stable: int = 0

    @property
    def is_normal(self) -> bool:
        return self.normal_in is X

    @property
    def is_normal_in_logarithm(self) -> bool:
        return self.normal_in is not None and is_call(self.normal_in, "log")

    @cached_property
    def is_flat(self) -> bool:
        """Whether all of its values are equally likely."""
        return not holds(self.density, X)

    @property
    def is_one_trial(self) -> bool:
        return self.trials is not None and isinstance(self.trials.number, int) and self.trials.number == 1

    @property
    def is_lifetime(self) -> bool:
        """Whether it is the time to the first event at a constant rate, which is its parameter."""
        return self.memoryless and not self.lattice

    @property
    def is_wait(self) -> bool:
        """Whether it is the wait for the first success, whose chance is its first parameter."""
        return self.memoryless and self.lattice


class Family:
    """Wraps a function from parameters to a `Form`. The function's docstring goes into the catalogue."""

    def __init__(self, name: str, describe: Callable[..., Form], facts: Facts | None = None) -> None:
        self.name, self.summary, self.facts = name, inspect.getdoc(describe) or "", facts
        self._describe = describe
        self.parameters = tuple(Symbol(parameter) for parameter in inspect.signature(describe).parameters)

    def __reduce__(self) -> tuple[object, ...]:
        """Families are told apart by identity, so each is pickled by its name, as a function is."""
        return resolve_name, (f"{self._describe.__module__}:{self._describe.__name__}",)

    @cached_property
    def form(self) -> Form:
        """In the symbols `parameters`."""
        return self._describe(*self.parameters)

    def formula(self, term: Value, arguments: tuple[Term, ...], at: Term = X) -> Term:
        """One of its formulas, for these arguments."""
        return substituted(as_term(term), {X: at, **dict(zip(self.parameters, arguments, strict=True))})

    def __call__(self, *arguments: Value, rules: Iterable[Rule] = (), opaque: bool = False) -> Distribution:
        return Distribution((Component(as_term(1), self, tuple(map(as_term, arguments)), opaque=opaque),), tuple(rules))


def family(name: str, facts: Facts | None = None) -> Callable[[Callable[..., Form]], Family]:
    return lambda describe: Family(name, describe, facts)


class Component(NamedTuple):
    """One part of a mixture. Without a family it is an atom at `arguments[0]`, or `Density(*arguments)`.

    If `on_lattice`, it is `Mass(*arguments)`. If it has a `parent`, it is that law truncated to `arguments[1:]`. The
    rules leave alone a model with an `opaque` part: its arguments need not say all that it is.
    """

    weight: Term
    family: Family | None
    arguments: tuple[Term, ...]
    on_lattice: bool = False
    parent: Distribution | None = None
    opaque: bool = False

    @property
    def is_discrete(self) -> bool:
        return self.is_atom or self.on_lattice or bool(self.family and self.family.form.lattice)

    @property
    def is_atom(self) -> bool:
        return self.family is None and len(self.arguments) == 1


class Moments(NamedTuple):
    """Of a normal vector."""

    means: Sequence[Term]
    covariances: Sequence[Sequence[Term]]

    @property
    def terms(self) -> list[Term]:
        return [entry for row in (self.means, *self.covariances) for entry in row]


class Cells(NamedTuple):
    """Of a vector of counts: each of the `trials` falls in one cell."""

    trials: Term
    chances: Sequence[Term]

    @property
    def terms(self) -> list[Term]:
        return [self.trials, *self.chances]


@dataclass(frozen=True, eq=False)
class Distribution:
    """`weight * distribution` and `+` make mixtures."""

    components: tuple[Component, ...]
    rules: tuple[Rule, ...] = ()
    weighted: bool = False  # its weights were given by the user, and must be checked
    whole: Moments | Cells | None = None  # the law of the vector that it is one element of
    noun: str = ""  # what the user called it, if that is a family under other parameters

    def __mul__(self, weight: Value) -> Distribution:
        weight = as_term(weight)
        parts = (part._replace(weight=_times(weight, part.weight)) for part in self.components)
        return Distribution(tuple(parts), (*self.rules, at_least_zero(weight, "a weight")), True)

    __rmul__ = __mul__

    def __truediv__(self, divisor: Value) -> Distribution:
        return self * (1 / as_term(divisor))

    def __add__(self, other: Distribution) -> Distribution:
        return mixture([self, other])

    @property
    def all_rules(self) -> tuple[Rule, ...]:
        return (*self.rules, sums_to_one(part.weight for part in self.components)) if self.weighted else self.rules

    @property
    def terms(self) -> list[Term]:
        own = [term for part in self.components for term in (part.weight, *part.arguments)]
        return [*own, *(term for parent in self._parents for term in parent.terms)]

    @property
    def _parents(self) -> list[Distribution]:
        return [part.parent for part in self.components if part.parent]

    def misuses(self, argument: Term) -> bool:
        """Whether the argument of a density stands anywhere but in a `Density`'s own expression."""
        kernels = {id(part.arguments[0]) for part in self.components if not part.family and not part.is_atom}
        others = (
            term for part in self.components for term in (part.weight, *part.arguments) if id(term) not in kernels
        )
        return any(term is argument for term in walk(*others)) or any(law.misuses(argument) for law in self._parents)


def _times(a: Term, b: Term) -> Term:
    return a if isinstance(b, Number) and b.value == 1 else Call("*", a, b)


def mixture(parts: Iterable[object]) -> Distribution:
    components: list[Component] = []
    rules: list[Rule] = []
    for part in parts:
        if not isinstance(part, Distribution):
            mend = "For a shift, draw a variable and transform it: z ~ Normal(0, 1); x = 3 + z."
            raise InputError("only a distribution can be added to a distribution, which makes a mixture", mend=mend)
        components += part.components
        rules += part.rules
    return Distribution(tuple(components), tuple(rules), True)


def positive(value: Value, what: str) -> Rule:
    term = as_term(value)
    return Rule(term > 0, term, f"{what} must be positive")


def at_least_zero(value: Value, what: str) -> Rule:
    term = as_term(value)
    return Rule(term >= 0, term, f"{what} cannot be negative")


def whole(value: Value, what: str) -> Rule:
    term = as_term(value)
    return Rule(term, term, f"{what} must be a whole number", whole=True)


def probability(value: Value, what: str) -> Rule:
    term = as_term(value)
    return Rule((term >= 0) & (term <= 1), term, f"{what} must be from 0 to 1")


def sums_to_one(weights: Iterable[Term], what: str = "weights") -> Rule:
    total = Call("+", *weights)
    return Rule(total == 1, total, f"the sum of the {what} must be 1")


def one_of(name: str, unnamed: Value | None, **readings: Value | None) -> tuple[str, Term]:
    """The one spelling that was used for a parameter that books disagree on. All readings of 1 agree."""
    given = [(key, as_term(value)) for key, value in readings.items() if value is not None]
    if unnamed is None and len(given) == 1:
        return given[0]
    spellings = " or ".join(f"{key}=" for key in readings)
    if unnamed is None or given:
        raise InputError(f"{name} needs exactly one of {spellings}")
    term = as_term(unnamed)
    if isinstance(term, Number) and term.value == 1 and "p" not in readings and len(readings) > 1:
        return next(iter(readings)), term
    raise Ambiguous(name, list(readings))


class Ambiguous(InputError):
    """The parser, which has the text, offers the readings in the user's own words."""

    def __init__(self, name: str, readings: list[str]) -> None:
        mend = "Name it: " + " or ".join(f"{key}=" for key in readings) + "."
        super().__init__(f"books disagree on what the last parameter of {name} means", mend=mend)
        self.readings = readings
