"""How much the draws are worth, by arviz-stats, and whether the chains agree on a probability."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from derive.draws.chains import Chain

Stability = Literal["stable", "unstable", "too few draws"]

SHORTEST_CHAIN = 8
_UNSTABLE_BELOW = 0.001  # a p-value; small, because a fit has many variables and each has several probabilities
_FEWEST_HITS = 2  # effective draws that each chain should have on the rarer side


@dataclass(frozen=True)
class Diagnostics:
    """Rank-normalised split R-hat, bulk and tail ESS, and the mean's Monte Carlo error. None where undefined."""

    rhat: float | None = None
    ess_bulk: float | None = None
    ess_tail: float | None = None
    mcse_mean: float | None = None


@dataclass(frozen=True)
class Share:
    """The share of the draws in some range: overall, in each chain, and whether the chains agree."""

    probability: float
    by_chain: tuple[float, ...]
    mcse: float | None = None
    stability: Stability | None = None


def comparable(chains: Sequence[Chain]) -> Sequence[Chain]:
    """The chains, or the halves of a lone one."""
    return np.array_split(chains[0], 2) if len(chains) == 1 and len(chains[0]) > 1 else chains


def diagnose(chains: Sequence[Chain], sd: float | None) -> Diagnostics:
    if not sd or min(map(len, comparable(chains))) < SHORTEST_CHAIN:
        return Diagnostics()
    arviz, draws = _arviz(), _stacked(chains)
    with np.errstate(all="ignore"):
        values = (
            arviz.rhat(draws) if len(chains) > 1 else _lone_rhat(chains[0]),
            arviz.ess(draws, method="bulk"),
            arviz.ess(draws, method="tail", prob=0.05),
            sd * arviz.mcse(draws / sd, method="mean"),  # scaled, as arviz takes a range under 1e-15 for a constant
        )
    return Diagnostics(*(float(value) if np.isfinite(value) else None for value in values))


def _lone_rhat(chain: Chain) -> float:
    """The R-hat of Vehtari et al. (2021): the worse of those for the ranks of the halves, and of their folded values.

    arviz wants two chains, and would split the halves again.
    """
    from scipy.special import ndtri
    from scipy.stats import rankdata

    half = len(chain) // 2
    halves = np.array([chain[:half], chain[-half:]])
    ranks = (rankdata(each).reshape(2, half) for each in (halves, np.abs(halves - np.median(halves))))
    return max(float(_arviz().rhat(ndtri((each - 3 / 8) / (2 * half + 1 / 4)), method="identity")) for each in ranks)


def share(hits: Sequence[NDArray[np.bool_]], *, judge: bool) -> Share:
    """`hits` marks each chain's draws in the range. Agreement is Pearson's test on effective numbers of draws."""
    sizes = np.array([len(chain) for chain in hits])
    counts = np.array([np.count_nonzero(chain) for chain in hits])
    p, by_chain = float(counts.sum() / sizes.sum()), counts / sizes
    if not judge or p in (0, 1):
        return Share(p, tuple(by_chain.tolist()))
    if sizes.min() < SHORTEST_CHAIN:
        return Share(p, tuple(by_chain.tolist()), None, "too few draws")
    from scipy.special import chdtrc

    effective = sizes / autocorrelation_time(hits)
    stability: Stability = "too few draws"
    if effective.min() * min(p, 1 - p) >= _FEWEST_HITS:
        statistic = (effective * (by_chain - p) ** 2).sum() / (p * (1 - p))
        stability = "unstable" if chdtrc(len(hits) - 1, statistic) < _UNSTABLE_BELOW else "stable"
    with np.errstate(all="ignore"):
        mcse = float(_arviz().mcse(_stacked(hits), method="mean"))
    return Share(p, tuple(by_chain.tolist()), mcse if math.isfinite(mcse) else None, stability)


def autocorrelation_time(chains: Sequence[NDArray[Any]]) -> float:
    """Draws for each effective draw, at least 1, judged within each chain that moves.

    The usual ESS also counts the differences between chains, and so would let a stuck chain excuse itself.
    """
    moving = [chain.astype(float)[None] for chain in chains if chain.min() != chain.max()]
    times = [chain.size / float(_arviz().ess(chain, method="identity")) for chain in moving]
    return max(1.0, float(np.mean(times))) if times else 1.0


def _stacked(chains: Sequence[NDArray[Any]]) -> Chain:
    length = min(map(len, chains))
    return np.array([chain[-length:] for chain in chains], dtype=float)


def _arviz() -> Any:
    from arviz_stats.base.array import array_stats

    return array_stats
