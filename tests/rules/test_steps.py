"""The steps are those that a textbook would print."""

import pytest
from engine.truth import answer, assert_rounded, mp, phi

import derive
from derive.engine.audit import audit

PROBIT = "t = {}; b ~ Normal(0, var=t); y ~ Bernoulli(Phi(b)); observe y = {}; {}(b)"
GOLDEN = "(1 + sqrt(5))/2"


def rules(result):
    return [step.rule for step in result.steps]


def relations(result):
    return [step for step in result.steps if step.rule == "Simplify"]


def test_the_probit_mean_goes_by_symmetry_and_the_latent_variable():
    result = answer(PROBIT.format(GOLDEN, 1, "mean"))
    assert rules(result)[:5] == ["Bayes' rule", "Symmetry", "Latent variable", "Truncated moment", "Simplify"]
    assert relations(result)[0].formula() in ("t² = 1 + t", "t² = t + 1")
    assert result.exact == "sqrt(2/pi)"


@pytest.mark.parametrize(
    ("spelling", "t"),
    [
        ("0.5 + sqrt(1.25)", mp.phi),
        ("2/(sqrt(5) - 1)", mp.phi),
        ("1 + sqrt(3)", 1 + mp.sqrt(3)),  # t² = 2 (t + 1)
        ("2 + 2*sqrt(2)", 2 + 2 * mp.sqrt(2)),  # t² = 4 (t + 1)
    ],
)
def test_the_relation_is_discovered_from_the_value(spelling, t):
    model = derive.parse(PROBIT.format(spelling, 1, "mean"))
    result = answer(model)
    assert len(relations(result)) == 1 and result.exact.count("sqrt") == 1
    assert_rounded(result.value, 2 * t * phi(0) / mp.sqrt(1 + t))
    audit(model, result)


@pytest.mark.parametrize("t", ["1.6180339887498948482045868", f"{GOLDEN} + 1e-30", "sqrt(3)"])
def test_no_relation_is_claimed_for_a_number_that_only_comes_near(t):
    result = answer(PROBIT.format(t, 1, "mean"))
    assert not relations(result) and result.exact != "sqrt(2/pi)"


def test_a_failure_is_the_reflection_of_a_success():
    result = answer(PROBIT.format(GOLDEN, 0, "mean"))
    assert "Reflection" in rules(result) and result.exact == "-sqrt(2/pi)"


def test_the_square_is_shown_being_completed():
    result = answer("symbol m; symbol s > 0; x ~ Normal(m, sd=s); mean(exp(x))")
    working, conclusion = result.steps
    assert all(")²" in side for side in working.formula().split(" = "))
    assert "exp" in conclusion.formula()


def test_a_mode_with_no_closed_form_shows_its_score_equation():
    model = derive.parse(PROBIT.format(GOLDEN, 1, "mode"))
    result = answer(model)
    assert result.exact is None and rules(result) == ["Bayes' rule", "Score equation"]
    assert "φ(b)/Φ(b)" in result.steps[1].formula() and "equation" in result.check


def test_a_mean_with_no_closed_form_shows_its_integral_and_says_none_was_found():
    model = derive.parse("b ~ Normal(0, 1); y ~ Bernoulli(expit(b)); observe y = 1; mean(b)")
    result = answer(model)
    assert result.exact is None and "No closed form was found" in result.steps[-1].to_dict()["sentence"]
    assert "expit" in result.steps[0].formula()
    audit(model, result)


def test_each_question_shows_the_conjugate_update():
    for result in derive.solve("p ~ Beta(2, 3); y ~ Binomial(20, p); observe y = 7; mean(p); median(p)"):
        assert result.steps[1].rule == "Conjugate update" and result.steps[1].formula().endswith("Beta(9, 16)")
