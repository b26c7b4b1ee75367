"""The family that a density belongs to, from its range and its kernel."""

from collections.abc import Iterator

import sympy
from sympy import Add, S

from derive.families import DISTRIBUTIONS
from derive.rules.textbook.calculus.algebra import Algebra
from derive.rules.textbook.calculus.densities import density_of
from derive.rules.textbook.calculus.regions import Piece, Region
from derive.rules.textbook.calculus.variables import Density, smooth_pieces
from derive.rules.textbook.known import truncation_of
from derive.rules.textbook.page import NotCovered, Page, say
from derive.symbolic.algebra import Factors, polynomial, powers_of, score
from derive.symbolic.functions import Exp, Expr, Log, Power, sqrt
from derive.symbolic.simplification import tidy
from derive.terms.core import Term
from derive.terms.notation import Law

Member = tuple[str, str, list[Expr], dict[str, Expr]]  # a noun, a name, and its arguments by place and by keyword
_RANGES = (S.Zero, S.One), (S.Zero, S.Infinity)  # of a beta and of a gamma


def named_law(page: Page, subject: Term) -> Term:
    algebra = Algebra.of(page)
    density = density_of(page, subject)
    region, x = Region(algebra), density.x
    pieces = [each for p in density.pieces for each in smooth_pieces(region, p.value, x, p.lower, p.upper)]
    for kept, (noun, name, positional, named) in _candidates(region, density._replace(pieces=pieces)):
        if name in DISTRIBUTIONS:
            arguments = [*(("", value) for value in positional), *named.items()]
            law: Term = Law(name, *((key, algebra.term(algebra.neat(value))) for key, value in arguments))
            sentence = say(f"That is the density of {noun}{', truncated to the range' * bool(kept)}.")
            law = truncation_of(law, *(None if end is None else algebra.term(end) for end in kept)) if kept else law
            page.write("Recognise the kernel", sentence, page.given(subject), law, relation="~", shared=True)
            return law
    raise NotCovered


def _candidates(region: Region, density: Density) -> Iterator[tuple[list[Expr | None], Member]]:
    """Each with the ends that it is truncated to. A posterior may be so, where its prior keeps to part of a range."""
    yield from (([], member) for member in _members(region, density))
    part, *others = density.pieces
    for lower, upper in _RANGES if region.algebra.page.samples and not others else ():
        if region.order(part.lower, lower) >= 0 and region.order(upper, part.upper) >= 0:
            kept = [None if own == end else own for own, end in ((part.lower, lower), (part.upper, upper))]
            for member in _members(region, density._replace(pieces=[Piece(lower, upper, part.value)])):
                if all(each.is_positive for each in (*member[2], *member[3].values())):
                    yield kept, member


def _members(region: Region, density: Density) -> Iterator[Member]:
    x, (lower, upper), (part, *others) = density.x, density.ends, density.pieces
    if len(others) == 1 and part.upper == others[0].lower:
        rise, fall = (sympy.cancel(score(each.value, x)) for each in density.pieces)
        meets = region.algebra.neat((part.value - others[0].value).xreplace({x: part.upper})) == 0
        if meets and lower.is_infinite and upper.is_infinite and not rise.has(x) and rise == -fall:
            yield "a Laplace", "Laplace", [part.upper, 1 / rise], {}
        if meets and (rise, fall) == (sympy.cancel(1 / (x - lower)), sympy.cancel(1 / (x - upper))):
            yield "a triangular", "Triangular", [lower, part.upper, upper], {}
    if others:
        return
    factors = Factors(part.value, x)
    exponent = sympy.expand_mul(Add(*factors.exponent)).as_independent(x, as_Add=True)[1]
    if not factors.bases and exponent == 0:
        yield "a uniform", "Uniform", [lower, upper], {}
    elif lower.is_infinite and upper.is_infinite:
        yield from _on_the_line(factors.bases, exponent, x)
    elif (lower, upper) == (0, S.Infinity):
        yield from _on_the_half_line(factors.bases.pop(x, S.Zero) + 1, factors.bases, exponent, x)
    elif (lower, upper) == (0, 1) and exponent == 0 and factors.bases.keys() <= {x, 1 - x}:
        yield "a beta", "Beta", [factors.bases.get(base, S.Zero) + 1 for base in (x, 1 - x)], {}
    elif upper is S.Infinity and exponent == 0 and factors.bases.keys() == {x} and region.sign(lower) > 0:
        yield "a Pareto", "Pareto", [], {"shape": -factors.bases[x] - 1, "minimum": lower}


