"""A count's likelihood is declared in `derive.families`. What groups read from it is held against `solve`."""

from functools import cache

import numpy as np
import pytest
from flint import arb, fmpq

import derive
import verify
from derive.engine.lowering import Lowering
from derive.groups.fast.block import Block
from derive.groups.fast.doubles import DOUBLES
from derive.groups.links import response_family
from derive.terms.core import Symbol
from verify import Observation, working_precision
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
KINDS = pytest.mark.parametrize("kind", DECLARED, ids="-".join)


@cache
def declared(kind, y, n, x):
    return derive.solve(f"x = {x}; y ~ {DECLARED[kind].format(n=n)}; log(P(y == {y}))", digits=30)[0].value


def row_of(kind, y, n):
    return response_family(*kind, fmpq(5, 2)), Observation(ETA, y, n if kind[0] == "binomial" else 1)


@KINDS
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


@KINDS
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


@pytest.mark.parametrize(
    "law",
    [
        lambda x, n, k: derive.Binomial(n, derive.expit(2 * x)),
        lambda x, n, k: derive.Binomial(n, derive.expit(x + 1)),
        lambda x, n, k: derive.Binomial(n, derive.expit(-x)),
        lambda x, n, k: derive.Binomial(n, derive.expit(x) / 2),
        lambda x, n, k: derive.Binomial(n, derive.exp(-derive.exp(x))),
        lambda x, n, k: derive.Poisson(2 * derive.exp(x)),
        lambda x, n, k: derive.Poisson(derive.expit(x)),
        lambda x, n, k: derive.NegativeBinomial(k, p=derive.expit(x)),
        lambda x, n, k: derive.NegativeBinomial(2 * k, mean=derive.exp(x)),
    ],
)
def test_a_family_of_another_form_is_not_taken_for_a_kernel(law):
    slots = {name: verify.Variable(name) for name in "xnk"}
    lower = Lowering(values=slots)
    for slot in slots.values():
        lower.support.declare_slot(slot)
    with pytest.raises(verify.Unsupported):
        verify.count_family(lower.distribution(law(*map(Symbol, slots)), verify.Variable("y")), *slots.values())


@pytest.mark.parametrize(
    ("sd", "y", "method"), [(3, [1, 1], "trapezoid"), (300, [1, 0], "trapezoid"), (300, [1, 1], "Gauss")]
)
def test_a_group_and_a_typed_model_take_the_same_method(sd, y, method):
    rows = f"u ~ Bernoulli(expit(b + 0.5)); v ~ Bernoulli(expit(b - 2)); observe u = {y[0]}; observe v = {y[1]}"
    mean, spread, evidence = derive.solve(f"b ~ Normal(0, sd={sd}); {rows}; mean(b); sd(b); log(evidence())")
    observations = [Observation(fmpq(1, 2), y[0]), Observation(fmpq(-2), y[1])]
    with working_precision(120):
        found = verify.enclose_group(response_family("binomial", "logit"), observations, fmpq(sd**2), verify.Extras())
    for name, result in (("mean", mean), ("sd", spread), ("log_evidence", evidence)):
        assert str(verify.to_digits(found[name].value, 15)) == result.value
        assert method in result.check["method"] and method in verify.methods(found[name].proof)
