"""Rules for two or more independent variables."""

from collections.abc import Callable

import sympy
from flint import fmpq
from sympy import Add, Mul, S

from derive.rules.cells import denominators
from derive.rules.majorants import keeps_one_sign, majorants
from derive.rules.roots import solutions
from derive.rules.rule import Rewrite, joint_rule
from derive.rules.signs import NONZERO, POSITIVE
from derive.rules.workspace import Workspace, rational
from derive.symbolic.algebra import Factors, expanded, polynomial
from derive.symbolic.functions import (
    COMPARISONS,
    KINKS,
    AtLeast,
    Beta,
    Betainc,
    Exp,
    Expr,
    Not,
    Or,
    Phi,
    Power,
    choice,
    phi,
    sqrt,
)
from derive.symbolic.laws import RangedLaw, expect
from derive.symbolic.simplification import tidy
from derive.terms.core import Call, Symbol, Term
from derive.terms.notation import Given
from derive.terms.questions import cov, mean, sd

_LONGEST_SUM, _LONGEST_SYMBOLIC_SUM = 3000, 12


def _weights(expr: Expr, normals: list[RangedLaw]) -> dict[RangedLaw, Expr]:
    """The normal variables that enter a sum only as constant multiples."""
    weights = {}
    for law in normals:
        line = polynomial(expr, law.x, 1) if law.x in expr.free_symbols else None
        if line and line[1].free_symbols.isdisjoint(other.x for other in normals):
            weights[law] = line[1]
    return weights


def merged_normals(work: Workspace, g: Expr, laws: list[RangedLaw]) -> tuple[Expr, list[RangedLaw], Expr] | None:
    """g and its laws, with one linear combination of normals made a variable of its own; and that combination."""
    normals = [law for law in laws if law.is_normal and law.is_whole]
    g = tidy(g.replace(lambda part: isinstance(part, COMPARISONS), lambda event: event.func(choice(event)[0], 0)))
    for part in sorted(g.atoms(Add), key=sympy.default_sort_key) if len(normals) > 1 else ():
        weights = _weights(part, normals)
        if len(weights) < 2 or any(not w.free_symbols.isdisjoint(work.variables) for w in weights.values()):
            continue
        total, combination = work.fresh("D"), Add(*(w * law.x for law, w in weights.items()))
        first, weight = max(weights.items(), key=lambda pair: work.signs(pair[1]) <= NONZERO)
        merged = g.xreplace({first.x: first.x + (total - combination) / weight})
        if any(law.x in merged.free_symbols for law in weights):
            merged = sympy.expand_mul(merged)
        if not any(law.x in merged.free_symbols for law in weights):
            centre = Add(*(w * law.parameters[0] for law, w in weights.items()))
            variance = Add(*((w * law.parameters[1]) ** 2 for law, w in weights.items()))
            work.require(variance, POSITIVE)
            if any(power.exp.is_negative and power.has(*weight.free_symbols) for power in merged.atoms(sympy.Pow)):
                work.require(weight, NONZERO)
            return (
                merged,
                [RangedLaw.of(total, "Normal", centre, sqrt(variance)), *(k for k in laws if k not in weights)],
                combination,
            )
    return None


@joint_rule("Sum of normals")
def sum_of_normals(work: Workspace, g: Expr, laws: list[RangedLaw]) -> Rewrite | None:
    """A linear combination of independent normals is normal, provided its variance is not zero."""
    if not (found := merged_normals(work, g, laws)):
        return None
    merged, fewer, combination = found
    sentence = work.phrase("Let {} be {}. Means and variances add, so {}.", fewer[0].x, combination, fewer[0])
    return Rewrite(expect(merged, *fewer), sentence)


