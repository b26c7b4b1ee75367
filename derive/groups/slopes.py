"""A correlated intercept b and slope c, to any number of digits, with the status `checked`.

Given c, the intercept is ρc plus an independent normal effect, so each c is a group that `verify.groups` encloses.
The integral over c is a trapezoid sum without a proof: two sums on disjoint nodes must agree, and their difference
becomes the radius of the ball.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import count

from flint import arb, fmpq

from verify.errors import Undecided
from verify.factors.arithmetic import BALLS
from verify.factors.effect import ZERO, Effect, peak
from verify.factors.kernels import Exponent, Kernel
from verify.factors.scaled import effect_of
from verify.factors.trapezoid import Trapezoid
from verify.groups.exact import ExactRow, is_level_at_zero, merged_rows, shapes_unchanged, tilts
from verify.groups.families import CountFamily, Observation
from verify.groups.gaussian import Covariance
from verify.groups.summary import Values, approximation, guard_bits, log_constant, root
from verify.precision import check_time, working_precision

_MOST_HALVINGS = 12
_INTERCEPT = ("mode", "mean", "marginal_mode")
_SLOPE = ("slope_mode", "slope_mean", "slope_marginal_mode")


def with_slope(
    family: CountFamily, observations: Sequence[Observation], prior: Covariance, bits: int, marginal_modes: bool
) -> Values:
    rows = merged_rows(family, observations)
    with working_precision(bits + guard_bits(rows, prior.intercept + prior.slope) + 16):
        by_slope = _Sliced(family.kernel, [(arb(eta), arb(u), arb(z), s, f) for eta, z, s, f, u in rows], prior)
        values = by_slope.summaries(bits)
        for name in ("log_evidence", approximation(1)):
            values[name] = values[name] + log_constant(family, observations) if rows else fmpq(0)
        if marginal_modes:
            swapped = [(eta, z, u, s, f) for eta, u, z, s, f in by_slope.rows]
            by_intercept = _Sliced(family.kernel, swapped, Covariance(*reversed(prior)))
            values["marginal_mode"] = by_intercept.marginal_mode(arb(values["mode"]), bits)
            values["slope_marginal_mode"] = by_slope.marginal_mode(arb(values["slope_mode"]), bits)
        return values | _exact_values(family.kernel, rows, prior)


@dataclass(frozen=True)
class _Sliced:
    """Rows (eta, u, v, s, f) whose predictor is eta + u·b + v·c, seen as one distribution of e = b - ρc for each c."""

    kernel: Kernel
    rows: list[tuple[arb, arb, arb, Exponent, Exponent]]
    prior: Covariance

    @property
    def rho(self) -> arb:
        return arb(self.prior.cross / self.prior.slope)

    @property
    def variance(self) -> arb:
        """Of e."""
        return arb(self.prior.intercept - self.prior.cross**2 / self.prior.slope)

    def given(self, c: arb) -> Effect:
        """The posterior of e."""
        rho = self.rho
        rows = [(eta + (v + rho * u) * c, s, f) for eta, u, v, s, f in self.rows]
        return effect_of(self.kernel, rows, [row[1] for row in self.rows], self.variance)

    def derivatives(self, e: arb, c: arb) -> tuple[arb, arb, arb, arb, arb]:
        """The scores in e and in c, and the curvatures in ee, ec and cc."""
        rho = self.rho
        ee, cc = 1 / self.variance, arb(1 / self.prior.slope)
        by_e, by_c, ec = -e * ee, -c * cc, ZERO
        for eta, u, v, s, f in self.rows:
            w = v + rho * u
            score, curvature = self.kernel.slopes(BALLS, eta + u * e + w * c, s, f)
            by_e, by_c = by_e + u * score, by_c + w * score
            ee, ec, cc = ee + u * u * curvature, ec + u * w * curvature, cc + w * w * curvature
        return by_e, by_c, ee, ec, cc

    def log(self, e: arb, c: arb) -> arb:
        b = e + self.rho * c
        likelihood = sum([self.kernel.log(BALLS, eta + u * b + v * c, s, f) for eta, u, v, s, f in self.rows], ZERO)
        return arb(likelihood) - e * e / (2 * self.variance) - c * c / arb(2 * self.prior.slope)

    def ridge(self, c: arb) -> arb:
        """The e at which the density is highest for this c."""
        return peak(lambda e: self.derivatives(e, c)[0:3:2], self.variance)

    def along_ridge(self, c: arb) -> tuple[arb, arb]:
        _, score, ee, ec, cc = self.derivatives(self.ridge(c), c)
        return score, cc - ec * ec / ee

    def summaries(self, bits: int) -> Values:
        spread, rho = arb(self.prior.slope), self.rho
        c_mode = peak(self.along_ridge, spread)
        e_mode = self.ridge(c_mode)
        _, _, ee, ec, cc = self.derivatives(e_mode, c_mode)
        determinant = ee * cc - ec * ec
        laplace = self.log(e_mode, c_mode) - (determinant * spread * self.variance).log() / 2
        centre, scale, b_centre = c_mode.mid(), (ee / determinant).sqrt().mid(), (e_mode + rho * c_mode).mid()
        b_scale = ee.rsqrt().mid() + abs(rho - ec / ee).mid() * scale
        guess = e_mode

        def integrands(t: arb) -> list[arb]:
            nonlocal guess
            c = centre + scale * t
            posterior = self.given(c)
            guess = posterior.rough_mode(guess)
            inner = Trapezoid(posterior, guess, bits + 8)
            weight = (inner.log_evidence() - c * c / (2 * spread) - laplace).exp()
            b = (inner.mean() + rho * c - b_centre) / b_scale
            square = b * b + inner.variance() / (b_scale * b_scale)
            return [weight * term for term in (1, b, t, square, b * t, t * t)]

        mass, *sums = _whole_line(integrands, bits)
        b, t, bb, bt, tt = (total / mass for total in sums)
        return {
            "mode": e_mode + rho * c_mode,
            "slope_mode": c_mode,
            "mean": b_centre + b_scale * b,
            "slope_mean": centre + scale * t,
            "sd": b_scale * (bb - b * b).sqrt(),
            "slope_sd": scale * (tt - t * t).sqrt(),
            "covariance": b_scale * scale * (bt - b * t),
            "log_evidence": laplace + (mass * scale / (BALLS.two_pi() * spread).sqrt()).log(),
            approximation(1): laplace,
        }

    def marginal_mode(self, start: arb, bits: int) -> arb:
        """Of c. Its marginal's score is the mean score, and its curvature is at least the prior's (Prékopa)."""

        def slopes(c: arb) -> tuple[arb, arb]:
            centre = self.ridge(c).mid()
            scale, height = self.derivatives(centre, c)[2].rsqrt().mid(), self.log(centre, c)
            unit = self.derivatives(centre, c)[4].rsqrt().mid()

            def integrands(t: arb) -> list[arb]:
                e = centre + scale * t
                weight, (_, score, _, _, curvature) = (self.log(e, c) - height).exp(), self.derivatives(e, c)
                return [weight, weight * score * unit, weight * (curvature - score * score) * unit * unit]

            mass, first, second = _whole_line(integrands, bits + 8)
            score = first / mass / unit
            return score, second / mass / (unit * unit) + score * score

        return peak(slopes, arb(self.prior.slope), start)


def _whole_line(integrands: Callable[[arb], list[arb]], bits: int) -> list[arb]:
    """Integrals over t. The first is of a log-concave bump with about the standard normal's place and width."""
    tolerance = arb(2) ** -bits

    def rule(step: arb, offset: arb) -> list[arb]:
        terms = [integrands(offset)]
        for direction in (step, -step):
            before = terms[0][0]
            for j in count(1):
                check_time()
                terms.append(integrands(offset + j * direction))
                if not terms[-1][0].is_finite():
                    raise Undecided("an integrand could not be evaluated")
                if terms[-1][0] < before and sum(map(abs, terms[-1])) * 256 < tolerance * terms[0][0]:
                    break
                before = terms[-1][0]
        return [step * sum(column) for column in zip(*terms, strict=True)]

    step = arb(4.2 / bits**0.5)  # a normal curve would need 5.3/√bits
    sums = rule(step, ZERO)
    for _ in range(_MOST_HALVINGS):
        between = rule(step, step / 2)
        gap = sum([abs(one.mid() - other.mid()) for one, other in zip(sums, between, strict=True)], ZERO)
        sums, step = [(one + other) / 2 for one, other in zip(sums, between, strict=True)], step / 2
        if gap < tolerance * sums[0] + 4 * sum(total.rad() for total in sums):
            return [total + arb(0, (gap + tolerance * sums[0] / 16).abs_upper()) for total in sums]
    raise Undecided("two sums over the slope do not agree")


def _exact_values(kernel: Kernel, rows: list[ExactRow], prior: Covariance) -> Values:
    """Values that no agreement of decimals could establish: zeros by symmetry, and what the data leave untouched."""
    tilt, slope_tilt = tilts(kernel, rows)
    zeros: list[str] = []
    values: Values = {}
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
