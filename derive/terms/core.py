"""The nodes of an expression. Python's operators build them, so `==` makes an event and terms hash by identity."""

from __future__ import annotations

import numbers
import re
from collections.abc import Callable, Iterator, Mapping
from decimal import Decimal
from fractions import Fraction
from functools import cached_property
from typing import Any, Generic, TypeAlias, TypeVar

from flint import fmpq, fmpz

from derive import limits
from derive.errors import InputError

T = TypeVar("T")
EVENTS = frozenset({"<", "<=", ">", ">=", "==", "!=", "and", "or", "not"})
NUMERAL = r"(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][-+−]?[0-9]+)?"
_SIGNED_NUMERAL = re.compile(f"[-+]?{NUMERAL}")
_PLAIN_NUMERAL = re.compile(r"-?[0-9]+\.?[0-9]*")


class Term:
    """`random`: it holds a random variable outside any question. `asks`: a question. `varies`: a column of rows."""

    parts: tuple[Term, ...] = ()
    depth, size, random, asks, varies = 0, 1, False, False, False
    respelt = ""  # how a name is typeset, where that turns on the model's other names

    def _hold(self, *parts: Term) -> None:
        self.parts = parts
        for part in parts:
            self.size += part.size
            if part.depth >= self.depth:
                self.depth = part.depth + 1
            self.random, self.asks = self.random or part.random, self.asks or part.asks
            if part.varies:
                self.varies = True
            if part.is_list or part.is_law:
                what = "a distribution" if part.is_law else "several numbers"
                raise InputError(f"this question gives {what}, so it cannot be part of an expression")
        if self.depth > limits.NESTING + 16:  # a family's formulas add a few levels of their own
            raise InputError(f"the expression is nested more than {limits.NESTING} deep, which is the limit")
        if self.size > limits.TERMS:
            raise InputError(f"written out, the expression has more than {limits.TERMS} terms, which is the limit")

    @property
    def is_event(self) -> bool:
        return False

    @property
    def is_list(self) -> bool:
        return False

    @property
    def is_law(self) -> bool:
        return False

    def __add__(self, other: Value) -> Term:
        return _chained("+", self, as_term(other))

    def __radd__(self, other: Value) -> Term:
        return as_term(other) + self

    def __sub__(self, other: Value) -> Term:
        return self + Call("neg", other)

    def __rsub__(self, other: Value) -> Term:
        return as_term(other) - self

    def __mul__(self, other: Value) -> Term:
        if not isinstance(other, Term | numbers.Number | fmpq):
            return NotImplemented  # a weight times a distribution
        return _chained("*", self, as_term(other))

    def __rmul__(self, other: Value) -> Term:
        return as_term(other) * self

    def __truediv__(self, other: Value) -> Term:
        return Call("/", self, other)

    def __rtruediv__(self, other: Value) -> Term:
        return Call("/", other, self)

    def __pow__(self, other: Value) -> Term:
        return Call("^", self, other)

    def __rpow__(self, other: Value) -> Term:
        return Call("^", other, self)

    def __neg__(self) -> Term:
        return Call("neg", self)

    def __abs__(self) -> Term:
        return Call("abs", self)

    def __lt__(self, other: Value) -> Term:
        return Call("<", self, other)

    def __le__(self, other: Value) -> Term:
        return Call("<=", self, other)

    def __gt__(self, other: Value) -> Term:
        return Call(">", self, other)

    def __ge__(self, other: Value) -> Term:
        return Call(">=", self, other)

    def __eq__(self, other: Value) -> Term:  # type: ignore[override]
        return Call("==", self, other)

    def __ne__(self, other: Value) -> Term:  # type: ignore[override]
        return Call("!=", self, other)

    def __and__(self, other: Term) -> Term:
        return Call("and", self, other)

    def __or__(self, other: Term) -> Term:
        return Call("or", self, other)

    def __invert__(self) -> Term:
        return Call("not", self)

    def __bool__(self) -> bool:
        raise InputError("an expression has no truth value in Python", mend="Write (0 < x) & (x < 1), with | and ~.")

    __hash__ = object.__hash__


Value: TypeAlias = Term | int | float | Fraction | Decimal | fmpq


class Number(Term):
    def __init__(self, value: fmpq) -> None:
        self.value = value


class Constant(Term):
    """`pi`, `inf`, or the argument of a density."""

    def __init__(self, name: str) -> None:
        self.name = name

    def __reduce__(self) -> str:
        """Terms are told apart by identity, so a constant is pickled by its name in this module."""
        return {"pi": "PI", "inf": "INFINITY", "x": "X"}[self.name]


class Symbol(Term):
    """A free name, strictly between its bounds."""

    def __init__(self, name: str, lower: fmpq | None = None, upper: fmpq | None = None) -> None:
        self.name, self.lower, self.upper = name, lower, upper


class Named(Term):
    """A constant or a transform that was given a name."""

    def __init__(self, name: str, meaning: Term) -> None:
        self.name, self.meaning = name, meaning
        self._hold(meaning)

    @property
    def is_event(self) -> bool:
        return self.meaning.is_event


class Variable(Term):
    """A random variable. Its model knows its distribution."""

    random = True

    def __init__(self, name: str) -> None:
        self.name = name