def _identity() -> tuple[Term, ...]:
    """The truncated moment in letters, after the letters themselves."""
    x, d, z = Symbol("X"), Symbol("D"), Symbol("z")
    right = Given(mean(x)) * Call("Phi", z) + Given(cov(x, d)) * Call("phi", z) / sd(d)
    return x, d, z == Given(mean(d)) / sd(d), Given(mean(x * (d >= 0))) == right


@joint_rule("Truncated moment")
def truncated_moment(work: Workspace, g: Expr, laws: list[RangedLaw]) -> Rewrite | None:
    """For jointly normal x and D, E[x 1(D ≥ 0)] = E[x] Φ(z) + Cov(x, D) φ(z)/sd(D), where z = E[D]/sd(D)."""
    events = [factor for factor in Mul.make_args(g) if isinstance(factor, AtLeast)]
    own = next((law for law in laws if len(events) == 1 and g == law.x * events[0]), None)
    if not own or not all(law.is_normal and law.is_whole for law in laws):
        return None
    d = choice(events[0])[0]
    if len(weights := _weights(d, laws)) < len(laws):
        return None
    variance = Add(*((w * law.parameters[1]) ** 2 for law, w in weights.items()))
    work.require(variance, POSITIVE)
    covariance = weights[own] * own.parameters[1] ** 2
    z = d.xreplace({law.x: law.parameters[0] for law in laws}) / sqrt(variance)
    words = "For jointly normal {} and {}, with {}, the identity is {}. "
    words += "Take {}, whose variance is {} and whose covariance with {} is {}."
    result = own.parameters[0] * Phi(z) + covariance * phi(z) / sqrt(variance)
    return Rewrite(
        result, work.phrase(words, *_identity(), Call("==", Symbol("D"), work.term(d)), variance, own.x, covariance)
    )


@joint_rule("Linearity")
def joint_linearity(work: Workspace, g: Expr, laws: list[RangedLaw]) -> Rewrite | None:
    """The mean of a sum is the sum of the means, provided each of them exists."""
    plain = g.replace(Or, lambda a, b: a + b - a * b).replace(Not, lambda event: 1 - event)
    if _separated(g, laws):
        return None
    terms = expanded(plain, *(law.x for law in laws), is_positive=lambda base: work.is_positive(base, *laws))
    if terms == [g]:
        return None
    return Rewrite(
        Add(*(expect(term, *laws) for term in terms)), work.phrase("Expand, and take the mean term by term.")
    )


def _separated(g: Expr, laws: list[RangedLaw]) -> list[Expr] | None:
    """One factor for each law, and last a constant."""
    factors, variables = Factors(g), [law.x for law in laws]
    parts = [Power(base, power) for base, power in factors.constants.items()]
    parts += [Exp(term) for exponent in factors.exponent for term in expanded(exponent, *variables)]
    groups: list[list[Expr]] = [[] for _ in range(len(laws) + 1)]
    for part in parts:
        if len(owners := [i for i, x in enumerate(variables) if x in part.free_symbols]) > 1:
            return None
        groups[owners[0] if owners else -1].append(part)
    return [Mul(*group) for group in groups]


@joint_rule("Independence")
def independence(work: Workspace, g: Expr, laws: list[RangedLaw]) -> Rewrite | None:
    """The mean of a product of independent factors is the product of their means, provided each exists."""
    if not (factors := _separated(g, laws)):
        return None
    result = Mul(factors[-1], *(expect(factor, law) for factor, law in zip(factors, laws, strict=False)))
    return Rewrite(result, work.phrase("The variables are independent, so the mean of the product factorises."))


