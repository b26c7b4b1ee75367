"""Operations on truncated power series in balls, where FLINT's own would lose digits."""

from flint import arb, arb_series


def about_zero(series: arb_series) -> arb_series:
    return arb_series([0, *series.coeffs()[1:]], prec=series.prec)


def logarithm(series: arb_series) -> arb_series:
    """The error bound on a logarithm grows with the series' own slope, so the slope is taken out first."""
    rate = (series[1] / series[0]).mid()
    if not abs(rate) > 0.5:
        return series.log()
    line = arb_series([0, rate], prec=series.prec)
    return (series * (-line).exp()).log() + line


def arctangent(z: arb_series) -> arb_series:
    """A large argument is turned over, as 1 + z² would be a badly conditioned divisor."""
    if not abs(z[0]) > 2:
        return z.atan()
    side = 1 if z[0] > 0 else -1
    return (arb.pi() / 2 - (-logarithm(z * side)).exp().atan()) * side
