"""One suite for every distribution and every spelling of its parameters, with SciPy as the outside opinion."""

import inspect
import math
from functools import cache

import numpy as np
import pytest
from engine.truth import R, assert_rounded
from scipy import stats

import derive
from derive.families import DISTRIBUTIONS
from derive.terms import printing
from derive.terms.core import Call, Named, X, as_term

LAWS = {
    "Normal(1.5, sd=2)": stats.norm(1.5, 2),
    "Normal(-1, var=3)": stats.norm(-1, math.sqrt(3)),
    "Normal(2, precision=5)": stats.norm(2, 1 / math.sqrt(5)),
    "LogNormal(0.3, sd=0.6)": stats.lognorm(0.6, scale=math.exp(0.3)),
    "LogNormal(-1, var=0.2)": stats.lognorm(math.sqrt(0.2), scale=math.exp(-1)),
    "Beta(0.7, 3.2)": stats.beta(0.7, 3.2),
    "Gamma(2.5, rate=3)": stats.gamma(2.5, scale=1 / 3),
    "Gamma(0.6, scale=3)": stats.gamma(0.6, scale=3),
    "InverseGamma(5.5, scale=2)": stats.invgamma(5.5, scale=2),
    "Exponential(rate=4)": stats.expon(scale=1 / 4),
    "Exponential(scale=4)": stats.expon(scale=4),
    "ChiSquared(5)": stats.chi2(5),
    "StudentT(5.5, loc=1, scale=2)": stats.t(5.5, 1, 2),
    "StudentT(7)": stats.t(7),
    "Cauchy(1, 3)": stats.cauchy(1, 3),
    "Laplace(1, 2)": stats.laplace(1, 2),
    "Logistic(-1, 2)": stats.logistic(-1, 2),
    "Uniform(-2, 3)": stats.uniform(-2, 5),
    "Weibull(1.7, scale=2)": stats.weibull_min(1.7, scale=2),
    "Pareto(shape=5.5, minimum=2)": stats.pareto(5.5, scale=2),
    "SkewNormal(1, 2, -3)": stats.skewnorm(-3, 1, 2),
    "HalfNormal(sd=2)": stats.halfnorm(scale=2),
    "HalfNormal(var=3)": stats.halfnorm(scale=math.sqrt(3)),
    "HalfCauchy(2.5)": stats.halfcauchy(scale=2.5),
    "HalfStudentT(1, 2)": stats.halfcauchy(scale=2),
    "Categorical([0.25, 0.35, 0.4])": stats.rv_discrete(values=([1, 2, 3], [0.25, 0.35, 0.4])),
    "DiscreteUniform(-3, 50)": stats.randint(-3, 51),
    "Density(x^-6, lower=2)": stats.pareto(5, scale=2),
    "Density(exp(-x^2/2), lower=-1, upper=2)": stats.truncnorm(-1, 2),
    "Point(3)": stats.randint(3, 4),
    "Atoms({-2: 0.25, 1: 0.35, 4: 0.4})": stats.rv_discrete(values=([-2, 1, 4], [0.25, 0.35, 0.4])),
    "Bernoulli(0.35)": stats.bernoulli(0.35),
    "Binomial(12, 0.3)": stats.binom(12, 0.3),
    "Binomial(90, 0.3)": stats.binom(90, 0.3),
    "BetaBinomial(12, 2.5, 4)": stats.betabinom(12, 2.5, 4),
    "Poisson(4.5)": stats.poisson(4.5),
    "NegativeBinomial(2.5, p=0.4)": stats.nbinom(2.5, 0.4),
    "NegativeBinomial(2.5, mean=7.5)": stats.nbinom(2.5, 0.25),
}
every_law = pytest.mark.parametrize("law", LAWS)
LEVELS = 0.001, 0.3, 0.9


def is_discrete(law):
    return hasattr(LAWS[law], "pmf")


def results(law, *questions, digits=20):
    found = derive.solve("\n".join([f"x ~ {law}", *questions]), digits)
    assert {result.status for result in found} == {"proven"}
    return found


def floats(law, *questions):
    return [float(result.value.replace("undefined", "nan")) for result in results(law, *questions)]


