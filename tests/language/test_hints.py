"""A hint gives our spelling of the same law or function, and never another one."""

import pytest

import derive


def mend(name):
    with pytest.raises(derive.InputError, match="there is no function or distribution") as caught:
        derive.parse(f"x ~ {name}(1, 2)")
    return caught.value.mend


@pytest.mark.parametrize(
    ("ours", "spellings"),
    {
        "Normal": "normal dnorm norm NORMAL normal_lpdf Gaussian Nromal Nomal",
        "Gamma": "dgamma gamma_lpdf GAMMA",
        "InverseGaussian": "inverse_gaussian invgauss Wald",
        "NoncentralT": "nct noncentral_t",
        "Poisson": "dpois poisson Poison",
        "lgamma": "gammaln",
        "besseli": "besselI bessel_i",
    }.items(),
)
def test_another_spelling_is_pointed_to_ours(ours, spellings):
    assert {mend(name) for name in spellings.split()} == {f"Did you mean {ours}?"}


@pytest.mark.parametrize(
    "name",
    [
        "Nakagami",
        "LogGamma",
        "LogitNormal",
        "HalfLogistic",
        "InverseChiSquared",
        "InverseWishart",
        "NoncentralChi",
        "Chi",
        "Gompertz",
        "gumbel_l",
        "dlaplace",
        "Frechet",
        "asinh",
        "atan2",
        "besselj",
        "bessely",
        "hyp2f1",
        "erfi",
        "erfcx",
        "exp2",
        "log10",
        "lbeta",
        "gammaincinv",
        "polylog",
    ],
)
def test_a_different_law_or_function_is_never_offered(name):
    assert "Did you mean" not in (mend(name) or "")


def test_no_new_word_is_reserved():
    model = "F ~ F(3, 9); floor = 2; zeta = 3; entropy ~ Bernoulli(0.5); mean(F*floor*entropy) + floor(zeta/2)"
    assert derive.solve(model)[0].exact == "16/7"
