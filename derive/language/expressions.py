"""Reading one expression, by recursive descent. Text is only ever matched against the vocabulary, never run."""

import inspect
from collections import ChainMap
from collections.abc import Callable, Mapping
from functools import cache
from itertools import islice, takewhile
from typing import Any

from derive.errors import InputError, UnknownName
from derive.families import DISTRIBUTIONS, VECTOR_LAWS
from derive.families.family import Ambiguous, Distribution, mixture
from derive.language import hints
from derive.language.cursor import ROUND_BRACKETS
from derive.language.data import Datum, datum, item, items
from derive.language.loops import LOOP_FORM, Repeater, by_row
from derive.language.tokens import Source, Token
from derive.terms.columns import PerRow, gathered
from derive.terms.core import INFINITY, PI, Call, Number, Term, Variable, X, as_term, exact_decimal
from derive.terms.functions import FUNCTIONS
from derive.terms.questions import QUESTIONS
from derive.terms.vectors import Index, Vector

KEYWORDS = frozenset(["observe", "symbol", "and", "or", "not"])
_CONSTANTS = {"pi": PI, "π": PI, "inf": INFINITY, "∞": INFINITY}
_CALLABLE: Mapping[str, Callable[..., Any]] = ChainMap(FUNCTIONS, QUESTIONS, DISTRIBUTIONS, VECTOR_LAWS)  # type: ignore[arg-type]
_ALIASES = {"Φ": "Phi", "φ": "phi", "Γ": "gamma", "ψ": "digamma", "N": "Normal", "ln": "log", "Pr": "P"}
_COMPARISONS = ("<", "<=", ">", ">=", "==", "!=")
_NOT_FUNCTIONS = {"for": LOOP_FORM} | dict.fromkeys(("length", "size", "nrow", "rows"), "Write len(x).")
_OF_EVENTS = ("P", "bayes_factor")
_signature = cache(inspect.signature)


