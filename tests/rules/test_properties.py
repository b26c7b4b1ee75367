"""Rules ask a family for its properties, and never for its name; and the properties that families declare are true."""

import ast
from pathlib import Path

import pytest
from engine.truth import answer, mp

import derive.rules
from derive.engine import formats
from derive.families import DISTRIBUTIONS, FACTS, FAMILIES, VECTOR_LAWS
from derive.symbolic.cancellation import significant
from derive.terms.arithmetic import elementary
from derive.terms.core import as_term

NAMES = {*DISTRIBUTIONS, *VECTOR_LAWS} - {"Density", "F"}  # these are also the title of a step, and a letter
CONSTRUCTORS = {"Known", "Law", "RangedLaw.of", "member", "aliased"}
SHARED_FILES = {
    "derive.families",
    *(f"derive.families.{each}" for each in ("family", "facts", "formulas", "parameters")),
}
# Two atoms at 0 and 1 are read as a Bernoulli here, so that the other rules can ask for its properties.
READERS = {("samples.py", "derive.families.bernoulli"), ("nodes.py", "derive.families.bernoulli")}


def named_families(source):
    """The lines that name a family, other than to make a member of it as a result."""
    tree = ast.parse(source)
    above = {child: parent for parent in ast.walk(tree) for child in ast.iter_child_nodes(parent)}
    for node in above:
        if isinstance(node, ast.Constant) and node.value in NAMES:
            holder = above[node]
            while isinstance(holder, ast.IfExp | ast.Tuple):
                holder = above[holder]
            is_made = isinstance(holder, ast.Call) and ast.unparse(holder.func) in CONSTRUCTORS
            if not (is_made or isinstance(holder, ast.Yield)):
                yield node.lineno


def test_no_rule_tests_the_name_or_the_identity_of_a_family():
    found = []
    for path in Path(derive.rules.__file__).parent.rglob("*.py"):
        source = path.read_text(encoding="utf-8")
        found += [f"{path.name}:{line}" for line in named_families(source)]
        modules = {node.module for node in ast.walk(ast.parse(source)) if isinstance(node, ast.ImportFrom)}
        own = {module for module in modules - SHARED_FILES if module.startswith("derive.families")}
        found += [f"{path.name} imports {module}" for module in own if (path.name, module) not in READERS]
    assert not found


@pytest.mark.parametrize(
    "source", ['law.name == "Gamma"', 'name in ("Beta", "x")', 'TABLE = {"Poisson": 1}', 'law is FAMILIES["Normal"]']
)
def test_a_name_test_is_noticed(source):
    assert list(named_families(source)) == [1]


def value(name, term, arguments, at=0):
    found = FAMILIES[name].formula(term, tuple(map(as_term, arguments)), as_term(at))
    return significant(elementary(found), 20, 60)


def close(a, b):
    return mp.almosteq(a, b, 1e-15, 1e-15)


@pytest.mark.parametrize("name", [name for name, family in FAMILIES.items() if family.form.rates])
def test_a_rate_is_all_that_the_density_holds_of_its_parameter(name):
    family = FAMILIES[name]
    for rate in family.form.rates:
        rests = []
        for size in (2, 5):
            own = [size if p is rate.parameter else 1 if p is rate.unit else 0.25 for p in family.parameters]
            u = rate.parameter**rate.power
            factor = u**rate.shape * derive.exp(-u * rate.statistic)
            rests.append(value(name, family.form.density / factor, own, 0.75))
        assert close(*rests)


@pytest.mark.parametrize("name", [name for name, facts in FACTS.items() if facts.series])
def test_a_series_sums_the_masses(name):
    family, series, half = FAMILIES[name], FACTS[name].series, as_term(0.5)
    own = tuple(map(as_term, {"Poisson": [3], "Geometric": [0.25, 1]}.get(name, [6, 0.25])))
    counts = range(int(name == "Geometric"), 7 if family.form.trials else 60)
    masses = {k: value(name, family.form.density, own, k) for k in counts}
    assert close(mp.fsum(m / 2**k for k, m in masses.items()), value(name, series.generating(half, *own), own))
    assert close(masses[3] / 8, mp.fprod(value(name, part, own) for part in series.gathered(half, as_term(3), *own)))
    if series.successive:
        assert close(masses[3] / masses[2], value(name, series.successive(as_term(3), *own)[0], own))
    if series.shifted:
        c, other = series.shifted(2, *own)
        assert close(6 * masses[3], value(name, c, own) * value(name, family.form.density, other, 1))
    if series.thinned:
        kept = series.generating(as_term(0), *series.thinned(half, *own))
        assert close(value(name, kept, own), value(name, series.generating(half, *own), own))


@pytest.mark.parametrize(
    ("prior", "law", "posterior"),
    [
        ("InverseGamma(3, scale=2)", "HalfNormal(var=t)", "InverseGamma(4, scale=7)"),
        ("InverseGamma(3, scale=2)", "Rayleigh(sqrt(t))", "InverseGamma(5, scale=7)"),
        ("InverseGamma(3, scale=2)", "Weibull(2, scale=sqrt(t))", "InverseGamma(5, scale=12)"),
        ("Gamma(3, rate=2)", "Laplace(0, 1/t)", "Gamma(5, rate=6)"),
        ("Gamma(3, rate=2)", "InverseGamma(2, scale=t)", "Gamma(7, rate=10/3)"),
    ],
)
def test_a_family_that_declares_a_rate_gets_the_conjugate_update(prior, law, posterior):
    result = answer(f"t ~ {prior}; y ~ {law}; observe y = [1, 3]; distribution(t)")
    assert result.exact == posterior and result.check_steps() is None
    assert "which enter through" in formats.as_text(result, steps=True)
