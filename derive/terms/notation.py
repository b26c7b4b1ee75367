"""Terms that only derivations hold: means and integrals, sums, laws, letters and rounded numbers."""

from collections.abc import Sequence
from typing import NamedTuple

from flint import fmpq

from derive.terms.core import Constant, Named, Number, Term


class Draw(NamedTuple):
    """x, drawn from a family, and counted only from `lower` to `upper`; None is the support's own end.

    Without a family it is the variable of a plain integral.
    """

    x: Term
    family: str | None
    parameters: tuple[tuple[str, Term], ...]
    lower: Term | None
    upper: Term | None
    lattice: bool = False


class Mean(Term):
    """The mean of `integrand` over independent draws."""

    def __init__(self, integrand: Term, draws: tuple[Draw, ...]) -> None:
        self.integrand, self.draws = integrand, draws
        ends = [end for draw in draws for end in (draw.lower, draw.upper) if end is not None]
        self._hold(integrand, *ends, *(value for draw in draws for _, value in draw.parameters))


class Between(Mean):
    """An antiderivative, taken between the ends of its one draw."""


class Label(Term):
    """`meaning`, shown in a way of its own: a `template` with a {} for each of `shown`."""

    def __init__(self, meaning: Term, template: str, *shown: Term) -> None:
        self.meaning, self.template, self.shown = meaning, template, shown
        self.parts = (meaning,)


class Item(Term):
    """One number from the answer to a question that gives several."""

    def __init__(self, question: Term, *path: int) -> None:
        self.question, self.path = question, path


class Figure(Number):
    """A number that is shown as a decimal, as it was typed."""


def figure(value: fmpq) -> Number:
    """A short decimal, or else a fraction."""
    return Figure(value) if 10**6 % value.q == 0 else Number(value)


class Rounded(Term):
    """`meaning`, shown as the decimal `text`."""

    def __init__(self, meaning: Term, text: str) -> None:
        self.meaning, self.text = meaning, text
        self._hold(meaning)


class Letter(Named):
    """A name that a derivation gives to a parameter or a statistic. `figure` is what is put in for it."""

    def __init__(self, name: str, meaning: Term, figure: Term) -> None:
        super().__init__(name, meaning)
        self.figure = figure


class Abbreviation(Named):
    """A name that a derivation gives to a long quantity."""


class Running(Term):
    """The variable of an identity, which holds from `lower` to `upper`. `near` is a centre and a spread to test at."""

    def __init__(
        self, name: str, lower: Term, upper: Term, whole: bool = False, near: tuple[Term, Term] | None = None
    ) -> None:
        self.name, self.lower, self.upper, self.whole, self.near = name, lower, upper, whole, near


class Column(Term):
    """What differs from one row of the data to the next."""

    def __init__(self, name: str, values: Sequence[Term]) -> None:
        self.name, self.values = name, values


class Over(Term):
    """The sum or product of `body` over the rows of its columns or, with an `index`, over that one's whole values."""

    def __init__(self, operation: str, body: Term, index: tuple[Term, Term, Term] | None = None) -> None:
        self.operation, self.body, self.index = operation, body, index
        self._hold(body, *(index or ())[1:])


class Law(Term):
    """A distribution as the model language spells it. `arguments` are by keyword, or by "" where they have none."""

    def __init__(self, name: str, *arguments: tuple[str, Term]) -> None:
        self.name, self.arguments = name, arguments
        self._hold(*(value for _, value in arguments))

    def __bool__(self) -> bool:
        return True


TRUNCATED = "Truncated"  # the name of a `Call` that keeps a `Law` between two ends


class _DataAlone(Constant):
    def __reduce__(self) -> str:
        return "DATA_ALONE"


DATA_ALONE = _DataAlone("data")  # the supposition that no event was observed, but only values


class Given(Term):
    """A quantity, or a question in a book's notation, with what it is conditional on: θ | y, or E[θ | y].

    It speaks of the model in which each of the `suppositions` is observed in turn. None undoes every observation.
    """

    def __init__(
        self, subject: Term, conditions: Sequence[Term] = (), suppositions: Sequence[Term | None] = ()
    ) -> None:
        self.subject, self.conditions, self.suppositions = subject, tuple(conditions), tuple(suppositions)
        self._hold(subject, *(event for event in suppositions if event is not None and event.parts))
