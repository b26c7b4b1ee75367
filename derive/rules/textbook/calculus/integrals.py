"""Definite integrals, worked out and written down: by a standard integral, or else by an antiderivative."""

from collections.abc import Mapping
from typing import NamedTuple

import sympy
from sympy import Add, Dummy, S

from derive.rules.steps import Phrase
from derive.rules.textbook.calculus import UNBOUNDED
from derive.rules.textbook.calculus.algebra import Algebra
from derive.rules.textbook.calculus.antiderivatives import NORMAL, SQUARED, antiderivative
from derive.rules.textbook.calculus.limits import Unbounded, limit
from derive.rules.textbook.calculus.regions import Piece, Region
from derive.rules.textbook.page import NotCovered, say
from derive.symbolic.algebra import Factors, powers_of
from derive.symbolic.functions import NAMES, Beta, Exp, Expr, Gamma, Phi, Power, phi
from derive.symbolic.simplification import tidy
from derive.terms import printing
from derive.terms.arithmetic import is_call, is_number, product, total
from derive.terms.core import INFINITY, Call, Symbol, Term, as_term
from derive.terms.functions import beta, exp, gamma
from derive.terms.notation import Between, Draw, Mean

_ONE_LINE = 115  # characters of a chain that is still one step
_u, _a, _b = map(Symbol, "uab")
_IDENTITIES = {
    "gamma": (_u ** (_a - 1) * exp(-(_b * _u)), INFINITY, gamma(_a) / _b**_a),
    "beta": (_u ** (_a - 1) * (1 - _u) ** (_b - 1), as_term(1), beta(_a, _b)),
    "beta prime": (_u ** (_a - 1) / (1 + _u) ** (_a + _b), INFINITY, beta(_a, _b)),
}


class Standard(NamedTuple):
    """`scale` times a standard integral with the parameters a and b, in the variable `u`."""

    name: str
    scale: Expr
    a: Expr
    b: Expr
    u: Expr

    @property
    def value(self) -> Expr:
        return self.scale * (Gamma(self.a) / Power(self.b, self.a) if self.name == "gamma" else Beta(self.a, self.b))


class Definite(NamedTuple):
    """The integral of f between two ends. It has no `value` if none was found."""

    f: Expr
    lower: Expr
    upper: Expr
    value: Expr | None = None
    primitive: Expr | None = None
    way: str = ""
    inner: Expr | None = None
    standard: tuple[Standard, ...] = ()
    is_unbounded: bool = False


def integrated(region: Region, f: Expr, x: Expr, lower: Expr, upper: Expr) -> tuple[Definite, ...]:
    """The range is cut at the kinks of f, and the parts where it is zero are left out."""
    parts = region.pieces(x, lower, upper, lambda inside: inside.smooth(f))
    return tuple(_definite(region, x, part) for part in parts if part.value != 0)


def over_pieces(region: Region, g: Expr, x: Expr, pieces: list[Piece[Expr]]) -> tuple[Definite, ...]:
    return tuple(each for part in pieces for each in integrated(region, g * part.value, x, part.lower, part.upper))


def value_of(algebra: Algebra, parts: tuple[Definite, ...]) -> Expr:
    if any(part.value is None for part in parts):
        raise NotCovered
    value = algebra.neat(Add(*(part.value for part in parts)))
    return (
        Region(algebra).oriented(value) if value.free_symbols <= algebra.bounds.keys() and value.free_symbols else value
    )


def _definite(region: Region, x: Expr, part: Piece[Expr]) -> Definite:
    algebra, inside = region.algebra, region.within(x, part.lower, part.upper)
    found = Definite(f := tidy(part.value) if not part.value.has(phi) else part.value, part.lower, part.upper)
    if f.is_rational_function(x) and not f.is_polynomial(x) and (plain := sympy.cancel(f)).is_polynomial(x):
        found = found._replace(f=(f := plain))
    whole = _standard(found, x)
    terms = [whole] if whole else [_standard(found._replace(f=each), x) for each in algebra.spread(f, x)]
    standard = tuple(each for each in terms if each) if all(terms) else ()
    standard = tuple(each._replace(b=region.oriented(sympy.factor(each.b))) for each in standard)
    if not any(map(_is_worth_quoting, standard)):
        with region.attempt(x):
            function, way, inner = antiderivative(inside, f, x)
            for base, power in Factors(f, x).bases.items():  # no pole may lie inside the range
                if not power.is_positive:
                    inside.sign(base)
            found = found._replace(primitive=_arranged(algebra, function, x), way=way, inner=inner)
            try:
                first, last = (limit(region, function, x, *end) for end in ((part.lower, -1), (part.upper, 1)))
            except Unbounded:
                return found._replace(is_unbounded=True)
            return found._replace(value=algebra.neat(last - first), primitive=region.oriented(found.primitive))
    with region.attempt(x):
        for each in standard:
            region.require(each.a)
            region.require(each.b)
        if standard:
            return found._replace(
                value=algebra.neat(Add(*(each.value for each in standard))), standard=standard, primitive=None
            )
    return found


