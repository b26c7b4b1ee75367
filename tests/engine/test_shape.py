"""Peaks and highest-density regions."""

import pytest
from engine.truth import Phi, Phi_inv, R, answer, assert_rounded, bisect, mp, phi, proves

import derive

STANDARD = "x ~ Normal(0, 1)"
TWO_PEAKS = "x ~ 0.65*Normal(-5, sd=1) + 0.35*Normal(1, sd=1)"


def raised(result):
    return {flag for flag, value in result.flags.items() if value}


def two_peaks(x):
    return R("0.65") * phi(x + 5) + R("0.35") * phi(x - 1)


@pytest.mark.parametrize(
    ("model", "question", "truth", "flags"),
    [
        ("x ~ Exponential(rate=2)", "mode(x)", 0, set()),
        ("x ~ Beta(3, 1)", "mode(x)", 1, set()),
        ("x ~ Normal(0, 1); observe 1 < x < 2", "modes(x)", [1], set()),
        ("x ~ Density(exp(x^2), lower=-1, upper=2)", "modes(x)", [-1, 2], set()),
        ("x ~ Laplace(0, 1); y ~ Normal(x, sd=1); observe y = 0.5", "modes(x)", [0], set()),
        ("x ~ Density(exp(-x^4))", "modes(x)", [0], set()),
        ("x ~ Gamma(0.5, rate=1)", "mode(x)", 0, {"unbounded"}),
        ("x ~ Beta(0.5, 0.5)", "mode(x)", 0, {"unbounded", "tied"}),
        ("x ~ Beta(0.5, 0.7)", "modes(x)", [0, 1], {"unbounded"}),
        ("x ~ Uniform(2, 3)", "mode(x)", 2, {"flat", "tied"}),
        ("x ~ 0.5*Uniform(0, 2) + 0.5*Uniform(1, 4)", "modes(x)", [1], {"flat"}),
        ("k ~ Poisson(3)", "mode(k)", 2, {"flat", "tied"}),
        ("k ~ 0.5*Point(0) + 0.5*Poisson(6.5)", "modes(k)", [0, 6], set()),
        ("k ~ Atoms({1: 0.4, 2: 0.2, 7: 0.4})", "mode(k)", 1, {"tied"}),
        (STANDARD, "mode(exp(x))", 1 / mp.e, set()),
        (STANDARD, "mode(x^2)", 0, {"unbounded"}),
        (STANDARD, "modes(1/x)", [-mp.sqrt(0.5), mp.sqrt(0.5)], set()),
        (STANDARD, "mode(Phi(x))", 0, {"flat", "tied"}),
    ],
)
def test_boundaries_corners_flat_tops_ties_and_poles(model, question, truth, flags):
    assert raised(proves(model, question, truth)) == flags


def test_a_flat_top_says_where_it_ends():
    record = answer("x ~ Density(min(1, 3 - abs(x)), lower=-3, upper=3); mode(x)").to_dict()
    assert_rounded([record[key] for key in ("value", "until", "height")], [-2, 2, "0.2"])


def test_all_peaks_come_with_their_heights():
    tops = [bisect(lambda x: mp.diff(two_peaks, x), centre - 1, centre + 1) for centre in (-5, 1)]
    assert_rounded(proves(TWO_PEAKS, "modes(x)", tops).details["heights"], list(map(two_peaks, tops)))


def test_a_needle_of_little_mass_is_the_mode():
    model = "x ~ 0.999*Normal(3, sd=1) + 0.001*Normal(50, sd=0.0001)"
    proves(model, "mode(x)", 50)
    assert_rounded(proves(model, "modes(x)", [3, 50]).details["shares"], ["0.999", "0.001"])


@pytest.mark.parametrize("a", ["3", "1.001", "1.0000001"])
def test_two_peaks_are_told_apart_until_they_merge(a):
    with mp.workdps(90):
        top = bisect(lambda x: R(a) * mp.tanh(R(a) * x) - x, mp.sqrt(R(a) - 1), 3 * mp.sqrt(R(a) - 1))
    model = f"x ~ 0.5*Normal(-{a}, sd=1) + 0.5*Normal({a}, sd=1)"
    proves(model, "modes(x)", [-top, top])
    assert raised(proves(model, "mode(x)", -top)) == {"tied"}


@pytest.mark.parametrize("a", ["1", "0.9999999"])
def test_merged_peaks_are_one(a):
    proves(f"x ~ 0.5*Normal(-{a}, sd=1) + 0.5*Normal({a}, sd=1)", "modes(x)", [0])


def test_a_near_tie_is_no_tie():
    result = answer("x ~ (0.5 - 1e-40)*Normal(-3, sd=1) + (0.5 + 1e-40)*Normal(3, sd=1); mode(x)")
    assert float(result) > 0 and not raised(result)


def test_a_region_in_two_pieces_has_one_height_and_the_right_mass():
    result = answer(f"{TWO_PEAKS}; hpd(x, 0.95)", 25)
    pieces = [list(map(R, piece)) for piece in result.value]
    masses = [mp.quad(two_peaks, piece) for piece in pieces]
    assert len(pieces) == 2 and result.status == "proven"
    assert_rounded([two_peaks(end) for piece in pieces for end in piece], [two_peaks(pieces[0][0])] * 4)
    assert_rounded([sum(masses), *result.details["masses"]], ["0.95", *masses])


def test_a_region_is_recomputed_on_the_scale_asked_for():
    # The density of exp(x) is equal at exp(-1 ± w).
    w = bisect(lambda w: Phi(w - 1) - Phi(-w - 1) - R("0.9"), 0, 9)
    proves(STANDARD, "hpd(exp(x), 0.9)", [[mp.exp(-1 - w), mp.exp(w - 1)]])


@pytest.mark.parametrize(
    ("model", "question", "truth"),
    [
        (STANDARD, "hpd(x^2, 0.9)", [[0, Phi_inv("0.95") ** 2]]),
        ("x ~ Exponential(rate=1)", "hpd(-x, 0.9)", [[-mp.log(10), 0]]),
        ("x ~ Beta(0.5, 0.5)", "hpd(x, 0.5)", [[0, mp.sinpi(0.125) ** 2], [mp.cospi(0.125) ** 2, 1]]),
        ("k ~ Binomial(4, 0.5)", "hpd(k, 0.8)", [[1, 3]]),
        ("k ~ Binomial(4, 0.5)", "hpd(k, 0.375)", [[2, 2]]),
        ("k ~ Binomial(4, 0.5)", "hpd(k, 0.5)", [[1, 3]]),
        ("k ~ Atoms({1: 0.45, 2: 0.15, 7: 0.4})", "hpd(k, 0.8)", [[1, 1], [7, 7]]),
    ],
)
def test_regions_at_edges_and_of_atoms(model, question, truth):
    proves(model, question, truth)


def test_a_region_of_a_flat_density_says_that_it_is_one_of_many():
    assert proves("x ~ Uniform(0, 2)", "hpd(x, 0.9)", [[0, "1.8"]]).flags == {"unique": False}


@pytest.mark.parametrize("question", ["mode(x)", "modes(x)", "hpd(x, 0.9)", "mode(max(z, 0))"])
def test_a_mass_is_not_compared_with_a_height(question):
    with pytest.raises(derive.InputError, match="both atoms and a density"):
        answer(f"x ~ 0.3*Point(0) + 0.7*Normal(0, 1); z ~ Normal(0, 1); {question}")
