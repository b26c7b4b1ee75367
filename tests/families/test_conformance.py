"""One suite for every distribution and every spelling of its parameters, with SciPy as the outside opinion."""

import inspect
import math
from functools import cache

import numpy as np
import pytest
from engine.truth import R, assert_rounded
from scipy import integrate, special, stats

import derive
from derive.families import DISTRIBUTIONS
from derive.terms import printing
from derive.terms.core import Call, Named, X, as_term, walk


class NoncentralBeta(stats.rv_continuous):
    """SciPy has none, but it is u/(1 + u), where u is a multiple of a noncentral F."""

    def _f(self, x, a, b, ncp):
        return b / a * x / (1 - x), 2 * a, 2 * b, ncp

    def _cdf(self, x, a, b, ncp):
        return stats.ncf.cdf(*self._f(x, a, b, ncp))

    def _pdf(self, x, a, b, ncp):
        return stats.ncf.pdf(*self._f(x, a, b, ncp)) * b / a / (1 - x) ** 2

    def _munp(self, k, a, b, ncp):
        return sum(
            stats.poisson.pmf(j, ncp / 2) * special.poch(a + j, k) / special.poch(a + b + j, k) for j in range(40)
        )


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
    "ScaledInverseChiSquared(11, s2=2)": stats.invgamma(5.5, scale=11),
    "F(5, 13)": stats.f(5, 13),
    "BetaPrime(2.5, 6.5)": stats.betaprime(2.5, 6.5),
    "NoncentralT(7, 1.5)": stats.nct(7, 1.5),
    "NoncentralChiSquared(3, 4.5)": stats.ncx2(3, 4.5),
    "NoncentralF(4, 15, 2.5)": stats.ncf(4, 15, 2.5),
    "NoncentralBeta(2, 3, 2.5)": NoncentralBeta(a=0, b=1)(2, 3, 2.5),
    "StudentizedRange(3, 20)": stats.studentized_range(3, 20),
    "Gumbel(1, 2)": stats.gumbel_r(1, 2),
    "GEV(1, 2, xi=0.125)": stats.genextreme(-0.125, 1, 2),
    "GEV(1, 2, xi=-0.25)": stats.genextreme(0.25, 1, 2),
    "GeneralizedPareto(1, 2, xi=0.125)": stats.genpareto(0.125, 1, 2),
    "GeneralizedPareto(1, 2, xi=-0.25)": stats.genpareto(-0.25, 1, 2),
    "GeneralizedPareto(1, 2, xi=0)": stats.genpareto(0, 1, 2),
    "LogLogistic(shape=6.5, scale=2)": stats.fisk(6.5, scale=2),
    "InverseGaussian(1.5, 4)": stats.invgauss(1.5 / 4, scale=4),
    "Rayleigh(1.5)": stats.rayleigh(scale=1.5),
    "Rice(2, 1.5)": stats.rice(2 / 1.5, scale=1.5),
    "VonMises(0.5, 2)": stats.vonmises_line(2, 0.5),
    "Triangular(-1, 1, 4)": stats.triang(0.4, -1, 5),
    "Geometric(0.35, start=0)": stats.geom(0.35, -1),
    "Geometric(0.35, start=1)": stats.geom(0.35),
    "Hypergeometric(30, 22, 14)": stats.hypergeom(30, 22, 14),
    "Hypergeometric(90, 42, 40)": stats.hypergeom(90, 42, 40),
    "Skellam(2.5, 4)": stats.skellam(2.5, 4),
    "Zipf(6.5)": stats.zipf(6.5),
    "Mass(x^-2, 1, 50)": stats.zipfian(2, 50),
    "Mass(besseli(x, 2)*1.5^x)": stats.skellam(1.5, 2 / 3),
    "Truncated(Normal(1, sd=2), lower=-1, upper=5)": stats.truncnorm(-1, 2, 1, 2),
    "Truncated(Exponential(rate=1), upper=3)": stats.truncexpon(3),
    "Truncated(Geometric(0.35, start=0), lower=2.5)": stats.geom(0.35, 2),
}
DEAR = "StudentizedRange(3, 20)"  # its density is a double integral, so it has one test at fewer digits
every_law = pytest.mark.parametrize("law", [law for law in LAWS if law != DEAR])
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
def test_the_kurtosis_and_the_entropy_are_scipys(law):
    outside = LAWS[law]
    if is_discrete(law):
        masses = outside.pmf(np.arange(-300, 3000))
        entropy = stats.entropy(masses)
    else:  # SciPy's own is by a rough quadrature for some
        with np.errstate(over="ignore"):
            entropy = integrate.quad(lambda x: special.entr(outside.pdf(x)), *outside.support(), epsabs=1e-11)[0]
    with np.errstate(all="ignore"):
        kurtosis = float(outside.stats(moments="k")) if outside.var() else math.nan
    found = [
        float(each.value.replace("undefined", "nan"))
        for each in results(law, "excess_kurtosis(x)", "entropy(x)", digits=9)
    ]
    assert found == pytest.approx([kurtosis, entropy], rel=1e-6, abs=1e-9, nan_ok=True)


