"""Φ, its inverse, and the hazard φ/Φ: on balls, on discs and on power series."""

from flint import arb, arb_series, fmpq

from verify.algebra.disc import FLAT, UNIT, Disc, Scaled, flatten, inverse_on_disc
from verify.algebra.power_series import about_zero, logarithm


def cdf(z: arb) -> arb:
    w = -z / arb(2).sqrt()
    if not (w > 64 and w.rad() < 1):
        return w.erfc() / 2
    # Arb's bound on the effect of a radius is very loose out here. The slope of log erfc is below 2w + 2.
    return w.mid().erfc() / 2 * arb(0, (w.rad() * (2 * w + 2)).upper()).exp()


def quantile(p: arb) -> arb:
    return -(2 * p).erfcinv() * arb(2).sqrt()


def hazard(z: arb) -> arb:
    if z < -(1 << 16) and z.rel_accuracy_bits() < 3 * float(abs(z).log()) + 10:
        return (-z).union(-z - 1 / z)  # Gordon's inequality, where the quotient would lose every digit
    return (-z * z / 2).exp() / (2 * arb.pi()).sqrt() / cdf(z)


def _mills(z: Disc) -> Disc:
    """Φ(z)/φ(z) = ∫ exp(zs - s²/2) ds over s > 0, so each derivative is largest at the disc's right end."""
    value, end = 1 / hazard(z.value), (z.value + z.reach).upper()
    bend = 2 / (-end) ** 3 if end < -2 else (1 + end * end) / hazard(end) + end
    slope = (1 / z.value**2).union(1 / z.value**2 - 3 / z.value**4) if z.value < -1000 else 1 + z.value * value
    return z.through(value, slope, bend * z.reach**2 / 2)


def _log_phi(z: Disc) -> Disc:
    return (z * z).times(fmpq(-1, 2)) + Disc(-(2 * arb.pi()).log() / 2)


def cdf_on_disc(z: Disc) -> Scaled:
    if z.value.mid() < 0:
        return _log_phi(z), _mills(z)
    return FLAT, UNIT + (_log_phi(z).exp() * _mills(z.times(fmpq(-1)))).times(fmpq(-1))


def hazard_on_disc(z: Disc) -> Scaled:
    if z.value.mid() < 0:
        return _mills(z).log_abs().times(fmpq(-1)), UNIT
    return _log_phi(z) + cdf_on_disc(z)[1].log_abs().times(fmpq(-1)), UNIT


def quantile_on_disc(p: Disc) -> Scaled:
    """By Rouché's theorem, Φ is one to one from a disc about z onto a set that holds p's disc."""
    z = quantile(p.value)
    return FLAT, inverse_on_disc(p, z, lambda radius: flatten(cdf_on_disc(Disc(z, radius))))


def cdf_series(z: arb_series) -> arb_series:
    return ((z * z / -2).exp() * z.derivative()).integral() / (2 * arb.pi()).sqrt() + cdf(z[0])


def hazard_series(z: arb_series) -> arb_series:
    return (z * z / -2 - logarithm(cdf_series(z))).exp() / (2 * arb.pi()).sqrt()


def quantile_series(p: arb_series) -> arb_series:
    z = quantile(p[0])
    forward = cdf_series(arb_series([z, 1], prec=p.prec))
    return about_zero(forward).reversion()(about_zero(p)) + z
