"""A fault is planted in the deriving side, and no number may come out. Each model is first shown to be sound."""

from dataclasses import replace

import pytest
from engine.truth import answer, command
from flint import fmpq

import derive
from derive.engine.audit import audit
from derive.engine.confirmation import Disagreement
from derive.rules import normal, peaks, rewriter
from derive.rules.derivation import Deriver
from derive.symbolic.functions import Exp

PROBIT = "b ~ Normal(0, var=3); y ~ Bernoulli(Phi(b)); observe y = 0; mean(b)"
RATIO = "x ~ Normal(-0.2, sd=0.18); mean(exp(x))"
BAYES = "x ~ Normal(0, 1); observe x > 1; mean(x)"


def plant_in_rule(monkeypatch, rule, spoil):
    def match(work, g, law):
        found = rule.match(work, g, law)
        return found and found._replace(result=spoil(found.result, law))

    faulty = [each._replace(match=match) if each is rule else each for each in rewriter.RULES]
    monkeypatch.setattr(rewriter, "RULES", faulty)


def plant_in_answer(monkeypatch, spoil):
    honest = Deriver.derive

    def faulty(self, term):
        found = honest(self, term)
        return replace(found, closed=spoil(found.closed, self.model))

    monkeypatch.setattr(Deriver, "derive", faulty)


def caught(text, digits=15):
    with pytest.raises(Disagreement):
        answer(text, digits)


def test_a_wrong_sign(monkeypatch):
    assert answer(PROBIT).status == "proven"
    plant_in_rule(monkeypatch, normal.symmetry, lambda result, law: -result)
    caught(PROBIT)


def test_two_wrong_signs_that_cancel_are_left_to_the_audit(monkeypatch):
    right = answer(PROBIT).value
    plant_in_rule(monkeypatch, normal.reflection, lambda result, law: -result)
    result = answer(model := derive.parse(PROBIT))
    assert result.value == right
    with pytest.raises(Disagreement, match="step 2 of"):
        audit(model, result)


@pytest.mark.parametrize(
    "text", [RATIO.replace("exp", "Phi(x)*exp"), "symbol m; symbol s > 0; x ~ Normal(m, sd=s); mean(Phi(x)*exp(x))"]
)
def test_sigma_for_its_square(monkeypatch, text):
    assert answer(text).exact
    plant_in_rule(
        monkeypatch, normal.complete_the_square, lambda _, law: Exp(law.parameters[0] + law.parameters[1] / 2)
    )
    caught(text)


def test_a_dropped_normalising_constant(monkeypatch):
    assert answer(BAYES).status == "proven"
    plant_in_answer(monkeypatch, lambda closed, _: closed * derive.Phi(-1))
    caught(BAYES)


@pytest.mark.parametrize("digits", [20, 30, 400])
def test_a_wrong_twentieth_digit(monkeypatch, digits):
    plant_in_answer(monkeypatch, lambda closed, _: closed + fmpq(1, 10**20))
    caught(RATIO, digits)


def test_a_wrong_digit_far_out_in_a_rational(monkeypatch):
    plant_in_answer(monkeypatch, lambda closed, _: closed + fmpq(1, 10**20))
    caught("x ~ Atoms({0: 0.7, 1: 0.3}); mean(x)", 20)


def test_the_minor_peak_as_the_mode(monkeypatch):
    text = "x ~ Density(exp(-x^4/4 + x^3/3 + x^2)); mode(x)"  # the score is -x (x + 1) (x - 2)
    assert answer(text).exact == "2"
    honest = peaks.highest
    monkeypatch.setattr(peaks, "highest", lambda work, found: honest(work, found[:1]))
    caught(text)


def test_a_missed_peak(monkeypatch):
    text = "x ~ Density(exp(-x^4/4 + x^3/3 + x^2)); modes(x)"
    assert answer(text).exact == ["-1", "2"]
    plant_in_answer(monkeypatch, lambda closed, _: closed[1:])
    caught(text)


def test_a_finite_formula_for_an_infinite_moment_is_not_shown(monkeypatch):
    plant_in_answer(monkeypatch, lambda *_: derive.pi)
    result = answer("x ~ StudentT(2); var(x)")
    assert (result.value, result.exact) == ("inf", None)


@pytest.mark.parametrize("text", [PROBIT, RATIO, BAYES, "symbol s > 0; x ~ Normal(1, sd=s); var(exp(x))"])
def test_a_wrong_step_anywhere_in_a_right_derivation(text):
    model = derive.parse(text)
    result = answer(model)
    audit(model, result)
    for index, step in enumerate(result.steps):
        steps = list(result.steps)
        steps[index] = replace(step, right=step.right + fmpq(1, 10**18))
        with pytest.raises(Disagreement, match=f"step {index + 1} of"):
            audit(model, replace(result, derivation=replace(result.derivation, steps=tuple(steps))))


def test_the_command_prints_no_number_and_exits_3(monkeypatch):
    plant_in_answer(monkeypatch, lambda closed, _: -closed)
    ran = command("solve", "-e", RATIO)
    assert (ran.status, ran.out) == (3, "") and "but the verifier finds" in ran.err


@pytest.mark.parametrize(
    "text",
    [
        "symbol c > 0; x ~ Uniform(20, 30); mean(1/(x - c)^2)",
        "symbol c > 0; x ~ Normal(0, 1); P(Phi(x) < c/20)",
        "symbol c > 0; x ~ Exponential(rate=1); P(sqrt(x) < 20 - c)",
    ],
)
def test_a_lost_condition_is_caught_by_the_test_points(monkeypatch, text):
    assert answer(text).derivation.provided
    honest = Deriver.derive
    monkeypatch.setattr(Deriver, "derive", lambda *arguments: replace(honest(*arguments), provided=(), narrowed={}))
    caught(text)
