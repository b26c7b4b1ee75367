"""The fitted parameters and the wanted summaries, read exactly and validated."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from operator import mul
from typing import Any, TypeAlias

from flint import fmpq

from derive.errors import InputError
from derive.groups.links import LINKS, response_family
from derive.terms.core import exact_decimal
from verify import CountFamily, Covariance, Extras, Gaussian

MOST_DIGITS = 2000
MOST_NODES = 100
LARGEST_ETA = 1000  # also bounds the sd, on every link but the identity
LARGEST_COUNT = 10**12
LONGEST_NUMERAL = 2500
SECONDS_FOR_A_GROUP = 600.0
INTERCEPT = "(Intercept)"  # as R names it

Family: TypeAlias = CountFamily | Gaussian

_NUMERAL = re.compile(r"([+-]?)(?=\.?[0-9])([0-9]*)\.?([0-9]*)(?:[eE]([+-]?[0-9]{1,3}))?")
_SMALLEST, _LARGEST = fmpq(1, 10**100), fmpq(10**100)


@dataclass(frozen=True)
class Request:
    family: Family
    family_name: str
    link: str
    prior: Covariance  # with one effect, its other two entries are 0
    effects: tuple[str, ...]  # the names of one or two
    parameters: dict[str, str]  # as the user wrote them
    provenance: dict[str, Any] = field(default_factory=dict)  # what an exported fit says of itself
    extras: Extras = field(default_factory=Extras)
    fit: bool = False  # the parameters are first moved to the maximum of the exact likelihood
    average: bool = False
    seconds: float = SECONDS_FOR_A_GROUP

    @property
    def has_slope(self) -> bool:
        """Whether there is a second effect. Its columns are the slope's, whatever the first one is."""
        return len(self.effects) == 2

    @property
    def has_precision_weights(self) -> bool:
        return isinstance(self.family, Gaussian) and self.family.weights_divide_variance

    @property
    def prefixes(self) -> tuple[str, ...]:
        """What the names of each effect's columns begin with."""
        return ("", "slope_")[: len(self.effects)]

    @property
    def columns(self) -> list[str]:
        extras = self.extras
        if self.has_slope:
            usual = ["mode", "slope_mode", "mean", "slope_mean", "sd", "slope_sd", "covariance", "log_evidence"]
        else:
            usual = ["mode", "laplace_sd", "mean", "sd", "log_evidence"]
        return [
            *usual,
            *["marginal_mode", "slope_marginal_mode"] * extras.marginal_modes,
            *(prefix + name for prefix in self.prefixes for name in extras.tail_columns),
            *["response_mean", "response_plugin"] * extras.response,
        ]

    @property
    def totals(self) -> dict[str, str]:
        """Each total's name, and the value of a group that it sums."""
        names = {"laplace" if count == 1 else f"agq{count}": name for count, name in self.extras.approximations.items()}
        return {"exact": "log_evidence"} | names


def read_parameters(
    *,
    family: str,
    link: str | None = None,
    sd: Any = None,
    cov: Any = None,
    slope: str | None = None,
    size: Any = None,
    residual_sd: Any = None,
) -> Request:
    """A request for the usual columns. `asking` adds to it."""
    chosen, name, link = read_family(family, link, size, residual_sd)
    if (sd is None) == (cov is None) or (cov is None) != (slope is None):
        mend = 'Give --sd for a random intercept, or --slope COLUMN and --cov "a,b;b,c" for an intercept and a slope.'
        fault = "not given" if sd is cov is slope is None else "not fully given" if sd is None else "given twice"
        raise InputError(f"the distribution of the random effect is {fault}", mend=mend)
    if cov is None:
        prior = Covariance(_scale("sd", sd, _largest(name), zero=True) ** 2, fmpq(0), fmpq(0))
    else:
        prior, cov = _covariance(cov, _largest(name))
    parameters = _as_typed(sd=sd, slope=slope, cov=cov, size=size, residual_sd=residual_sd)
    return Request(chosen, name, link, prior, (INTERCEPT,) if slope is None else (INTERCEPT, slope), parameters)


