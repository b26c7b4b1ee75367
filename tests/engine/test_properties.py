"""Properties of seeded random models."""

from decimal import Decimal

from engine.truth import R, answer, assert_rounded
from hypothesis import given, settings
from hypothesis import strategies as st
from verifier.balls import holds

import derive
from verify import flattened

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=40)


def hundredths(low, high):
    return st.integers(low, high).map(lambda n: Decimal(n) / 100)


def filled(template, *parts):
    return st.builds(template.format, *parts)


real, positive, level = hundredths(-900, 900), hundredths(20, 900), hundredths(1, 99)
shape, count = hundredths(110, 4000), st.integers(0, 9)
conjugate = st.one_of(
    filled("x ~ Normal({}, sd={}); y ~ Normal(x, var={}); observe y = {}", real, positive, positive, real),
    filled("x ~ Normal({}, sd={}); observe x > {}", real, positive, real),
    filled("x ~ Normal({}, var={}); y ~ Bernoulli(Phi(x + {})); observe y = 0", real, positive, real),
    filled("x ~ Beta({}, {}); y ~ Binomial(9, x); observe y = {}", shape, shape, count),
    filled("x ~ Gamma({}, rate={}); y ~ Poisson(x); observe y = {}", shape, positive, count),
    filled("x ~ Laplace({}, {}); y ~ Normal(x, sd=1); observe y = {}", real, positive, real),
    filled("x ~ LogNormal({}, var={})", real, positive),
    filled("x ~ Weibull({}, scale={})", shape, positive),
)
models = st.one_of(
    conjugate,
    filled("x ~ Normal({}, sd={}); y ~ Binomial(9, expit(x)); observe y = {}", real, positive, count),
    filled("x ~ StudentT(5, loc={}, scale={}); y ~ Logistic(x, 1); observe y = {}", real, positive, real),
    filled("x ~ 0.3*Normal({}, sd={}) + 0.7*Normal({}, sd=1)", real, positive, real),
    filled("x ~ SkewNormal({}, {}, {})", real, positive, real),
)


@seeded
@given(conjugate, st.sampled_from(["mean(x)", "var(x)", "evidence()"]))
def test_a_closed_form_lies_in_its_enclosure(model, question):
    """The closed form is evaluated anew here, by SymPy in its own functions."""
    result = answer(f"{model}; {question}")
    truth, enclosure = R(result.to_sympy().evalf(60, maxn=3000)), result.verified.value
    assert result.exact is not None
    assert_rounded(result.value, truth)
    assert not hasattr(enclosure, "rad") or holds(enclosure, truth)


@seeded
@given(models, st.sampled_from(["mean(x)", "sd(x)", "median(x)", "modes(x)", "P(x < 0.7)"]), st.integers(1, 25))
def test_more_digits_never_contradict_fewer(model, question, digits):
    assert_rounded(answer(f"{model}; {question}", digits).value, answer(f"{model}; {question}", 40).value, digits)


@seeded
@given(models, real, positive, st.sampled_from([1, -1]), level)
def test_a_shifted_scaled_or_reflected_quantity_gives_the_matching_answer(model, shift, size, sign, p):
    def summary(g, p, digits):
        found = derive.solve(f"{model}; g = {g}; mean(g); quantile(g, {p}); modes(g); sd(g)", digits)
        return [[R(number) for number in flattened(result.value)] for result in found]

    mean, quantile, modes, (sd,) = summary("x", p if sign > 0 else 1 - p, 30)
    expected = [sorted(R(str(shift)) + sign * R(str(size)) * x for x in part) for part in (mean, quantile, modes)]
    found = summary(f"{shift} + {sign * size}*x", p, 15)
    for ours, theirs in zip(flattened(found), flattened([*expected, [sd * R(str(size))]]), strict=True):
        assert abs(ours - theirs) < abs(theirs) * 1e-14 + 1e-25


@seeded
@given(st.sampled_from(["Normal({}, sd={})", "Logistic({}, {})", "Laplace({}, {})"]), real, positive, real, positive)
def test_moving_the_prior_and_the_data_together_moves_the_posterior(prior, seen, spread, shift, size):
    def summary(centre, unit):
        model = f"x ~ {prior.format(centre, spread * unit)}; y ~ Cauchy(x, {unit}); observe y = {centre - seen * unit}"
        return [R(result.value) for result in derive.solve(f"{model}; sd(x); P(x < {centre + unit}); evidence()", 25)]

    (sd, chance, evidence), unit = summary(0, 1), R(str(size))
    assert_rounded(summary(shift, size), [sd * unit, chance, evidence / unit])