@every_law
def test_a_table_has_the_tails_that_the_density_has(law):
    """A table takes a family's own tails, summed or in closed form, where `solve` integrates."""
    points = [f"{LAWS[law].ppf(p):.4g}" for p in (1e-9, 0.3, 1 - 1e-9)]
    table = derive.tabulate(f"x ~ {law}; P(x <= c); P(x > c)", {"c": points}, digits=20, jobs=1, progress=False)
    for question in ("P(x <= c)", "P(x > c)"):
        found = results(law, *(question.replace("c", c) for c in points))
        assert list(map(R, table[question])) == [R(each.value) for each in found]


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
    slack = 1e-15 * law.startswith("VonMises")  # its ends are no doubles
    assert floats(law, f"P(x < {lower - slack})", f"P(x > {upper + slack})", "quantile(x, 1)") == [0, 0, upper]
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
            if not any(isinstance(each, Named) for each in walk(event)):  # the other branch may divide by zero
                return then if evaluated(f"P({printing.code(event)})") == ["1"] else otherwise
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
    if limit == "inf":
        (inside,) = floats(law, "mean(abs(x)^20)")
        assert math.isfinite(inside)
        return
    inside, at_the_limit = floats(law, f"mean(abs(x)^({limit} - 0.25))", f"mean(abs(x)^({limit}))")
    assert math.isfinite(inside) and at_the_limit == math.inf


@declaring("ceiling")
def test_the_declared_ceiling_is_above_the_density(law):
    for c in (f"{LAWS[law].ppf(p):.6g}" for p in (1e-4, 0.02, 0.1, 0.3, 0.5, 0.7, 0.9, 0.98, 0.9999)):
        (ceiling,) = floats(law, written(law, component(law).family.form.ceiling, f"({c})"))
        assert LAWS[law].pdf(float(c)) <= ceiling


@declaring("standard")
def test_the_declared_standard_form_has_the_same_law(law):
    transform, standard = component(law).family.form.standard
    ((_, family, arguments, *_),) = standard().components
    named = (f"{p.name}={written(law, value)}" for p, value in zip(family.parameters, arguments, strict=True))
    model = f"z ~ {family.name}({', '.join(named)}); x = {written(law, transform, 'z')}"
    questions = [f"P(x <= {LAWS[law].ppf(p):.4g})" for p in LEVELS]
    assert_rounded(by_quadrature(law, *questions), evaluated(model, *questions))


def test_the_studentized_range_is_scipys():
    found = results(DEAR, "pdf(x, 3)", "P(x <= 1)", "P(x > 5)", "quantile(x, 0.95)", digits=10)
    outside = LAWS[DEAR]
    assert list(map(float, found)) == close([outside.pdf(3), outside.cdf(1), outside.sf(5), outside.ppf(0.95)])
    table = derive.tabulate(f"x ~ {DEAR}; P(x <= 1); P(x > c)", {"c": [5]}, digits=10, jobs=1, progress=False)
    assert [table["P(x <= 1)"][0], table["P(x > c)"][0]] == [found[1].value, found[2].value]


@pytest.mark.parametrize(
    ("name", "outside"), [("GEV", lambda xi: stats.genextreme(-xi)), ("GeneralizedPareto", stats.genpareto)]
)
def test_the_end_of_an_extreme_law_follows_each_rows_xi(name, outside):
    xi, c = (each.ravel() for each in np.meshgrid([-0.5, 0, 0.5], [-3, 0.5, 3]))
    table = derive.tabulate(f"x ~ {name}(0, 1, xi=k); P(x > c); pdf(x, c)", {"k": xi, "c": c}, jobs=1, progress=False)
    assert list(map(float, table["P(x > c)"])) == close(outside(xi).sf(c))
    assert list(map(float, table["pdf(x, c)"])) == close(outside(xi).pdf(c))


def test_a_triangle_may_peak_at_either_end():
    questions = "pdf(x, 1)", "pdf(x, 4)", "P(x < 2)", "mean(x)"
    assert floats("Triangular(1, 1, 4)", *questions) == close([2 / 3, 0, 5 / 9, 2])
    assert floats("Triangular(1, 4, 4)", *questions) == close([0, 2 / 3, 1 / 9, 3])


@pytest.mark.parametrize(
    ("law", "point"),
    [
        ("Binomial(100, 0)", 0),
        ("Binomial(100, 1)", 100),
        ("Binomial(0, 0.3)", 0),
        ("Poisson(0)", 0),
        ("Geometric(1, start=1)", 1),
        ("Hypergeometric(5, 5, 3)", 3),
        ("Truncated(Poisson(2), lower=3, upper=3)", 3),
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
        *("F(0, 1)", "NoncentralT(0, 1)", "NoncentralChiSquared(1, -1)", "NoncentralF(1, 0, 1)", "Rice(-1, 1)"),
        *("NoncentralBeta(1, 1, -1)", "StudentizedRange(1, 5)", "StudentizedRange(2.5, 5)", "Gumbel(0, 0)", "Zipf(1)"),
        *("GEV(0, -1, xi=0)", "GeneralizedPareto(0, 0, xi=1)", "LogLogistic(shape=0, scale=1)", "VonMises(0, -1)"),
        *("InverseGaussian(-1, 1)", "Rayleigh(0)", "Triangular(0, 2, 1)", "BetaPrime(1, 0)", "Skellam(-1, 1)"),
        *("Geometric(0, start=1)", "Hypergeometric(5, 6, 2)", "Truncated(Poisson(-1), lower=1)"),
    ],
)
def test_a_parameter_out_of_range_is_named(law):
    with pytest.raises(derive.InputError, match=r"(must be|cannot be).*but it is"):
        derive.solve(f"x ~ {law}; mean(x)")
