"""A derivation being written: its steps, the letters that it has chosen, and how numbers are put in for them."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from copy import copy
from dataclasses import replace
from functools import cached_property
from itertools import takewhile
from typing import Any, TypeVar

from flint import fmpq

from derive.language.model import Model
from derive.rules.samples import Sample
from derive.rules.steps import Phrase, Step
from derive.rules.textbook.figures import (
    as_decimals,
    as_typed,
    in_decimals,
    is_numeric,
    put_in,
    short,
    shown_parts,
)
from derive.rules.textbook.names import Names
from derive.rules.textbook.reckoning import NotCovered
from derive.terms import printing
from derive.terms.arithmetic import is_call
from derive.terms.core import Call, Named, Number, Question, Symbol, Term, Value, Variable, as_term, walk
from derive.terms.notation import Column, Draw, Figure, Label, Law, Letter, Mean, Rounded, Running
from verify import check_time

__all__ = ["NotCovered", "Page", "have_one_law", "in_brackets", "listed", "listing", "say"]

_LONGEST_LINE, _BRIEF = 150, 12  # characters
T = TypeVar("T")
_MOST_QUANTITIES = 8
_DEEPEST = 10  # questions within questions


class Page(Names):
    def __init__(self, model: Model, observed: list[Sample], values: Mapping[str, fmpq]) -> None:
        super().__init__(model, observed, values)
        self.asked = ""  # the key of the question that the page answers
        self.roots: list[Term] = []  # the variables without parents that the question depends on
        self.steps: list[Step] = []
        self.opening = Phrase("")  # of the next step
        self.unsaid: list[Phrase] = []  # laws that the next step must state
        self.stated: set[str] = set()  # identities
        self._defined: set[Term] = set()
        self.index = ""  # the name that runs over a count's values, once there is one
        self._open: frozenset[str] = frozenset()
        self._marked: set[Term] = set()
        self._in_figures = False
        self._letters: dict[tuple[str, str], Term] = {}
        self._last_said = ""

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

    def remembered(self, key: str, find: Callable[[], T]) -> T:
        if key not in self.found:
            self.found[key] = find()
        known: T = self.found[key]
        return known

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

    def expect_several(self, quantities: list[Term]) -> None:
        """Their parameters are told apart by subscripts."""
        if len(quantities) > _MOST_QUANTITIES:
            raise NotCovered
        if len(quantities) > 1:
            inside = [[part for part in walk(x) if isinstance(part, Variable)] for x in quantities]
            alone = {own[0] for own in inside if len(own) == 1}
            self._marked |= {*quantities, *(alone if len(alone) > 1 else ())}

    def peers(self, x: Term) -> list[Term]:
        """The quantities from which this one's parameters are told apart."""
        return [other for other in self._marked if other is not x] if x in self._marked else []

    def has_named(self, x: Term) -> bool:
        """Whether a sentence has spoken of it, or the next will."""
        sentences = (*(step.sentence for step in self.steps), *self.unsaid)
        return any(part is x for sentence in sentences for part in shown_parts(*sentence.terms))

    def has_written(self, rule: str) -> bool:
        return any(step.rule == rule for step in self.steps)

    def forget_letters(self) -> None:
        """What follows is in figures, so the law that was last to be stated in letters need not be."""
        if self.unsaid and _states_a_law(self.unsaid[-1]):
            self.unsaid.pop()

    def state_in_figures(self) -> None:
        """The laws that are yet to be stated need no letters."""
        self.unsaid = [
            Phrase(each.words, tuple(map(put_in, each.terms))) if _states_a_law(each) else each for each in self.unsaid
        ]

    def integral(self, body: Term, at: Running) -> Term:
        return Mean(body, (Draw(at, None, (), at.lower, at.upper),))

    @cached_property
    def has_symbols(self) -> bool:
        return any(isinstance(each, Symbol) and each.name not in self.values for each in self.model.names.values())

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

    def shorthand(self, formula: Term, name: str) -> Term:
        """A letter for an expression in other letters."""
        letter = self.result(formula, name)
        named = Label(letter, "{}", letter == formula)
        self.unsaid.append(say("{}", named) if self.is_symbolic(formula) else self._definition(named, letter))
        return letter

    def statistic(self, value: Term, *wishes: str) -> Term:
        return self._letter(self.name(*wishes), self.exact(value))

    def write(
        self, rule: str, sentence: Phrase, left: Term, *sides: Term, relation: str = "=", shared: bool = False
    ) -> None:
        """A side that only repeats another is left out. A chain that overfills the line goes on in a second step."""
        texts = {printing.text(left): left}
        styled = list(map(self._styled, sides))
        if any(isinstance(part, Figure) and part.value.q > 1 for part in shown_parts(*styled)):
            styled = list(map(as_decimals, styled))
        for side in styled:
            texts.setdefault(printing.text(side), side)
        links: list[tuple[str, Term]] = []
        rounded = False
        for side in list(texts.values())[1:] or [sides[-1]]:
            rounded = rounded or any(isinstance(part, Rounded) for part in shown_parts(side))
            side = in_decimals(side, every=True) if rounded else side
            if not (rounded and links and printing.text(side) == printing.text(links[-1][1])):
                links.append(("≈" if rounded else "=", side))
        links[0] = links[0] if relation == "=" else (relation, links[0][1])
        said, before = f"{rule} {sentence.render(printing.text)}", self._last_said
        is_repeated = bool(sentence.words) and said == before and not self.opening.words
        sentence, self.opening = self.opening.then(sentence), Phrase("")
        self._last_said, here = said, self._here(sentence, left, *_not_valued([side for _, side in links]))
        if is_repeated:
            rule, sentence = "Likewise", Phrase("")
        step = Step(rule, sentence.then(here), left, links[0][1], links[0][0], tuple(links[1:]), shared)
        self.steps += _within_a_line(step)

    def _definition(self, name: Term, letter: Letter) -> Phrase:
        value = self._styled(letter.figure)
        return say("{}", Call("≈" if isinstance(value, Rounded) else "==", name, value))

    def _here(self, sentence: Phrase, *sides: Term) -> Phrase:
        """Defines each letter where it first appears."""
        clauses, self.unsaid = self.unsaid, []
        for part in shown_parts(*(term for phrase in (*clauses, sentence) for term in phrase.terms), *sides):
            if isinstance(part, Letter) and part not in self._defined:
                self._defined.add(part)
                clauses.append(self._definition(part, part))
        if not clauses:
            return Phrase("")
        words = listing([clause.words for clause in clauses])
        return Phrase(f"Here {words}.", tuple(piece for clause in clauses for piece in clause.pieces))