def asking(
    request: Request,
    *,
    interval: Any = None,
    p_positive: bool = False,
    response: bool = False,
    response_at: Any = None,
    marginal_modes: bool = False,
    nagq: Any = (),
    fit: bool = False,
    average: bool = False,
    seconds: float | None = None,
) -> Request:
    node_counts = _node_counts(nagq)
    response = response or response_at is not None
    if response_at is not None and request.effects != (INTERCEPT,):
        mend = "One value of eta does not say what multiplies a slope. --response uses the rows' own values."
        raise InputError(
            f"--response-at is for a random intercept alone, not for {' and '.join(request.effects)}", mend=mend
        )
    if len(node_counts) > 1 and request.has_slope:
        raise InputError("--nagq is for a random intercept alone, or another lone effect, and not for two")
    if marginal_modes and not request.has_slope:
        raise InputError("--marginal-modes needs --slope: with one effect, the mode is already that of its marginal")
    level = None if interval is None else _level(interval)
    at = None if response_at is None else _number("response-at", response_at)
    if at is not None and abs(at) > (largest := _largest(request.family_name)):
        raise InputError(f"--response-at is a linear predictor, and must be within ±{float(largest):g}")
    if not (seconds := request.seconds if seconds is None else seconds) > 0:
        raise InputError(f"the time allowed for a group must be positive, not {seconds}")
    parameters = request.parameters | _as_typed(interval=interval, response_at=response_at)
    extras = Extras(node_counts, response, at, level, p_positive, marginal_modes)
    return replace(request, parameters=parameters, extras=extras, fit=fit or average, average=average, seconds=seconds)


def with_estimates(request: Request, decimals: dict[str, str]) -> Request:
    """With another sd, and another size or residual sd."""
    moved = read_parameters(family=request.family_name, link=request.link, **decimals)
    family = with_precision_weights(moved.family) if request.has_precision_weights else moved.family
    return replace(request, family=family, prior=moved.prior, parameters=request.parameters | decimals)


def read_family(family: str, link: str | None, size: Any = None, residual_sd: Any = None) -> tuple[Family, str, str]:
    """The family, its name and its link's."""
    name, link = _names(family, link)
    return _family(name, link, size, residual_sd), name, link


def with_precision_weights(family: Family) -> Family:
    assert isinstance(family, Gaussian)
    return replace(family, weights_divide_variance=True)


def factored_covariance(factor: list[list[str]]) -> Covariance:
    """L Lᵀ for one effect or two, exactly, so that it is singular just when L is."""
    first, second = ([_number("cholesky", entry) for entry in row] for row in (*factor, ["0"] * len(factor))[:2])
    pairs = ((first, first), (first, second), (second, second))
    prior = Covariance(*(sum(map(mul, one, other)) for one, other in pairs))
    _check_variances("the covariance", prior, _LARGEST)
    return prior


def read_digits(digits: Any, fast: bool) -> int:
    if fast and digits is not None:
        raise InputError("--fast computes doubles, so it cannot go with --digits")
    return 15 if digits is None else _whole("digits", digits, MOST_DIGITS)


def _names(family: str, link: str | None) -> tuple[str, str]:
    name = re.sub(r"[_ .]", "-", str(family).strip().lower())
    if name not in LINKS:
        raise InputError(f"--family {family} is not known", mend=f"The families are: {', '.join(LINKS)}.")
    link = LINKS[name][0] if link is None else str(link).strip().lower()
    if link not in LINKS[name]:
        raise InputError(f"--link {link} is not available for {name}", mend=f"Its links are: {', '.join(LINKS[name])}.")
    return name, link


def _family(name: str, link: str, size: Any, residual_sd: Any) -> Family:
    for option, value, owner in (("size", size, "negative-binomial"), ("residual-sd", residual_sd, "gaussian")):
        if value is None and name == owner:
            raise InputError(f"--family {owner} needs --{option}")
        if value is not None and name != owner:
            raise InputError(f"--{option} belongs to --family {owner}, not to {name}")
    if size is not None:
        return response_family(name, link, _scale("size", size, fmpq(10**15)))
    return response_family(name, link, None if residual_sd is None else _scale("residual-sd", residual_sd, _LARGEST))


