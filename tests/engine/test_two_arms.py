"""Independent unknowns, and the edge of the scope."""

import pytest
from engine.truth import R, answer, assert_rounded, bisect, mp, proves

import derive

TRIAL = "p1 ~ Beta(1, 1); p0 ~ Beta(1, 1); a ~ Binomial(5, p1); b ~ Binomial(5, p0); observe a = 1; observe b = 3"
UNIFORMS = "a ~ Uniform(0, 1); b ~ Uniform(0, 1)"
GAMMAS = "a ~ Gamma(3, rate=2); b ~ Gamma(4.5, rate=1)"
NORMALS = "a ~ Normal(0, 1); b ~ Normal(0, 1)"


def below(bound, *kinks):
    """P(p1 < bound(p0)), where p1 is Beta(2, 5) and p0 is Beta(4, 3)."""

    def integrand(p0):
        p1 = min(max(bound(p0), 0), 1)
        return 60 * p0**3 * (1 - p0) ** 2 * (1 - (1 - p1) ** 5 * (1 + 5 * p1))

    return mp.quad(integrand, [0, *kinks, 1])


def test_a_difference_a_risk_ratio_and_an_odds_ratio():
    proves(TRIAL, "P(p1 - p0 < -0.25)", below(lambda p0: p0 - 0.25, 0.25))
    proves(TRIAL, "P(p1/p0 < 2)", below(lambda p0: 2 * p0, 0.5))
    proves(TRIAL, "P((p1/(1 - p1))/(p0/(1 - p0)) < 0.5)", below(lambda p0: p0 / (2 - p0)))


def test_the_quantiles_of_a_difference_and_of_a_ratio():
    difference, ratio = derive.solve(f"{TRIAL}; median(p1 - p0); quantile(p1/p0, 0.1)", 22)
    assert (difference.status, ratio.status) == ("proven", "proven")
    d, r = R(difference.value), R(ratio.value)
    assert_rounded([below(lambda p0: p0 + d, -d), below(lambda p0: r * p0)], [0.5, "0.1"])


@pytest.mark.parametrize(
    ("model", "question", "truth"),
    [
        (UNIFORMS, "P(a^2 + b^2 < 1)", mp.pi / 4),
        (UNIFORMS, "pdf(a - b, 0.2)", "0.8"),
        (UNIFORMS, "quantile(a*b, 0.3)", bisect(lambda c: c - c * mp.log(c) - R("0.3"), 0.01, 1)),
        (UNIFORMS, "observe a < b; median(a)", 1 - mp.sqrt(0.5)),
        (NORMALS, "P(a^2 + b^2 < 1)", 1 - mp.exp(-0.5)),
        (NORMALS, "P(a/b < 2)", 0.5 + mp.atan(2) / mp.pi),
        (NORMALS, "mean(a/b)", "undefined"),
        ("a ~ Beta(3, 4); b ~ Beta(3, 4)", "median(a - b)", 0),
        ("a ~ Beta(3, 4); b ~ Beta(0.5, 4)", "mean(a/b)", "inf"),
        ("a ~ Poisson(3); b ~ Poisson(5)", "P(a == b)", mp.exp(-8) * mp.besseli(0, 2 * mp.sqrt(15))),
        (f"{GAMMAS}; c ~ Beta(1, 3); d ~ Poisson(2)", "mean(a*b*c + d)", R(59) / 16),
    ],
)
def test_combinations(model, question, truth):
    proves(model, question, truth)


def test_a_model_out_of_scope_is_refused_with_the_reason():
    text = f"{NORMALS}; c ~ Normal(3, 1); d ~ Normal(1, 1); mean(expit(a*b*c*d + 1))"
    with pytest.raises(derive.NotEstablished, match=r"4 unknowns remain.*would remove one"):
        answer(text)
