"""Rules for a normal variable."""

from itertools import combinations

from sympy import Add, Mul, S

from derive.rules.kernels import recognise
from derive.rules.rule import Rewrite, rule
from derive.rules.workspace import Workspace
from derive.symbolic.algebra import Factors, base_and_power, polynomial
from derive.symbolic.functions import Asin, AtLeast, Cos, Exp, Expit, Expr, Phi, Sin, phi, sqrt
from derive.symbolic.laws import RangedLaw, expect
from derive.terms.core import Call


@rule("Characteristic function")
def waves(work: Workspace, g: Expr, law: RangedLaw) -> Rewrite | None:
    """A product of sines and cosines of lines is a sum of them, and a normal x damps cos(a + bx) by exp(-b²σ²/2)."""
    if not law.is_normal or not law.is_whole:
        return None
    terms = [(S.One, S.Zero, 0)]  # each is a weight times the cosine of an angle less so many quarter turns
    for wave, power in map(base_and_power, Mul.make_args(g)):
        if not (isinstance(wave, Sin | Cos) and power.is_Integer and 0 < power <= 4 and len(terms) <= 16):
            return None
        if not polynomial(angle := wave.args[0], law.x, 1):
            return None
        turn = int(isinstance(wave, Sin))
        for _ in range(power):
            terms = [(w / 2, a + side * angle, q + side * turn) for w, a, q in terms for side in (1, -1)]
    centre, sd = law.parameters

    def mean(angle: Expr, quarters: int) -> Expr:
        if angle.could_extract_minus_sign():
            angle, quarters = -angle, -quarters
        wave = (Sin if quarters % 2 else Cos)(angle.xreplace({law.x: centre})) * (1 if quarters % 4 < 2 else -1)
        return wave * Exp(-((angle.diff(law.x) * sd) ** 2) / 2)

    result = Add(*(weight * mean(angle, quarters) for weight, angle, quarters in terms))
    return Rewrite(result, work.phrase("Write it as a sum of waves, and use the mean of exp(i t {}).", law.x))


def _probits(g: Expr, law: RangedLaw) -> tuple[int, list[tuple[Expr, Expr]]] | None:
    """If g is x^k × Π Φ(a + b x) under a normal law: k, and each factor's value at the mean with its b."""
    factors = Factors(g, law.x)
    order = factors.bases.pop(law.x, S.Zero)
    if not law.is_normal or factors.exponent or factors.constants or not (order.is_Integer and order >= 0):
        return None
    lines = []
    for base, power in factors.bases.items():
        line = polynomial(base.args[0], law.x, 1) if isinstance(base, Phi) and power in (1, 2, 3) else None
        if not line:
            return None
        lines += [(line[0] + line[1] * law.parameters[0], line[1])] * int(power)
    return int(order), lines


@rule("Complete the square")
def complete_the_square(work: Workspace, g: Expr, law: RangedLaw) -> Rewrite | None:
    """An exponential of a line or a parabola, times a normal density, is a multiple of another normal density."""
    if not law.is_normal or not Factors(g, law.x).exponent:
        return None
    if not (found := recognise(work, g, law)) or not found.law.is_normal:
        return None
    x, (centre, sd) = law.x, found.law.parameters
    parts = [part for factor in (g, law.density) for part in Factors(factor, x).exponent]
    square, left_over = -((x - centre) ** 2) / (2 * sd**2), found.exponent.xreplace({x: centre}).expand()
    sides = (
        Call("+", *map(work.term, parts)),
        Call("+", *(work.term(part) for part in (square, left_over) if part != 0)),
    )
    sentence = work.phrase("The square is the exponent of {}, and what is left comes out as a factor.", found.law)
    working = work.phrase("Add the exponents, and complete the square in {}.", x), *sides
    return Rewrite(found.constant * expect(found.rest, found.law), sentence, working=(working,))


