"""What to write instead of a name that the language lacks: one from R, Stan, BUGS or a book, or a slip of the hand."""

import difflib

_SPELLINGS = {
    "mean": "E",
    "var": "variance",
    "sd": "std stdev",
    "P": "prob",
    "Phi": "pnorm",
    "Phi_inv": "qnorm probit",
    "expit": "plogis inv_logit ilogit sigmoid",
    "logit": "qlogis",
    "Normal": "dnorm norm Gaussian",
    "StudentT": "t dt student_t",
    "LogNormal": "LN dlnorm",
    "Gamma": "Ga dgamma",
    "InverseGamma": "IG InvGamma inv_gamma",
    "Exponential": "Exp dexp expon",
    "ChiSquared": "χ chisq dchisq chi2",
    "Beta": "Be dbeta",
    "Uniform": "U Unif dunif",
    "Bernoulli": "Bern dbern",
    "Binomial": "Bin Bi binom dbin dbinom",
    "Poisson": "Po Poi Pois dpois",
    "NegativeBinomial": "NB NegBin dnbinom",
}
_OURS = {theirs: ours for ours, spellings in _SPELLINGS.items() for theirs in spellings.split()}
_RECIPES = {
    "c": "A list takes square brackets, as in [1, 0, 1].",
    "cdf": "Ask for a probability, as in P(x <= 1).",
    "choose": "Write gamma(n + 1)/(gamma(k + 1)*gamma(n - k + 1)).",
    "factorial": "Write gamma(n + 1).",
}


def for_call(name: str, known: list[str]) -> str | None:
    return _RECIPES.get(name) or _asking(_OURS.get(name) or _nearest(name, known))


def for_name(name: str, known: list[str]) -> str | None:
    return _asking("exp(1)" if name == "e" else _nearest(name, known))


def _nearest(name: str, known: list[str]) -> str | None:
    same = [other for other in known if other.lower() == name.lower()]
    return next(iter(same or difflib.get_close_matches(name[:100], known[:5000], 1)), None)


def _asking(meant: str | None) -> str | None:
    return meant and f"Did you mean {meant}?"
