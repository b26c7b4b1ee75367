"""Terms as model text, as plain Unicode, and as TeX. Each style brackets by the same precedences."""

import re
from collections.abc import Iterable
from itertools import pairwise

from flint import fmpq

from derive.terms.arithmetic import product
from derive.terms.arrays import Indexed, Integral, Peak
from derive.terms.core import Call, Conditional, Constant, Named, Number, Question, Symbol, Term, Variable
from derive.terms.functions import NOTATIONS
from derive.terms.lettering import GREEK, SUBSCRIPTS, escape_latex, name_in_math
from derive.terms.notation import Between, Column, Draw, Figure, Given, Item, Label, Law, Mean, Over, Rounded, Running
from verify import with_point

OR, AND, COMPARISON, SUM, PRODUCT, POWER, ATOM = range(7)
Printed = tuple[str, int]  # with the precedence of its outermost operator
_MOST_SPELT = 4
_SUPERSCRIPTS = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")


def decimal(value: fmpq, always: bool = False) -> str | None:
    """A positive number as a decimal, unless it has none or, if not `always`, reads better as a fraction."""
    if value.q == 1:
        return _shortened(str(value.p), 0)
    places = value.q.bit_length()
    scaled = value * fmpq(10) ** places
    if scaled.q != 1 or (value.q in (2, 4, 8) and not always):
        return None
    text = _shortened(str(scaled.p), places)
    return text if always or len(text) <= len(str(value.p)) + len(str(value.q)) + 2 else None


def _shortened(figures: str, places: int) -> str:
    kept = figures.rstrip("0") or "0"
    point = len(figures) - places
    if point - len(kept) > 8 or point < -5:
        return with_point(kept, 1) + f"e{point - 1}"
    return with_point(kept, point)


