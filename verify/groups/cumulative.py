"""An effect's equal-tailed interval and P(b > 0)."""

import math
from contextlib import suppress
from statistics import NormalDist

from flint import arb, ctx, fmpq

from verify.algebra.expr import ONE, Expr, Phi, Phi_inv, as_expr, exp, log
from verify.factors import kernels, kinds
from verify.factors.density import Density
from verify.factors.fourier import UpperTail
from verify.factors.panels import by_panels
from verify.factors.quantiles import Masses
from verify.factors.recognition import InCoordinate, Match, Reading
from verify.factors.slots import Filling, NotPlanned
from verify.factors.trapezoid import Trapezoid
from verify.groups.exact import ExactRow
from verify.groups.values import Extras, Value, Values, cited
from verify.precision import precision_for, working_precision
from verify.proof import Theorem

FOURIER_BITS = 14  # that a series loses to its many terms
_MOST_NODES_FOR_A_SERIES = 1000  # a wide prior needs more, and then panels are quicker, since they can be long
_LEFT, _RIGHT = arb.neg_inf(), arb.pos_inf()


def normal_tails(mean: fmpq, sd: Value, extras: Extras) -> Values:
    if sd == 0:
        return cited(dict.fromkeys(extras.tail_columns, fmpq(0)))
    found: dict[str, Value] = {"p_positive": Phi.ball(arb(mean) / sd)} if extras.p_positive else {}
    if extras.level is not None:
        half = Phi_inv.ball(arb(tail_mass(extras))) * sd
        found |= {"lower": mean + half, "upper": mean - half}
    return cited(found, Theorem.DISTRIBUTION_FUNCTION)


def lone_tails(trapezoid: Trapezoid, rows: list[ExactRow], variance: fmpq, bits: int, extras: Extras) -> Values:
    """By a series if it is short, and by panels for whatever that leaves."""
    effect, values = trapezoid.effect, Values()

    def by_series() -> Values:
        finer = bits + (more := FOURIER_BITS + tail_bits(extras))
        with working_precision(ctx.prec + more):
            tail = UpperTail(Trapezoid(effect, trapezoid.centre, finer, for_cumulative=True).masses())
            return cited(series_tails(tail, trapezoid.mean(), trapezoid.variance(), extras), Theorem.FOURIER)

    if len(trapezoid.nodes) < _MOST_NODES_FOR_A_SERIES:
        values = by_series()
        if not (extras.p_positive and is_coarse(values["p_positive"].value, bits)):
            return values
    with suppress(NotPlanned), working_precision(max(ctx.prec, precision_for(bits))):
        density = _density(effect.kernel, rows, variance)
        if extras.p_positive:
            below, above = (
                by_panels(density, *ends, 0, bits).values[0] for ends in ((_LEFT, arb(0)), (arb(0), _RIGHT))
            )
            values |= cited({"p_positive": 1 / (1 + below / above)}, Theorem.GAUSS)
        if extras.level is not None and "lower" not in values:
            masses = Masses([(density, _LEFT, _RIGHT)], arb(mass := tail_mass(extras)))
            ends = {"lower": masses.quantile(mass), "upper": masses.quantile(1 - mass)}
            values |= cited(ends, Theorem.GAUSS, Theorem.BRACKET)
    return values if len(values) == len(extras.tail_columns) else by_series() | values


def series_tails(tail: UpperTail, mean: arb, variance: arb, extras: Extras) -> dict[str, Value]:
    """The mean and the variance only start the search."""
    found: dict[str, Value] = {"p_positive": tail(arb(0))} if extras.p_positive else {}
    if extras.level is not None:
        mass = tail_mass(extras)
        half = variance.mid().sqrt() * NormalDist().inv_cdf(max(float(mass), 1e-300))
        found |= {"lower": tail.crossing(arb(1 - mass), mean + half), "upper": tail.crossing(arb(mass), mean - half)}
    return found


def tail_mass(extras: Extras) -> fmpq:
    return (1 - (extras.level or fmpq(0))) / 2


def tail_bits(extras: Extras) -> int:
    """A series has an absolute error, so a small tail needs this many more bits."""
    return math.ceil(-float(arb(tail_mass(extras)).log_base(2)))


def is_coarse(probability: Value, bits: int) -> bool:
    return arb(probability).rel_accuracy_bits() < bits - 8


def _density(kernel: kernels.Kernel, rows: list[ExactRow], variance: fmpq) -> Density:
    """The effect's, up to a constant. It undoes what `integration.KernelForm` does."""
    found = InCoordinate(square=as_expr(-1 / (2 * variance)))
    for eta, _, s, f, u in rows:
        if not u:
            continue
        a, b = as_expr(u), as_expr(eta)
        factors: list[tuple[type[kinds.Factor], Expr, Expr, Expr]]
        if isinstance(kernel, kernels.Logistic):
            b -= log(as_expr(kernel.size))
            factors = [(kinds.Softplus, -a, -b, -ONE * s), (kinds.Softplus, a, b, -ONE * f)]
        elif isinstance(kernel, kernels.Probit):
            factors = [(kinds.NormalTail, a, b, ONE * s), (kinds.NormalTail, -a, -b, ONE * f)]
        else:
            factors = [(kinds.DoubleExponential, a, b * 0, -exp(b) * f)]
            if isinstance(kernel, kernels.Gompertz):
                factors.append((kinds.GompertzTail, a, b, ONE * s))
            else:
                found.linear += a * s
        found.matches += [Match(kind, tuple(arguments)) for kind, *arguments in factors]
    return Density([(Reading(in_x=found), Filling({}))])