class Call(Term):
    """An operator or a function, applied. `+`, `*`, `and` and `or` take any number of parts."""

    def __init__(self, name: str, *operands: Value) -> None:
        self.name = name
        self._hold(*map(as_term, operands))
        if name in ("and", "or", "not") and not all(part.is_event for part in self.parts):
            raise InputError(f"`{name}` needs events, such as x > 0")

    @property
    def is_event(self) -> bool:
        return self.name in EVENTS


class Share(Call):
    """A part over its whole. It is 0, and not undefined, where the whole is 0."""

    def __init__(self, part: Term, whole: Term) -> None:
        super().__init__("/", part, whole)


class Question(Term):
    def __init__(self, name: str, *operands: Value) -> None:
        self.name = name
        self._hold(*map(as_term, operands))
        if name not in ("kl", "joint_mode") and any(part.random for part in self.parts[1:]):
            raise InputError(f"the second argument of {name} must be a constant, not a random variable")
        self.random, self.asks = False, True

    @property
    def is_list(self) -> bool:
        return self.name in ("medians", "interval", "hpd", "modes", "joint_mode")

    @property
    def is_law(self) -> bool:
        return self.name == "distribution"


class Conditional(Question):
    """A question about the model with one more observed `event` or, if there is none, with nothing observed."""

    def __init__(self, question: Question, event: Term | None) -> None:
        self.name, self.parts = "given", (question,) if event is None else (question, event)
        self.depth, self.size = max(part.depth for part in self.parts) + 1, sum(part.size for part in self.parts)
        self.asks = True

    @property
    def question(self) -> Question:
        assert isinstance(self.parts[0], Question)
        return self.parts[0]

    @property
    def event(self) -> Term | None:
        return self.parts[1] if self.parts[1:] else None

    @property
    def is_list(self) -> bool:
        return self.question.is_list

    @property
    def is_law(self) -> bool:
        return self.question.is_law


class Compound(Question):
    """A question that is short for its `meaning`, an expression in other questions."""

    def __init__(self, name: str, meaning: Callable[..., Term], *operands: Value) -> None:
        self.name, self._meaning = name, meaning
        self._hold(*map(as_term, operands))
        self.random, self.asks = False, True

    @cached_property
    def meaning(self) -> Term:
        return self._meaning(*self.parts)


PI, INFINITY, X = Constant("pi"), Constant("inf"), Constant("x")


def _chained(name: str, left: Term, right: Term) -> Term:
    return Call(name, *left.parts, right) if isinstance(left, Call) and left.name == name else Call(name, left, right)


def exact_decimal(text: str) -> fmpq:
    """The number that a decimal numeral stands for."""
    if len(text) < 100 and _PLAIN_NUMERAL.fullmatch(text):  # as nearly all of a large data file are
        whole, _, fraction = text.partition(".")
        return fmpq(int(whole + fraction), 10 ** len(fraction))
    if not _SIGNED_NUMERAL.fullmatch(text):
        raise InputError(f"{text[:40]!r} is not a number")
    figures, _, exponent = text.lower().replace("−", "-").partition("e")
    whole, _, fraction = figures.partition(".")
    if len(figures) > limits.NUMBER_LENGTH or len(exponent) > 20 or abs(int(exponent or 0)) > limits.NUMBER_LENGTH:
        raise InputError(f"a number may have at most {limits.NUMBER_LENGTH} digits, and an exponent of that size")
    units, shift = fmpz((whole + fraction).lstrip("+")), int(exponent or 0) - len(fraction)
    return fmpq(units, 10**-shift) if shift < 0 else fmpq(units * 10**shift)


def as_term(value: Value) -> Term:
    """A float means the decimal that it prints as."""
    if isinstance(value, Term):
        return value
    if isinstance(value, int | fmpq | fmpz):
        return Number(fmpq(value))
    if isinstance(value, numbers.Rational):
        return Number(fmpq(int(value.numerator), int(value.denominator)))
    if not isinstance(value, numbers.Real | Decimal):
        kind = type(value).__name__.lower()
        stem = getattr(value, "name", "x")
        mend = (
            f"Give it an index, as in {stem}[1], or {stem}[i] with `for i in 1:n`."
            if kind in ("list", "vector")
            else None
        )
        raise InputError(f"a number or an expression is needed here, not a {kind}", mend=mend)
    if abs(value) == float("inf"):
        return INFINITY if value > 0 else -INFINITY
    return Number(exact_decimal(str(value)))


def walk(*terms: Term) -> Iterator[Term]:
    """Each distinct part, once."""
    seen, pending = set(), list(reversed(terms))
    while pending:
        if (term := pending.pop()) not in seen:
            seen.add(term)
            yield term
            pending += reversed(term.parts)


class Interpreter(Generic[T]):
    """Gives terms a meaning in some arithmetic. A shared part is computed once; `known` holds the leaves."""

    operations: Mapping[str, Callable[..., Any]]

    def __init__(self, known: Mapping[Term, T]) -> None:
        self.known = dict(known)

    def __call__(self, term: Term) -> T:
        if term not in self.known:
            self.known[term] = self.compute(term)
        return self.known[term]

    def compute(self, term: Term) -> T:
        if isinstance(term, Named):
            return self(term.meaning)
        assert isinstance(term, Call), term
        result: T = self.operations[term.name](*map(self, term.parts))
        return result
