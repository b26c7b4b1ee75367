"""An effect's equal-tailed interval and P(b > 0)."""

import math
from dataclasses import replace
from statistics import NormalDist

from flint import arb, ctx, fmpq

from verify.factors.arithmetic import BALLS
from verify.factors.effect import Effect
from verify.factors.fourier import UpperTail
from verify.factors.trapezoid import Trapezoid
from verify.groups.exact import ExactRow
from verify.groups.panelled import panelled_tails
from verify.groups.values import Extras, Value, Values, cited
from verify.precision import precision_for, working_precision
from verify.proof import Theorem

FOURIER_BITS = 6  # that a series loses to its many terms
_MOST_NODES_FOR_A_SERIES = 1000  # a wide prior needs more, and then panels are quicker, since they can be long


def normal_tails(mean: fmpq, sd: Value, extras: Extras) -> Values:
    if sd == 0:
        return cited(dict.fromkeys(extras.tail_columns, fmpq(0)))
    found: dict[str, Value] = {"p_positive": BALLS.normal_tails(arb(mean) / sd)[0]} if extras.p_positive else {}
    if extras.level is not None:
        half = arb(2 * extras.tail_mass).erfcinv() * arb(2).sqrt() * sd
        found |= {"lower": mean - half, "upper": mean + half}
    return cited(found, Theorem.DISTRIBUTION_FUNCTION)


def lone_tails(
    effect: Effect, trapezoid: Trapezoid | None, rows: list[ExactRow], variance: fmpq, bits: int, extras: Extras
) -> Values:
    """By a series if it is short, and by panels for whatever that leaves. `trapezoid` is the moments' own."""
    values = Values()

    def by_series() -> Values:
        finer = bits + (more := FOURIER_BITS + tail_bits(extras))
        with working_precision(ctx.prec + more):
            nodes = Trapezoid(
                effect, trapezoid.centre if trapezoid else effect.rough_mode(), finer, for_cumulative=True
            )
            return cited(
                series_tails(UpperTail(nodes.masses()), nodes.mean(), nodes.variance(), extras), Theorem.FOURIER
            )

    if trapezoid and len(trapezoid.nodes) < _MOST_NODES_FOR_A_SERIES:
        values = by_series()
        if not (extras.p_positive and is_coarse(values["p_positive"].value, bits)):
            return values
    with working_precision(max(ctx.prec, precision_for(bits))):
        values |= panelled_tails(effect.kernel, rows, variance, bits, replace(extras, level=None) if values else extras)
    return values if len(values) == len(extras.tail_columns) else by_series() | values


def series_tails(tail: UpperTail, mean: arb, variance: arb, extras: Extras) -> dict[str, Value]:
    """The mean and the variance only start the search."""
    found: dict[str, Value] = {"p_positive": tail(arb(0))} if extras.p_positive else {}
    if extras.level is not None:
        mass = extras.tail_mass
        half = variance.mid().sqrt() * NormalDist().inv_cdf(max(float(mass), 1e-300))
        found |= {"lower": tail.crossing(arb(1 - mass), mean + half), "upper": tail.crossing(arb(mass), mean - half)}
    return found


def tail_bits(extras: Extras) -> int:
    """A series has an absolute error, so a small tail needs this many more bits."""
    return math.ceil(-float(arb(extras.tail_mass).log_base(2)))


def is_coarse(probability: Value, bits: int) -> bool:
    return arb(probability).rel_accuracy_bits() < bits - 8
