"""A count's likelihood is declared in `derive.families`. Its quicker forms, for groups, are held against that one."""

from functools import cache

import numpy as np
import pytest
from flint import arb, fmpq

import derive
from derive.groups.fast.block import Block
from derive.groups.fast.doubles import DOUBLES
from verify import Observation, response_family, working_precision
from verify.groups.exact import effect_behind, merged_rows
from verify.groups.families import log_constant
from verify.groups.panelled import _density

DECLARED = {
    ("binomial", "logit"): "Binomial({n}, expit(x))",
    ("binomial", "probit"): "Binomial({n}, Phi(x))",
    ("binomial", "cloglog"): "Binomial({n}, 1 - exp(-exp(x)))",
    ("poisson", "log"): "Poisson(exp(x))",
    ("negative-binomial", "log"): "NegativeBinomial(2.5, mean=exp(x))",
}
ETA, MOVE = fmpq(-3, 4), fmpq(5, 4)
# NumPy has one arrangement for single trials, one for a few, and one for thousands.
CASES = pytest.mark.parametrize(("y", "n"), [(0, 1), (1, 1), (3, 7), (900, 2500)])
pytestmark = pytest.mark.parametrize("kind", DECLARED, ids="-".join)


@cache
def declared(kind, y, n, x):
    return derive.solve(f"x = {x}; y ~ {DECLARED[kind].format(n=n)}; log(P(y == {y}))", digits=30)[0].value


def row_of(kind, y, n):
    return response_family(*kind, fmpq(5, 2)), Observation(ETA, y, n if kind[0] == "binomial" else 1)


@CASES
def test_in_balls(kind, y, n):
    family, row = row_of(kind, y, n)
    with working_precision(160):
        before, after = (arb(declared(kind, y, n, x)) for x in (ETA, ETA + MOVE))
        rows = merged_rows(family, [row])
        effect, points = effect_behind(family.kernel, rows, fmpq(1)), [arb(0), arb(MOVE)]
        assert abs(log_constant(family, [row]) + effect.log_likelihood(arb(0)) - before) < 1e-24
        along = effect.along(*points)
        for first, second in (
            (next(along), next(along)),
            _density(family.kernel, rows, fmpq(1)).values(points, points),
        ):
            assert abs((second / first).log() + MOVE**2 / 2 - (after - before)) < 1e-24


@CASES
def test_in_doubles(kind, y, n):
    family, row = row_of(kind, y, n)
    ones, move = np.ones((1, 40)), fmpq(1, 8)
    before, after = (float(declared(kind, y, n, x)) for x in (ETA, ETA + move))
    counts = y * ones, row.trials * ones
    block = Block(family.kernel, float(ETA) * ones, *family.powers(*counts, float), 1.0)
    constant = np.sum(sum(family.log_constant_terms(DOUBLES, *counts))) / ones.size
    assert block.log_likelihood(0 * ones[0]) + constant == pytest.approx(before, abs=1e-10)
    heights = block.profile(0 * ones[0])(np.array([float(move)]))
    assert np.log(heights) + float(move) ** 2 / 2 == pytest.approx(after - before, abs=1e-10)