class Code:
    """The model language. With `laws`, a mean states the law of its variables."""

    words: dict[str, str] = {}  # noqa: RUF012
    before_differential = " "

    def __init__(self, laws: bool = False) -> None:
        self.laws = laws

    def __call__(self, term: Term, at_least: int = OR) -> str:
        text, precedence = self._print(term)
        return text if precedence >= at_least else self.bracket(text)

    def word(self, name: str) -> str:
        return self.words.get(name, name)

    def bracket(self, text: str) -> str:
        return f"({text})"

    def name(self, name: str) -> str:
        return name

    def prose(self, text: str) -> str:
        return text

    def numeral(self, text: str) -> Printed:
        return text, ATOM

    def apply(self, name: str, arguments: Iterable[str]) -> Printed:
        return self.word(name) + self.bracket(", ".join(arguments)), ATOM

    def function(self, term: Call | Question) -> Printed:
        return self.apply(term.name, self.elided([self(part) for part in term.parts], "…"))

    def elided(self, texts: list[str], dots: str) -> list[str]:
        return texts

    def times(self, factors: list[str]) -> str:
        return "*".join(factors)

    def over(self, top: Term, bottom: Term) -> Printed:
        return f"{self.operand(top, PRODUCT)}/{self(bottom, POWER)}", PRODUCT

    def power(self, base: Term, exponent: Term) -> Printed:
        return f"{self(base, ATOM)}^{self(exponent, ATOM)}", POWER

    def operand(self, term: Term, at_least: int) -> str:
        """An event among numbers is its indicator."""
        return self(term, at_least)

    def _print(self, term: Term) -> Printed:
        if isinstance(term, Number):
            return self._number(term.value, isinstance(term, Figure))
        if isinstance(term, Call):
            return self._operator(term.name, term.parts) or self.function(term)
        if isinstance(term, Constant):
            return self.word(term.name), ATOM
        if isinstance(term, Symbol | Named | Variable | Running | Indexed):
            return self.name(term.name), ATOM
        if isinstance(term, Label):
            pieces = term.template.split("{}")
            shown = [*map(self, term.shown), ""]
            return "".join(self.prose(piece) + part for piece, part in zip(pieces, shown, strict=True)), ATOM
        if isinstance(term, Item):
            return self.item(term), ATOM
        if isinstance(term, Mean):
            return self._mean(term)
        if isinstance(term, Conditional):
            return self._conditional(term), ATOM
        return self.function(term) if isinstance(term, Question) else self._notation(term)

    def _conditional(self, term: Conditional) -> str:
        name, inside = term.question.name, ", ".join(map(self, term.question.parts))
        if term.event is None:
            return self.prose("prior ") + self(term.question)
        return self.apply(name, [f"{inside} {self.word('|')} {self(term.event)}".lstrip()])[0]

    def _notation(self, term: Term) -> Printed:
        if isinstance(term, Rounded):
            text, precedence = self.numeral(term.text.lstrip("-"))
            return ("-" + text, SUM) if term.text[0] == "-" else (text, precedence)
        if isinstance(term, Column):
            return self.indexed(term.name), ATOM
        if isinstance(term, Law):
            return self._family(term.name, term.arguments), ATOM
        if isinstance(term, Over):
            return f"{self.big_sign(term)} {self(term.body, PRODUCT)}", PRODUCT if term.operation == "+" else POWER
        if isinstance(term, Integral):
            return self._multiple_integral(term), SUM
        if isinstance(term, Peak):
            return f"{self.word('argmax')} {self(term.density)}", SUM
        assert isinstance(term, Given), term
        return self._given(term), ATOM

    def relation(self, sign: str) -> str:
        return self.words.get(sign, sign)

    def indexed(self, name: str) -> str:
        return self.name(name) + "ᵢ"

    def big_sign(self, term: Over) -> str:
        sign = "Σ" if term.operation == "+" else "Π"
        return sign + ("[{} = {}, {}]".format(*map(self, term.index)) if term.index else SUBSCRIPTS[_index_of(term)])

    def _multiple_integral(self, term: Integral) -> str:
        """Only an end that cuts an unknown's own range short is shown, unless there is just one integral."""
        signs, differentials = [], []
        for x, lower, upper in term.ranges:
            is_whole = bool(term.ranges[1:]) and lower is x.lower and upper is x.upper
            signs.append(self.sum_sign(self(x)) if x.atoms else self.integral_sign(*() if is_whole else (lower, upper)))
            differentials += [f"{self.before_differential}d{self(x)}"] * (not x.atoms)
        weight = Call("*", term.weight) if term.weight.is_event else term.weight
        return f"{' '.join(signs)} {self(product(weight, term.density), PRODUCT)}{''.join(differentials[::-1])}"

    def sum_sign(self, over: str) -> str:
        return f"Σ[{over}]"

    def integral_sign(self, *ends: Term) -> str:
        return "∫" + ("[{}, {}]".format(*map(self, ends)) if ends else "")

    def _given(self, term: Given) -> str:
        """As in θ | y, E[θ | y] and p(θ | y)."""
        subject = term.subject
        bar = f" {self.word('|')} " + ", ".join(map(self, term.conditions)) if term.conditions else ""
        if not isinstance(subject, Question):
            return self(subject) + bar
        name, parts = subject.name, subject.parts
        if name == "evidence":
            return self.word("p") + self.bracket(", ".join(map(self, term.conditions))) if bar else self(subject)
        if name == "pdf":
            own, at = self(parts[0]), self(parts[1])
            letter = self.word("f" if own == "p" else "p")
            return (letter if own == at else self.subscripted(letter, own)) + self.bracket(at + bar)
        inside = ", ".join(map(self, parts)) + bar
        if name == "mean":
            return self.word("E") + self.square(inside)
        return self.word({"var": "Var", "cov": "Cov"}.get(name, name)) + self.bracket(inside)

    def subscripted(self, letter: str, index: str) -> str:
        return f"{letter}_{index}" if len(index) == 1 else f"{letter}_{{{index}}}"

    def between(self, function: Term, draw: Draw) -> str:
        assert draw.lower is not None and draw.upper is not None
        return f"[{self(function)}] from {self(draw.lower)} to {self(draw.upper, PRODUCT)}"

    def item(self, term: Item) -> str:
        """As in `lower end of interval(x, 0.95)`."""
        assert isinstance(term.question, Question)
        words = (
            f"peak {term.path[0] + 1}" if term.question.name == "modes" else ("lower end", "upper end")[term.path[-1]]
        )
        return self.prose(words + " of ") + self(term.question)

    def _number(self, value: fmpq, typed: bool = False) -> Printed:
        if value < 0:
            return "-" + self._number(-value, typed)[0], SUM
        text = decimal(value, typed)
        return self.numeral(text) if text else self.over(Number(fmpq(value.p)), Number(fmpq(value.q)))

    def _operator(self, name: str, parts: tuple[Term, ...]) -> Printed | None:
        if name == "+":
            first, *others = self.elided([self.operand(part, SUM) for part in parts], "⋯")
            return first + "".join(f" - {text[1:]}" if text[0] == "-" else f" + {text}" for text in others), SUM
        if name == "neg":
            return "-" + self.operand(parts[0], PRODUCT), SUM
        if name == "*":
            return self.times(
                [self.operand(part, self._as_factor(part, i == len(parts) - 1)) for i, part in enumerate(parts)]
            ), PRODUCT
        if name in ("/", "^"):
            return (self.over if name == "/" else self.power)(*parts)
        if name == "and" and (chain := self._chain(parts)):
            return chain, COMPARISON
        if name in ("and", "or"):
            level = AND if name == "and" else OR
            return f" {self.word(name)} ".join(self(part, level) for part in parts), level
        if name == "not":
            return f"{self.word(name)} {self(parts[0], COMPARISON)}", AND
        if name in ("<", "<=", ">", ">=", "==", "!=", "≈", "~"):
            return f" {self.word(name)} ".join(self.operand(part, SUM) for part in parts), COMPARISON
        return None

    def _as_factor(self, part: Term, is_last: bool) -> int:
        return PRODUCT

    def _chain(self, parts: tuple[Term, ...]) -> str | None:
        first, second = parts[0], parts[-1]
        if len(parts) == 2 and all(isinstance(part, Call) and part.name[0] in "<>" for part in parts):
            if first.parts[1] is second.parts[0]:
                assert isinstance(second, Call)
                return f"{self(first)} {self.word(second.name)} {self(second.parts[1], SUM)}"
        return None

    def law(self, draw: Draw) -> str:
        """As in `x ~ Normal(0, sd=2)`."""
        return f"{self(draw.x)} {self.word('~')} {self._family(draw.family or '', draw.parameters)}"

    def _family(self, name: str, arguments: Iterable[tuple[str, Term]]) -> str:
        return self.apply(name, [f"{self.prose(key + '=' if key else '')}{self(value)}" for key, value in arguments])[0]

    def _mean(self, term: Mean) -> Printed:
        if isinstance(term, Between):
            return self.between(term.integrand, term.draws[0]), SUM
        if term.draws[0].family is None:
            return self.integral(term.integrand, term.draws[0]), SUM
        events = [self(event) for draw in term.draws if (event := _restriction(draw)) is not None]
        integrand = term.integrand
        if integrand.is_event or (isinstance(integrand, Number) and integrand.value == 1):
            letter, inside = "P", ", ".join([self(integrand)] * integrand.is_event + events)
        else:
            letter, inside = "E", "; ".join([self(integrand), *events])
        if self.laws:
            inside += f" {self.word('|')} " + ", ".join(map(self.law, term.draws))
        return self.word(letter) + (self.bracket(inside) if letter == "P" else self.square(inside)), ATOM

    def square(self, text: str) -> str:
        return f"[{text}]"

    def integral(self, integrand: Term, draw: Draw) -> str:
        assert draw.lower is not None and draw.upper is not None
        sign = self.integral_sign(draw.lower, draw.upper)
        return f"{sign} {self(integrand, PRODUCT)}{self.before_differential}d{self(draw.x)}"