def _arranged(algebra: Algebra, function: Expr, x: Expr) -> Expr:
    """A polynomial stays term by term, as it was integrated."""
    return function if function.is_polynomial(x) or not function.is_Add else algebra.neat(function)


def by_symmetry(region: Region, x: Expr, parts: tuple[Definite, ...]) -> tuple[tuple[Definite, ...], Phrase]:
    """Two halves that mirror each other are taken as twice one."""
    if len(parts) == 2 and (parts[0].lower, parts[0].upper) == (-parts[1].upper, -parts[1].lower):
        if tidy(parts[0].f.xreplace({x: -x})) == tidy((right := parts[1]).f):
            return integrated(region, 2 * right.f, x, right.lower, right.upper), say(
                "The two sides of 0 add the same, so double one."
            )
    return parts, say("")


def _is_worth_quoting(each: Standard) -> bool:
    """Unless the antiderivative is plain to see."""
    if each.name == "gamma":
        return bool(each.a != 1)
    return 1 not in (each.a, each.b) and not (each.a.is_Integer and each.b.is_Integer and each.a + each.b < 8)


def _standard(integral: Definite, x: Expr) -> Standard | None:
    ends = integral.lower, integral.upper
    if not (side := {(0, S.Infinity): 1, (-S.Infinity, 0): -1, (0, 1): 1}.get(ends)) or integral.f.has(phi):
        return None
    u = Dummy(positive=True)
    factors = Factors(integral.f.xreplace({x: side * u}), u)
    if (powers := powers_of(Add(*factors.exponent), u)) is None:
        return None
    scale, order = factors.constant * Exp(powers.pop(S.Zero, S.Zero)), factors.bases.pop(u, S.Zero) + 1
    if ends == (0, 1):
        plain = not powers and factors.bases.keys() <= {1 - u}
        return Standard("beta", scale, order, factors.bases.get(1 - u, S.Zero) + 1, x) if plain else None
    if len(powers) == 1 and not factors.bases:
        ((c, minus_b),) = powers.items()
        if (
            c != 1
            and (c.is_positive or c.is_negative)
            and not minus_b.is_Add
            and minus_b.could_extract_minus_sign()
            and all(each.is_positive for each in minus_b.free_symbols)
        ):
            scale = tidy(scale / (abs(c) * Power(-minus_b, order / c)))
            return Standard("gamma", scale, sympy.expand(order / c), S.One, -minus_b * Power(side * x, c))
        if c.is_positive or c.is_negative:
            return Standard("gamma", scale / abs(c), order / c, -minus_b, Power(side * x, c))
    if not powers and len(factors.bases) == 1:
        ((base, power),) = factors.bases.items()
        if len(own := powers_of(base, u) or {}) == 2 and (first := own.pop(S.Zero, S.Zero)).is_positive:
            ((c, weight),) = own.items()
            if c.is_positive and weight.is_positive:
                scale *= Power(first, power) / (c * Power(weight / first, order / c))
                return Standard("beta prime", scale, order / c, -power - order / c, weight / first * Power(side * x, c))
    return None


def as_terms(algebra: Algebra, x: Expr, parts: tuple[Definite, ...], shown: Mapping[Expr, Term] | None = None) -> Term:
    return total(Mean(algebra.term(part.f, shown), _range(algebra, x, part, shown)) for part in parts)


def _range(algebra: Algebra, x: Expr, part: Definite, shown: Mapping[Expr, Term] | None) -> tuple[Draw]:
    return (Draw(algebra.terms[x], None, (), algebra.term(part.lower, shown), algebra.term(part.upper, shown)),)


