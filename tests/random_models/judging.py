"""Whether printed digits are right. A quantile, a peak or a region is held to the inequalities that define it."""

from itertools import pairwise

from .families import inf, mp
from .measures import NoReference

_NOISE = mp.mpf(10) ** -15
_NEARER = [side * mp.mpf(10) ** -places for side in (-1, 1) for places in (9, 3000)]
_WORDS = {"inf": inf, "-inf": -inf, "undefined": mp.nan}


def rounding_to(text, digits):
    """The numbers that round to `text`, and a very little more."""
    value = _WORDS[text] if text in _WORDS else mp.mpf(text)
    if not mp.isfinite(value):
        return value, value
    half = mp.mpf(10) ** (mp.floor(mp.log10(abs(value))) + 1 - digits) * 0.501 if value else mp.mpf(10) ** -24
    return value - half, value + half


def _number(text, digits, expected, size=0):
    """`size` is that of the terms which were added, and so of what they may have lost."""
    if text in _WORDS or not mp.isfinite(expected):
        return str(_WORDS.get(text)) == str(expected)
    low, high = rounding_to(text, digits)
    return low - size * _NOISE <= expected <= high + size * _NOISE


def _moment(name, quantity):
    """With the size of its terms."""
    mean = quantity.moment(1)
    if not mp.isfinite(mean):
        return mean if name == "mean" else mp.nan if name == "skewness" else abs(mean), 0
    if name == "mean":
        return mean, abs(mean) < 1e-12
    variance = quantity.moment(2, mean)
    if variance < (mean * _NOISE) ** 2 * 1e-10:
        raise NoReference
    if name == "skewness":
        return quantity.moment(3, mean) / variance**1.5 if 0 < variance < inf else mp.nan, 1
    return variance if name == "var" else mp.sqrt(variance), 0


def _quantile(text, digits, quantity, p):
    low, high = rounding_to(text, digits)
    if p > 0.5:
        return quantity.tail(low, True) >= (1 - p) * (1 - _NOISE) and quantity.tail(high, True) <= (1 - p) * (
            1 + _NOISE
        )
    return quantity.tail(low, False) <= p * (1 + _NOISE) and quantity.tail(high, False) >= p * (1 - _NOISE)


def _peak(text, digits, quantity):
    """Its height, or None if the density is higher a unit or two of the last place away."""
    low, high = rounding_to(text, digits)
    height = max(quantity.density(low + (high - low) * k / 4) for k in range(5))
    beside = max(quantity.density(2 * low - high), quantity.density(2 * high - low))
    if digits > 10 and max(quantity.density(mp.mpf(text) + (high - low) * s) for s in _NEARER) > 2 * beside > 0:
        return inf
    return height if height >= beside * (1 - (_NOISE**2 if digits > 10 else _NOISE)) else None


def _summits(heights):
    """The index at which each top begins."""
    start, rising = 0, True
    for index, (a, b) in enumerate(pairwise([0, *heights, 0])):
        if b > a * (1 + _NOISE):
            start, rising = index, True
        elif b < a * (1 - _NOISE) and rising:
            yield start
            rising = False


def _shape_of_density(name, value, digits, quantity, level):
    grid = [(c, quantity.density(c)) for c in quantity.grid() if not c or abs(mp.mag(c)) < 2000]
    grid = [(c, height) for c, height in grid if 0 < height < inf and mp.mag(height) > -(10**50)]
    if name == "mode":
        height = _peak(value, digits, quantity)
        low, high = rounding_to(value, digits)
        return height is not None and all(h <= height * (1 + 1e-9) or low - 1e-20 <= c <= high + 1e-20 for c, h in grid)
    if name == "modes":
        peaks = [_peak(text, digits, quantity) for text in value]
        return None not in peaks and len(peaks) >= len(list(_summits([height for _, height in grid])))
    pieces = [(rounding_to(low, digits), rounding_to(high, digits)) for low, high in value]
    narrow, wide = [(a[1], b[0]) for a, b in pieces if a[1] < b[0]], [(a[0], b[1]) for a, b in pieces]
    least, most = (sum(quantity.tail(b, False) - quantity.tail(a, False) for a, b in each) for each in (narrow, wide))
    grid += [(c, quantity.density(c)) for piece in narrow + wide for c in piece]
    inside = [height for c, height in grid if any(a <= c <= b for a, b in narrow)]
    outside = [height for c, height in grid if not any(a < c < b for a, b in wide)]
    return least - _NOISE <= level <= most + _NOISE and min(inside, default=inf) >= max(outside) * (1 - _NOISE)


def _shape_of_atoms(name, value, digits, quantity, level):
    points, masses = zip(*quantity.atoms(), strict=True)
    if name == "hpd":
        total = 0
        lightest = next(mass for mass in sorted(masses, reverse=True) if (total := total + mass) >= level - _NOISE)
        taken = [False, *(mass >= lightest * (1 - _NOISE) for mass in masses), False]
        expected = [points[i - before] for i, (before, now) in enumerate(pairwise(taken)) if before != now]
        value = [end for piece in value for end in piece]
    elif name == "mode":
        value, expected = (
            [value],
            [next(x for x, m in zip(points, masses, strict=True) if m > max(masses) * (1 - _NOISE))],
        )
    else:
        expected = [points[index] for index in _summits(masses)]
    return len(value) == len(expected) and all(_number(v, digits, x) for v, x in zip(value, expected, strict=True))


def is_right(question, value):
    """Raises `NoReference`."""
    name, digits, quantity = question.name, question.digits, question.quantity()
    argument = question.argument and mp.mpf(question.argument)
    if name == "evidence":
        return _number(value, digits, quantity.evidence)
    if name in ("mean", "var", "sd", "skewness"):
        return _number(value, digits, *_moment(name, quantity))
    if name in ("<=", ">"):
        return _number(value, digits, quantity.tail(argument, name == ">"))
    if name == "pdf":
        listed = quantity.discrete and question.subject == "x"
        return _number(value, digits, dict(quantity.atoms()).get(argument, 0) if listed else quantity.density(argument))
    if name in ("median", "quantile"):
        return _quantile(value, digits, quantity, argument or mp.mpf(0.5))
    if name in ("medians", "interval"):
        tail = (1 - (argument or mp.zero)) / 2
        return all(_quantile(text, digits, quantity, p) for text, p in zip(value, (tail, 1 - tail), strict=True))
    if (
        quantity.squeezes
        and name != "hpd"
        and any(mp.mpf(text) == 1 for text in ([value] if name == "mode" else value))
    ):
        raise NoReference
    return (_shape_of_atoms if quantity.discrete else _shape_of_density)(name, value, digits, quantity, argument)