def close(expected):
    return pytest.approx(list(expected), rel=1e-9, abs=1e-14, nan_ok=True)


@pytest.mark.parametrize("name", DISTRIBUTIONS)
def test_every_family_and_every_spelling_has_an_entry(name):
    entries = [law for law in LAWS if law.startswith(f"{name}(")]
    assert entries
    for parameter in inspect.signature(DISTRIBUTIONS[name]).parameters.values():
        if parameter.kind is parameter.KEYWORD_ONLY:
            assert any(f"{parameter.name}=" in law for law in entries)


@every_law
def test_the_total_mass_is_one(law):
    """Each side of the cut is integrated or summed by itself, so the family's word for its total is not taken."""
    cut = f"{LAWS[law].ppf(0.4):.3f}"
    below, above = results(law, f"P(x <= {cut})", f"P(x > {cut})", digits=30)
    assert_rounded(str(R(below.value) + R(above.value)), 1, 29)


@every_law
def test_the_density_and_both_tails_are_scipys(law):
    outside = LAWS[law]
    points = [float(f"{outside.ppf(p):.4g}") for p in LEVELS]
    density = outside.pmf if is_discrete(law) else outside.pdf
    for question, function in {"pdf(x, {})": density, "P(x <= {})": outside.cdf, "P(x > {})": outside.sf}.items():
        assert floats(law, *map(question.format, points)) == close(function(points)), question


@every_law
def test_the_moments_are_scipys(law):
    with np.errstate(all="ignore"):
        mean, variance, skewness = map(float, LAWS[law].stats(moments="mvs"))
    expected = [mean, variance, math.sqrt(variance), skewness if variance else math.nan]
    assert floats(law, "mean(x)", "var(x)", "sd(x)", "skewness(x)") == close(expected)


@every_law
def test_quantiles_are_scipys_and_come_back(law):
    quantiles = results(law, *(f"quantile(x, {p})" for p in LEVELS), digits=26)
    assert [float(q) for q in quantiles] == close(LAWS[law].ppf(LEVELS))
    for p, q in zip(LEVELS, quantiles, strict=True):
        below, up_to = results(law, f"P(x < {q.value})", f"P(x <= {q.value})")
        if is_discrete(law):
            assert float(below) < p <= float(up_to)
        else:
            assert_rounded([below.value, up_to.value], [str(p), str(p)])


@every_law
def test_the_edges_of_the_support(law):
    lower, upper = map(float, LAWS[law].support())
    assert floats(law, f"P(x < {lower})", f"P(x > {upper})", "quantile(x, 1)") == [0, 0, upper]
    for outside in filter(math.isfinite, (lower - 1, upper + 1)):
        assert floats(law, f"pdf(x, {outside})") == [0]
        with pytest.raises(derive.InputError, match="impossible"):
            derive.solve(f"x ~ {law}; observe x = {outside}; evidence()")


@every_law
def test_the_likelihood_of_a_sample_is_scipys(law):
    outside = LAWS[law]
    sample = [float(f"{outside.ppf(p):.4g}") for p in (0.2, 0.2, 0.8)]
    expected = math.prod((outside.pmf if is_discrete(law) else outside.pdf)(sample))
    assert floats(law, f"observe x = {sample}", "evidence()") == close([expected])


@cache
def component(law):
    (declaration,) = derive.parse(f"x ~ {law}").declarations.values()
    return declaration.law.components[0]


def written(law, formula, x="x"):
    """One of a family's formulas, as model text with this law's parameters and `x` for the variable."""
    part = component(law)
    values = dict(zip(part.family.parameters, part.arguments, strict=True)) | {X: Named(x, X)}

    def fill(term):
        if isinstance(term, Call) and term.name == "if":
            event, then, otherwise = map(fill, term.parts)
            return event * then + ~event * otherwise
        return Call(term.name, *map(fill, term.parts)) if isinstance(term, Call) else values.get(term, term)

    return printing.code(fill(as_term(formula)))


def declaring(field):
    forms = {law: component(law).family.form for law in LAWS if component(law).family}
    return pytest.mark.parametrize("law", [law for law, form in forms.items() if getattr(form, field) is not None])