def _index_of(term: Term) -> str:
    """The letter that a sum or a product over rows runs over."""
    pending = [term]
    for part in pending:
        if isinstance(part, Indexed) and part.index:
            return part.index
        pending += () if isinstance(part, Indexed) or (isinstance(part, Over) and part is not term) else part.parts
    return "i"


def _restriction(draw: Draw) -> Term | None:
    below, x = "<=" if draw.lattice else "<", draw.x
    if draw.lower is not None and draw.lower is draw.upper:
        return Call("==", x, draw.lower)
    if draw.lower is None:
        return None if draw.upper is None else Call(below, x, draw.upper)
    if draw.upper is None:
        return Call(below.replace("<", ">"), x, draw.lower)
    return Call("and", Call(below, draw.lower, x), Call(below, x, draw.upper))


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
        if is_fraction or isinstance(top, Over) or (isinstance(top, Call) and top.name == "/"):
            return f"{self.bracket(self(top))}/{self(bottom, POWER)}", PRODUCT
        return super().over(top, bottom)

    def power(self, base: Term, exponent: Term) -> Printed:
        text = self(exponent)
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


class Latex(Text):
    suffixes = {"factorial": "!", "transpose": r"^{\top}", "inverse": "^{-1}"}  # noqa: RUF012
    bars = r"\left|", r"\right|"
    before_differential = r"\,"
    words = {  # noqa: RUF012
        **{name: each.latex for name, each in NOTATIONS.items() if each.latex},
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
        if term.name in ("abs", "det"):
            return self(term.parts[0]).join(self.bars), ATOM
        if term.name == "choose":
            return rf"\binom{{{self(term.parts[0])}}}{{{self(term.parts[1])}}}", ATOM
        if term.name in self.suffixes:
            return super().function(term)
        if term.name == "betainc":
            return f"I_{{{self(term.parts[2])}}}" + self.bracket(", ".join(map(self, term.parts[:2]))), ATOM
        return Code.function(self, term)

    def times(self, factors: list[str]) -> str:
        return factors[0] + "".join(
            (r" \times " if re.match(r"\d|\\frac\{\d", after) else self.gap(before, after)) + after
            for before, after in pairwise(factors)
        )

    def gap(self, before: str, after: str) -> str:
        return r"\,"

    def subscripted(self, letter: str, index: str) -> str:
        return f"{letter}_{{{index}}}"

    def between(self, function: Term, draw: Draw) -> str:
        assert draw.lower is not None and draw.upper is not None
        return f"{self.square(self(function))}_{{{self(draw.lower)}}}^{{{self(draw.upper)}}}"

    def indexed(self, name: str) -> str:
        text = self.name(name)
        return (f"{{{text}}}" if "_" in text else text) + "_ i"

    def big_sign(self, term: Over) -> str:
        sign = r"\sum" if term.operation == "+" else r"\prod"
        return sign + ("_{{{} = {}}}^{{{}}}".format(*map(self, term.index)) if term.index else "_" + _index_of(term))

    def over(self, top: Term, bottom: Term) -> Printed:
        return rf"\frac{{{self.operand(top, OR)}}}{{{self(bottom)}}}", POWER

    def power(self, base: Term, exponent: Term) -> Printed:
        text = self(base, ATOM)
        is_a_square = text.endswith("^{2}}") and isinstance(base, Symbol | Named | Variable | Running | Indexed)
        return f"{self.bracket(text) if is_a_square else text}^{{{self(exponent)}}}", POWER

    def sum_sign(self, over: str) -> str:
        return rf"\sum_{{{over}}}"

    def integral_sign(self, *ends: Term) -> str:
        return r"\int" + ("_{{{}}}^{{{}}}".format(*map(self, ends)) if ends else "")


class MarkdownMath(Latex):
    """For `$...$`. GitHub reads Markdown there first, and allows only some commands.

    So no backslash stands before punctuation, no bar can end a table's cell, and no underscore can open emphasis.
    """

    bars = r"\left\lvert ", r"\right\rvert"
    before_differential = r"\ "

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


code, text, latex, markdown_math = Code(), Text(), Latex(), MarkdownMath()
