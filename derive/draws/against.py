"""The test of a sampler against exact probabilities.

At several cuts c, the share of draws at or below c is held against the exact P(X ≤ c), for all chains together and for
each alone, by a binomial test on the effective number of draws. The mean is tested too where its average is close to
normal. Events in two variables are tested in the same way as a cut. Bonferroni's rule divides the false-alarm rate
among the comparisons, so it holds however they are correlated.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import betainc, stdtr

from derive.draws.chains import Chain
from derive.draws.mixing import SHORTEST_CHAIN, autocorrelation_time

ENOUGH_EFFECTIVE_DRAWS = 100
_MOST_SKEW = 0.1  # of an average that is treated as normal


@dataclass(frozen=True)
class Exact:
    """A posterior as the test needs it: (c, P(X ≤ c)) at each cut, and (mean, sd, skewness) if they are finite."""

    cuts: tuple[tuple[float, float], ...]
    moments: tuple[float, float, float] | None


@dataclass(frozen=True)
class Comparison:
    """`chain` counts from 1, and is None for all chains together. `mcse` is what an honest sampler would have."""

    quantity: str
    chain: int | None
    exact: float
    observed: float
    mcse: float
    p_value: float


@dataclass(frozen=True)
class Verdict:
    """`p_value` is corrected for the number of comparisons and variables: the test fails below `false_alarm`."""

    verdict: Literal["pass", "fail", "inconclusive"]
    p_value: float
    false_alarm: float
    effective_draws: float
    comparisons: tuple[Comparison, ...]

    @property
    def worst(self) -> Comparison:
        return min(self.comparisons, key=lambda c: (c.p_value, -abs(c.observed - c.exact) / (c.mcse or math.ulp(1))))


class Tally(NamedTuple):
    """An event's exact probability, and the draws of each chain that are in it."""

    event: str
    probability: float
    hits: Sequence[NDArray[np.bool_]]


def compare(name: str, chains: Sequence[Chain], exact: Exact, false_alarm: float, tests: int = 1) -> Verdict:
    """Test one variable, at one of so many equal shares of the false-alarm rate."""
    tallies = [Tally(f"{name} <= {cut!r}", p, [chain <= cut for chain in chains]) for cut, p in exact.cuts]
    sizes = [len(chain) for chain in chains]
    time = _memory(tallies, sizes)
    comparisons = _compare_shares(tallies, sizes, time)
    if exact.moments and min(sizes) >= SHORTEST_CHAIN:
        comparisons += _compare_means(name, chains, exact.moments, time)
    return _verdict(comparisons, sum(sizes) / time, false_alarm, tests)


def compare_pair(tallies: Sequence[Tally], marginals: Sequence[Verdict], tests: int) -> Verdict:
    """Test events in two variables. They are taken to mix no faster than either variable does."""
    sizes = [len(chain) for chain in tallies[0].hits]
    time = max(_memory(tallies, sizes), *(sum(sizes) / each.effective_draws for each in marginals))
    return _verdict(_compare_shares(tallies, sizes, time), sum(sizes) / time, marginals[0].false_alarm, tests)


def _memory(tallies: Sequence[Tally], sizes: list[int]) -> float:
    """A tail's own autocorrelation is underestimated just when it has few hits, so the slowest event speaks for all."""
    long_enough = min(sizes) >= SHORTEST_CHAIN
    time = max(autocorrelation_time(each.hits) for each in tallies) if long_enough else float(max(sizes))
    return time * (1 + 5 * time / min(sizes))  # a chain only a few times as long as its memory understates that memory


def _compare_shares(tallies: Sequence[Tally], sizes: list[int], time: float) -> list[Comparison]:
    comparisons = []
    for event, probability, hits in tallies:
        counts = [int(np.count_nonzero(chain)) for chain in hits]
        parts: list[tuple[int | None, int, int]] = [(None, sum(counts), sum(sizes))]
        if len(sizes) > 1:
            parts += zip(range(1, len(sizes) + 1), counts, sizes, strict=True)
        for chain, count, size in parts:
            mcse = math.sqrt(probability * (1 - probability) * time / size)
            p_value = _binomial_p_value(count / time, (size - count) / time, probability)
            comparisons.append(Comparison(f"P({event})", chain, probability, count / size, mcse, p_value))
    return comparisons


def _verdict(comparisons: list[Comparison], effective: float, false_alarm: float, tests: int) -> Verdict:
    p_value = min(1.0, min(each.p_value for each in comparisons) * len(comparisons) * tests)
    if p_value < false_alarm:
        return Verdict("fail", p_value, false_alarm, effective, tuple(comparisons))
    enough = effective >= ENOUGH_EFFECTIVE_DRAWS
    return Verdict("pass" if enough else "inconclusive", p_value, false_alarm, effective, tuple(comparisons))


def _binomial_p_value(hits: float, misses: float, p: float) -> float:
    """Twice the smaller tail. The incomplete beta function extends the binomial to counts that are not whole."""
    at_least = betainc(hits, misses + 1, p) if hits else 1.0
    at_most = betainc(misses, hits + 1, 1 - p) if misses else 1.0
    return min(1.0, 2 * float(min(at_least, at_most)))


def _compare_means(
    name: str, chains: Sequence[Chain], moments: tuple[float, float, float], time: float
) -> list[Comparison]:
    mean, sd, skewness = moments
    standard = [(chain - mean) / sd for chain in chains]
    pooled = np.concatenate(standard)
    effective = len(pooled) / max(time, autocorrelation_time(standard))
    if effective < ENOUGH_EFFECTIVE_DRAWS or abs(skewness) > _MOST_SKEW * math.sqrt(effective):
        return []
    # One far draw from a heavy tail moves the average, but widens the draws' own sd by as much.
    error, shift = max(1.0, float(pooled.std())) / math.sqrt(effective), float(pooled.mean())
    p_value = 2 * float(stdtr(effective / 10, -abs(shift) / error))  # Student's t, as the ESS is itself estimated
    return [Comparison(f"mean({name})", None, mean, mean + sd * shift, sd * error, p_value)]
