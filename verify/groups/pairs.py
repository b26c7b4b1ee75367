"""A group of counts with two effects, an intercept b and a slope c, whose covariance is positive definite.

In the prior, b is ρc plus an independent normal effect e. So (e, c) is an `EffectPair`, which gives c's marginal.
For b's, the two change places.
"""

from collections.abc import Sequence
from dataclasses import replace

from flint import arb, ctx, fmpq

from verify.factors.effect import ZERO, peak
from verify.factors.fourier import UpperTail
from verify.factors.kernels import Kernel
from verify.factors.lattice_rule import Lattice
from verify.factors.pair import EffectPair, Point
from verify.factors.trapezoid import Trapezoid
from verify.groups.covariance import Covariance
from verify.groups.cumulative import FOURIER_BITS, is_coarse, series_tails, tail_bits
from verify.groups.exact import ExactRow, guard_bits, is_level_at_zero, merged_rows, shapes_unchanged, tilts
from verify.groups.families import CountFamily, Observation, log_constant
from verify.groups.responses import responses
from verify.groups.values import Extras, Value, Values, cited, root
from verify.precision import working_precision
from verify.proof import Theorem

_INTERCEPT = ("mode", "mean", "marginal_mode")
_SLOPE = ("slope_mode", "slope_mean", "slope_marginal_mode")


def enclose_pair(
    family: CountFamily, observations: Sequence[Observation], prior: Covariance, bits: int, extras: Extras
) -> Values:
    kernel, rows = family.kernel, merged_rows(family, observations)
    with working_precision(bits + guard_bits(rows, prior.intercept + prior.slope) + 8):
        pair, rho = _pair(kernel, rows, prior), prior.cross / prior.slope
        e, c = pair.mode()
        b, constant, found = e + c * rho, log_constant(family, observations), pair.derivatives(e, c)
        volume = (found.ee * found.ridge_curvature * pair.variances[0] * pair.variances[1]).log() / 2
        laplace = extras.approximations[1]
        values = cited({"mode": b, "slope_mode": c, laplace: constant + pair.log(e, c) - volume}, Theorem.CONCAVITY)
        lattice = Lattice(pair, (e, c), bits)
        sums = _moments(lattice, rho) | {"log_evidence": constant + lattice.log_evidence()}
        values |= cited(sums, Theorem.LATTICE)
        if not rows:
            values |= cited(dict.fromkeys(("log_evidence", laplace), fmpq(0)))
        if extras.response:

            def expected(row: ExactRow) -> arb:
                more = _pair(kernel, [*rows, row], prior)
                return (Lattice(more, more.near_mode((e, c)), bits).log_evidence() - lattice.log_evidence()).exp()

            means = sums["mean"], sums["slope_mean"]
            values |= cited(responses(family, observations, extras, means, expected), Theorem.LATTICE)
        swapped = [(eta, u, s, f, z) for eta, z, s, f, u in rows], Covariance(*reversed(prior))
        for prefix, own, mode in (
            ("", swapped, (c - b * (prior.cross / prior.intercept), b)),
            ("slope_", (rows, prior), (e, c)),
        ):
            marginal = _tails(kernel, *own, mode, bits, extras) if extras.tail_columns else {}
            if extras.marginal_modes:
                found_mode = _marginal_mode(kernel, *own, mode, bits)
                marginal |= cited({"marginal_mode": found_mode}, Theorem.TRAPEZOID, Theorem.SECANTS)
            values |= {prefix + name: each for name, each in marginal.items()}
        return values | cited(_exact_values(kernel, rows, prior), Theorem.SYMMETRY)


def _pair(kernel: Kernel, rows: list[ExactRow], prior: Covariance) -> EffectPair:
    rho = prior.cross / prior.slope
    coefficients = [(arb(u), arb(z + rho * u)) for _, z, _, _, u in rows]
    variances = arb(prior.intercept - rho * prior.cross), arb(prior.slope)
    return EffectPair(kernel, [(arb(eta), s, f) for eta, _, s, f, _ in rows], coefficients, variances)


def _moments(lattice: Lattice, rho: fmpq) -> dict[str, arb]:
    (e, c), (ee, ec, cc) = lattice.mean(), lattice.covariance()
    cross = ec + cc * rho
    sd = (ee + (ec + cross) * rho).sqrt()
    return {"mean": e + c * rho, "slope_mean": c, "sd": sd, "slope_sd": cc.sqrt(), "covariance": cross}


