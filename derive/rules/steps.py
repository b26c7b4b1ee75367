"""A derivation is data: a tuple of steps. Renderers only read it, and the audit checks each step numerically."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from derive.terms import printing
from derive.terms.core import Symbol, Term, walk
from derive.terms.notation import Draw, Mean


class Phrase(NamedTuple):
    """Words with a {} for each piece of mathematics."""

    words: str
    pieces: tuple[Term | Draw, ...] = ()

    def render(self, printer: printing.Code, opening: str = "", closing: str = "") -> str:
        shown = (printer.law(piece) if isinstance(piece, Draw) else printer(piece) for piece in self.pieces)
        return self.words.format(*(opening + piece + closing for piece in shown))

    @property
    def terms(self) -> list[Term]:
        return [piece for piece in self.pieces if isinstance(piece, Term)]

    def then(self, other: "Phrase") -> "Phrase":
        return Phrase(f"{self.words} {other.words}".strip(), self.pieces + other.pieces)


@dataclass(frozen=True, eq=False)
class Step:
    """`left` stands in a `relation` to `right`, which is =, ≈, ∝ or ~. The chain may go on with `further` sides.

    A `shared` step finds a law, which several questions may use. With `spells_laws`, each mean states its own law.
    """

    rule: str
    sentence: Phrase
    left: Term
    right: Term
    relation: str = "="
    further: tuple[tuple[str, Term], ...] = ()
    shared: bool = False
    spells_laws: bool = False

    @property
    def links(self) -> tuple[tuple[str, Term], ...]:
        return (self.relation, self.right), *self.further

    @property
    def sides(self) -> list[Term]:
        return [self.left, *(side for _, side in self.links)]

    @property
    def draws(self) -> list[Draw]:
        return [draw for term in walk(*self.sides) if isinstance(term, Mean) for draw in term.draws if draw.family]

    @property
    def laws(self) -> list[Draw] | None:
        """The law of each variable in the formula; None if each mean must state its own."""
        return None if self.spells_laws else single_laws(self.draws)

    def pieces(self, style: type[printing.Code] = printing.Text) -> list[str]:
        """The left side, and then each relation with its side."""
        printer = style(laws=self.laws is None)
        return [printer(self.left), *(f"{printer.relation(sign)} {printer(side)}" for sign, side in self.links)]

    def formula(self, style: type[printing.Code] = printing.Text) -> str:
        return " ".join(self.pieces(style))

    @property
    def conditions(self) -> list[Phrase]:
        return [Phrase("{}", (law,)) for law in self.laws or ()]

    def to_dict(self) -> dict[str, object]:
        return {
            "rule": self.rule,
            "conditions": [phrase.render(printing.text) for phrase in self.conditions],
            "sentence": self.sentence.render(printing.text),
            "formula": self.formula(),
            "latex": self.formula(printing.Latex),
            "relation": self.relation,
        }


class Equation(NamedTuple):
    """The answer is a root of `zero`."""

    zero: Term
    unknown: Term


@dataclass(frozen=True)
class Derivation:
    """`closed` is a term, or lists of them, or None. Each of `provided` is an event on the free symbols.

    `narrowed` has each free symbol again, with its bounds drawn in by those events.
    """

    closed: Any
    steps: Sequence[Step]
    provided: tuple[Term, ...] = ()
    equation: Equation | None = None
    narrowed: Mapping[Term, Symbol] = field(default_factory=dict)


def single_laws(draws: list[Draw]) -> list[Draw] | None:
    """Each variable's law, unless one has several."""
    laws = {printing.code.law(draw): draw for draw in draws}
    return list(laws.values()) if len({printing.code(draw.x) for draw in draws}) == len(laws) else None