def _comparison(
    work: Workspace, g: Expr, laws: list[RangedLaw], suits: Callable[[RangedLaw], object]
) -> tuple[RangedLaw, RangedLaw, Expr] | None:
    """(x, y, c), if g is the event x < c y for two whole laws of these families."""
    if len(laws) != 2 or not isinstance(g, KINKS[:4]) or not all(law.is_whole and suits(law) for law in laws):
        return None
    (test, values), (x, y) = choice(g), laws
    if not all(work.signs(part) <= NONZERO for law in laws for part in denominators(work, test, law)):
        return None
    roots = [sympy.cancel(tidy(root)) for root in solutions(work, test, S.Zero, x.x) if root != 0]
    line = polynomial(roots[0], y.x, 1) if len(roots) == 1 else None
    if not line or line[0] != 0:
        return None
    work.require(line[1], POSITIVE)
    # The test must change sign at that line, which (x - y)² does not.
    c, level = line[1], 1 / (2 + 2 * line[1])
    below, above = (work.sign(test.xreplace({x.x: share * c * level, y.x: level})) for share in (S.Half, 3 * S.Half))
    if not below or above != -below:
        return None
    return (x, y, c) if values[below + 1] == 1 else (y, x, 1 / c)


@joint_rule("Ratio of gammas")
def gamma_race(work: Workspace, g: Expr, laws: list[RangedLaw]) -> Rewrite | None:
    """For independent gammas U and V of rate 1, U/(U + V) is beta."""
    if not (found := _comparison(work, g, laws, lambda law: law.as_gamma)):
        return None
    (a, r), (b, s) = (law.as_gamma for law in found[:2])
    share = found[2] * r / (found[2] * r + s)
    sentence = work.phrase(
        "With U = {} and V = {}, U/(U + V) is beta, and must be below {}.", r * found[0].x, s * found[1].x, share
    )
    return Rewrite(Betainc(a, b, share), sentence)


@joint_rule("Two betas")
def beta_race(work: Workspace, g: Expr, laws: list[RangedLaw]) -> Rewrite | None:
    """If one of the four parameters is whole, a beta tail is a finite sum, and each term has a beta mean."""
    found = _comparison(work, g, laws, lambda law: law.as_beta)
    if not found or found[2] != 1:
        return None
    (a, b), (c, d) = found[0].as_beta, found[1].as_beta
    # Swapping the variables, or reflecting both, gives the complement.
    views = [((a, b, c, d), False), ((c, d, a, b), True), ((b, a, d, c), True), ((d, c, b, a), False)]
    numeric = all(parameter.is_Rational for parameter in (a, b, c, d))
    views = [
        view
        for view in views
        if view[0][2].is_Integer and view[0][2] <= (_LONGEST_SUM if numeric else _LONGEST_SYMBOLIC_SUM)
    ]
    if not views:
        return None
    (a, b, c, d), complement = min(views, key=lambda view: view[0][2])
    first = tidy(Beta(a, b + d) / Beta(a, b))
    if numeric:
        a, b, d = (fmpq(parameter.p, parameter.q) for parameter in (a, b, d))
    total = term = a * 0 + 1
    for i in range(int(c) - 1):
        term = term * (a + i) * (d + i) / ((a + b + d + i) * (i + 1))
        total += term
    result = first * (rational(total) if numeric else total)
    sentence = work.phrase("One variable's tail is a sum of {} powers of the other, and each has a beta mean.", c)
    return Rewrite(1 - result if complement else result, sentence)


@joint_rule("Condition")
def condition(work: Workspace, g: Expr, laws: list[RangedLaw]) -> Rewrite | None:
    """Take the mean over one variable first, the others being held fixed.

    The integrand must keep one sign, or be bounded by terms whose means exist.
    """
    finite = []
    if work.has_free_symbols and not keeps_one_sign(work, g, *laws):
        for term in majorants(g, [law.x for law in laws]):
            if not (_separated(term, laws) or keeps_one_sign(work, term, *laws)):
                return None
            finite.append(expect(term, *laws))
    inner = min(laws, key=lambda law: (not law.is_normal, not (law.as_gamma and law.as_gamma[0] == 1)))
    result = expect(expect(g, inner), *(law for law in laws if law is not inner))
    return Rewrite(
        result, work.phrase("Average over {} first, with the rest held fixed.", inner.x), finite=tuple(finite)
    )
