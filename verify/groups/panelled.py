"""A lone effect's summaries by Gauss–Legendre panels, which can be long and keep a far tail's digits."""

from contextlib import suppress

from flint import arb, ctx, fmpq

from verify.algebra.expr import ONE, ZERO, Expr, as_expr, exp, log
from verify.factors import kernels, kinds
from verify.factors.density import Density
from verify.factors.effect import Effect
from verify.factors.panels import by_panels
from verify.factors.quantiles import Masses
from verify.factors.recognition import InCoordinate, Match, Reading
from verify.factors.slots import Filling, NotPlanned
from verify.groups.exact import ExactRow
from verify.groups.values import Extras, Values, cited
from verify.precision import precision_for, working_precision
from verify.proof import Theorem

_LEFT, _RIGHT = arb.neg_inf(), arb.pos_inf()


def panelled_moments(
    effect: Effect, rows: list[ExactRow], variance: fmpq, mode: arb, bits: int
) -> dict[str, arb] | None:
    """The mean, the sd and the log evidence of the kernels, if panels are found."""
    with suppress(NotPlanned), working_precision(max(ctx.prec, precision_for(bits))):
        density, peak = _density(effect.kernel, rows, variance), [mode.mid()]
        origin, (mass, first, second) = by_panels(density, _LEFT, _RIGHT, 2, bits)
        offset, width = first / mass, mass / (density.values(peak, peak)[0] * density.scale)
        evidence = effect.log(peak[0]) + (width / (2 * arb.pi() * variance).sqrt()).log()
        return {"mean": origin + offset, "sd": (second / mass - offset * offset).sqrt(), "log_evidence": evidence}
    return None


def panelled_tails(kernel: kernels.Kernel, rows: list[ExactRow], variance: fmpq, bits: int, extras: Extras) -> Values:
    """Those for which panels are found."""
    values = Values()
    with suppress(NotPlanned):
        density = _density(kernel, rows, variance)
        if extras.p_positive:
            below, above = (
                by_panels(density, *ends, 0, bits).values[0] for ends in ((_LEFT, arb(0)), (arb(0), _RIGHT))
            )
            values |= cited({"p_positive": 1 / (1 + below / above)}, Theorem.GAUSS)
        if extras.level is not None:
            masses = Masses([(density, _LEFT, _RIGHT)], arb(mass := extras.tail_mass))
            ends = {"lower": masses.quantile(mass), "upper": masses.quantile(1 - mass)}
            values |= cited(ends, Theorem.GAUSS, Theorem.BRACKET)
    return values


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
            factors = [(kinds.DoubleExponential, a, ZERO, -exp(b) * f)]
            if isinstance(kernel, kernels.Gompertz):
                factors.append((kinds.GompertzTail, a, b, ONE * s))
            else:
                found.linear += a * s
        found.matches += [Match(kind, tuple(arguments)) for kind, *arguments in factors]
    return Density([(Reading(in_x=found), Filling({}))])
