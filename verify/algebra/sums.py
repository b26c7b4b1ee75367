"""Adding up terms until what is left is proven not to matter."""

from collections.abc import Iterable

from flint import arb, ctx

from verify.precision import check_time

_INF = arb.pos_inf()


def geometric_rest(term: arb, ratio: arb) -> arb:
    """A bound on the terms after this one, if each is at most `ratio` times the one before."""
    return term * ratio / (1 - ratio) if ratio < 1 else _INF


def until_negligible(parts: Iterable[tuple[arb, arb]], total: arb) -> arb:
    """`total` plus the parts, none negative. Each comes with a bound on all after it. NaN if they give out first."""
    tolerance = arb(2) ** -ctx.prec
    for part, rest in parts:
        check_time()
        total += part
        if not total.is_finite():
            break
        if rest.is_finite() and rest.upper() <= tolerance * total.upper():
            return total + arb(0, rest.upper())
    return arb.nan()


def depth() -> float:
    """A term that is exp(-depth) times the greatest is lost to rounding."""
    return 0.7 * int(ctx.prec) + 6
