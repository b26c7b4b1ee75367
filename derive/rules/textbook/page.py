"""A derivation being written: its steps, the letters that it has chosen, and how numbers are put in for them."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from copy import copy
from functools import cached_property
from itertools import chain, count
from typing import Any

from flint import fmpq

from derive.language.model import Model
from derive.rules.samples import Sample
from derive.rules.steps import Phrase, Step
from derive.rules.symbols import model_terms
from derive.rules.textbook.figures import (
    as_fractions,
    as_typed,
    figure,
    in_decimals,
    is_brief,
    is_cluttered,
    is_numeric,
    put_in,
    short,
    shown_parts,
    with_short_arguments,
)
from derive.rules.textbook.setting import Setting
from derive.symbolic.cancellation import significant
from derive.symbolic.numeric import mp
from derive.terms import printing
from derive.terms.arithmetic import elementary, folded, is_call, is_number, rational, rebuilt, total, unnamed
from derive.terms.core import Call, Constant, Named, Number, Symbol, Term, Value, as_term, walk
from derive.terms.lettering import GREEK
from derive.terms.notation import Column, Draw, Figure, Law, Letter, Mean, Over, Rounded, Running
from verify import check_time

_LONGEST_LINE = 110
_MOST_QUANTITIES = 8
_SUBSCRIPTS = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")
_MANY = 400  # parameters and observations
_SHORT_FORM = 16  # characters of a result that is carried on exactly
SLACK = 8  # characters by which a book's form may be longer than the shortest
_DEEPEST = 10  # questions within questions


class NotCovered(Exception):
    """No standard derivation fits."""


class Page(Setting):
    def __init__(self, model: Model, observed: list[Sample], values: Mapping[str, fmpq]) -> None:
        super().__init__(model, observed)
        self.values = values
        self.asked = ""  # the key of the question that the page answers
        self.kinds: list[list[Term]] = []  # of variables that are alike
        self.steps: list[Step] = []
        self.opening = Phrase("")  # of the next step
        self.unsaid: list[Phrase] = []  # laws that the next step must state
        self.stated: set[str] = set()  # identities
        self._recalled: list[tuple[Phrase, list[Letter]]] = []
        self._taken: set[str] = set()
        self._defined: set[Term] = set()
        self.assumed: list[Term] = []  # what must be positive, where that turns on the free symbols
        self.divisors: list[Term] = []  # and what must not be zero
        self.index = ""  # the name that runs over a count's values, once there is one
        self.algebra: Any = None  # of `calculus`, once that has been called on
        self._open: frozenset[str] = frozenset()
        self._marks: dict[Term, str] = {}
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

    def kin(self, x: Term) -> list[Term]:
        """The variables of the question that were declared just as this one was, and of which nothing was seen."""
        return next((own for own in self.kinds if any(each is x for each in own)), [x])

    def is_news(self, what: str, x: Term) -> bool:
        """Whether that has yet to be said of the variable and its kin. It is then taken as said."""
        key = f"{what} {self.key(self.given(self.kin(x)[0]))}"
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
        """The first step to use them says that the law just found is written with these letters."""
        letters = [part for part in shown_parts(law) if isinstance(part, Letter) and part not in self._defined]
        self._recalled.append((Phrase("{}", (Call("~", self.given(subject), law),)), letters))

    def forget_letters(self) -> None:
        """What follows is in figures, so no law need be stated in letters."""
        self.unsaid = [each for each in self.unsaid if not any(isinstance(part, Law) for part in walk(*each.terms))]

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
        exact = self.shortened(self.exact(value))
        stays = is_brief(exact) if isinstance(exact, Number) else len(printing.text(exact)) <= _SHORT_FORM
        return exact if stays or self.is_symbolic(exact) else short(exact)

    def in_numbers(self, value: Term) -> list[Term]:
        """What follows a formula in other questions: their values put in, and then worked out."""
        if value.asks:
            return []
        sides, exact = self.worked(value), self.exact(value)
        if self.is_symbolic(exact):
            return [*sides, self.shortened(exact)]
        is_rounded = any(isinstance(part, Rounded) for part in shown_parts(*sides))
        return sides[1:] if is_rounded or (plain := self.shortened(exact)) is exact else [sides[1], plain]

    def shortened(self, exact: Term) -> Term:
        """A formula keeps its form unless that is much the longer. A number is worth no loading of SymPy."""
        if isinstance(exact, Number) or exact.asks or not (self.algebra or self.is_symbolic(exact)):
            return exact
        from derive.symbolic.shortening import shortened

        return shortened(exact, SLACK if self.is_symbolic(exact) else 0)

    def is_positive(self, term: Term) -> bool:
        with suppress(NotCovered):
            return self.sign(term) > 0
        return False

    @cached_property
    def has_symbols(self) -> bool:
        return any(isinstance(each, Symbol) and each.name not in self.values for each in self.model.names.values())

    @cached_property
    def has_decimals(self) -> bool:
        terms = [*model_terms(self.model), *(ask.term for ask in self.model.asks)]
        return len(terms) > _MANY or any(part.value.q > 1 for part in walk(*terms) if isinstance(part, Number))

    @cached_property
    def _is_normal(self) -> bool:
        families = (part.family for each in self.model.declarations.values() for part in each.law.components)
        return any(family and "Normal" in family.name for family in families)

    def _styled(self, term: Term) -> Term:
        """A book keeps to fractions unless its problem has decimals, or has normal measurements."""
        if self._is_normal:
            return in_decimals(term) if self.samples else term
        return term if self.has_decimals else as_fractions(term)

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
        if self._in_figures or any(event is not None for event in self.suppositions):
            return as_typed(term)
        if self.is_symbolic(term) and term.size <= 3 and not own:
            return as_typed(term)
        key = own or wishes[0], printing.code(term)
        if key not in self._letters:
            self._letters[key] = self._letter(own or self.name(*wishes), term)
        return self._letters[key]

    def _letter(self, name: str, term: Term) -> Letter:
        exact = self.exact(term)
        typed = is_call(term, "/") and isinstance(exact, Number) and is_number(term.parts[1], int(exact.value.q))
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
        if any(isinstance(part, Rounded) for part in shown_parts(middle)):
            middle = in_decimals(middle)
        if isinstance(exact, Over):
            return [general, last]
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
        for side in map(self._styled, sides):
            texts.setdefault(printing.text(side), side)
        kept = list(texts.values())[1:] or [sides[-1]]
        if len(kept) > 2 and sum(map(len, texts)) > _LONGEST_LINE + 30:
            del kept[-2]
        links, rounded = [], False
        for side in kept:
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
