"""Notation that cuts across rules, and laws that are named from a family's standard form."""

import pytest

import derive
from derive.engine.formats import as_text
from derive.terms import printing


def shown(model):
    result = derive.solve(model, digits=6)[-1]
    assert result.check_steps() is None
    return as_text(result, steps=True)


@pytest.mark.parametrize(
    ("model", "wanted", "unwanted"),
    [
        ("n ~ Poisson(4); x ~ Binomial(n, 0.2); var(x)", "E[x | n] = 0.2 n and Var(x | n) = 0.2 × 0.8 n", "n/5"),
        ("x ~ Beta(2, 3); P(x < 0.5)", "∫₀^{0.5}", "1/2"),
        ("x ~ Beta(2, 3); P(x < 1/2)", "∫₀^{1/2}", "0.5"),
        ("x ~ Density(1.5*x^2, -1, 1); var(x)", "p(x) = 1.5 x²", "/2"),
        ("x ~ Normal(0, 1); mean(exp(0.5*x))", "0.5 x - x²/2", "1/8"),
    ],
)
def test_numbers_are_written_as_the_problem_has_them(model, wanted, unwanted):
    text = shown(model).partition("✓")[0]
    assert wanted in text
    assert unwanted not in text


@pytest.mark.parametrize(
    ("model", "form"),
    [
        ("x ~ Normal(500, sd=100); quantile(x, 0.9)", "500 + 100 Φ⁻¹(0.9)"),
        ("x ~ Exponential(rate=0.5); median(x)", "2 log(2)"),
        ("x ~ Poisson(3.5); P(x >= 2)", "1 - 4.5 exp(-3.5)"),
        ("x ~ Normal(12, var=9); quantile(x, 0.05)", "12 + 3 Φ⁻¹(0.05)"),
        ("x ~ Normal(330, sd=10); P(x > 345)", "1 - Φ(1.5)"),
        ("x ~ Poisson(4); P(x = 3)", "32 exp(-4)/3"),
        ("r ~ Gamma(1.5, rate=0.25); y ~ Poisson(2.5*r); observe y = 7; distribution(r)", "Gamma(8.5, rate=2.75)"),
        ("x ~ Normal(0, 1); y ~ Normal(1, 1); distribution(x + y)", "Normal(1, var=2)"),
    ],
)
def test_the_headline_and_the_last_step_agree(model, form):
    lines = shown(model).partition("✓")[0].strip().splitlines()
    assert f"= {form}" in lines[0]
    assert f"= {form}" in lines[-1]


def test_the_evidence_is_an_average_of_the_likelihood():
    text = shown("b ~ Normal(0, var=2); y ~ Bernoulli(Phi(b)); observe y = [1, 1]; evidence()")
    assert "p(y) = E[p(y | b)] = E[Φ(b)²]" in text


@pytest.mark.parametrize(
    ("law", "subject", "found"),
    [
        ("Gumbel(0, 1)", "x", "Gumbel(0, 1)"),
        ("Gumbel(0, 1)", "2*x + 1", "Gumbel(1, 2)"),
        ("Laplace(1, 2)", "3 - 2*x", "Laplace(1, 4)"),
        ("LogLogistic(shape=3, scale=2)", "5*x", "LogLogistic(shape=3, scale=10)"),
        ("HalfNormal(sd=2)", "3*x", "HalfNormal(sd=6)"),
        ("Zipf(3)", "x", "Zipf(3)"),
    ],
)
def test_a_line_moves_the_location_and_the_scale(law, subject, found):
    result = derive.solve(f"x ~ {law}; distribution({subject})")[0]
    assert result.exact == found
    assert result.check_steps() is None


@pytest.mark.parametrize(("law", "subject"), [("Gumbel(0, 1)", "1 - x"), ("LogLogistic(shape=3, scale=2)", "x + 1")])
def test_a_line_that_leaves_the_family_is_not_named(law, subject):
    with pytest.raises(derive.NotEstablished):
        derive.solve(f"x ~ {law}; distribution({subject})")


@pytest.mark.parametrize(
    ("model", "wanted"),
    [
        ("n ~ Poisson(9); y ~ Binomial(n, 0.2); observe y = [1, 3]; interval(n, 0.9)", "P(n ≤ x | data)"),
        ("x ~ Cauchy(0, 1); observe x > 0; mean(x^3)", "| x > 0]"),
    ],
)
def test_a_definition_or_a_divergence_says_what_is_given(model, wanted):
    assert wanted in shown(model)


def test_a_long_part_is_named_so_that_no_line_is_overfull():
    result = derive.solve("x ~ Normal(1000000, sd=1); observe 0 < x < 1000; var(x)", digits=6)[0]
    assert max(len(step.formula()) for step in result.steps) <= 160 and result.check_steps() is None


@pytest.mark.parametrize(
    ("typed", "shown"),
    [("theta1", "θ₁"), ("mu_0", "μ₀"), ("lam", "λ"), ("sigma2^2", "(σ²)²"), ("ybar", "y\u0304"), ("dose2", "dose2")],
)
def test_plain_text_sets_a_name_as_a_book_would(typed, shown):
    name = typed.partition("^")[0]
    model = derive.parse(f"symbol {name}; {typed}")
    assert printing.text(model.asks[0].term) == shown
