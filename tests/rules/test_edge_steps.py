"""Steps that hold in the usual case, and would be false at an atom, under a bar or without a mean."""

import pytest

import derive

SEEN = "y ~ Normal(x, 1); observe y = 1"
CHAIN = """x[1] ~ Normal(0, var=4); x[t] ~ Normal(x[t - 1], var=1) for t in 2:3
y[t] ~ Normal(x[t], var=2) for t in 1:3; observe y = [1, 3, 2]"""


@pytest.mark.parametrize(
    "text",
    [
        f"x ~ StudentT(5); {SEEN}; median(max(x, 1))",
        f"x ~ LogNormal(0, sd=1); {SEEN}; interval((x > 1), 0.9)",
        f"x ~ Atoms({{0: 0.5, 2: 0.3, 5: 0.2}}); {SEEN}; P(x > 3 | x > 0)",
        "x ~ Cauchy(0, 1); y ~ Uniform(0, 1); corr(x, y)",
        "x ~ Normal(0, 1); sd(x - x)",
        f"x ~ 0.5*Point(0) + 0.5*Normal(0, 1); {SEEN}; z ~ Normal(x, sd=2); observe z = 2; P(x = 0)",
        f"{CHAIN}; var(sum(x))",
        f"{CHAIN}; sd(x[1] + 2*x[3])",
    ],
)
def test_every_step_passes_the_audit(text):
    (found,) = derive.solve(text, 8)
    assert found.steps and found.check_steps() is None
