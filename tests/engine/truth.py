"""Holding printed digits against values that were computed without the code under test."""

import contextlib
import io
import math
import sys
from decimal import Decimal
from typing import NamedTuple
from unittest import mock

import mpmath

import derive
from derive.cli.app import main

mp = mpmath.MPContext()
mp.dps = 50
R, Phi, phi = mp.mpf, mp.ncdf, mp.npdf
DIGITS = 20


def Phi_inv(p):
    return mp.sqrt(2) * mp.erfinv(2 * R(p) - 1)


def bisect(f, low, high):
    """The one sign change of f from `low` to `high`, to 30 digits of the bracket."""
    low, high = R(low), R(high)
    rising = f(low) < 0
    assert rising != (f(high) < 0)
    for _ in range(110):
        middle = (low + high) / 2
        low, high = (middle, high) if (f(middle) < 0) == rising else (low, middle)
    return low


def posterior_mean(g, kernel, points):
    with mp.workdps(30):
        return mp.quad(lambda x: g(x) * kernel(x), points) / mp.quad(kernel, points)


def _read(printed):
    """mpmath reads text through `int`, which stops at 4,300 digits."""
    if not isinstance(printed, str) or len(printed) < 4000:
        return R(printed)
    p, q = Decimal(printed).as_integer_ratio()
    return R(p) / q


def assert_rounded(printed, truth, digits=DIGITS):
    """Each printed number is within half a unit, in the place of its last digit, of the truth."""
    if isinstance(truth, list):
        assert isinstance(printed, list) and len(printed) == len(truth), (printed, truth)
        for pair in zip(printed, truth, strict=True):
            assert_rounded(*pair, digits)
    elif truth in ("inf", "-inf", "undefined"):
        assert printed == truth
    else:
        with mp.workdps(digits + 30):
            truth = R(truth)
            unit = R(10) ** (mp.floor(mp.log10(abs(truth))) + 1 - digits) if truth else 0
            assert abs(_read(printed) - truth) <= unit * R("0.500001"), f"{printed} for {mp.nstr(truth, digits + 3)}"


def answer(text, digits=DIGITS, **options):
    (result,) = derive.solve(text, digits, **options)
    return result


def proves(model, question, truth, digits=DIGITS):
    result = answer(f"{model}\n{question}", digits)
    assert_rounded(result.value, truth, digits)
    assert result.status == "proven"
    return result


class Ran(NamedTuple):
    status: int
    out: str
    err: str


def command(*words, merged=False):
    """`derive` from its entry point, in this process. If `merged`, both streams go to `out`, as on a terminal."""
    out, err = (io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True) for _ in range(2))
    status = 0
    with (
        mock.patch.object(sys, "argv", ["derive", *map(str, words)]),
        mock.patch("derive.tabular.progress._QUIET_SECONDS", math.inf if merged else 2),  # a busy machine would show it
        contextlib.redirect_stdout(out),
        contextlib.redirect_stderr(out if merged else err),
    ):
        try:
            main()
        except SystemExit as stop:
            status = stop.code or 0
    return Ran(status, out.buffer.getvalue().decode(), err.buffer.getvalue().decode())
