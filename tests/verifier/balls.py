"""Arb's balls, read exactly into mpmath."""

from engine.truth import R, mp


def exactly(point):
    return R(tuple(map(int, point.mid().man_exp()))) if point.is_finite() else R(float(point))


def holds(ball, truth):
    """The slack is the truth's own rounding."""
    with mp.workdps(120):
        return abs(exactly(ball) - truth) <= exactly(ball.rad()) + abs(truth) * R("1e-45")


def relative_width(ball):
    return exactly(ball.rad()) / abs(exactly(ball)) if ball.rad() > 0 else 0
