"""The shortcuts that keep a derivation quick give what the long way gives."""

import subprocess
import sys

import pytest
from engine.truth import answer

import derive
from derive.engine import audit
from derive.engine.confirmation import Disagreement
from derive.rules.textbook import quantiles
from derive.rules.textbook.evident import is_factored, needs_no_condition

STUDENT = "m ~ Density(1); v ~ Density(1/v, lower=0); y ~ Normal(m, var=v); observe y = [1, 2, 6]; interval(m, 0.9)"


def test_a_formula_that_needs_no_condition_loads_no_sympy():
    models = [
        "symbol r > 0; symbol 0 < p < 1; x ~ NegativeBinomial(r, p=p); mean(x)",
        "symbol m; symbol s > 0; x ~ LogNormal(m, sd=s); mean(x)",
        "n ~ Poisson(4); x ~ Binomial(n, 0.2); var(x)",
    ]
    program = f"import derive, sys; print([derive.solve(m)[0].exact for m in {models}], 'sympy' in sys.modules)"
    ran = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True)
    assert ran.stdout == "['r*(1 - p)/p', 'exp(m + s^2/2)', '0.8'] False\n"


@pytest.mark.parametrize(
    ("text", "is_free"),
    [
        ("symbol 0 < p < 1; x ~ Binomial(5, p); mean(x)", True),
        ("symbol 0 < p < 2; x ~ Binomial(5, p); mean(x)", False),
        ("symbol r; x ~ Poisson(r); mean(x)", False),
        ("symbol a > 0; r ~ Gamma(a, rate=1); x ~ Poisson(r); mean(x/r)", True),
        ("symbol a > 0; r ~ Normal(a, 1); x ~ Poisson(r); mean(x)", False),
        ("symbol c; x ~ Normal(0, 1); mean(c*x/c)", False),
        ("symbol r > 0; x ~ Poisson(r); mean(log(x))", False),
        ("symbol b > 0; x ~ Uniform(0, b); observe x > 1; mean(x)", False),
    ],
)
def test_only_the_bounds_of_the_symbols_excuse_a_formula_from_conditions(text, is_free):
    model = derive.parse(text)
    assert needs_no_condition(model, model.asks[0].term) == is_free


@pytest.mark.parametrize(
    ("formula", "expected"),
    [("a*b/((a + b)^2*(a + b + 1))", True), ("a*b/a^2", False), ("a*b + a", False), ("exp(a)*exp(b)", False)],
)
def test_a_factored_formula_is_told_from_one_that_may_shorten(formula, expected):
    assert is_factored(derive.parse(f"symbol a, b; {formula}").asks[0].term) == expected


def test_a_common_factor_is_cancelled():
    assert answer("symbol n > 0; symbol 0 < p < 1; x ~ Binomial(n, p); var(x/n)").exact == "p*(1 - p)/n"


def test_a_quantile_is_checked_by_a_bracket_and_not_solved_for_again(monkeypatch):
    honest, found = audit._Auditing.brackets, []
    monkeypatch.setattr(audit._Auditing, "brackets", lambda *given: found.append(honest(*given)) or found[-1])
    assert answer(STUDENT).check_steps() is None and found[-1]


def test_a_quantile_that_is_wrong_in_its_nineteenth_digit_is_caught(monkeypatch):
    honest = quantiles.product
    monkeypatch.setattr(quantiles, "product", lambda *factors: honest(*factors) * (10**18 + 1) / 10**18)
    with pytest.raises(Disagreement, match="step 4 of"):
        answer(STUDENT).check_steps()
