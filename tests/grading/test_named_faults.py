"""The faults of SciPy's that the manual names. Each right value is found by the model and, apart from it, by mpmath."""

from pathlib import Path

import mpmath as mp
import pytest
from scipy import stats

from derive import tabulate
from derive.grading.distributions import methods

MANUAL = (Path(__file__).parents[2] / "docs" / "grading.md").read_text("utf-8")


def far_t_quantile(q, df):
    """So far out, the tail is a power of x to hundreds of digits."""
    return -mp.sqrt(df) * (q * df * mp.beta(df / 2, 0.5)) ** (-1 / df)


def noncentral_t(x, df, nc):
    """The mean of Φ(x s - nc), where df s² is chi-squared. It is scaled, as `quad` heeds only absolute errors."""

    def weighted(s):
        return mp.ncdf(x * s - nc) / mp.ncdf(-nc) * s ** (df - 1) * mp.exp(-df * s**2 / 2)

    return mp.quad(weighted, [0, 1e-3, 1e-2, 0.1, 1, 20]) * mp.ncdf(-nc) * 2 * (df / 2) ** (df / 2) / mp.gamma(df / 2)


def skew_normal(x, a):
    return mp.quad(lambda t: 2 * mp.npdf(t) * mp.ncdf(a * t), [-1, 4 * x, 2 * x, x])


def bradford_variance(c):
    mass, first, second = (mp.quad(lambda t, k=k: t**k / (1 + c * t), [0, 1]) for k in range(3))
    return second / mass - (first / mass) ** 2


def chi_kurtosis(df):
    m1, m2, m3, m4 = (mp.rf(df / 2, mp.mpf(k) / 2) for k in range(1, 5))
    return (m4 - 4 * m3 * m1 + 6 * m2 * m1**2 - 3 * m1**4) / (m2 - m1**2) ** 2 - 3


@pytest.mark.parametrize(
    ("name", "method", "point", "right"),
    [
        ("t", "ppf", (1e-300, 3), far_t_quantile),
        ("t", "ppf", (1e-200, 3), far_t_quantile),
        ("nct", "cdf", (-30, 3, 35), noncentral_t),
        ("nct", "cdf", (-1e-102, 1, -5), noncentral_t),
        ("skewnorm", "cdf", (-0.01, 500), skew_normal),
        ("bradford", "var", (1e-6,), bradford_variance),
        ("chi", "kurtosis", (1000,), chi_kurtosis),
        ("fisk", "sf", (50, 50), lambda x, c: 1 / (1 + x**c)),
        ("burr12", "sf", (4e19, 90, 0.1), lambda x, c, d: (1 + x**c) ** -d),
        ("gamma", "logsf", (1000, 1), lambda x, a: mp.log(mp.gammainc(a, x, regularized=True))),
    ],
)
def test_mpmath_confirms_the_right_value(name, method, point, right):
    _, _, model, ranges = dict(methods(getattr(stats, name)))[method]
    table = tabulate(model, grid=dict(zip(ranges, point, strict=True)), digits=8, doubles=True)
    with mp.workdps(30):
        assert mp.almosteq(mp.mpf(value := table.rows[0][0].value), right(*map(mp.mpf, point)), 1e-7, 0)
    assert f"| {value} |" in MANUAL
