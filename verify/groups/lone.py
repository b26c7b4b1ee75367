"""A group of counts with one random effect."""

from collections.abc import Sequence

from flint import arb, ctx, fmpq

from verify.factors.effect import ZERO, Effect
from verify.factors.integration import suits_even_steps
from verify.factors.kernels import ProbabilityKernel
from verify.factors.trapezoid import Trapezoid
from verify.groups.cumulative import lone_tails, normal_tails
from verify.groups.exact import ExactRow, effect_behind, guard_bits, merged_rows, rational_mode
from verify.groups.families import CountFamily, Observation, log_constant
from verify.groups.hermite import hermite_rule
from verify.groups.panelled import panelled_moments
from verify.groups.responses import responses
from verify.groups.saturated import saturated_summaries
from verify.groups.values import Extras, Values, cited, root
from verify.precision import working_precision
from verify.proof import Theorem


def enclose_lone(
    family: CountFamily, observations: Sequence[Observation], variance: fmpq, bits: int, extras: Extras
) -> Values:
    kernel, rows = family.kernel, merged_rows(family, observations)
    with working_precision(bits + guard_bits(rows, variance)):
        effect, constant = effect_behind(kernel, rows, variance), log_constant(family, observations)
        # One set of nodes can then give every row's mean.
        shared = extras.response and family.is_bounded and all(row.u == 1 for row in observations)
        trapezoid = None
        if variance == 0 or not any(row[4] for row in rows):
            values = _unchanged_prior(variance, constant + effect.log_likelihood(ZERO), extras)
        else:
            values, trapezoid = _moments(effect, rows, variance, constant, bits, extras, shared)
            if extras.tail_columns:
                values |= lone_tails(effect, trapezoid, rows, variance, bits, extras)
        if extras.response:
            means = (arb(values["mean"].value), ZERO)
            if variance == 0:
                return values | cited(responses(family, observations, extras, means, None))
            nodes = trapezoid or Trapezoid(effect, arb(values["mode"].value), bits, for_probabilities=shared)

            def expected(row: ExactRow) -> arb:
                if shared and isinstance(kernel, ProbabilityKernel):
                    # Its error is absolute, so a small probability needs nodes of its own.
                    if (mean := nodes.probability(kernel, arb(row[0]))).rel_accuracy_bits() > bits - 12:
                        return mean
                more = effect_behind(kernel, [*rows, row], variance)
                return (
                    Trapezoid(more, more.rough_mode(nodes.centre), bits).log_evidence() - nodes.log_evidence()
                ).exp()

            values |= cited(responses(family, observations, extras, means, expected), Theorem.TRAPEZOID)
        return values


def _moments(
    effect: Effect, rows: list[ExactRow], variance: fmpq, constant: arb, bits: int, extras: Extras, shared: bool
) -> tuple[Values, Trapezoid | None]:
    exact = rational_mode(effect.kernel, rows, variance)
    mode = effect.mode() if exact is None else arb(exact.value)
    scale = effect.slopes(mode)[1].rsqrt()
    at_mode = {name: constant + _adaptive(effect, mode, scale, n) for n, name in extras.approximations.items()}
    values = cited({"mode": mode, "laplace_sd": scale, **at_mode}, Theorem.CONCAVITY)
    trapezoid = None
    if not (sums := None if suits_even_steps(effect, mode) else panelled_moments(effect, rows, variance, mode, bits)):
        trapezoid = Trapezoid(effect, mode, bits, for_probabilities=shared)
        sums = {"mean": trapezoid.mean(), "sd": trapezoid.variance().sqrt(), "log_evidence": trapezoid.log_evidence()}
    sums["log_evidence"] += constant
    values |= cited(sums, Theorem.TRAPEZOID if trapezoid else Theorem.GAUSS)
    if sums["log_evidence"].contains(0):
        finer = saturated_summaries(effect, [arb(row[4]) for row in rows], bits)
        better = {name: ball for name, ball in finer.items() if ball.rad() < sums[name].rad()}
        values |= cited(better, Theorem.TRAPEZOID, Theorem.BONFERRONI)
    if exact is not None:
        values |= cited({"mode": exact.value} | ({"mean": exact.value} if exact.symmetric else {}), Theorem.SYMMETRY)
        values |= cited({"laplace_sd": root(1 / exact.curvature)} if exact.curvature else {})
    return values, trapezoid


def _unchanged_prior(variance: fmpq, evidence: arb, extras: Extras) -> Values:
    """No variance, or no trial that the effect enters: the likelihood is constant wherever the prior has mass."""
    sd, evidences = root(variance), dict.fromkeys(("log_evidence", *extras.approximations.values()), evidence)
    values = cited({"mode": fmpq(0), "laplace_sd": sd, "mean": fmpq(0), "sd": sd, **evidences})
    return values | normal_tails(fmpq(0), sd, extras)


def _adaptive(effect: Effect, mode: arb, scale: arb, count: int) -> arb:
    total = sum([w * effect.log(mode + scale * x).exp() for x, w in hermite_rule(count, ctx.prec)], ZERO)
    return (total * scale / effect.variance.sqrt()).log()
