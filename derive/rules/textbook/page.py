"""A derivation being written: its steps, the letters that it has chosen, and how numbers are put in for them."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from copy import copy
from functools import cached_property
from itertools import chain, count
from typing import Any

from flint import fmpq

from derive.language.model import Model
from derive.rules.samples import Sample
from derive.rules.steps import Phrase, Step
from derive.rules.textbook.figures import (
    as_decimals,
    as_typed,
    in_decimals,
    short,
    shown_parts,
)
from derive.rules.textbook.reckoning import NotCovered, Reckoning
from derive.terms import printing
from derive.terms.arithmetic import is_call
from derive.terms.core import Call, Named, Number, Symbol, Term, Value, Variable, as_term, walk
from derive.terms.lettering import GREEK
from derive.terms.notation import Column, Draw, Figure, Law, Letter, Mean, Rounded, Running
from verify import check_time

__all__ = ["NotCovered", "Page", "have_one_law", "listed", "listing", "say"]

_LONGEST_LINE = 110
_MOST_QUANTITIES = 8
_SUBSCRIPTS = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")
_DEEPEST = 10  # questions within questions


class Page(Reckoning):
    def __init__(self, model: Model, observed: list[Sample], values: Mapping[str, fmpq]) -> None:
        super().__init__(model, observed, values)
        self.asked = ""  # the key of the question that the page answers
        self.roots: list[Term] = []  # the variables without parents that the question depends on
        self.steps: list[Step] = []
        self.opening = Phrase("")  # of the next step
        self.unsaid: list[Phrase] = []  # laws that the next step must state
        self.stated: set[str] = set()  # identities
        self._recalled: list[tuple[Phrase, list[Letter]]] = []
        self._taken: set[str] = set()
        self._defined: set[Term] = set()
        self.index = ""  # the name that runs over a count's values, once there is one
        self._open: frozenset[str] = frozenset()
        self._marked: set[Term] = set()
        self._mark_count, self._in_figures = 0, False
        self._letters: dict[tuple[str, str], Term] = {}

    def _state(self) -> dict[str, Any]:
        return {key: copy(value) if key not in ("model", "samples") else value for key, value in vars(self).items()}

    @contextmanager
    def attempt(self) -> Iterator[None]:
        """If the block is not covered, what it has written is struck out, and what follows it is tried."""
        before = self._state()
        try:
            yield
        except NotCovered:
            vars(self).update(before)

    @contextmanager
    def rehearsing(self, freely: bool = True) -> Iterator[None]:
        """What the block writes is struck out in any case. Unless `freely`, it may need no new condition."""
        before = self._state()
        try:
            yield
            if not freely and {*map(self.key, self.assumed)} != {*map(self.key, before["assumed"])}:
                raise NotCovered
        finally:
            vars(self).update(before)

    def once(self, question: Term, ways: Sequence[Callable[..., Term]], *subjects: Term) -> Term:
        """By the first way that covers it, unless it has been answered. No way may come back to the question."""
        if (key := self.key(question)) in self.found:
            known: Term = self.found[key]
            return known
        outer, full_key = self._open, f"{key} {len(self.suppositions)}"
        for way in ways if full_key not in outer and len(outer) < _DEEPEST else ():
            check_time()
            with self.attempt():
                self._open = outer | {full_key}
                self.found[key] = known = way(self, *subjects)
                self._open = outer
                return known
        raise NotCovered

    def is_news(self, what: str, x: Term) -> bool:
        """Whether that has yet to be said of the quantity. It is then taken as said."""
        key = f"{what} {self.key(self.given(x))}"
        is_new = key not in self.stated
        self.stated.add(key)
        return is_new

    @contextmanager
    def in_figures(self) -> Iterator[None]:
        """No letters are given out."""
        self._in_figures = True
        try:
            yield
        finally:
            self._in_figures = False

    def next_mark(self) -> str:
        self._mark_count += 1
        return str(self._mark_count).translate(_SUBSCRIPTS)

    def free_mark(self, stems: list[str]) -> str:
        """The lowest subscript that none of these letters has had."""
        k = next(k for k in count(1) if self._taken.isdisjoint(stem + str(k).translate(_SUBSCRIPTS) for stem in stems))
        self._mark_count = max(self._mark_count, k)
        return str(k).translate(_SUBSCRIPTS)

    def expect_several(self, quantities: list[Term]) -> None:
        """Their parameters are told apart by subscripts."""
        if len(quantities) > _MOST_QUANTITIES:
            raise NotCovered
        if len(quantities) > 1:
            inside = [[part for part in walk(x) if isinstance(part, Variable)] for x in quantities]
            alone = {own[0] for own in inside if len(own) == 1}
            self._marked |= {*quantities, *(alone if len(alone) > 1 else ())}

    def mark_for(self, x: Term) -> str:
        return self.next_mark() if x in self._marked else ""

    def has_written(self, rule: str) -> bool:
        return any(step.rule == rule for step in self.steps)

    def recall(self, subject: Term, law: Law) -> None:
        """The first step to use them says that the law just found is written with these letters."""
        letters = [part for part in shown_parts(law) if isinstance(part, Letter) and part not in self._defined]
        self._recalled.append((Phrase("{}", (Call("~", self.given(subject), law),)), letters))

    def forget_letters(self) -> None:
        """What follows is in figures, so the law that was last to be stated in letters need not be."""
        if self.unsaid and any(isinstance(part, Law) for part in walk(*self.unsaid[-1].terms)):
            self.unsaid.pop()

    def spelt(self, term: Term) -> str:
        return printing.text(term)

    def integral(self, body: Term, at: Running) -> Term:
        return Mean(body, (Draw(at, None, (), at.lower, at.upper),))

    @cached_property
    def has_symbols(self) -> bool:
        return any(isinstance(each, Symbol) and each.name not in self.values for each in self.model.names.values())

    def name(self, *wishes: str) -> str:
        """The first that is free, or else the first with primes."""
        names = chain(wishes, (wishes[0] + "′" * k for k in count(1)))
        used = self.model.names
        name = next(n for n in names if not (n in self._taken or _plain(n) in used or GREEK.get(n, n) in used))
        self._taken.add(name)
        return name

    def names(self) -> Iterator[str]:
        while True:
            yield self.name(*"xtcuvw")

    def letter(self, value: Value, *wishes: str, own: str | None = None) -> Term:
        """A name for a constant, unless it has one. `own` is a name of the model's that stands for just this value."""
        term = as_term(value)
        if isinstance(term, Symbol | Letter | Column) or (isinstance(term, Named) and not term.random):
            return term
        if self._in_figures or any(event is not None and event.parts for event in self.suppositions):
            return as_typed(term)
        if self.is_symbolic(term) and term.size <= 3 and not own:
            return as_typed(term)
        key = own or wishes[0], printing.code(term)
        if key not in self._letters:
            self._letters[key] = self._letter(own or self.name(*wishes), term)
        return self._letters[key]

    def _letter(self, name: str, term: Term) -> Letter:
        exact = self.exact(term)
        is_fraction = is_call(term, "/") and all(isinstance(part, Number) for part in term.parts)
        typed = is_fraction and isinstance(exact, Number) and exact.value.q > 1
        return Letter(name, exact, term if typed else Figure(term.value) if type(term) is Number else short(exact))

    def result(self, term: Term, *wishes: str) -> Letter:
        """A name for something that a step works out, and so defines."""
        self._defined.add(letter := self._letter(self.name(*wishes), term))
        return letter

    def statistic(self, value: Term, *wishes: str) -> Term:
        return self._letter(self.name(*wishes), self.exact(value))

    def write(
        self, rule: str, sentence: Phrase, left: Term, *sides: Term, relation: str = "=", shared: bool = False
    ) -> None:
        """A side that only repeats another is left out, and so is a middle one that would overfill the line."""
        texts = {printing.text(left): left}
        styled = list(map(self._styled, sides))
        if any(isinstance(part, Figure) and part.value.q > 1 for part in shown_parts(*styled)):
            styled = list(map(as_decimals, styled))
        for side in styled:
            texts.setdefault(printing.text(side), side)
        kept = list(texts.values())[1:] or [sides[-1]]
        if len(kept) > 2 and sum(map(len, texts)) > _LONGEST_LINE + 30:
            del kept[-2]
        links, rounded = [], False
        for side in kept:
            side = in_decimals(side) if rounded else side
            rounded = rounded or any(isinstance(part, Rounded) for part in shown_parts(side))
            links.append(("≈" if rounded else "=", side))
        first = links[0][0] if relation == "=" else relation
        sentence, self.opening = self.opening.then(sentence), Phrase("")
        sentence = sentence.then(self._here(sentence, left, *kept))
        self.steps.append(Step(rule, sentence, left, kept[0], first, tuple(links[1:]), shared))

    def _here(self, sentence: Phrase, *sides: Term) -> Phrase:
        """Defines each letter where it first appears."""
        used = {id(part) for part in shown_parts(*sides, *sentence.terms)}
        waiting = [(phrase, letters) for phrase, letters in self._recalled if used.isdisjoint(map(id, letters))]
        clauses = [phrase for phrase, letters in self._recalled if not used.isdisjoint(map(id, letters))] + self.unsaid
        self._recalled, self.unsaid = waiting, []
        pieces = [piece for phrase in (*clauses, sentence) for piece in phrase.pieces if isinstance(piece, Term)]
        for part in shown_parts(*pieces, *sides):
            if isinstance(part, Letter) and part not in self._defined:
                self._defined.add(part)
                value = self._styled(part.figure)
                clauses.append(say("{}", Call("≈" if isinstance(value, Rounded) else "==", part, value)))
        if not clauses:
            return Phrase("")
        words = listing([clause.words for clause in clauses])
        return Phrase(f"Here {words}.", tuple(piece for clause in clauses for piece in clause.pieces))


def say(words: str, *pieces: Value) -> Phrase:
    return Phrase(words, tuple(map(as_term, pieces)))


def listed(terms: Sequence[Term]) -> Phrase:
    """x and y; or x[1], …, x[9]."""
    if terms[3:] and "[" in printing.text(terms[0]):
        return say("{}, …, {}", terms[0], terms[-1])
    return say(listing(["{}"] * len(terms)), *terms)


def have_one_law(terms: Sequence[Term]) -> Phrase:
    names = listed(terms)
    return Phrase(f"The terms {names.words} have the same law.", names.pieces)


def listing(words: list[str]) -> str:
    return " and ".join([", ".join(words[:-1]), words[-1]]) if len(words) > 1 else words[0]


def _plain(name: str) -> str:
    """As the model would spell it."""
    spelt = {letter: word for word, letter in GREEK.items()}
    return spelt.get(name[0], name[0]) + name[1:].translate(str.maketrans("₀₁₂₃₄₅₆₇₈₉", "0123456789"))