def _not_valued(sides: list[Term]) -> list[Term]:
    """A letter that is a whole side has its value in the next, and needs no other definition."""
    return [side for side in sides[:-1] if not isinstance(side, Letter)] + sides[-1:]


def _states_a_law(clause: Phrase) -> bool:
    return any(isinstance(part, Law) for part in walk(*clause.terms))


def _within_a_line(step: Step) -> list[Step]:
    """The second half restates the left side, so only an equation is broken."""
    if step.relation != "=" or not step.further or len(step.formula()) <= _LONGEST_LINE:
        return [step]
    kept = len(list(takewhile(lambda link: link[1].asks, step.further[:-1])))  # what is still in questions stays
    kept *= len(replace(step, further=step.further[:kept]).formula()) <= _LONGEST_LINE
    (sign, side), *others = step.further[kept:]
    has_letters = any(isinstance(part, Letter | Question) for part in shown_parts(step.right))
    rule = "Put in the numbers" if has_letters and is_numeric(side) else "Simplify"
    rest = replace(step, rule=rule, sentence=Phrase(""), right=side, relation=sign, further=tuple(others))
    if not others and len(printing.text(side)) < _BRIEF:
        return [step]
    return [replace(step, further=step.further[:kept]), *_within_a_line(rest)]


def say(words: str, *pieces: Value) -> Phrase:
    return Phrase(words, tuple(map(as_term, pieces)))


def listed(terms: Sequence[Term]) -> Phrase:
    """x and y; or x[1], …, x[9]."""
    if terms[3:] and "[" in printing.code(terms[0]):
        return say("{}, …, {}", terms[0], terms[-1])
    return say(listing(["{}"] * len(terms)), *terms)


def in_brackets(terms: Sequence[Term]) -> Term:
    """(x, y), or x alone."""
    return Label(as_term(0), "(" + ", ".join(["{}"] * len(terms)) + ")", *terms) if terms[1:] else terms[0]


def have_one_law(terms: Sequence[Term]) -> Phrase:
    names = listed(terms)
    return Phrase(f"The terms {names.words} have the same law.", names.pieces)


def listing(words: list[str]) -> str:
    return " and ".join([", ".join(words[:-1]), words[-1]]) if len(words) > 1 else words[0]
