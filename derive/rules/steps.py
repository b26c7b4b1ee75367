"""A derivation is data: a tuple of steps. Renderers only read it, and the audit checks each step numerically."""

from dataclasses import dataclass
from typing import NamedTuple

from derive.terms import printing
from derive.terms.core import Term, walk
from derive.terms.notation import Draw, Mean


class Phrase(NamedTuple):
    """Words with a {} for each piece of mathematics."""

    words: str
    pieces: tuple[Term | Draw, ...] = ()

    def render(self, printer: printing.Code, opening: str = "", closing: str = "") -> str:
        shown = (printer.law(piece) if isinstance(piece, Draw) else printer(piece) for piece in self.pieces)
        return self.words.format(*(opening + piece + closing for piece in shown))


@dataclass(frozen=True, eq=False)
class Step:
    """`left` equals `right`, given the `conditions`."""

    rule: str
    sentence: Phrase
    left: Term
    right: Term

    @property
    def laws(self) -> list[Draw] | None:
        """The law of each variable in the formula; None if one has several, so that each mean must state its own."""
        draws = [d for term in walk(self.left, self.right) if isinstance(term, Mean) for d in term.draws if d.family]
        laws = {printing.code.law(draw): draw for draw in draws}
        return list(laws.values()) if len({printing.code(draw.x) for draw in draws}) == len(laws) else None

    def formula(self, style: type[printing.Code] = printing.Text) -> str:
        printer = style(laws=self.laws is None)
        return f"{printer(self.left)} = {printer(self.right)}"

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
        }
