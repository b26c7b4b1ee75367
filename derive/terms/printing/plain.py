"""Terms as plain Unicode."""

import re
from collections.abc import Iterable
from itertools import pairwise

from derive.terms.arithmetic import is_call
from derive.terms.core import Call, Number, Question, Term
from derive.terms.functions import NOTATIONS
from derive.terms.lettering import GREEK
from derive.terms.notation import Between, Letter, Over
from derive.terms.printing.language import ATOM, POWER, PRODUCT, Code, Printed

_MOST_SPELT, _HIGHEST_ROOT = 4, 100
_SUPERSCRIPTS = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")


def as_exponent(term: Term) -> Term:
    """A root is written as a fraction."""
    is_root = isinstance(term, Number) and term.value.p == 1 and 1 < term.value.q <= _HIGHEST_ROOT
    return 1 / Number(1 / term.value) if isinstance(term, Number) and is_root else term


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
        stem = name.partition("[")[0].rstrip("0123456789₀₁₂₃₄₅₆₇₈₉′")
        return GREEK.get(stem, stem) + name[len(stem) :]

    def _operator(self, name: str, parts: tuple[Term, ...]) -> Printed | None:
        """The sign of a leading number goes before the whole product."""
        if (
            name == "*"
            and isinstance(first := parts[0], Number)
            and first.value < 0
            and not isinstance(parts[-1], Number)
        ):
            return super()._operator("neg", (Call("*", type(first)(-first.value), *parts[1:]),))
        return super()._operator(name, parts)

    def _family(self, name: str, arguments: Iterable[tuple[str, Term]]) -> str:
        """A letter needs no key that only repeats it."""
        keyed = (("" if isinstance(value, Letter) and value.name == key else key, value) for key, value in arguments)
        return super()._family(name, keyed)

    def operands(self, parts: tuple[Term, ...]) -> list[str]:
        """An upper end is kept apart from a number that is added after it."""
        texts = super().operands(parts)
        for index, (part, after) in enumerate(pairwise(parts)):
            if isinstance(part, Between) and " to " in texts[index] and not isinstance(after, Between):
                texts[index] = self.bracket(texts[index])
        return texts

    def elided(self, texts: list[str], dots: str) -> list[str]:
        """Many terms that differ only in an index, which rises by 1, are shown by the first and the last."""
        if len(texts) <= _MOST_SPELT or not (index := re.search(r"(?<=\[)\d+(?=\])|(?<=_\{)\d+(?=\})", texts[0])):
            return texts
        start, pattern = int(index[0]), rf"(?<=\[){index[0]}(?=\])|(?<=_\{{){index[0]}(?=\}})"
        if any(re.sub(pattern, str(start + i), texts[0]) != text for i, text in enumerate(texts)):
            return texts
        return [texts[0], self.relation(dots), texts[-1]]

    def function(self, term: Call | Question) -> Printed:
        if term.name == "sqrt":
            return "√" + self(term.parts[0], ATOM), POWER
        if term.name in self.suffixes:
            return self(term.parts[0], ATOM) + self.suffixes[term.name], POWER
        return (f"|{self(term.parts[0])}|", ATOM) if term.name in ("abs", "det") else super().function(term)

    def times(self, factors: list[str]) -> str:
        return factors[0] + "".join(
            (" × " if re.match(r"\d|\(\d+/\d+\)", text) else " ") + text for text in factors[1:]
        )

    def over(self, top: Term, bottom: Term) -> Printed:
        """A quotient or a sum over values is bracketed above the bar too."""
        is_fraction = isinstance(top, Number) and "/" in self(top)
        if is_fraction or isinstance(top, Over) or is_call(top.parts[-1] if is_call(top, "*") else top, "/"):
            return f"{self.bracket(self(top))}/{self(bottom, POWER)}", PRODUCT
        return super().over(top, bottom)

    def power(self, base: Term, exponent: Term) -> Printed:
        text = self(exponent := as_exponent(exponent))
        return (
            (self(base, ATOM) + text.translate(_SUPERSCRIPTS), POWER)
            if text.isdigit()
            else super().power(base, exponent)
        )

    def operand(self, term: Term, at_least: int) -> str:
        return self.word("1") + self.bracket(self(term)) if term.is_event else self(term, at_least)

    def _as_factor(self, part: Term, is_last: bool) -> int:
        """A sum over values, or a quotient of products, may end a product without brackets."""
        is_quotient = isinstance(part, Call) and part.name == "/" and not isinstance(part.parts[0], Number)
        return PRODUCT if is_last and (isinstance(part, Over) or is_quotient) else POWER
