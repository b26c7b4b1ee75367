"""What is declared out of reach from the terms alone is so for the rules too, and many rows cost the rules little."""

from fractions import Fraction
from itertools import product

import pytest

import derive
from derive.rules.derivation import Deriver
from derive.rules.obstacles import is_out_of_reach
from derive.rules.samples import samples
from derive.terms import printing

PRIORS = ["Normal(0, 1)", "Exponential(rate=2)", "InverseGamma(3, scale=2)", "LogNormal(0, 1)", "Beta(2, 2)"]
DATA = [
    *(f"Bernoulli({link}(b)); observe y = {[1, 0, 1, 1][:n]}" for link in ("Phi", "expit") for n in (1, 2, 3, 4)),
    *(f"Binomial({n}, 0.25 + 0.75*Phi(b)); observe y = 2" for n in (2, 3, 4)),
    "Bernoulli(Phi(0*b)); observe y = [1, 1, 1, 1]",
    *(f"Binomial({n}, exp(b)/(1 + exp(b))); observe y = 1" for n in (1, 2)),
    "Poisson(b); observe y = 1",
    "Poisson(2*exp(b + 1)); observe y = 0",
    "Cauchy(b, 1); observe y = 0",
    "Gamma(b, rate=1); observe y = 1",
    *(f"Weibull({shape}, scale=b); observe y = [1, 2]" for shape in (1, 2)),
]


@pytest.mark.parametrize("prior", PRIORS)
def test_no_closed_form_is_lost(prior):
    screened = 0
    for data, question in product(DATA, ["mean(b)", "P(b > 0)", "mean(b - b)", "median(b)"]):
        model = derive.parse(f"b ~ {prior}; y ~ {data}; {question}")
        if is_out_of_reach(model, samples(model), term := model.asks[0].term):
            screened += 1
            assert Deriver(model).by_rules(term).closed is None, (data, question)
    assert screened >= 10


def rows(prior, law, count):
    model = derive.Model()
    b = model.random("b", prior)
    for i in range(count):
        model.observe(model.random(f"y{i}", law(b, Fraction(i + 1, 100))), i % 3)
    return model, b


def test_many_rows_out_of_reach_are_one_product(monkeypatch):
    monkeypatch.delattr(Deriver, "by_rules")
    model, b = rows(derive.Normal(0, 1), lambda b, x: derive.Poisson(derive.exp(b + x)), 1000)
    first, _ = Deriver(model).derive(derive.mean(b)).steps
    assert "Πᵢ exp(-exp(b + xᵢ)) exp(b + xᵢ)^yᵢ" in first.formula()


def test_many_rows_are_pooled():
    x, y = [Fraction(i + 1, 100) for i in range(1000)], [i % 3 for i in range(1000)]
    model, b = rows(derive.Normal(0, 1), lambda b, x: derive.Normal(b * x, sd=2), 1000)
    closed = Deriver(model).by_rules(derive.mean(b)).closed
    assert Fraction(printing.code(closed)) == sum(map(Fraction.__mul__, x, y)) / (4 + sum(c * c for c in x))
    model, b = rows(derive.Gamma(2, rate=1), lambda b, x: derive.Poisson(b * x), 1000)
    assert Fraction(printing.code(Deriver(model).by_rules(derive.mean(b)).closed)) == (2 + sum(y)) / (1 + sum(x))


@pytest.mark.parametrize("law", [lambda b, x: derive.Normal(b * x + 1, var=x), lambda b, x: derive.Poisson(b * x)])
def test_a_pooled_likelihood_keeps_its_constant(law):
    model, _ = rows(derive.Gamma(1, rate=1), law, 14)
    model.ask(derive.evidence())
    assert "closed_form" in derive.solve(model)[0].check
