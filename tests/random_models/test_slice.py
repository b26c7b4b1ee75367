"""A quick slice of the random models. `python -m tests.random_models FIRST LAST` runs any other."""

import pytest

import derive
from random_models.generator import case
from random_models.judging import is_right
from random_models.running import verdicts

SEEDS = [1, 2, 3, 5, 6, 8, 9, 10, 13, 15, 17, 18, 19, 21, 23, 24, 26, 29, 30, 31, 33, 34, 37, 38, 39, 40]


@pytest.mark.parametrize("seed", SEEDS)
def test_every_answer_is_right(seed):
    assert [each for each in verdicts(seed, seconds=60) if each[0] != "right"] == []


def _nudged(value):
    """The first number that is neither zero nor a word, moved in its eighth digit."""
    if isinstance(value, list):
        return (first := _nudged(value[0])) and [first, *value[1:]]
    return None if value in ("0", "inf", "-inf", "undefined") else repr(float(value) * (1 + 3e-8))


@pytest.mark.parametrize("seed", [2, 3, 6, 9, 10])
def test_the_reference_notices_a_wrong_digit(seed):
    text, questions = case(seed)
    for question in (each for each in questions if each.digits >= 10):
        (result,) = derive.solve(f"{text}; {question.text}", question.digits)
        assert (wrong := _nudged(result.value)) is None or not is_right(question, wrong), question.text
