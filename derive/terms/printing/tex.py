"""Terms as TeX, for LaTeX and for Markdown."""

import re
from copy import copy
from itertools import pairwise

from derive.terms.core import Call, Question, Term
from derive.terms.functions import NOTATIONS
from derive.terms.lettering import escape_latex, name_in_math
from derive.terms.notation import Label, Over
from derive.terms.printing.language import ATOM, OR, POWER, PRODUCT, Printed, index_of
from derive.terms.printing.plain import Book, Text, as_exponent

_SMALL = 16  # characters of an exponent


class Latex(Book):
    suffixes = {"factorial": "!", "transpose": r"^{\top}", "inverse": "^{-1}"}  # noqa: RUF012
    bars = r"\left|", r"\right|"
    before_differential = r"\,"
    slashes = False  # whether a fraction stays on the line
    words = {  # noqa: RUF012
        **{name: each.latex for name, each in NOTATIONS.items() if each.latex},
        "lower_gamma": r"\gamma",
        "pi": r"\pi",
        "inf": r"\infty",
        "<=": r"\le",
        ">=": r"\ge",
        "==": "=",
        "!=": r"\ne",
        "<": "<",
        ">": ">",
        "~": r"\sim",
        "⋯": r"\cdots",
        "…": r"\ldots",
        "≈": r"\approx",
        "∝": r"\propto",
        "±": r"\pm",
        "p": "p",
        "f": "f",
        "|": r"\mid",
        "and": r"\text{ and }",
        "or": r"\text{ or }",
        "not": r"\text{not }",
        "1": r"\mathbf{1}",
        "P": "P",
        "E": r"\mathrm{E}",
        "x": "x",
    }

    next_row = r" \\ "

    def _print(self, term: Term) -> Printed:
        if not (isinstance(term, Label) and term.template.startswith("[[")):
            return super()._print(term)
        rows = term.template[2:-2].replace("], [", self.next_row).replace(", ", " & ").format(*map(self, term.shown))
        return rf"\begin{{pmatrix}} {rows} \end{{pmatrix}}", ATOM

    def word(self, name: str) -> str:
        return self.words.get(name) or rf"\operatorname{{{escape_latex(name)}}}"

    def bracket(self, text: str) -> str:
        return rf"\left({text}\right)" if re.search(r"\\(frac|int|binom|sum)", text) else f"({text})"

    def square(self, text: str) -> str:
        return rf"\left[{text}\right]"

    def name(self, name: str) -> str:
        return name_in_math(name, lambda word: rf"\textit{{{escape_latex(word)}}}")

    def prose(self, text: str) -> str:
        text = re.sub(r"[A-Za-z]{2,}", lambda word: rf"\mathrm{{{word[0]}}}", text)
        text = re.sub(r" *([|×,;]) *", lambda sign: {"|": "\\mid\t", "×": "\\times\t"}.get(sign[1], sign[0]), text)
        text = re.sub(r"^(\w)′", r"\1'", text)
        return text.replace(" ", r"\ ").replace("\t", " ").replace("≤", r"\le ").replace("≥", r"\ge ")

    def numeral(self, text: str) -> Printed:
        figures, _, exponent = text.partition("e")
        return (rf"{figures} \times 10^{{{exponent}}}", PRODUCT) if exponent else (text, ATOM)

    def function(self, term: Call | Question) -> Printed:
        if term.name == "sqrt":
            return rf"\sqrt{{{self(term.parts[0])}}}", POWER
        if term.name == "exp":
            return self.apply("exp", [self._raised(term.parts[0])])
        if term.name in ("abs", "det"):
            return self(term.parts[0]).join(self.bars), ATOM
        if term.name == "choose":
            return rf"\binom{{{self(term.parts[0])}}}{{{self(term.parts[1])}}}", ATOM
        return super().function(term)

    def times(self, factors: list[str]) -> str:
        return factors[0] + "".join(
            (r" \times " if re.match(r"\d|\\frac\{\d", after) else self.gap(before, after)) + after
            for before, after in pairwise(factors)
        )

    def gap(self, before: str, after: str) -> str:
        return r"\,"

    def subscripted(self, letter: str, index: str) -> str:
        return f"{letter}_{{{index}}}"

    def limits(self, lower: str, upper: str) -> str:
        return f"_{{{lower}}}^{{{upper}}}"

    def indexed(self, name: str) -> str:
        text = self.name(name)
        return (f"{{{text}}}" if "_" in text else text) + "_ i"

    def big_sign(self, term: Over) -> str:
        sign = r"\sum" if term.operation == "+" else r"\prod"
        return sign + ("_{{{} = {}}}^{{{}}}".format(*map(self, term.index)) if term.index else "_" + index_of(term))

    def over(self, top: Term, bottom: Term) -> Printed:
        if self.slashes:
            return super().over(top, bottom)
        return rf"\frac{{{self.operand(top, OR)}}}{{{self(bottom)}}}", POWER

    def power(self, base: Term, exponent: Term) -> Printed:
        return f"{self.base(base)}^{{{self._raised(as_exponent(exponent))}}}", POWER

    def _raised(self, exponent: Term) -> str:
        """A book sets one small fraction in an exponent with a slash."""
        if (text := self(exponent)).count(r"\frac") != 1 or len(Text()(exponent)) > _SMALL:
            return text
        slashed = copy(self)
        slashed.slashes = True
        return slashed(exponent)

    def sum_sign(self, over: str) -> str:
        return rf"\sum_{{{over}}}"

    def integral_sign(self, *ends: Term) -> str:
        return r"\int" + (self.limits(*map(self, ends)) if ends else "")


class MarkdownMath(Latex):
    """For `$...$`. GitHub reads Markdown there first, and allows only some commands.

    So no backslash stands before punctuation, no bar can end a table's cell, and no underscore can open emphasis.
    """

    bars = r"\left\lvert ", r"\right\rvert"
    before_differential = r"\ "
    next_row = r" \cr "

    def word(self, name: str) -> str:
        return self.words.get(name) or _in_font("mathrm", name)

    def name(self, name: str) -> str:
        return name_in_math(name, lambda word: _in_font("textit", word)).replace("}_{", "}_ {")

    def gap(self, before: str, after: str) -> str:
        """There is no thin space to keep words apart."""
        word = r"\\(?:textit|mathrm)\{[^{}]{2,}\}"
        return r" \cdot " if re.match(word, after) or re.search(word + "$", before) else " "


def _in_font(command: str, word: str) -> str:
    return r"\underline{\ }".join(rf"\{command}{{{part}}}" * bool(part) for part in word.split("_"))
