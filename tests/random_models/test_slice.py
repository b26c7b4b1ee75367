"""The first seeds of each generator. `python -m tests.random_models` runs any others."""

from collections import Counter

import pytest

from random_models import consistency, running
from random_models.judging import is_right
from random_models.outcomes import FAULTS

SECONDS = 2  # of counted time
MOST_REFUSED = 0.12  # time-outs included
LEAST_RIGHT = 0.75  # the rest are input errors on both sides, or values for which the reference cannot vouch


@pytest.mark.parametrize(
    ("findings", "seeds"),
    [(running.findings, range(20)), (consistency.findings, range(50))],
    ids=["against mpmath", "against itself"],
)
def test_no_answer_is_wrong_and_few_are_refused(findings, seeds):
    found = [(seed, each) for seed in seeds for each in findings(seed, SECONDS)]
    assert [(seed, each) for seed, each in found if each.verdict in FAULTS] == []
    # Each seed has one vote, since a seed that is refused at once yields fewer findings than one that is answered.
    sizes, shares = Counter(seed for seed, _ in found), Counter()
    for seed, each in found:
        shares[each.verdict] += 1 / (sizes[seed] * len(seeds))
    assert shares["refused"] <= MOST_REFUSED and shares["right"] >= LEAST_RIGHT, shares


def _nudged(value):
    """The first number that is neither zero nor a word, moved in its eighth digit."""
    if isinstance(value, list):
        return (first := _nudged(value[0])) and [first, *value[1:]]
    return None if value in ("0", "inf", "-inf", "undefined") else repr(float(value) * (1 + 3e-8))


def test_the_reference_notices_a_wrong_digit(monkeypatch):
    accepted = []

    def nudging(question, value):
        if question.digits >= 10 and (wrong := _nudged(value)):
            accepted.append(is_right(question, wrong))
        return True

    monkeypatch.setattr(running, "is_right", nudging)
    for seed in range(4):
        list(running.findings(seed, SECONDS))
    assert len(accepted) >= 15 and not any(accepted)
