"""`summarize_draws`: from a sampler's output to a summary of each variable."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from fractions import Fraction
from functools import partial
from typing import TYPE_CHECKING, Any

from derive.draws.chains import Chain, read_draws
from derive.draws.empirical import Empirical
from derive.draws.mixing import Diagnostics, Share, comparable, diagnose, share
from derive.draws.peaks import find_peaks
from derive.errors import InputError
from derive.tabular.jobs import run_jobs

if TYPE_CHECKING:
    from derive.draws.against import Verdict
    from derive.language.model import Model

CAVEAT = "These figures describe the draws. They are not proven facts about the posterior."


@dataclass(frozen=True)
class Threshold:
    """The mass strictly below a value, at it, and strictly above it."""

    value: float
    below: Share
    at: float
    above: Share


@dataclass(frozen=True)
class Mode:
    """An apparent mode. `mass` is the share of the draws in `range`: its slopes or, for a lone mode, its top half."""

    location: float
    range: tuple[float, float]
    mass: Share


@dataclass(frozen=True)
class Summary:
    """One variable's draws. `interval` has equal tails; `mass_inside` counts its ends."""

    draws: int
    chains: int
    mean: float
    sd: float | None
    median: float
    medians: tuple[float, float]
    level: float
    interval: tuple[float, float]
    mass_inside: float
    mass_below: Share
    mass_above: Share
    quantiles: dict[str, float]
    thresholds: tuple[Threshold, ...]
    modes: tuple[Mode, ...]
    diagnostics: Diagnostics
    against: "Verdict | None" = None
    dependence: dict[str, "Verdict"] = field(default_factory=dict)  # the test of this with each later variable

    def to_dict(self) -> dict[str, Any]:
        record: dict[str, Any] = _with_lists(asdict(self))
        diagnostics = record.pop("diagnostics")
        tests = {key: found for key in ("against", "dependence") if (found := record.pop(key))}
        return {**record, **diagnostics, **tests, "caveat": CAVEAT}


@dataclass(frozen=True)
class DrawsSummary(Mapping[str, Summary]):
    """A `Summary` for each variable, by name."""

    variables: dict[str, Summary]
    notes: tuple[str, ...]

    def __getitem__(self, name: str) -> Summary:
        return self.variables[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self.variables)

    def __len__(self) -> int:
        return len(self.variables)

    @property
    def verdict(self) -> str | None:
        """Of the test against a model: the worst of the verdicts on its variables and on their pairs."""
        verdicts = {
            test.verdict for each in self.values() for test in (each.against, *each.dependence.values()) if test
        }
        return next((verdict for verdict in ("fail", "inconclusive", "pass") if verdict in verdicts), None)

    def to_dict(self) -> dict[str, dict[str, Any]]:
        return {name: summary.to_dict() for name, summary in self.items()}


def summarize_draws(
    draws: Any,
    variables: str | Sequence[str] = (),
    *,
    level: float | str = 0.95,
    quantiles: Sequence[float | str] = (),
    thresholds: Sequence[float] = (),
    chain: str | None = None,
    warmup: int = 0,
    diagnostics: bool = True,
    against: "str | Model | None" = None,
    data: Any = None,
    false_alarm: float = 0.01,
    jobs: int | None = None,
) -> DrawsSummary:
    """Describe a sampler's draws and, given a model or its text as `against`, test them against its exact posterior.

    `draws` is a file's path, a data frame or a mapping of columns, or a list of those, one or more chains in each; or
    an array of shape (draw,) or (chain, draw, ...), or a mapping of such arrays; or xarray's or ArviZ's objects.
    `chain` names the column of chains if its name is unusual, and at least `warmup` rows are dropped from the start of
    each chain. `diagnostics=False` skips all that needs an effective sample size. `jobs` limits the processes.
    `data` is that of the model.
    """
    if data is not None and against is None:
        raise InputError("data belongs to a model, and none is given to test against")
    coverage = _probability(level, "the level", ends=False)
    _probability(false_alarm, "the false-alarm rate", ends=False)
    probabilities = {str(p): _probability(p, "a quantile's probability", ends=True) for p in quantiles}
    if not all(map(math.isfinite, thresholds)):
        raise InputError("a threshold must be a finite number")
    read = read_draws(draws, [variables] if isinstance(variables, str) else variables, chain, warmup)
    verdicts: dict[str, Verdict] = {}
    pairs: dict[str, dict[str, Verdict]] = {}
    if against is not None:
        from derive.draws.trial import tried
        from derive.language.parser import as_model

        verdicts, pairs, notes = tried(read, as_model(against, data=data), false_alarm)
        read.notes += notes
    work = partial(_summarize, level=coverage, quantiles=probabilities, thresholds=thresholds, judge=diagnostics)
    results = run_jobs(work, list(read.variables.values()), jobs=jobs, progress="variables")
    summaries = {
        name: replace(summary, against=verdicts.get(name), dependence=pairs.get(name, {}))
        for name, summary in zip(read.variables, results, strict=True)
    }
    return DrawsSummary(summaries, tuple(read.notes))


def _summarize(
    chains: list[Chain], level: Fraction, quantiles: dict[str, Fraction], thresholds: Sequence[float], judge: bool
) -> Summary:
    pooled, compared = Empirical(chains), comparable(chains)

    def below(x: float) -> Share:
        return share([chain < x for chain in compared], judge=judge)

    def above(x: float) -> Share:
        return share([chain > x for chain in compared], judge=judge)

    def mode(location: float, low: float, high: float) -> Mode:
        return Mode(location, (low, high), share([(low <= c) & (c <= high) for c in compared], judge=judge))

    mean, sd = pooled.mean_and_sd()
    low, high = pooled.quantile((1 - level) / 2), pooled.quantile((1 + level) / 2)
    peaks = find_peaks(pooled.ordered, chains)
    return Summary(
        draws=pooled.size,
        chains=len(chains),
        mean=mean,
        sd=sd,
        median=pooled.medians()[0],
        medians=pooled.medians(),
        level=float(level),
        interval=(low, high),
        mass_inside=pooled.masses(low, high)[1],
        mass_below=below(low),
        mass_above=above(high),
        quantiles={name: pooled.quantile(p) for name, p in quantiles.items()},
        thresholds=tuple(Threshold(float(x), below(x), pooled.masses(x, x)[1], above(x)) for x in thresholds),
        modes=tuple(mode(p.location, *((p.low, p.high) if len(peaks) > 1 else p.core)) for p in peaks),
        diagnostics=diagnose(chains, sd) if judge else Diagnostics(),
    )


def _probability(value: float | str, what: str, *, ends: bool) -> Fraction:
    """Exactly the decimal that `value` prints as. Text may be a percentage."""
    try:
        number = float(f"{value[:-1]}e-2" if isinstance(value, str) and value.endswith("%") else value)
    except (TypeError, ValueError):
        number = math.nan
    if not (0 < number < 1 or (ends and number in (0, 1))):
        raise InputError(f"{what} must lie between 0 and 1, not {value}")
    return Fraction(repr(number))


def _with_lists(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _with_lists(each) for key, each in value.items()}
    return [_with_lists(each) for each in value] if isinstance(value, tuple) else value
