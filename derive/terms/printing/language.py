"""Terms as model text. The other styles bracket by the same precedences."""

import re
from collections.abc import Iterable

from flint import fmpq

from derive.terms.arithmetic import holds, product
from derive.terms.arrays import Indexed, Integral, Peak
from derive.terms.core import INFINITY, Call, Conditional, Constant, Named, Number, Question, Symbol, Term, Variable
from derive.terms.lettering import LOWERED, RAISED, SUBSCRIPTS
from derive.terms.notation import (
    TRUNCATED,
    Between,
    Column,
    Draw,
    Figure,
    Given,
    Item,
    Label,
    Law,
    Mean,
    Over,
    Rounded,
    Running,
)
from verify import with_point

OR, AND, COMPARISON, SUM, PRODUCT, POWER, ATOM = range(7)
Printed = tuple[str, int]  # with the precedence of its outermost operator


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

    def operands(self, parts: tuple[Term, ...]) -> list[str]:
        return [self.operand(part, SUM) for part in parts]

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
            body = self.operand(term.body, PRODUCT)
            return f"{self.big_sign(term)} {body}", PRODUCT if term.operation == "+" else POWER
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
        if not term.index:
            return sign + SUBSCRIPTS[index_of(term)]
        index, first, last = map(self, term.index)
        return sign + self.limits(f"{index}={first}", last)

    def limits(self, lower: str, upper: str) -> str:
        """Of a sum, an integral or an antiderivative."""
        below = lower.translate(LOWERED) if lower.isdecimal() else _script("_", lower)
        return below + (upper.translate(RAISED) if (lower + upper).isdecimal() else _script("^", upper))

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
        return self.subscripted("Σ", over)

    def integral_sign(self, *ends: Term) -> str:
        return "∫" + (self.limits(*map(self, ends)) if ends else "")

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
            letter = self.word("f" if any(re.fullmatch(r"p[^A-Za-z]*", each) for each in (own, at)) else "p")
            return (letter if own == at else self.subscripted(letter, own)) + self.bracket(at + bar)
        inside = ", ".join(map(self, parts)) + bar
        if name == "mean":
            return self.word("E") + self.square(inside)
        return self.word({"var": "Var", "cov": "Cov"}.get(name, name)) + self.bracket(inside)

    def subscripted(self, letter: str, index: str) -> str:
        return letter + _script("_", index)

    def between(self, function: Term, draw: Draw) -> str:
        assert draw.lower is not None and draw.upper is not None
        return self.square(self(function)) + self.limits(self(draw.lower), self(draw.upper))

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
            first, *others = self.elided(self.operands(parts), "⋯")
            return first + "".join(f" - {text[1:]}" if text[0] == "-" else f" + {text}" for text in others), SUM
        if name == TRUNCATED:
            ends = (pair for pair in zip(("lower", "upper"), parts[1:], strict=True) if not holds(pair[1], INFINITY))
            return self._family(name, [("", parts[0]), *ends]), ATOM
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

    def integrand(self, term: Term) -> str:
        return self(term, SUM if isinstance(term, Mean) else PRODUCT)

    def square(self, text: str) -> str:
        return f"[{text}]"

    def integral(self, integrand: Term, draw: Draw) -> str:
        assert draw.lower is not None and draw.upper is not None
        sign = self.integral_sign(draw.lower, draw.upper)
        return f"{sign} {self.integrand(integrand)}{self.before_differential}d{self(draw.x)}"


def _script(mark: str, text: str) -> str:
    return mark + (text if len(text) == 1 else f"{{{text}}}")


def index_of(term: Term) -> str:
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