def _tails(kernel: Kernel, rows: list[ExactRow], prior: Covariance, mode: Point, bits: int, extras: Extras) -> Values:
    """Of c."""
    more = FOURIER_BITS + tail_bits(extras) + 8  # a second attempt would be dear
    with working_precision(ctx.prec + more):
        lattice = Lattice(_pair(kernel, rows, prior), mode, bits + more, for_cumulative=True)
        found = series_tails(UpperTail(lattice.marginal()), lattice.mean()[1], lattice.covariance()[2], extras)
        if extras.p_positive and is_coarse(found["p_positive"], bits):
            e = lattice.pair.given(ZERO).mode().mid()
            if (rate := -lattice.pair.derivatives(e, ZERO).c.mid()) > 0:
                with working_precision(ctx.prec + int(float((1 + rate * rate * prior.slope).log_base(2)))):
                    far = _log_far_tail(_pair(kernel, rows, prior), e, rate, bits + more)
                    found["p_positive"] = (far - lattice.log_evidence()).exp()
    return cited(found, Theorem.LATTICE, Theorem.FOURIER)


def _log_far_tail(pair: EffectPair, e: arb, rate: arb, bits: int) -> arb:
    """The log evidence with c > 0, to full relative accuracy. Times exp(rate·c), the density peaks near (e, 0).

    And exp(rate·c) times the prior of c is exp(rate²·v/2) times that prior moved right by rate·v.
    """
    move = rate * pair.variances[1]
    lattice = Lattice(replace(pair, rows=pair.rows_at(ZERO, move)), (e, -move), bits, for_cumulative=True)
    return rate * move / 2 + lattice.log_evidence() + UpperTail(lattice.marginal(), rate)(-move).log()


def _marginal_mode(kernel: Kernel, rows: list[ExactRow], prior: Covariance, mode: Point, bits: int) -> arb:
    """Of c. The log of its marginal is the prior's plus a concave function (Prékopa), so `peak` applies.

    The score of a concave function lies between the slopes of its secants to the left and to the right. Short secants
    need heights of twice the accuracy.
    """
    curvature = _pair(kernel, rows, prior).derivatives(*mode).ridge_curvature
    bits += int(float((1 + abs(curvature.mid()) * prior.slope).log_base(2)))  # `peak` multiplies by the variance
    span, e = (curvature.rsqrt() * arb(2) ** -bits).mid(), mode[0]
    with working_precision(ctx.prec + bits + 32):
        pair = _pair(kernel, rows, prior)

        def log_marginal(c: arb) -> arb:
            nonlocal e
            e = (given := pair.given(c)).rough_mode(e)
            return Trapezoid(given, e, 2 * bits + 16).log_evidence() - c * c / (2 * pair.variances[1])

        def slopes(c: arb) -> tuple[arb, arb]:
            before, here, after = map(log_marginal, (c - span, c, c + span))
            left, right = (here - before) / span, (after - here) / span
            return left.union(right), (left - right) / span

        return peak(slopes, pair.variances[1], mode[1])


def _exact_values(kernel: Kernel, rows: list[ExactRow], prior: Covariance) -> dict[str, Value]:
    """Values that no ball could establish: zeros by symmetry, and what the data leave untouched."""
    tilt, slope_tilt = tilts(kernel, rows)
    zeros: list[str] = []
    values: dict[str, Value] = {}
    if not tilt and not slope_tilt and shapes_unchanged(kernel, rows, lambda u, z: (-u, -z)):
        zeros += _INTERCEPT + _SLOPE
    if not prior.cross and not tilt and shapes_unchanged(kernel, rows, lambda u, z: (-u, z)):
        zeros += (*_INTERCEPT, "covariance")
    if not prior.cross and not slope_tilt and shapes_unchanged(kernel, rows, lambda u, z: (u, -z)):
        zeros += (*_SLOPE, "covariance")
    if not prior.cross and not any(u * z for _, z, _, _, u in rows):  # each row informs one effect alone
        zeros.append("covariance")
    # An effect that is independent of every row's predictor keeps its prior.
    if all(u * prior.intercept + z * prior.cross == 0 for _, z, _, _, u in rows):
        zeros += _INTERCEPT
        values |= {"sd": root(prior.intercept), "covariance": prior.cross}
    if all(u * prior.cross + z * prior.slope == 0 for _, z, _, _, u in rows):
        zeros += _SLOPE
        values |= {"slope_sd": root(prior.slope), "covariance": prior.cross}
    if is_level_at_zero(kernel, rows, 1, 0) and is_level_at_zero(kernel, rows, 0, 1):
        zeros += ("mode", "slope_mode")
    return values | dict.fromkeys(zeros, fmpq(0))
