"""Adaptive Gauss-Hermite quadrature: the approximation that lme4's nAGQ names, itself enclosed."""

from functools import lru_cache

from flint import arb, fmpz_poly

from verify.precision import working_precision


@lru_cache(maxsize=64)
def hermite_rule(count: int, bits: int) -> list[tuple[arb, arb]]:
    """(x, w) such that √(2π) Σ w g(x) approximates ∫g, exactly for a normal curve times a low polynomial."""
    before, hermite = fmpz_poly([]), fmpz_poly([1])
    for degree in range(count):
        before, hermite = hermite, fmpz_poly([0, 1]) * hermite - degree * before
    with working_precision(bits + 4 * count):
        nodes = [root.real for root, _ in hermite.complex_roots()]  # type: ignore[misc,has-type]
        slopes = [count * before(x) for x in nodes]
        return [(x, arb.fac_ui(count) * (x * x / 2).exp() / (d * d)) for x, d in zip(nodes, slopes, strict=True)]