def _covariance(cov: Any, largest_sd: fmpq) -> tuple[Covariance, str]:
    if isinstance(cov, str):
        rows = [re.split(r"\s*,\s*|\s+", row.strip()) for row in cov.strip().split(";")]
    else:
        cov = cov.to_numpy() if hasattr(cov, "to_numpy") else cov
        rows = [list(row) if isinstance(row, Iterable) else [] for row in cov] if isinstance(cov, Iterable) else []
    if [len(row) for row in rows] != [2, 2]:
        mend = 'Write "a,b;b,c": a is the variance of the intercept, c that of the slope, and b their covariance.'
        raise InputError("--cov must be a 2 by 2 matrix", mend=mend)
    (a, b), (other, c) = ([_number("cov", entry) for entry in row] for row in rows)
    if b != other:
        raise InputError(f"--cov is not symmetric: {rows[0][1]} differs from {rows[1][0]}")
    if min(a, c) < 0 or a * c < b * b:
        mend = "No variance may be negative, and the correlation must be from -1 to 1."
        mend += " If rounding has pushed a singular fit past that, export the fit: see --r-script." * (min(a, c) > 0)
        raise InputError("--cov is not positive definite, nor singular", mend=mend)
    _check_variances("--cov", Covariance(a, b, c), largest_sd)
    return Covariance(a, b, c), ";".join(",".join(map(_typed, row)) for row in rows)


def _check_variances(owner: str, prior: Covariance, largest_sd: fmpq) -> None:
    if not all(
        variance == 0 or _SMALLEST**2 <= variance <= largest_sd**2 for variance in (prior.intercept, prior.slope)
    ):
        raise InputError(f"the variances in {owner} must be 0 or between 1e-200 and {float(largest_sd) ** 2:g}")


def _largest(family_name: str) -> fmpq:
    """The bound on a linear predictor, and on the sd of an effect."""
    return _LARGEST if family_name == "gaussian" else fmpq(LARGEST_ETA)


def _node_counts(nagq: Any) -> tuple[int, ...]:
    counts = nagq.split(",") if isinstance(nagq, str) else nagq if isinstance(nagq, Iterable) else [nagq]
    return tuple(sorted({1, *(_whole("nagq", count, MOST_NODES) for count in counts if count is not None)}))


def _as_typed(**options: Any) -> dict[str, str]:
    return {name: _typed(value) for name, value in options.items() if value is not None}


def _typed(value: Any) -> str:
    return str(value).strip().replace("−", "-")


def _number(option: str, value: Any) -> fmpq:
    text = _typed(value)
    if len(text) > LONGEST_NUMERAL or not _NUMERAL.fullmatch(text):
        raise InputError(f"--{option} must be a decimal number, such as 0.5, not {text[:60]!r}")
    return exact_decimal(text)


def _level(value: Any) -> fmpq:
    text = _typed(value)
    level = _number("interval", text.removesuffix("%")) / (100 if text.endswith("%") else 1)
    if not 0 < level < 1:
        raise InputError(f"--interval must be between 0 and 1, such as 0.95, not {value}")
    return level


def _scale(option: str, value: Any, largest: fmpq, zero: bool = False) -> fmpq:
    number = _number(option, value)
    if not (_SMALLEST <= number <= largest or (zero and number == 0)):
        raise InputError(f"--{option} must be {'0 or ' * zero}between 1e-100 and {float(largest):g}, not {value}")
    return number


def _whole(option: str, value: Any, most: int) -> int:
    if not re.fullmatch(r"[0-9]{1,9}", text := _typed(value)) or not 1 <= int(text) <= most:
        raise InputError(f"--{option} must be a whole number from 1 to {most}, not {text[:60]!r}")
    return int(text)
