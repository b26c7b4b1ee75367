"""The names that a derivation gives out, none of which a reader could take for another or for the model's own."""

import re
import unicodedata
from collections.abc import Iterator, Mapping
from functools import cached_property
from itertools import chain, count

from flint import fmpq

from derive.language.model import Model
from derive.rules.samples import Sample
from derive.rules.textbook.reckoning import Reckoning
from derive.terms import printing
from derive.terms.core import Named, Symbol, Term, Variable
from derive.terms.lettering import LOWERED, name_in_text, shown_name
from derive.terms.notation import Abbreviation


class Names(Reckoning):
    def __init__(self, model: Model, observed: list[Sample], values: Mapping[str, fmpq]) -> None:
        super().__init__(model, observed, values)
        self._taken: set[str] = set()
        self._value_names: dict[Term, str] = {}
        self._mark_count = 0

    def spelt(self, term: Term) -> str:
        return printing.text(term)

    @cached_property
    def _own_names(self) -> frozenset[str]:
        return frozenset(_plain(getattr(each, "respelt", "") or name) for name, each in self.model.names.items())

    def _is_free(self, name: str) -> bool:
        """σ and σ² are one name."""
        return (plain := _plain(name)) not in self._taken and plain not in self._own_names

    def name(self, *wishes: str) -> str:
        """The first that is free, or else the first with primes. A variable's name with a subscript comes last."""
        ranked = sorted(wishes, key=lambda wish: isinstance(self.model.names.get(wish.rstrip("₀₁₂₃₄₅₆₇₈₉")), Variable))
        stem, square, _ = wishes[0].partition("²")
        name = next(filter(self._is_free, chain(ranked, (stem + "′" * k + square for k in count(1)))))
        self._taken.add(_plain(name))
        return name

    def value_name(self, x: Term) -> str:
        """Of the variable that runs over a quantity's values: x for X, and θ for θ."""
        if x not in self._value_names:
            name = shown_name(x) if isinstance(x, Variable | Named) else "w"
            stem = name.partition("[")[0]
            if re.fullmatch("[A-Z][0-9]*", stem) or isinstance(x, Abbreviation):
                stem = "T" if stem == "L" and isinstance(x, Abbreviation) else stem  # l reads as 1
                name = self.name(stem[0].lower() + stem[1:] * (not isinstance(x, Abbreviation)), *"wuvt")
            elif stem != name or not isinstance(x, Variable | Named):
                name = self.name(*("uvts" if stem != name else "wuvt"))
            self._value_names[x] = name
        return self._value_names[x]

    def held_at(self, x: Term, at: Term) -> Term:
        """X = x, unless the two are spelt alike."""
        return x if self.spelt(x) == self.spelt(at) else x == at

    def take_values_as(self, x: Term, symbol: Symbol) -> None:
        self._value_names[x] = symbol.name

    def names(self) -> Iterator[str]:
        while True:
            yield self.name(*"xtcuvw")

    def next_mark(self) -> str:
        self._mark_count += 1
        return str(self._mark_count).translate(LOWERED)

    def free_mark(self, stems: list[str]) -> str:
        """The lowest subscript that none of these letters has had."""
        marks = (str(k).translate(LOWERED) for k in count(1))
        return next(mark for mark in marks if all(self._is_free(stem + mark) for stem in stems))


def _plain(name: str) -> str:
    """The same for names that a reader would take for one."""
    return unicodedata.normalize("NFKD", name_in_text(name).removesuffix("²"))
