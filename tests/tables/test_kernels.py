"""In bulk, a conjugate kernel is integrated by its incomplete function. The quadrature must agree."""

import pytest

from derive.engine.session import Session, rounded
from derive.language.parser import parse
from verify.proof import Theorem

QUESTIONS = "mean(v); var(v); P(v > 0.6); P(0.55 < v < 0.7); mean(sqrt(v)); mean(max(v, 0.8)); mean(1/v); evidence()"
MODELS = [
    "v ~ Gamma(2.5, rate=3); observe v > 0.5",
    "v ~ Gamma(0.3, rate=1); observe v > 400",
    "v ~ Gamma(0.5, rate=2); y ~ Poisson(3*v); observe y = 0",
    "v ~ Gamma(2, rate=2); y ~ Exponential(rate=v); observe y = [1.5, 0.2]; observe v < 0.9",
    "v ~ Beta(0.5, 0.5); y ~ Binomial(900, v); observe y = 17",
    "v ~ Beta(2, 3); y ~ Bernoulli(v); observe y = [1, 0]; observe 0.5 < v < 0.999",
    "v ~ Normal(0, 1); y ~ Normal(v, sd=2); observe y = 3; observe v > 0.2",
    "v ~ Uniform(0.1, 2); y ~ Poisson(v); observe y = 4",
    "v ~ Uniform(0.1, 0.9); y ~ Binomial(5, v); observe y = 4",
]


@pytest.mark.parametrize("text", MODELS)
def test_incomplete_functions_agree_with_quadrature(text):
    model = parse(f"{text}; {QUESTIONS}")
    quick, slow = ([Session(model, tails=tails).enclose(ask, 30) for ask in model.asks] for tails in (True, False))
    assert [rounded(each.value, 30) for each in quick] == [rounded(each.value, 30) for each in slow]
    assert any(Theorem.INCOMPLETE_INTEGRAL in each.proof for each in quick)
