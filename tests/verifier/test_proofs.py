"""A proof is a value, and the manual states every theorem that one can name."""

from pathlib import Path

import pytest
from flint import arb

import verify
from verify import Theorem

PAGE = (Path(__file__).parents[2] / "docs" / "verify.md").read_text("utf-8").lower()


@pytest.mark.parametrize("theorem", [each for each in Theorem if each is not Theorem.UNSUPPORTED])
def test_each_theorem_has_its_row(theorem):
    assert f"\n| {theorem.value.lower()}" in PAGE


def test_a_ball_with_no_theorem_is_refused_wherever_it_stands():
    with pytest.raises(verify.Unsupported, match="no theorem"):
        verify.enclosed([verify.as_expr(1), verify.as_expr(arb(1, 1e-30)) * 2 + 3])