def _halfway(algebra: Algebra, x: Expr, part: Definite, shown: Mapping[Expr, Term] | None) -> Term:
    if x not in part.f.free_symbols:
        return algebra.term(part.value, shown)
    if part.primitive is not None and part.way == SQUARED and not part.primitive.has(phi):
        return Mean(algebra.term(part.primitive.diff(x), shown), _range(algebra, x, part, shown))
    if part.primitive is not None:
        return Between(algebra.term(part.primitive, shown), _range(algebra, x, part, shown))
    terms = []
    for each in part.standard:
        negative = each.scale.could_extract_minus_sign()
        scale, a, b = (algebra.term(tidy(e), shown) for e in (-each.scale if negative else each.scale, each.a, each.b))
        if each.name == "gamma" and is_call(b, "/") and is_number(b.parts[0], 1):
            own = gamma(a) * _power(b.parts[1], a)
        else:
            own = beta(a, b) if each.name != "gamma" else gamma(a) if is_number(b, 1) else gamma(a) / _power(b, a)
        terms.append(-product(scale, own) if negative else product(scale, own))
    return total(terms)


def _power(base: Term, exponent: Term) -> Term:
    return base if is_number(exponent, 1) else base**exponent


def _how(algebra: Algebra, x: Expr, parts: tuple[Definite, ...], shown: Mapping[Expr, Term] | None) -> Phrase:
    """An identity is stated before it is first used."""
    page = algebra.page
    for each in (each for part in parts for each in part.standard):
        words = "Use the gamma integral" if each.name == "gamma" else "Use the beta integral"
        change = say(".") if each.u == x else say(", with {}.", _u == algebra.term(each.u, shown))
        if each.name in page.stated:
            return Phrase(words + " again" + change.words, change.pieces)
        page.stated.add(each.name)
        body, upper, value = _IDENTITIES[each.name]
        identity = Call("==", Mean(body, (Draw(_u, None, (), as_term(0), upper),)), value)
        return Phrase(words + " {}" + change.words, (identity, *change.pieces))
    way, inner = max(((part.way, part.inner) for part in parts), key=lambda pair: len(pair[0]), default=("", None))
    if way == SQUARED:
        return say("Complete the square in the exponent, which leaves a normal density with another mean.")
    if way == NORMAL:
        z, sentence = Symbol("z"), say("")
        for function, slope in ((Phi, Call("phi", z)), (phi, -(z * Call("phi", z)))):
            is_used = any(part.primitive is not None and part.primitive.has(function) for part in parts)
            if is_used and page.is_news("derivative", own := Call(NAMES[function], z)):
                sentence = sentence.then(say("The derivative of {} is {}.", own, slope))
        return sentence
    if inner is not None and "{}" in way:
        u = Symbol("v" if "u" in (x.name, *page.model.names) else "u")
        return say(f"Find the antiderivative {way}.", u == algebra.term(inner, shown))
    return say(f"Find the antiderivative {way}." if way else "")


def write_integrals(
    algebra: Algebra,
    rule: str,
    sentence: Phrase,
    sides: list[Term],
    x: Expr,
    parts: tuple[Definite, ...],
    shown: Mapping[Expr, Term] | None = None,
    value: Expr | None = None,
) -> None:
    """The `sides` go on to the integrals, and those to their `value`: in one step if the chain is short."""
    page, opening = algebra.page, [*sides, as_terms(algebra, x, parts, shown)]
    if unbounded := [algebra.term(part.primitive, shown) for part in parts if part.is_unbounded]:
        remark = say("An antiderivative is {}, which has no finite limit.", unbounded[0])
        page.write(UNBOUNDED, sentence.then(remark), *opening)
        return
    if any(part.value is None for part in parts):
        page.write(rule, sentence, *opening)
        return
    last = algebra.term(value_of(algebra, parts) if value is None else value, shown)
    closing = [total(_halfway(algebra, x, part, shown) for part in parts), last]
    how = _how(algebra, x, parts, shown)
    if sum(len(text) + 3 for text in set(map(printing.text, opening + closing))) <= _ONE_LINE or not parts:
        page.write(rule, sentence.then(how), *opening, *closing)
    else:
        page.write(rule, sentence, *opening)
        page.write("Integrate", how, sides[0], *closing)
