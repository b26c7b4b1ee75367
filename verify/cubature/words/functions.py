"""Functions of `Words`, from Taylor polynomials about close knots, which Arb gives with their remainders."""

import math
from functools import cache

import numpy as np
from flint import arb, fmpq

from verify.algebra.expr import Apply, Function, Variable, exp, expm1, log
from verify.algebra.steps import log1p
from verify.algebra.values import ball
from verify.bounds.series import Taylor
from verify.cubature.words.arithmetic import Words, two_sum
from verify.precision import check_time, working_precision

_KNOTS_IN_A_UNIT, _FARTHEST, _TERMS, _BITS = 256, 64, 11, 128
_NEAR, _WIDEST, _REACH = 1.001 * 2.0**-9, 2.0**-10, 2.0**-8  # of a middle from its knot, of a radius, and of both
_EXACT_TERMS = {False: 1, True: 3}  # the later ones are so small that plain doubles do, for single words and for pairs
_Z = Variable("⟨argument⟩")


def applied(function: Function, z: Words) -> Words:
    """For a function of one argument that has a `series`."""
    if function is exp:
        return _exponential(z)
    if function is log:
        return _logarithm(z)
    if function is expm1:
        return _exponential(z) + z.exactly(-np.ones(1))
    if function is log1p:
        return _logarithm(z + z.exactly(np.ones(1)))
    return _table(function)(z.shifted(0))


def raised(power: fmpq, base: Words) -> Words:
    if power.q > 1:
        return _exponential(_logarithm(base) * Words.of(arb(power), base.low is not None))
    if power < 0:
        return raised(-power, base).reciprocal()
    if power == 1:
        return base
    half = raised(fmpq(power.p // 2), base)
    return half * half * base if power.p % 2 else half * half


def _exponential(z: Words) -> Words:
    """It is 2^k exp(z - k log 2), for any whole k."""
    z = z.shifted(0)
    powers = np.rint(np.nan_to_num(z.high / math.log(2)).clip(-1e15, 1e15))
    shift = int(top) if abs(top := powers.max()) > 50 else 0
    return _table(exp)(z + _times_log_2(z.exactly(-powers))).shifted(0).scaled(powers - shift, shift)


def _logarithm(z: Words) -> Words:
    """It is k log 2 + log(z/2^k)."""
    z = z if abs(z.shift) < 1e15 else z.shifted(0)
    powers = np.frexp(z.high * math.sqrt(2))[1] - 1
    return _table(log)(z.scaled(-powers, 0)) + _times_log_2(z.exactly(powers + float(z.shift)))


def _times_log_2(z: Words) -> Words:
    return z * _log_2(z.low is not None)


@cache
def _log_2(is_pair: bool) -> Words:
    with working_precision(_BITS):
        return Words.of(arb.const_log2(), is_pair)


class _Table:
    """It is filled as its knots are needed. A number that no knot serves is left to Arb."""

    def __init__(self, function: Function) -> None:
        self._function, count = function, 2 * _FARTHEST * _KNOTS_IN_A_UNIT + 1
        self._is_filled = np.zeros(count, bool)
        self._high, self._low, self._radius = np.zeros((3, _TERMS, count))  # of each coefficient
        self._slips = {is_pair: np.zeros(count) for is_pair in _EXACT_TERMS}  # of the later terms, remainder included
        self._slopes = np.zeros(count)  # bounds on the derivative; infinite where the polynomial does not serve

    def __call__(self, z: Words) -> Words:
        is_pair, is_near = z.low is not None, (z.size <= _FARTHEST) & (z.radius <= _WIDEST)
        knots = np.rint(np.where(is_near, z.high, 0) * _KNOTS_IN_A_UNIT)
        places = knots.astype(np.intp) + _FARTHEST * _KNOTS_IN_A_UNIT
        for place in np.unique(places[~self._is_filled[places]]).tolist():
            self._fill(place)
        offset = z.high - knots / _KNOTS_IN_A_UNIT  # which is exact
        t = Words(offset, None, 0 * offset) if z.low is None else Words(*two_sum(offset, z.low), 0 * offset)
        later = self._high[-1][places]
        for row in self._high[-2 : _EXACT_TERMS[is_pair] - 1 : -1]:
            later = later * t.high + row[places]
        found = Words(later, 0 * later if is_pair else None, self._slips[is_pair][places])
        for k in reversed(range(_EXACT_TERMS[is_pair])):
            low, radius = self._low[k][places], self._radius[k][places]
            high = self._high[k][places]
            found = found * t + (Words(high, low, radius) if is_pair else Words(high, None, radius + abs(low)))
        slopes, found = self._slopes[places], found.shifted(0)
        found = Words(found.high, found.low, found.radius + slopes * z.radius)
        if (is_left := ~(is_near & (slopes < np.inf))).any():
            own = Words.of(np.frompyfunc(self._function.ball, 1, 1)(z[is_left].balls()), is_pair).shifted(0)
            found.high[is_left], found.radius[is_left], found.size[is_left] = own.high, own.radius, own.size
            if found.low is not None:
                found.low[is_left] = own.low
        return found

    def _fill(self, place: int) -> None:
        """By Taylor's theorem, the next coefficient taken over the knot's whole reach bounds the remainder."""
        check_time()
        with working_precision(_BITS):
            knot, applied = arb(place / _KNOTS_IN_A_UNIT - _FARTHEST), Apply(self._function, (_Z,))
            whole, (lower, upper) = knot + arb(0, _REACH), self._function.domain
            slope = np.inf
            if (lower is None or whole > ball(lower)) and (upper is None or whole < ball(upper)):
                here, anywhere = (Taylor(at, arb(1), _TERMS + 1)(applied) for at in (knot, whole))
                own = Words.of([here[k] for k in range(_TERMS)], True).shifted(0)
                self._high[:, place], self._low[:, place], self._radius[:, place] = own.high, own.low, own.radius
                # Horner's rule in doubles errs by less than 64 u of the terms' sizes.
                errors = np.append(2.0**-47 * own.size + own.radius, float(anywhere[_TERMS].abs_upper()))
                for is_pair, first in _EXACT_TERMS.items():
                    self._slips[is_pair][place] = 1.001 * np.polyval(errors[first:][::-1], _NEAR)
                if errors[-1] * _NEAR**_TERMS <= 2.0**-72 * own.size[:3].max():
                    slope = float(anywhere[1].abs_upper())
        self._slopes[place], self._is_filled[place] = slope, True


_table = cache(_Table)