@rule("Reflection")
def reflection(work: Workspace, g: Expr, law: RangedLaw) -> Rewrite | None:
    """A normal variable with mean 0 has the law of its negative, which turns probit failures into successes."""
    found = _probits(g, law)
    if not (found and found[1] and law.is_whole and law.parameters[0] == 0):
        return None
    if not all(work.sign(slope) == -1 for _, slope in found[1]):
        return None
    sentence = work.phrase("{} and {} have the same law, so a failure is the mirror image of a success.", law.x, -law.x)
    return Rewrite(expect(g.xreplace({law.x: -law.x}), law), sentence)


@rule("Symmetry")
def symmetry(work: Workspace, g: Expr, law: RangedLaw) -> Rewrite | None:
    """Φ(z) + Φ(-z) = 1, and likewise for expit, so either has mean 1/2 when z is symmetric about 0."""
    if not law.is_normal or not law.is_whole or not isinstance(g, Phi | Expit):
        return None
    z = g.args[0]
    if not polynomial(z, law.x, 1) or work.sign(z.xreplace({law.x: law.parameters[0]})) != 0:
        return None
    mirror = Call("+", 1, Call("neg", work.term(g)))
    return Rewrite(S.Half, work.phrase("{} is symmetric about 0, and {} = {}.", z, g.func(-z), mirror))


@rule("Latent variable")
def latent_variable(work: Workspace, g: Expr, law: RangedLaw) -> Rewrite | None:
    """Φ(a + b x) is the probability that an independent standard normal Z is at most a + b x."""
    found = _probits(g, law)
    if not (found and found[0] <= 1 and len(found[1]) == 1 and law.is_whole):
        return None
    z, (probit,) = work.fresh("Z"), g.atoms(Phi) - {p for p in g.atoms(Phi) if law.x not in p.free_symbols}
    result = expect(g / probit * AtLeast(probit.args[0] - z, 0), law, RangedLaw.of(z, "Normal", 0, 1))
    return Rewrite(
        result, work.phrase("{} is the probability that an independent {} is at most {}.", probit, z, probit.args[0])
    )


@rule("Orthant probability")
def orthant(work: Workspace, g: Expr, law: RangedLaw) -> Rewrite | None:
    """Two or three centred normals are all positive with probability 1/4 + asin(ρ)/(2π), or 1/8 + Σ asin(ρ)/(4π)."""
    found = _probits(g, law)
    if not found or found[0] or any(work.sign(offset) != 0 for offset, _ in found[1]):
        return None
    centre, sd = law.parameters
    loadings = [slope * sd / sqrt(1 + (slope * sd) ** 2) for _, slope in found[1]]
    for end, side in ((law.lower, 1), (law.upper, -1)):  # a half line is one more latent variable, without noise
        if end.is_finite is not False:
            if work.sign(end - centre) != 0:
                return None
            loadings.append(S(side))
    if (count := len(loadings)) not in (2, 3):
        return None
    correlations = [a * b for a, b in combinations(loadings, 2)]
    result = S.Half**count + Add(*map(Asin, correlations)) / (2 ** (count - 1) * S.Pi)
    words = "Each factor is the event that a centred latent normal is positive, and their correlations are "
    return Rewrite(result, work.phrase(words + ", ".join(["{}"] * len(correlations)) + ".", *correlations))


@rule("Integrate by parts")
def by_parts(work: Workspace, g: Expr, law: RangedLaw) -> Rewrite | None:
    """Stein's identity, E[(x - μ) h] = σ² E[h'], with the terms from the ends of a truncated range."""
    found = _probits(g, law)
    if not (found and found[0]):
        return None
    x, (centre, sd) = law.x, law.parameters
    h = g / x
    edges = [S.Zero if end.is_infinite else h.xreplace({x: end}) * phi((end - centre) / sd) for end in law[3:]]
    slopes = Add(*(expect(term, law) for term in Add.make_args(h.diff(x))))
    result = Add(centre * expect(h, law), Mul(sd**2, slopes), sd * edges[0], -sd * edges[1])
    return Rewrite(result, work.phrase("The density's derivative is {} times the density.", -(x - centre) / sd**2))
