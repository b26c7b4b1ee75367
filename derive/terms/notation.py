"""Terms that only derivations hold: means under a stated law, and integrals."""

from typing import NamedTuple

from derive.terms.core import Term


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


class Label(Term):
    """`meaning`, shown in a way of its own: a `template` with a {} for each of `shown`."""

    def __init__(self, meaning: Term, template: str, *shown: Term) -> None:
        self.meaning, self.template, self.shown = meaning, template, shown
        self.parts = (meaning,)


class Item(Term):
    """One number from the answer to a question that gives several."""

    def __init__(self, question: Term, *path: int) -> None:
        self.question, self.path = question, path