class Reader(Repeater):
    """A value is a term, a distribution, a list or a dictionary."""

    def __init__(self, source: Source, names: Mapping[str, object], data: Mapping[str, Datum]) -> None:
        super().__init__(source)
        self.names, self.data = names, data
        self.declaring = ""  # the name on the left of `~`
        self.declared: dict[Index, tuple[int, Variable]] = {}  # its elements in the rows being read, each with its row
        self._wants_event = False  # where one is expected, `=` compares

    def expression(self) -> Any:
        with self._nested():
            return self._joined("or", lambda: self._joined("and", self._negation))

    def _joined(self, word: str, read: Callable[[], Any]) -> Any:
        parts = [read()]
        while self.take(word):
            parts.append(read())
        return Call(word, *parts) if len(parts) > 1 else parts[0]

    def _negation(self) -> Any:
        if self.take("not"):
            with self._nested():
                return Call("not", self._negation())
        left, links = self.sum(), []
        while sign := self.take(*_COMPARISONS, *["="] * self._wants_event):
            links.append(Call("==" if sign.text == "=" else sign.text, left, right := self.sum()))
            left = right
        return Call("and", *links) if len(links) > 1 else links[0] if links else left

    def sum(self) -> Any:
        parts = [self._product()]
        while sign := self.take("+", "-"):
            part = self._product()
            parts.append(part if sign.text == "+" else Call("neg", part))
        if len(parts) == 1:
            return parts[0]
        return mixture(parts) if any(isinstance(part, Distribution) for part in parts) else Call("+", *parts)

    def _product(self) -> Any:
        factors = [self._signed()]
        while sign := self.take("*", "/"):
            factor = self._signed()
            factors = [*factors, factor] if sign.text == "*" else [_multiplied(factors, factor)]
        return _multiplied(factors)

    def _signed(self) -> Any:
        if not (sign := self.take("-", "+", "√")):
            return self._power()
        with self._nested():
            value = self._signed()
            if sign.text == "-" and isinstance(value, Number):
                return Number(-value.value)
            if sign.text == "-" and isinstance(value, PerRow) and value.is_numeric:
                return PerRow([-entry for entry in value.entries])
            return value if sign.text == "+" else Call("neg" if sign.text == "-" else "sqrt", value)

    def _power(self) -> Any:
        value = self._primary()
        if (token := self.next).kind == "raised":
            self.index += 1
            value = Call("^", value, Number(exact_decimal(token.text)))
        if self.take("^"):
            with self._nested():
                return Call("^", value, self._signed())
        return value

    def _primary(self) -> Any:
        token = self.next
        if token.kind == "number":
            self.index += 1
            value = exact_decimal(token.text)
            return Number(value / 100 if self.take("%") else value)
        if token.kind == "fraction":
            self.index += 1
            above, below = map(exact_decimal, token.text.split("⁄"))
            return Number(above / below)
        if token.kind == "name" and token.text not in KEYWORDS:
            self.index += 1
            if _ALIASES.get(token.text, token.text) == "Phi" and self.next[:2] == ("raised", "-1"):
                self.index += 1
                token = token._replace(text="Phi_inv")
            if self.next.text == "(":
                return self._over_a_list(token) if token.text in ("sum", "len") else self._call(token)
            return self._element(token) if self.next.text == "[" else self._name(token)
        if self.take("("):
            value = self.expression()
            self.expect(")")
            return value
        if self.take("["):
            if self.is_at_a_loop:
                return self._repeated("]")
            return list(self.items("]", self.expression))
        if self.take("{"):
            return dict(self.items("}", self._pair))
        raise self.unexpected("a number, a name or a bracket")

    def _pair(self) -> tuple[Term, Term]:
        key = Call("+", self.expression())  # a new object, so that a name given twice stays two keys
        self.expect(":")
        return key, as_term(self.expression())

    def _repeated(self, closing: str) -> list[Any]:
        values = [self.expression() for _ in self.repeats()]
        self.expect(closing)
        return values

    def _over_a_list(self, token: Token) -> Term:
        """`sum` and `len`, of a list or of an expression with its `for`."""
        self.expect("(")
        if self.is_at_a_loop:
            values = self._repeated(")")
        elif self._is_of_data(token.text):
            with self.placing(self.next.start):
                values = datum(self.data, self.next.text)
            self.index += 2
        else:
            values = self.expression()
            self.expect(")")
        with self.placing(token.start):
            if not isinstance(values, list | Vector):
                raise InputError(f"{token.text} needs a list", mend=f"Write {token.text}(x[i] for i in 1:n).")
            return as_term(len(values)) if token.text == "len" else Call("+", *values) if len(values) else as_term(0)

    def _is_of_data(self, function: str) -> bool:
        """len(y) is the data's, however much of y is declared; and so is sum(y), as y is being declared."""
        name = self.next.text
        return (
            name in self.data
            and self.tokens[self.index + 1].text == ")"
            and (function == "len" or name == self.declaring)
        )

    def _element(self, token: Token) -> object:
        stem = token.text
        if stem not in self.names and stem not in self.data and stem != self.declaring:
            self._name(token)
        indices = self.indices()
        whole = self.names.get(stem, Vector(stem) if stem == self.declaring else None)
        with self.placing(token.start):
            if not isinstance(whole, Vector):
                found = items(datum(self.data, stem) if whole is None else whole, stem, indices)
            else:
                each = by_row(indices)
                each *= self.rows // len(each) if stem == self.declaring else 1
                found = [self._of_vector(whole, index, row) for row, index in enumerate(each)]
            return gathered(found) if found[1:] else item(found[0], stem, ())

    def _of_vector(self, vector: Vector, index: Index, row: int) -> object:
        if index in vector.elements:
            return vector.elements[index]
        if vector.name == self.declaring and (own := self.declared.get(index)) and own[0] <= row:
            return X if own[0] == row else own[1]  # inside a Density, the name being defined is its argument
        if vector.name in self.data:  # as an autoregression's first value is
            return item(datum(self.data, vector.name), vector.name, index)
        return vector[index]

    def _name(self, token: Token) -> object:
        if token.text in self._counters:
            return self.counter(token.text)
        if token.text == self.declaring and () in self.declared and token.text not in self.names:
            return X
        if token.text in self.names:
            return self.names[token.text]
        if token.text in self.data:
            with self.placing(token.start):
                return item(datum(self.data, token.text), token.text, ())
        if token.text in _CONSTANTS:
            return _CONSTANTS[token.text]
        place = self.source.place(token.start, token.stop)
        if token.text in _CALLABLE and self.next.kind == "end":
            raise InputError(f"{token.text} needs its arguments", place, f"Write {usage(token.text)}.")
        if self.next.text in ("[", "{") and token.text in (*_CALLABLE, *_ALIASES, "E", "Var"):
            raise InputError(f"`{self.next.text}` cannot follow {token.text}", place, ROUND_BRACKETS)
        raise UnknownName(token.text, place, self._how_to_define(token.text))

    def _how_to_define(self, name: str) -> str:
        rest = self.tokens[self.index :]
        if self.source.text.startswith("<-", self.next.start):
            return f"Define it with =, as in {name} = 3."
        if self.tokens[self.index - 2].text == "[" and self.next.text in ("]", ",") and len(name) == 1:
            return f"Define it, or end the statement with its range: for {name} in 1:n."
        if self.next.text == "|" and "~" in (token.text for token in takewhile(lambda t: t.kind != "end", rest)):
            return f"Leave out the bar and what it conditions on: write {name} ~ ..., with those in the parameters."
        for end, defined, sign in zip(rest, rest[1:], rest[2:], strict=False):
            if end.kind == "end" and defined.text == name and sign.text in ("=", "~"):
                return f"Its definition, on line {self.source.place(*defined[2:]).line}, must come before this use."
        before = {token.text for token in takewhile(lambda t: t.kind != "end", reversed(self.tokens[: self.index]))}
        if self.declaring and before & {"Density", "Mass"} and name in ("x", self.declaring.swapcase()):
            return f"The formula's argument is the name that is being declared: write {self.declaring} for {name}."
        return hints.for_name(
            name, [*(each for each in self.names if "[" not in each), *self.data, "pi", "inf"]
        ) or "Define it before its first use." + f" The data has {', '.join(islice(self.data, 20))}." * bool(self.data)

    def _call(self, token: Token) -> object:
        name = _ALIASES.get(token.text, token.text)
        if name not in _CALLABLE:
            mend = "To multiply, write *." if name in self.names else hints.for_call(name, list(_CALLABLE))
            mend = _NOT_FUNCTIONS.get(name, mend)
            raise InputError(f"there is no function or distribution {name}", self.source.place(*token[2:]), mend)
        self.expect("(")
        over_a_list = name in ("min", "max")
        arguments: list[tuple[str | None, Any, str]]
        arguments = (
            [(None, self._repeated(")"), "")] if over_a_list and self.index in self._loops else self._arguments(name)
        )
        if over_a_list and len(arguments) == 1 and isinstance(listed := arguments[0][1], list | Vector):
            arguments = [(None, value, "") for value in [*listed] * (2 if len(listed) == 1 else 1)]
        positional = [value for key, value, _ in arguments if key is None]
        named = {key: value for key, value, _ in arguments if key is not None}
        place = self.since(token.start)
        try:
            if len(positional) + len(named) < len(arguments) or "unnamed" in named:
                raise TypeError("a parameter is given twice")
            if unknown := [key for key in named if key not in _signature(_CALLABLE[name]).parameters]:
                raise TypeError(f"there is no parameter {unknown[0]}")
            _signature(_CALLABLE[name]).bind(*positional, **named)
        except TypeError as error:
            raise InputError(f"{name}: {error}", place, f"Write {usage(name)}.") from None
        with self.placing(token.start):
            try:
                return _CALLABLE[name](*positional, **named)
            except Ambiguous as error:
                *before, last = (text for _, _, text in arguments)
                readings = (f"{name}({', '.join([*before, f'{key}={last}'])})" for key in error.readings)
                raise InputError(error.cause, place, f"Write {' or '.join(readings)}.") from None

    def _arguments(self, name: str) -> list[tuple[str | None, Any, str]]:
        """Up to the closing bracket. What follows a question's bar is its argument `given`."""
        outer, self._wants_event = self._wants_event, name in _OF_EVENTS
        arguments = []
        while self.next.text != ")" and not (name in QUESTIONS and self.next.text == "|"):
            arguments.append(self._argument())
            if not self.take(",") and self.next.text != ")" and not (name in QUESTIONS and self.next.text == "|"):
                raise self.unexpected("`,` or `)`")
        if self.take("|"):
            self._wants_event, start = True, self.next.start
            events = [self.expression()]
            while self.take(","):
                events.append(self.expression())
            with self.placing(start):
                arguments.append(("given", Call("and", *events) if events[1:] else events[0], ""))
        self.expect(")")
        self._wants_event = outer
        return arguments

    def _argument(self) -> tuple[str | None, Any, str]:
        start, key = self.next.start, None
        if self.next.kind == "name":
            sign = self.index + 1 + (self.tokens[self.index + 1].kind == "raised")  # σ² is a name here
            if self.tokens[sign].text == "=" and not self._wants_event:
                key = self.next.text if sign == self.index + 1 else self.source.text[start : self.tokens[sign - 1].stop]
                self.index = sign + 1
        return key, self.expression(), self.text_since(start)


def _multiplied(factors: list[Any], divisor: Any = None) -> Any:
    laws = [factor for factor in factors if isinstance(factor, Distribution)]
    if len(laws) != 1:
        value = Call("*", *factors) if len(factors) > 1 else factors[0]
        return value if divisor is None else Call("/", value, divisor)
    weights = [factor for factor in factors if factor is not laws[0]]
    law = laws[0] * _multiplied(weights) if weights else laws[0]
    return law if divisor is None else law / divisor


def usage(name: str) -> str:
    """As in `Normal(mean, sd= | var= | precision=)`."""
    parameters = [p for p in _signature(_CALLABLE[name]).parameters.values() if p.name not in ("unnamed", "given")]
    words = ["..." if p.kind is p.VAR_POSITIONAL else p.name for p in parameters if p.kind is not p.KEYWORD_ONLY]
    named = [p for p in parameters if p.kind is p.KEYWORD_ONLY]
    choices = (", " if all(p.default is p.empty for p in named) else " | ").join(f"{p.name}=" for p in named)
    return f"{name}({', '.join(words + [choices] * bool(choices))})"
