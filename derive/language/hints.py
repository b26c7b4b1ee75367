"""What to write instead of a name that the language lacks: one from R, Stan, BUGS or a book, or a slip of the hand.

A name that is merely like one of ours may mean another law or function, as `Nakagami` or `acos` does. So a call is
pointed only to a listed spelling, or to a name from which it differs by one slip.
"""

import difflib
import re
from functools import cache

# Case, underscores and dots do not matter, nor do R's prefixes d and r, or Stan's suffixes.
_SPELLINGS = {
    "mean": "E expectation expected_value",
    "var": "variance",
    "sd": "std stdev stddev",
    "skewness": "skew",
    "kl": "kl_divergence",
    "quantile": "ppf",
    "P": "prob probability",
    "Phi": "pnorm ndtr normcdf",
    "Phi_inv": "qnorm probit ndtri inv_Phi",
    "expit": "plogis inv_logit ilogit sigmoid",
    "logit": "qlogis",
    "lgamma": "gammaln lngamma loggam",
    "gamma": "tgamma",
    "digamma": "psi",
    "choose": "comb nchoosek",
    "asin": "arcsin",
    "atan": "arctan",
    "abs": "fabs",
    "max": "maximum fmax pmax",
    "min": "minimum fmin pmin",
    "besseli": "iv",
    "besselk": "kv",
    "gammainc_upper": "gammaincc gamma_q",
    "gammainc": "gamma_p",
    "betainc": "inc_beta ibeta",
    "betainc_upper": "betaincc ibetac",
    "Normal": "norm Gaussian Gauss",
    "StudentT": "t Student",
    "Logistic": "logis",
    "Laplace": "double_exponential ddexp",
    "SkewNormal": "skewnorm",
    "LogNormal": "LN lnorm lognorm",
    "Gamma": "Ga",
    "InverseGamma": "InvGamma",
    "InverseGaussian": "Wald invgauss InvGaussian",
    "Exponential": "Exp expon",
    "ChiSquared": "χ chisq chi2 chi_square",
    "ScaledInverseChiSquared": "scaled_inv_chi_square",
    "Weibull": "weib weibull_min",
    "LogLogistic": "fisk llogis",
    "HalfNormal": "halfnorm",
    "HalfStudentT": "HalfT",
    "F": "FDist Fisher FisherSnedecor",
    "NoncentralT": "nct",
    "NoncentralChiSquared": "ncx2 NoncentralChisq noncentral_chisquare",
    "NoncentralF": "ncf",
    "StudentizedRange": "Tukey",
    "Gumbel": "gumbel_r",
    "GEV": "genextreme GeneralizedExtremeValue",
    "GeneralizedPareto": "genpareto GPD",
    "Rice": "Rician",
    "Triangular": "triang TriangularDist",
    "Beta": "Be",
    "Uniform": "U Unif",
    "Bernoulli": "Bern",
    "Binomial": "Bin Bi binom",
    "BetaBinomial": "betabinom betabin",
    "Poisson": "Po Poi Pois",
    "NegativeBinomial": "NB NegBin nbinom neg_binomial",
    "Geometric": "geom",
    "Hypergeometric": "hypergeom hyper",
    "DiscreteUniform": "randint discrete_range",
    "Categorical": "cat",
    "Dirichlet": "Dir dirch",
    "Multinomial": "multinom",
    "MultivariateNormal": "MVN MvNormal multi_normal mnorm mvnorm",
}
_RECIPES = {
    "c": "A list takes square brackets, as in [1, 0, 1].",
    "cdf": "Ask for a probability, as in P(x <= 1).",
    "sf": "Ask for a probability, as in P(x > 1).",
    "IG": "Write InverseGamma or InverseGaussian, whichever is meant.",
    "kurtosis": "Ask for excess_kurtosis(x), which is 0 for a normal, or add 3 to it.",
    "ceil": "Write -floor(-x).",
    "log10": "Write log(x)/log(10).",
    "log2": "Write log(x)/log(2).",
    "acos": "Write pi/2 - asin(x).",
    "trigamma": "Write polygamma(1, x).",
    **dict.fromkeys(("truncnorm", "TruncatedNormal"), "Write Truncated(Normal(m, sd=s), lower=a, upper=b)."),
}
# These look like spellings of ours, but in some library each is another law or function.
_FALSE_FRIENDS = frozenset(["dlaplace", "rgamma", "df", "gumbel_l", "Zeta", "Arcsin", "density"])
_AFFIXES = re.compile(r"^[dr]|(lpdf|lpmf|rng|distribution|dist)$")
_SHORTEST_WITH_A_SLIP = 6  # letters
_LOOK_ALIKES = ("bessel", "noncentral", "hyp")  # one more letter tells their members apart


def _bare(name: str) -> str:
    return re.sub(r"[_.]", "", name).lower()


@cache
def _ours() -> dict[str, str]:
    return {theirs: ours for ours, spellings in _SPELLINGS.items() for theirs in spellings.split()}


def for_call(name: str, known: list[str]) -> str | None:
    if name in _FALSE_FRIENDS:
        return None
    if name in _RECIPES or name in _ours():
        return _RECIPES.get(name) or _asking(_ours()[name])
    spellings = {_bare(theirs): ours for theirs, ours in _ours().items() if len(theirs) > 1 or theirs == "t"}
    # Where a function and a law share a name, as gamma and Gamma do, a capital or an affix means the law.
    laws = spellings | {_bare(each): each for each in known if each[0].isupper()}
    functions = spellings | {_bare(each): each for each in known if each[0].islower()}
    bare = _bare(name)
    if meant := (functions | laws if name[0].isupper() else laws | functions).get(bare):
        return _asking(meant)
    if (law := laws.get(_AFFIXES.sub("", bare, 1))) and law[0].isupper():
        return _asking(None if law in ("P", "Phi", "Phi_inv") else law)
    return _asking(next((each for each in known if _is_a_slip(bare, _bare(each))), None))


def _is_a_slip(typed: str, meant: str) -> bool:
    """Two neighbours swapped; or in a long name, one letter wrong, added or left out, but not as a new ending."""
    shorter, longer = sorted((typed, meant), key=len)
    if len(longer) > len(shorter) + 1 or typed[:1] != meant[:1]:
        return False
    first = next((i for i, (a, b) in enumerate(zip(shorter, longer, strict=False)) if a != b), len(shorter))
    if any(meant.startswith(stem) and first >= len(stem) for stem in _LOOK_ALIKES) or not longer[first:].isalpha():
        return False
    if len(meant) > 3 and shorter[:first] + shorter[first : first + 2][::-1] + shorter[first + 2 :] == longer:
        return True
    if len(meant) < _SHORTEST_WITH_A_SLIP:
        return False
    if len(longer) > len(shorter):
        return shorter[first:] == longer[first + 1 :] and (
            longer is meant or first < len(shorter) or longer[-1] == longer[-2]
        )
    return shorter[first + 1 :] == longer[first + 1 :] and first < len(longer) - 1


def for_name(name: str, known: list[str]) -> str | None:
    """Among the user's own names, any likeness is worth a question."""
    same = [other for other in known if other.lower() == name.lower()]
    nearest = next(iter(same or difflib.get_close_matches(name[:100], known[:5000], 1)), None)
    return _asking("exp(1)" if name == "e" else nearest)


def _asking(meant: str | None) -> str | None:
    return meant and f"Did you mean {meant}?"