def by_quadrature(law, *questions):
    """The verifier's first attempt integrates the density. Its note says whether it did."""
    found = results(law, *questions)
    assert not any("family" in result.check["method"] for result in found)
    return [result.value for result in found]


def evaluated(*statements):
    return [result.value for result in derive.solve("\n".join(statements), 30)]


@declaring("tails")
def test_the_declared_tails_are_the_integrals_of_the_density(law):
    below, above = (written(law, tail, "c") for tail in component(law).family.form.tails)
    for p in LEVELS:
        c = f"{LAWS[law].ppf(p):.4g}"
        assert_rounded(by_quadrature(law, f"P(x <= {c})", f"P(x > {c})"), evaluated(f"c = {c}", below, above))


@declaring("moment")
def test_the_declared_moments_are_the_integrals_of_the_density(law):
    # An odd moment about a centre of symmetry is an exact zero, which no quadrature shows.
    orders = [k for k in range(1, 6) if k % 2 == 0 or LAWS[law].mean()]
    declared = evaluated(*(written(law, component(law).family.form.moment(k)) for k in orders))
    assert_rounded(by_quadrature(law, *(f"mean(x^{k})" for k in orders)), declared)


@declaring("moments_below")
def test_the_moments_stop_where_they_are_declared_to(law):
    limit = written(law, component(law).family.form.moments_below)
    inside, at_the_limit = floats(law, f"mean(abs(x)^({limit} - 0.25))", f"mean(abs(x)^{limit})")
    assert math.isfinite(inside) and at_the_limit == math.inf


@declaring("standard")
def test_the_declared_standard_form_has_the_same_law(law):
    transform, standard = component(law).family.form.standard
    ((_, family, arguments),) = standard().components
    named = (f"{p.name}={written(law, value)}" for p, value in zip(family.parameters, arguments, strict=True))
    model = f"z ~ {family.name}({', '.join(named)}); x = {written(law, transform, 'z')}"
    questions = [f"P(x <= {LAWS[law].ppf(p):.4g})" for p in LEVELS]
    assert_rounded(by_quadrature(law, *questions), evaluated(model, *questions))


@pytest.mark.parametrize(
    ("law", "point"),
    [
        ("Binomial(100, 0)", 0),
        ("Binomial(100, 1)", 100),
        ("Binomial(0, 0.3)", 0),
        ("Poisson(0)", 0),
        ("Bernoulli(1)", 1),
        ("NegativeBinomial(2, p=1)", 0),
        ("NegativeBinomial(2, mean=0)", 0),
    ],
)
def test_a_parameter_at_its_edge_makes_a_point(law, point):
    questions = "mean(x)", "median(x)", "mode(x)", "var(x)", f"P(x == {point})"
    assert floats(law, *questions) == [point, point, point, 0, 1]


@pytest.mark.parametrize(
    "law",
    [
        *("Normal(0, sd=0)", "Normal(0, var=-1)", "Normal(0, precision=0)", "LogNormal(0, sd=-1)", "Beta(0, 1)"),
        *("Beta(1, -1)", "Gamma(0, rate=1)", "Gamma(1, scale=0)", "InverseGamma(0, scale=1)", "ChiSquared(0)"),
        *("InverseGamma(1, scale=-1)", "Exponential(rate=0)", "StudentT(0)", "StudentT(3, scale=0)", "Cauchy(0, 0)"),
        *("Laplace(0, -1)", "Logistic(0, 0)", "Uniform(2, 1)", "Weibull(0, scale=1)", "Weibull(1, scale=0)"),
        *("SkewNormal(0, 0, 1)", "Atoms({1: -0.5, 2: 1.5})", "Bernoulli(1.2)", "Binomial(2.5, 0.5)", "Poisson(-1)"),
        *("Binomial(-1, 0.5)", "Binomial(3, -0.1)", "NegativeBinomial(0, p=0.5)", "NegativeBinomial(1, p=0)"),
        *("NegativeBinomial(1, mean=-1)", "NegativeBinomial(1, p=1.5)"),
    ],
)
def test_a_parameter_out_of_range_is_named(law):
    with pytest.raises(derive.InputError, match=r"(must be|cannot be).*but it is"):
        derive.solve(f"x ~ {law}; mean(x)")
