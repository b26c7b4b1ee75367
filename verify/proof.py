"""The theorems that an enclosure can rest on. `docs/verify.md` states each, and says where its hypotheses are checked.

A proof is a value: a ball is made with one, and an expression carries those of its parts. So a result that comes out
of a cache has the proof that it went in with, and a ball for which no theorem was given is not proven.
"""

from enum import Enum
from typing import TypeAlias

from verify.errors import Unsupported


class Theorem(Enum):
    """The value is how a result names it."""

    GAUSS = "Gauss–Legendre quadrature with bounds on ellipses"
    TAYLOR = "Taylor-series quadrature with Cauchy bounds"
    TRAPEZOID = "the trapezoid rule with bounds in a strip"
    LATTICE = "the trapezoid rule in two dimensions with bounds in a strip"
    FOURIER = "a Fourier series of the density with bounds in a strip"
    BONFERRONI = "Bonferroni's inequalities"
    SUMMATION = "summation with bounded tails"
    DIVERGENCE = "comparison of a tail with 1/t"
    LIMIT = "a limit from bounds on a tail"
    ATOMS = "exact arithmetic on the atoms"
    INNER_INTEGRAL = "an inner integral in closed panels"
    PARAMETER = "an integral with a parameter, by dominated convergence"
    NESTED = "nested Gauss–Legendre rules with bounds in both variables"
    CUBATURE = "Gauss–Legendre cells in several variables, with bounded tails"
    PROFILE = "polynomials that follow a marginal density"
    FUBINI = "Tonelli's or Fubini's theorem"
    INVERSE = "the inverse of a monotone branch"
    DISTRIBUTION_FUNCTION = "the family's distribution function in ball arithmetic"
    MOMENTS = "the family's moments"
    INCOMPLETE_INTEGRAL = "incomplete normal, gamma and beta integrals in ball arithmetic"

    ROOT_ISOLATION = "root isolation"
    CONCAVITY = "the one peak of a log-concave density"
    SECANTS = "secants of a log-concave marginal"
    DIFFERENTIATION = "derivatives under the integral with Cauchy bounds"
    INTERVAL_NEWTON = "the interval Newton method"
    EXCLUSION = "bounds that exclude any higher point"
    BRACKET = "a bracket on the distribution function"
    LEVEL = "a bracket on the height of a region"
    NESTED_INTERVALS = "nested intervals about a log-concave density's peak"
    NEIGHBOURHOOD = "a density enclosed on a neighbourhood"
    DOMINATED = "dominated convergence"
    PREKOPA = "Prékopa's theorem"
    IBRAGIMOV = "Ibragimov's theorem"
    WINTNER = "Wintner's theorem"
    KHINCHINE = "a mixture with one common peak"
    ALIGNED = "terms that rise and fall together"
    CORNER = "two densities that fall from one corner"
    SUMMIT = "three heights about a single peak"
    INTERPOLATION = "heights on a grid, with bounds on the derivatives between them"
    LIGHT_TAILS = "tails that stay below the height in question"
    MIXED_COUNT = "a count whose mean has one peak"
    SUM_OF_COUNTS = "the theorem of Keilson and Gerber"

    EXTREME = "a product of distribution functions"
    CONVOLUTION = "an exact convolution"
    SYMMETRY = "symmetry"
    BY_PARTS = "integration by parts"
    GAUSSIAN = "jointly normal unknowns integrated out exactly"
    SUFFICIENT = "sufficient statistics of normal observations"
    MULTIPOLE = "a sum over many groups by its multipole series"
    SHARED_SERIES = "a series in moments that the groups share"
    SPECTRAL = "sparse elimination with bounds from the poles"
    TEXTBOOK = "a textbook integral"

    # This is no theorem, and a result that rests on it is refused.
    UNSUPPORTED = "no theorem"


Proof: TypeAlias = frozenset[Theorem]


def by(*theorems: Theorem) -> Proof:
    return frozenset(theorems)


CHOSEN: Proof = by()  # of a point that an algorithm picked, which claims nothing
UNSUPPORTED: Proof = by(Theorem.UNSUPPORTED)


def require_support(proof: Proof) -> Proof:
    if Theorem.UNSUPPORTED in proof:
        raise Unsupported("no theorem stands behind its enclosure")
    return proof


def is_proven(proof: Proof) -> bool:
    return Theorem.UNSUPPORTED not in proof


def methods(proof: Proof) -> str:
    """In words, for the record of a result."""
    return "; ".join(theorem.value for theorem in Theorem if theorem in proof) or "exact algebra and ball arithmetic"
