"""Everything that can be asked about a group with one random effect, as balls or exact rationals."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TypeAlias

from flint import arb, ctx, fmpq

from verify.factors.arithmetic import BALLS
from verify.factors.effect import ZERO, Effect
from verify.factors.kernels import Kernel
from verify.factors.scaled import effect_of
from verify.factors.trapezoid import Trapezoid
from verify.groups import gaussian
from verify.groups.exact import ExactRow, merged_rows, rational_mode
from verify.groups.families import Binomial, CountFamily, Family, Gaussian, Observation
from verify.groups.hermite import hermite_rule
from verify.groups.saturated import saturated_summaries
from verify.precision import precision_for, working_precision

Value: TypeAlias = arb | fmpq
Values: TypeAlias = dict[str, Value]


@dataclass(frozen=True)
class Extras:
    """What is wanted beyond mode, laplace_sd, mean, sd and log_evidence."""

    node_counts: tuple[int, ...] = (1,)  # each adds `approximation(count)`; 1 is Laplace's
    response: bool = False  # adds response_mean and response_plugin, averaged by trials; every u must be 1
    response_at: fmpq | None = None  # the eta for those two, in place of the rows' own
    level: fmpq | None = None  # adds lower and upper, the ends of the equal-tailed interval
    p_positive: bool = False  # adds P(b > 0)


def approximation(count: int) -> str:
    """The name of the log evidence by adaptive quadrature with so many nodes."""
    return "log_evidence_laplace" if count == 1 else f"log_evidence_agq{count}"


def enclose(family: Family, observations: Sequence[Observation], variance: fmpq, bits: int, extras: Extras) -> Values:
    """Enclosures that aim at errors of 2^-bits, on the scale of the posterior's sd. They hold whatever `bits` is."""
    if isinstance(family, Gaussian):
        values = enclose_gaussian(family, observations, gaussian.Covariance(variance, 0, 0), bits, extras)
        return values | _tails(None, [], variance, values, bits, extras)
    rows = merged_rows(family, observations)
    values = _moments(family, observations, rows, variance, bits, extras)
    return values | _tails(family.kernel if rows else None, rows, variance, values, bits, extras)


def _tails(
    kernel: Kernel | None, rows: list[ExactRow], variance: fmpq, values: Values, bits: int, extras: Extras
) -> Values:
    """The interval and P(b > 0), if they are wanted. Without a kernel, the posterior is normal."""
    if extras.level is None and not extras.p_positive:
        return {}
    if variance == 0:
        return dict.fromkeys(("lower", "upper", "p_positive"), fmpq(0))
    from verify.groups.cumulative import NormalTails, PosteriorTails  # the general integrator is slow to import

    with working_precision(precision_for(bits + guard_bits(rows, variance) - 20)):
        mean, sd = arb(values["mean"]), arb(values["sd"])
        mass = (1 - (extras.level or fmpq(0))) / 2
        tails = NormalTails(mean, sd) if kernel is None else PosteriorTails(kernel, rows, variance, mean, sd, mass)
        found: Values = {"p_positive": tails.above_zero()} if extras.p_positive else {}
        if extras.level is not None:
            found |= {"lower": tails.cut(mass, -1), "upper": tails.cut(mass, 1)}
        return found


def _moments(
    family: CountFamily,
    observations: Sequence[Observation],
    rows: list[ExactRow],
    variance: fmpq,
    bits: int,
    extras: Extras,
) -> Values:
    with working_precision(bits + guard_bits(rows, variance)):
        coefficients, informed = [arb(row[4]) for row in rows], any(row[4] for row in rows)
        effect = effect_of(family.kernel, [(arb(x), s, f) for x, _, s, f, _ in rows], coefficients, arb(variance))
        constant = log_constant(family, observations)
        if variance == 0 or not informed:
            values = _unchanged_prior(variance, constant + effect.log_likelihood(ZERO), extras)
            if variance == 0 or not extras.response:
                return values | (_responses(family, observations, extras, None, ZERO) if extras.response else {})
        exact = rational_mode(family.kernel, rows, variance) if rows else None
        mode = effect.mode() if exact is None else arb(exact.value)
        trapezoid = Trapezoid(effect, mode, bits, for_probabilities=extras.response)
        if rows:
            scale = effect.slopes(mode)[1].rsqrt()
            values = {
                "mode": mode if exact is None else exact.value,
                "laplace_sd": root(1 / exact.curvature) if exact and exact.curvature else scale,
                "mean": exact.value if exact and exact.symmetric else trapezoid.mean(),
                "sd": trapezoid.variance().sqrt(),
                "log_evidence": constant + trapezoid.log_evidence(),
            }
            if isinstance(family, Binomial) and arb(values["log_evidence"]).contains(0):
                finer = saturated_summaries(effect, coefficients, bits)
                values |= {name: ball for name, ball in finer.items() if ball.rad() < arb(values[name]).rad()}
            for count in extras.node_counts:
                values[approximation(count)] = constant + _adaptive(effect, mode, scale, count)
        if extras.response:
            values |= _responses(family, observations, extras, (trapezoid, bits), arb(values["mean"]))
        return values