def _on_the_line(bases: dict[Expr, Expr], exponent: Expr, x: Expr) -> Iterator[Member]:
    if not bases and (square := polynomial(exponent, x, 2)):
        yield "a normal", "Normal", [-square[1] / (2 * square[2])], {"sd": sqrt(-1 / (2 * square[2]))}
    inner = [part for part in Add(exponent, *bases).atoms(Exp) if polynomial(part.args[0], x, 1)]
    if len(inner) == 1 and not bases:  # exp(-k x - c exp(-k x))
        k = -inner[0].args[0].diff(x)
        if not (c := tidy(sympy.expand(-(exponent + k * x) / inner[0]))).has(x) and k.is_positive:
            yield "a Gumbel", "Gumbel", [(Log(c) + inner[0].args[0].xreplace({x: 0})) / k, 1 / k], {}
    if len(bases) != 1:
        return
    ((base, power),) = bases.items()
    if exponent == 0 and (square := polynomial(base, x, 2)) and square[2] != 0:
        loc, df = -square[1] / (2 * square[2]), -2 * power - 1
        scale = sqrt(sympy.factor((square[0] / square[2] - loc**2) / df))
        if df == 1:
            yield "a Cauchy", "Cauchy", [loc, scale], {}
        yield "a Student t", "StudentT", [df], {} if (loc, scale) == (0, 1) else {"loc": loc, "scale": scale}
    if len(inner) == 1 and power == -2 and base == 1 + inner[0] and not (exponent - (z := inner[0].args[0])).has(x):
        yield "a logistic", "Logistic", [-z.xreplace({x: 0}) / z.diff(x), 1 / abs(z.diff(x))], {}


def _on_the_half_line(order: Expr, bases: dict[Expr, Expr], exponent: Expr, x: Expr) -> Iterator[Member]:
    """The kernel is x^(order - 1) times the rest."""
    u = sympy.Dummy(real=True)
    if (
        not bases
        and (square := polynomial(exponent.xreplace({Log(x): u}), u, 2))
        and square[2] != 0
        and not any(c.has(x) for c in square)
    ):
        yield "a lognormal", "LogNormal", [-(square[1] + order) / (2 * square[2])], {"sd": sqrt(-1 / (2 * square[2]))}
    if not bases and len(powers := powers_of(exponent, x) or {}) == 1:
        k, rate = next(iter(powers)), -next(iter(powers.values()))
        if (k, order) == (1, 1):
            yield "an exponential", "Exponential", [], {"rate": rate}
        if (k, rate) == (1, S.Half):
            yield "a chi-squared", "ChiSquared", [2 * order], {}
        if k == 1:
            yield "a gamma", "Gamma", [order], {"rate": rate}
        if k == -1:
            yield "an inverse gamma", "InverseGamma", [-order], {"scale": rate}
        if k == 2 and order in (1, 2):
            sd = sqrt(1 / (2 * rate))
            yield (
                ("a half-normal", "HalfNormal", [], {"sd": sd}) if order == 1 else ("a Rayleigh", "Rayleigh", [sd], {})
            )
        if sympy.expand(k - order) == 0:
            yield "a Weibull", "Weibull", [k], {"scale": Power(rate, -1 / k)}
    if exponent == 0 and len(bases) == 1:
        ((base, power),) = bases.items()
        if len(own := powers_of(base, x) or {}) == 2 and (first := own.pop(S.Zero, None)) is not None:
            k, c, b = next(iter(own)), next(iter(own.values())) / first, sympy.expand(-power - order)
            if (k, c) == (1, 1):
                yield "a beta prime", "BetaPrime", [order, b], {}
            if k == 1 and sympy.cancel(c - order / b) == 0:
                yield "an F", "F", [2 * order, 2 * b], {}
            if (k, order, power) == (2, 1, -1):
                yield "a half-Cauchy", "HalfCauchy", [1 / sqrt(c)], {}
            if k == order and power == -2:
                yield "a log-logistic", "LogLogistic", [], {"shape": k, "scale": Power(c, -1 / k)}
            if (k, order) == (1, 1):
                yield (
                    "a Lomax, which is a generalized Pareto",
                    "GeneralizedPareto",
                    [S.Zero, 1 / (b * c)],
                    {"xi": 1 / b},
                )
