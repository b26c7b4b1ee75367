"""A derivation being written: its steps, the letters that it has chosen, and how numbers are put in for them."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from copy import copy
from itertools import chain, count
from typing import Any

from flint import fmpq

from derive.language.model import Model
from derive.rules.samples import Sample
from derive.rules.steps import Phrase, Step
from derive.rules.textbook.figures import (
    as_typed,
    figure,
    is_brief,
    is_cluttered,
    is_numeric,
    put_in,
    short,
    shown_parts,
    with_short_arguments,
)
from derive.symbolic.cancellation import significant
from derive.symbolic.numeric import mp
from derive.terms import printing
from derive.terms.arithmetic import elementary, folded, is_call, is_number, rational, rebuilt, total, unnamed
from derive.terms.core import Call, Constant, Named, Number, Symbol, Term, Value, as_term, walk
from derive.terms.lettering import GREEK
from derive.terms.notation import Column, Draw, Figure, Given, Law, Letter, Mean, Rounded, Running

_LONGEST_LINE = 110
_MOST_QUANTITIES = 8
_SUBSCRIPTS = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")
_MOST_NAMED = 3  # of the things that a statement is conditional on


class NotCovered(Exception):
    """No standard derivation fits."""


def conditions_of(model: Model, observed: Sequence[Sample]) -> list[Term]:
    """What stands after the bar: the names of the data, and the events that were observed."""
    events = [seen.subject for seen in model.observations if seen.values is None]
    names: list[Term] = []
    for sample in observed:
        few = len(sample.rows) < _MOST_NAMED
        names += [row.variable for row in sample.rows] if few else [Symbol(sample.name)]
    events = list(map(as_typed, events))
    return names + events if len(names + events) <= _MOST_NAMED else [Symbol("data")]


class Page:
    def __init__(self, model: Model, observed: list[Sample], values: Mapping[str, fmpq]) -> None:
        self.model, self.samples, self.values = model, observed, values
        self.events = [seen.subject for seen in model.observations if seen.values is None]
        self.conditions = conditions_of(model, observed)
        self.steps: list[Step] = []
        self.unsaid: list[Phrase] = []  # laws that the next step must state
        self._taken: set[str] = set()
        self._defined: set[Term] = set()
        self.laws: dict[Term, Any] = {}  # each quantity whose law has been found
        self.assumed: list[Term] = []  # what must be positive, where that turns on the free symbols
        self.index = ""  # the name that runs over a count's values, once there is one
        self._marks: dict[Term, str] = {}
        self._mark_count, self._in_figures = 0, False
        self._letters: dict[tuple[str, str], Term] = {}

    @contextmanager
    def tentatively(self) -> Iterator[None]:
        """What the block has written is struck out if it is not covered."""
        before = {key: copy(value) if key not in ("model", "samples") else value for key, value in vars(self).items()}
        try:
            yield
        except NotCovered:
            vars(self).update(before)
            raise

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

    def expect_several(self, quantities: list[Term]) -> None:
        """Their parameters are told apart by subscripts."""
        if len(quantities) > _MOST_QUANTITIES:
            raise NotCovered
        if len(quantities) > 1:
            self._marks |= {x: "" for x in quantities if x not in self._marks}

    def mark_for(self, x: Term) -> str:
        return self.next_mark() if x in self._marks else ""

    def has_written(self, rule: str) -> bool:
        return any(step.rule == rule for step in self.steps)

    def recall(self, subject: Term, law: Law) -> None:
        """The next step says that the law just found is written with these letters."""
        self.unsaid.append(Phrase("{}", (Call("~", self.given(subject), law),)))

    def spelt(self, term: Term) -> str:
        return printing.text(term)

    def are_alike(self, terms: list[Term]) -> bool:
        return len({printing.code(self.exact(term)) for term in terms}) == 1

    def is_symbolic(self, term: Term) -> bool:
        return any(isinstance(part, Symbol) and part.name not in self.values for part in walk(term))

    def integral(self, body: Term, at: Running) -> Term:
        return Mean(body, (Draw(at, None, (), at.lower, at.upper),))

    def held(self, value: Term) -> Term:
        """An earlier result, to be used as one number."""
        exact = self.exact(value)
        stays = isinstance(exact, Number) and is_brief(exact)
        return exact if stays or self.is_symbolic(exact) else short(exact)

    def valued(self, value: Term) -> list[Term]:
        return self.worked(value)[-1:]

    def require(self, *terms: Term) -> None:
        """Each must be positive."""
        for term in terms:
            try:
                side = self.sign(term)
            except NotCovered:
                if not self.is_symbolic(term):
                    raise
                self.assumed.append(self.exact(term))
            else:
                if side <= 0:
                    raise NotCovered

    def order(self, a: Term, b: Term) -> int:
        """The sign of a - b. Terms that stand in both cancel."""
        left, right = (
            {printing.code(t): t for t in (x.parts if is_call(x, "+") else [x])} for x in map(self.exact, (a, b))
        )
        if len(left) + len(right) < sum(len(x.parts) if is_call(x, "+") else 1 for x in map(self.exact, (a, b))):
            raise NotCovered
        more, less = (
            total(t for key, t in own.items() if key not in other) for own, other in ((left, right), (right, left))
        )
        return -self.sign(less) if is_number(more, 0) else self.sign(more - less)

    def given(self, subject: Term) -> Term:
        return Given(as_typed(subject), self.conditions)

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
        if self._in_figures:
            return as_typed(term)
        if self.is_symbolic(term) and term.size <= 3 and not own:
            return as_typed(term)
        key = own or wishes[0], printing.code(term)
        if key not in self._letters:
            self._letters[key] = self._letter(own or self.name(*wishes), term)
        return self._letters[key]

    def _letter(self, name: str, term: Term) -> Letter:
        exact = self.exact(term)
        typed = is_call(term, "/") and all(isinstance(part, Number) for part in term.parts)
        return Letter(name, exact, term if typed else Figure(term.value) if type(term) is Number else short(exact))

    def result(self, term: Term, *wishes: str) -> Letter:
        """A name for something that a step works out, and so defines."""
        self._defined.add(letter := self._letter(self.name(*wishes), term))
        return letter

    def statistic(self, value: Term, *wishes: str) -> Term:
        return self._letter(self.name(*wishes), self.exact(value))

    def exact(self, term: Term) -> Term:
        """With the values of our letters, and with its arithmetic done."""

        def valued(part: Term) -> Term:
            if isinstance(part, Symbol) and part.name in self.values:
                return figure(self.values[part.name])
            if isinstance(part, Letter | Rounded):
                return valued(part.meaning)
            if isinstance(part, Number):
                return figure(part.value)
            if isinstance(part, Named) and (value := rational(part)) is not None:
                return figure(value)
            return rebuilt(part, valued)

        return folded(valued(term), figure)

    def sign(self, term: Term) -> int:
        """Raises `NotCovered` unless it is plain to see."""
        exact = self.exact(term)
        if (value := rational(exact)) is not None:
            return (value > 0) - (value < 0)
        if is_numeric(exact) and not mp.isnan(rough := significant(elementary(exact), 8, 30)):
            return int(mp.sign(rough))
        if _is_positive(exact):
            return 1
        raise NotCovered

    def worked(self, general: Term, numbers: bool = True) -> list[Term]:
        """The formula, then the numbers put in, then the value."""
        exact = self.exact(general)
        if isinstance(exact, Number):
            last = figure(exact.value) if is_brief(exact) else short(exact)
        else:
            last = with_short_arguments(exact)
            if is_numeric(exact) and not isinstance(exact, Law) and is_cluttered(last, put_in(general)):
                last = short(exact)
        if self.is_symbolic(exact):
            return [general, last]
        middle = put_in(general)
        is_progress = isinstance(last, Number | Rounded | Law) or len(printing.text(last)) < 0.8 * len(
            printing.text(middle)
        )
        if not is_progress and not isinstance(exact, Number):
            return [general, middle]
        return [general, middle if numbers else general, last]

    def write(
        self, rule: str, sentence: Phrase, left: Term, *sides: Term, relation: str = "=", shared: bool = False
    ) -> None:
        """A side that only repeats another is left out, and so is a middle one that would overfill the line."""
        texts = {printing.text(left): left}
        for side in sides:
            texts.setdefault(printing.text(side), side)
        kept = list(texts.values())[1:] or [sides[-1]]
        if len(kept) > 2 and sum(map(len, texts)) > _LONGEST_LINE + 30:
            del kept[-2]
        links, rounded = [], False
        for side in kept:
            rounded = rounded or any(isinstance(part, Rounded) for part in shown_parts(side))
            links.append(("≈" if rounded else "=", side))
        first = links[0][0] if relation == "=" else relation
        sentence = sentence.then(self._here(sentence, left, *kept))
        self.steps.append(Step(rule, sentence, left, kept[0], first, tuple(links[1:]), shared))

    def _here(self, sentence: Phrase, *sides: Term) -> Phrase:
        """Defines each letter where it first appears."""
        clauses, self.unsaid = self.unsaid, []
        pieces = [piece for phrase in (*clauses, sentence) for piece in phrase.pieces if isinstance(piece, Term)]
        for part in shown_parts(*pieces, *sides):
            if isinstance(part, Letter) and part not in self._defined:
                self._defined.add(part)
                clauses.append(
                    Phrase("{}", (Call("≈" if isinstance(part.figure, Rounded) else "==", part, part.figure),))
                )
        if not clauses:
            return Phrase("")
        words = listing([clause.words for clause in clauses])
        return Phrase(f"Here {words}.", tuple(piece for clause in clauses for piece in clause.pieces))


def say(words: str, *pieces: Value) -> Phrase:
    return Phrase(words, tuple(map(as_term, pieces)))


def listing(words: list[str]) -> str:
    return " and ".join([", ".join(words[:-1]), words[-1]]) if len(words) > 1 else words[0]


def _is_positive(term: Term) -> bool:
    if isinstance(term := unnamed(term), Number):
        return bool(term.value > 0)
    if isinstance(term, Symbol):
        return term.lower is not None and term.lower >= 0
    if is_call(term, "+", "*", "/", "sqrt"):
        return all(map(_is_positive, term.parts))
    return isinstance(term, Constant) or is_call(term, "exp") or (is_call(term, "^") and _is_positive(term.parts[0]))


def _plain(name: str) -> str:
    """As the model would spell it."""
    spelt = {letter: word for word, letter in GREEK.items()}
    return spelt.get(name[0], name[0]) + name[1:].translate(str.maketrans("₀₁₂₃₄₅₆₇₈₉", "0123456789"))
