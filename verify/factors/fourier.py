"""A distribution function from a density's heights at evenly spaced nodes, by integrating their Fourier series.

Let m be analytic in the strip |Im z| < a and tend to 0 uniformly there, with ∫|m| ≤ M along every line. Take N nodes
with the step h, which span a window of length L = Nh, and let E = M / sinh(πa/h).

- Wrapped onto the window, m has the Fourier coefficients m̂(2πn/L)/L. The wrapping moves only the mass outside.
- For |n| < N/2, the trapezoid theorem gives m̂ to within E, since the wave is at most exp(πa/h) in the strip.
- |m̂(ω)| ≤ M exp(-a|ω|), by moving the line of integration, so the other terms add at most E (1 + h/a).

Over a part of the window, the nth term's integral is at most m̂/(π|n|), so the errors of the first kind add up to
less than N·E. All this holds as well with a weight exp(-rate·(x - t)) for x > t.
"""

from typing import NamedTuple

from flint import acb, acb_poly, arb, ctx

from verify.errors import Undecided
from verify.factors.effect import climb

_TERMS_IN_ONE_POLYNOMIAL = 32  # a complex ball may grow by √2 at each multiplication


class EvenMasses(NamedTuple):
    """`masses[j]` stands for step·m(start + j·step), and `width` and `strip_mass` are a and M.

    `omitted` bounds the sum of their errors and of the masses at all other nodes. It also bounds the integral outside
    the window, which ends one step after the last node.
    """

    start: arb
    step: arb
    masses: list[arb]
    omitted: arb
    width: arb
    strip_mass: arb


class UpperTail:
    """t ↦ the integral of m(x) exp(-rate·(x - t)) over x > t, as a share of m's whole mass. The rate is exact."""

    def __init__(self, heights: EvenMasses, rate: arb | None = None) -> None:
        self._start, self._step, masses, omitted, width, strip_mass = heights
        # A length with only small factors is ten times as quick to transform. What the padding leaves out is `omitted`.
        unit = 1 << max(0, len(masses).bit_length() - 3)
        self._count = count = next(k * unit for k in (4, 5, 6, 8) if k * unit >= len(masses))
        masses = masses + [arb(0)] * (count - len(masses))
        aliasing = strip_mass / (arb.pi() * width / self._step).sinh()
        error = (aliasing + omitted) * count + aliasing * (1 + self._step / width) + omitted
        self._slack = arb(0, error.abs_upper())
        spectrum = acb.dft(masses)[: (count + 1) // 2]
        self._whole, self._mass = spectrum[0].real, spectrum[0].real + self._slack
        self._rate = None if rate is None else rate * self._step
        # From here on, x is counted in steps from the start.
        frequency, decay = 2 * arb.pi() / count, arb(0) if self._rate is None else -self._rate
        terms = [acb(0)] + [wave / acb(decay, n * frequency) for n, wave in enumerate(spectrum[1:], 1)]
        self._waves, self._integrals = _polynomials(spectrum), _polynomials(terms)
        self._at_end = sum(each(1).real for each in self._integrals)

    def __call__(self, t: arb) -> arb:
        x = (t - self._start) / self._step
        if self._rate is not None and not 0 < x < self._count:
            raise Undecided("a far tail could not be located")
        return self._above(x)

    def crossing(self, share: arb, guess: arb) -> arb:
        """The t above which lies this share of the mass. It is enclosed by two points on either side of it."""
        density = arb(0)

        def slopes(x: arb) -> tuple[arb, arb]:
            nonlocal density
            density = (2 * self._series(self._waves, x) - self._whole) / self._whole / self._count
            return self._above(x) - share, density

        x, excess = climb(slopes, arb(2) ** ctx.prec, ((guess - self._start) / self._step).max(0).min(self._count))
        margin = 3 * excess.abs_upper() / density.mid()
        low, high = (x - margin).lower(), (x + margin).upper()
        if not self._above(low) > share > self._above(high):
            raise Undecided("a quantile could not be bracketed")
        return self._start + self._step * low.union(high)

    def _above(self, x: arb) -> arb:
        x = x.max(0).min(self._count)
        if self._rate is None:
            level, fall = self._count - x, arb(1)
        else:
            exponent = self._rate * (x - self._count)
            level, fall = -exponent.expm1() / self._rate, exponent.exp()
        total = self._whole * level + 2 * (fall * self._at_end - self._series(self._integrals, x))
        return (total / self._count + self._slack) / self._mass

    def _series(self, polynomials: list[acb_poly], x: arb) -> arb:
        turns = acb(2 * x / self._count)
        wave = turns.exp_pi_i()
        total: arb = polynomials[0](wave).real
        for index, polynomial in enumerate(polynomials[1:], 1):
            total += (polynomial(wave) * (turns * (index * _TERMS_IN_ONE_POLYNOMIAL)).exp_pi_i()).real
        return total


def _polynomials(terms: list[acb]) -> list[acb_poly]:
    return [
        acb_poly(terms[at : at + _TERMS_IN_ONE_POLYNOMIAL]) for at in range(0, len(terms), _TERMS_IN_ONE_POLYNOMIAL)
    ]
