"""Terms as plain Unicode."""

import re
from collections.abc import Iterable
from unicodedata import normalize

from derive.terms.arithmetic import is_call
from derive.terms.arrays import Indexed
from derive.terms.core import Call, Named, Number, Question, Symbol, Term, Variable
from derive.terms.functions import NOTATIONS
from derive.terms.lettering import LOWERED, RAISED, name_in_text, shown_name
from derive.terms.notation import Label, Letter, Over, Running
from derive.terms.printing.language import ATOM, POWER, PRODUCT, SUM, Code, Printed

_MOST_SPELT, _HIGHEST_ROOT = 4, 100
_INDEX = re.compile(r"[₀-₉]+|(?<=\[)[0-9]+(?=\])|(?<=_\{)[0-9]+(?=\})")


def as_exponent(term: Term) -> Term:
    """A root is written as a fraction."""
    is_root = isinstance(term, Number) and term.value.p == 1 and 1 < term.value.q <= _HIGHEST_ROOT
    return 1 / Number(1 / term.value) if isinstance(term, Number) and is_root else term


def _is_a_numeral(term: Term) -> bool:
    """A number or a fraction with no sign, or a power or product of them. Among themselves these need no brackets."""
    if is_call(term, "^", "*"):
        return all(map(_is_a_numeral, term.parts))
    return all(isinstance(part, Number) and part.value >= 0 for part in (term.parts if is_call(term, "/") else [term]))


class Text(Code):
    suffixes = {"factorial": "!", "transpose": "ᵀ", "inverse": "⁻¹"}  # noqa: RUF012
    words = {  # noqa: RUF012
        "pi": "π",
        "inf": "∞",
        **{name: each.text for name, each in NOTATIONS.items() if each.text},
        "<=": "≤",
        ">=": "≥",
        "==": "=",
        "!=": "≠",
    }

    def name(self, name: str) -> str:
        return name_in_text(name)

    def _print(self, term: Term) -> Printed:
        return (self.name(term.respelt), ATOM) if term.respelt else super()._print(term)

    def _operator(self, name: str, parts: tuple[Term, ...]) -> Printed | None:
        """The sign of a leading number goes before the whole product or quotient."""
        if name in ("*", "/") and isinstance(first := parts[0], Number) and first.value < 0:
            if name == "/" or not isinstance(parts[-1], Number):
                return super()._operator("neg", (Call(name, type(first)(-first.value), *parts[1:]),))
        if name == "*" and all(map(_is_a_numeral, parts)):
            return self.times([self(part, PRODUCT) for part in parts]), PRODUCT
        if name == "/" and is_call(parts[0], "neg"):
            return super()._operator("neg", (Call(name, parts[0].parts[0], parts[1]),))
        if name == "sqrt" and isinstance(square := parts[0], Letter) and square.name.endswith("²"):
            return self.name(square.name[:-1]), ATOM
        if name == "±":
            return f"{self(parts[0], SUM)} {self.relation(name)} {self(parts[1], PRODUCT)}", SUM
        return super()._operator(name, parts)

    def _family(self, name: str, arguments: Iterable[tuple[str, Term]]) -> str:
        """A letter needs no key that only repeats it."""
        keyed = (
            ("" if isinstance(value, Letter | Symbol) and value.name == key else key, value) for key, value in arguments
        )
        return super()._family(name, keyed)

    def elided(self, texts: list[str], dots: str) -> list[str]:
        """Many terms that differ only in an index, which rises by 1, are shown by the first and the last."""
        if len(texts) <= _MOST_SPELT or not (first := _INDEX.search(texts[0])):
            return texts
        start, style = int(normalize("NFKC", first[0])), {} if first[0].isascii() else LOWERED

        def at(place: int) -> str:
            return _INDEX.sub(lambda own: str(place).translate(style) if own[0] == first[0] else own[0], texts[0])

        if any(at(place) != text for place, text in enumerate(texts, start)):
            return texts
        return [texts[0], self.relation(dots), texts[-1]]

    def function(self, term: Call | Question) -> Printed:
        if term.name == "sqrt":
            is_applied = isinstance(radicand := term.parts[0], Call) and not is_call(radicand, "abs")
            return "√" + (self.bracket(self(radicand)) if is_applied else self(radicand, ATOM)), POWER
        if term.name in self.suffixes:
            return self(term.parts[0], ATOM) + self.suffixes[term.name], POWER
        return (f"|{self(term.parts[0])}|", ATOM) if term.name in ("abs", "det") else super().function(term)

    def times(self, factors: list[str]) -> str:
        return factors[0] + "".join((" × " if re.match(r"\d|\(\d+/", text) else " ") + text for text in factors[1:])

    def over(self, top: Term, bottom: Term) -> Printed:
        """A quotient or a sum over values is bracketed above the bar too."""
        has_a_fraction = _is_a_numeral(top) and not is_call(top, "^") and "/" in self(top)
        if has_a_fraction or isinstance(top, Over) or is_call(top.parts[-1] if is_call(top, "*") else top, "/"):
            return f"{self.bracket(self(top))}/{self(bottom, POWER)}", PRODUCT
        return super().over(top, bottom)

    def power(self, base: Term, exponent: Term) -> Printed:
        text = self(exponent := as_exponent(exponent))
        raised = text.translate(RAISED) if text.isdigit() else "^" + self(exponent, ATOM)
        return self.base(base) + raised, POWER

    def base(self, term: Term) -> str:
        """A name such as σ² or Σy is bracketed before it is raised to a power."""
        term = term.shown[0] if isinstance(term, Label) and term.template == "{}" else term
        name = name_in_text(shown_name(term)) if isinstance(term, Symbol | Named | Variable | Running | Indexed) else ""
        return self.bracket(self(term)) if name.endswith("²") or (name[1:] and name[0] == "Σ") else self(term, ATOM)

    def operand(self, term: Term, at_least: int) -> str:
        return self.word("1") + self.bracket(self(term)) if term.is_event else self(term, at_least)

    def _as_factor(self, part: Term, is_last: bool) -> int:
        """A sum over values, or a quotient of products, may end a product without brackets."""
        is_quotient = isinstance(part, Call) and part.name == "/" and not isinstance(part.parts[0], Number)
        return PRODUCT if is_last and (isinstance(part, Over) or is_quotient) else POWER


class Book(Text):
    """With a book's letters for the incomplete functions. They need defining, so they are for use with steps."""

    words = Text.words | {"gammainc_upper": NOTATIONS["gammainc_upper"].latex, "lower_gamma": "γ"}

    def function(self, term: Call | Question) -> Printed:
        if term.name == "gammainc":  # its own letter, P, would be taken for a probability
            return self._print(Call("lower_gamma", *term.parts) / Call("gamma", term.parts[0]))
        if term.name == "betainc_upper":
            return self._print(1 - Call("betainc", *term.parts))
        if term.name == "betainc":
            *shapes, at = map(self, term.parts)
            return self.subscripted("I", at) + self.bracket(", ".join(shapes)), ATOM
        return super().function(term)
