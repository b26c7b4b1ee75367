"""The choices that a caller makes for all of a posterior."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Methods:
    """`exact` spends time on algebra that can prove a zero or a tie. `tails` takes a family's own distribution
    function in place of quadrature."""

    exact: bool = False
    tails: bool = False
