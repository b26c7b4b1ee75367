"""Reading one expression, by recursive descent. Text is only ever matched against the vocabulary, never run."""

import inspect
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from itertools import takewhile
from typing import Any

from derive import limits
from derive.errors import InputError, Place, UnknownName
from derive.families import DISTRIBUTIONS
from derive.families.family import Ambiguous, Distribution, mixture
from derive.language import hints
from derive.language.tokens import Source, Token
from derive.terms.core import INFINITY, PI, Call, Number, Term, as_term, exact_decimal
from derive.terms.functions import FUNCTIONS
from derive.terms.questions import QUESTIONS

KEYWORDS = frozenset(["observe", "symbol", "and", "or", "not"])
_CONSTANTS = {"pi": PI, "π": PI, "inf": INFINITY, "∞": INFINITY}
_CALLABLE: dict[str, Callable[..., Any]] = {**FUNCTIONS, **QUESTIONS, **DISTRIBUTIONS}
_ALIASES = {"Φ": "Phi", "φ": "phi", "Γ": "gamma", "ψ": "digamma", "N": "Normal", "ln": "log", "Pr": "P"}
_COMPARISONS = ("<", "<=", ">", ">=", "==", "!=")
_ROUND_BRACKETS = "A function or a question takes round brackets, as in mean(x)."
_MENDS = {
    "=": "To compare, write ==.",
    "|": "To condition, add a statement such as observe x > 0. For a magnitude, write abs(x).",
    "[": f"{_ROUND_BRACKETS} For a subscript, write x1 or x₁.",
    ",": "Write a decimal with a point, and one statement to a line.",
}
_signature = cache(inspect.signature)


class Reader:
    """A value is a term, a distribution, a list or a dictionary."""

    def __init__(self, source: Source, names: Mapping[str, object]) -> None:
        self.source, self.names = source, names
        self.tokens, self.index, self._depth = source.tokens(), 0, 0

    @property
    def next(self) -> Token:
        return self.tokens[self.index]

    def take(self, *texts: str) -> Token | None:
        if (token := self.tokens[self.index]).text not in texts:
            return None
        self.index += 1
        return token

    def expect(self, text: str) -> None:
        if not self.take(text):
            raise self.unexpected(f"`{text}`")

    def unexpected(self, wanted: str) -> InputError:
        token = self.next
        found = "the end of the statement" if token.kind == "end" else f"`{token.text[:30]}`"
        before = self.tokens[self.index - 1]
        juxtaposed = (token.kind in ("name", "number", "fraction") or token.text == "(") and (
            before.kind != "sign" or before.text == ")"
        )
        mend = "To multiply, write *." if juxtaposed and before.kind != "end" else _MENDS.get(token.text)
        return InputError(f"expected {wanted}, but found {found}", self.source.place(token.start, token.stop), mend)

    def since(self, start: int) -> Place:
        return self.source.place(start, self.tokens[self.index - 1].stop)

    def text_since(self, start: int) -> str:
        return self.source.text[start : self.tokens[self.index - 1].stop]

    @contextmanager
    def placing(self, start: int) -> Iterator[None]:
        """An error from the typed objects, which know no text, is placed at what has been read from `start`."""
        try:
            yield
        except InputError as error:
            if error.place:
                raise
            raise InputError(error.cause, self.since(start), error.mend) from None

    def expression(self) -> Any:
        with self._nested():
            return self._joined("or", lambda: self._joined("and", self._negation))

    @contextmanager
    def _nested(self) -> Iterator[None]:
        self._depth += 1
        if self._depth > limits.NESTING:
            cause = f"the expression is nested more than {limits.NESTING} deep, which is the limit"
            raise InputError(cause, self.source.place(self.next.start, self.next.stop))
        with self.placing(self.next.start):
            yield
        self._depth -= 1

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
        while sign := self.take(*_COMPARISONS):
            links.append(Call(sign.text, left, right := self.sum()))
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
            return self._call(token) if self.next.text == "(" else self._name(token)
        if self.take("("):
            value = self.expression()
            self.expect(")")
            return value
        if self.take("["):
            return list(self.items("]", self.expression))
        if self.take("{"):
            return dict(self.items("}", self._pair))
        raise self.unexpected("a number, a name or a bracket")

    def items(self, closing: str, read: Callable[[], Any]) -> Iterator[Any]:
        while not self.take(closing):
            yield read()
            if not self.take(",") and self.next.text != closing:
                raise self.unexpected(f"`,` or `{closing}`")

    def _pair(self) -> tuple[Term, Term]:
        key = Call("+", self.expression())  # a new object, so that a name given twice stays two keys
        self.expect(":")
        return key, as_term(self.expression())

    def _name(self, token: Token) -> object:
        for names in (self.names, _CONSTANTS):
            if token.text in names:
                return names[token.text]
        place = self.source.place(token.start, token.stop)
        if token.text in _CALLABLE and self.next.kind == "end":
            raise InputError(f"{token.text} needs its arguments", place, f"Write {usage(token.text)}.")
        if self.next.text in ("[", "{") and token.text in (*_CALLABLE, *_ALIASES, "E", "Var"):
            raise InputError(f"`{self.next.text}` cannot follow {token.text}", place, _ROUND_BRACKETS)
        raise UnknownName(token.text, place, self._how_to_define(token.text))

    def _how_to_define(self, name: str) -> str:
        rest = self.tokens[self.index :]
        if self.source.text.startswith("<-", self.next.start):
            return f"Define it with =, as in {name} = 3."
        if self.next.text == "|" and "~" in (token.text for token in takewhile(lambda t: t.kind != "end", rest)):
            return f"Leave out the bar and what it conditions on: write {name} ~ ..., with those in the parameters."
        for end, defined, sign in zip(rest, rest[1:], rest[2:], strict=False):
            if end.kind == "end" and defined.text == name and sign.text in ("=", "~"):
                return f"Its definition, on line {self.source.place(*defined[2:]).line}, must come before this use."
        return hints.for_name(name, [*self.names, "pi", "inf"]) or "Define it before its first use."

    def _call(self, token: Token) -> object:
        name = _ALIASES.get(token.text, token.text)
        if name not in _CALLABLE:
            mend = "To multiply, write *." if name in self.names else hints.for_call(name, list(_CALLABLE))
            raise InputError(f"there is no function or distribution {name}", self.source.place(*token[2:]), mend)
        self.expect("(")
        arguments = list(self.items(")", self._argument))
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

    def _argument(self) -> tuple[str | None, Any, str]:
        start, key = self.next.start, None
        if self.next.kind == "name":
            sign = self.index + 1 + (self.tokens[self.index + 1].kind == "raised")  # σ² is a name here
            if self.tokens[sign].text == "=" and not self._is_comparison():
                key = self.next.text if sign == self.index + 1 else self.source.text[start : self.tokens[sign - 1].stop]
                self.index = sign + 1
        return key, self.expression(), self.text_since(start)

    def _is_comparison(self) -> bool:
        """As in P(k = 2), where a keyword is not what was meant."""
        return _ALIASES.get(name := self.tokens[self.index - 2].text, name) == "P"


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
    parameters = [p for p in _signature(_CALLABLE[name]).parameters.values() if p.name != "unnamed"]
    words = ["..." if p.kind is p.VAR_POSITIONAL else p.name for p in parameters if p.kind is not p.KEYWORD_ONLY]
    choices = " | ".join(f"{p.name}=" for p in parameters if p.kind is p.KEYWORD_ONLY)
    return f"{name}({', '.join(words + [choices] * bool(choices))})"
