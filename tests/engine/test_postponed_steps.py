"""The elements of a plate that have no closed form are derived only when their steps are read."""

from derive.engine import formats
from derive.engine.solver import Solver
from derive.language.parser import parse
from derive.rules.derivation import Deriver

HIERARCHY = """mu ~ Normal(0, sd=5); tau ~ HalfCauchy(5); theta[j] ~ Normal(mu, sd=tau) for j in 1:3
y[j] ~ Normal(theta[j], sd=10) for j in 1:3; observe y; mean(theta[j]) for j in 1:3"""


def test_a_headline_does_not_run_the_rules_again_but_the_steps_do(monkeypatch):
    derived, derive = [], Deriver.derive
    monkeypatch.setattr(Deriver, "derive", lambda self, term: derived.append(term) or derive(self, term))
    model = parse(HIERARCHY, data={"y": [28, 8, -3]})
    solver = Solver(model)
    results = [solver.solve(ask) for ask in model.asks]
    assert all(formats.as_text(result).endswith("proven") for result in results)
    assert len(derived) == 1
    assert results[-1].steps
    assert len(derived) == 2


def test_an_integral_that_no_rule_reaches_is_written_only_when_read(monkeypatch):
    derived, derive = [], Deriver.derive
    monkeypatch.setattr(Deriver, "derive", lambda self, term: derived.append(term) or derive(self, term))
    model = parse("b ~ Normal(0, 1); y ~ Binomial(9, expit(b)); observe y = 2; mean(b)")
    result = Solver(model).solve(model.asks[0])
    assert (result.exact, derived) == (None, [])
    assert [step.rule for step in result.steps] == ["Bayes' rule", "The integral"]