def enclose_gaussian(
    family: Gaussian, observations: Sequence[Observation], prior: gaussian.Covariance, bits: int, extras: Extras
) -> Values:
    """Exact but for roots and the logarithm. The slope's columns are always there."""
    rows = [(u, z, y - eta, weight) for eta, y, _, z, u, weight in observations]
    terms = [(w * u * u, w * u * z, w * z * z, w * u * r, w * z * r, w * r * r) for u, z, r, w in rows]
    weights = [row.weight for row in observations if row.weight]
    sums, noise = gaussian.Sums(*map(sum, zip(*terms, strict=True))), family.residual_variance
    found = gaussian.conjugate(sums, prior, noise)
    with working_precision(bits + 16):
        sd = root(found.covariance.intercept)
        count, determinant = sum(weights), arb(found.determinant)
        if family.weights_divide_variance:
            count, determinant = len(weights), determinant / math.prod(map(arb, weights))
        evidence = gaussian.log_evidence(BALLS, count, noise, determinant, found.distance)
        values: Values = {"mode": found.mean, "laplace_sd": sd, "mean": found.mean, "sd": sd, "log_evidence": evidence}
        values |= {approximation(count): evidence for count in extras.node_counts}
        values |= {f"slope_{name}": found.slope_mean for name in ("mode", "mean", "marginal_mode")}
        values |= {"slope_sd": root(found.covariance.slope), "covariance": found.covariance.cross}
        values["marginal_mode"] = found.mean
    if extras.response:
        eta = sum(row.eta for row in observations) / len(rows) if extras.response_at is None else extras.response_at
        values |= dict.fromkeys(("response_mean", "response_plugin"), eta + found.mean)
    return values


def root(square: fmpq) -> Value:
    """The square root, exactly if it is rational."""
    top, bottom = square.p.isqrt(), square.q.isqrt()
    return fmpq(top, bottom) if fmpq(top, bottom) ** 2 == square else arb(square).sqrt()


def log_constant(family: CountFamily, observations: Sequence[Observation]) -> arb:
    terms = family.log_constant_terms
    return sum([row.weight * term for row in observations for term in terms(BALLS, row.y, row.trials)], ZERO)


def guard_bits(rows: Sequence[ExactRow], variance: fmpq) -> int:
    """Bits that rounding will use up: counts multiply its errors, and a wide prior needs many nodes."""
    weight = sum(row[2] + row[3] for row in rows)
    return 24 + int(weight + 1).bit_length() + int(variance + 1).bit_length()


def _unchanged_prior(variance: fmpq, evidence: arb, extras: Extras) -> Values:
    """No variance, or no trial that the effect enters: the likelihood is constant wherever the prior has mass."""
    values: Values = {"mode": fmpq(0), "laplace_sd": root(variance), "mean": fmpq(0), "sd": root(variance)}
    return values | dict.fromkeys(("log_evidence", *map(approximation, extras.node_counts)), evidence)


def _adaptive(effect: Effect, mode: arb, scale: arb, count: int) -> arb:
    total = sum([w * effect.log(mode + scale * x).exp() for x, w in hermite_rule(count, ctx.prec)], ZERO)
    return (total * scale / effect.variance.sqrt()).log()


def _responses(
    family: CountFamily,
    observations: Sequence[Observation],
    extras: Extras,
    nodes: tuple[Trapezoid, int] | None,
    mean: arb,
) -> Values:
    """E[g⁻¹(eta + b)] and g⁻¹(eta + E b). Without nodes, b is the constant `mean`."""
    if extras.response_at is not None:
        places = [(arb(extras.response_at), 1)]
    else:
        any_trials = any(row.trials for row in observations)
        places = [(arb(row.eta), row.trials if any_trials else 1) for row in observations]
    weight = sum(trials for _, trials in places)
    expected = plugin = sum([trials * family.inverse_link(BALLS, eta + mean) for eta, trials in places], ZERO) / weight
    if nodes is not None:
        trapezoid, bits = nodes
        if isinstance(family, Binomial):
            expected = sum([n * trapezoid.probability(family.kernel, eta) for eta, n in places], ZERO) / weight
        else:
            # e^b times the prior is exp(variance/2) times the prior moved right by its variance.
            variance = trapezoid.effect.variance
            moved = replace(trapezoid.effect, rows=trapezoid.effect.rows_at(variance))
            ratio = Trapezoid(moved, moved.rough_mode(mean - variance), bits).log_evidence() - trapezoid.log_evidence()
            expected = plugin * (ratio + variance / 2 - mean).exp()
    return {"response_mean": expected, "response_plugin": plugin}
