import mpmath
import pytest

import derive
from derive.symbolic.stirling import log_gamma_derivative

mp = mpmath.mp.clone()
mp.dps = 80


@pytest.mark.parametrize("order", range(5))
@pytest.mark.parametrize("z", ["1e-5", "0.3", "17.25", "1e9"])
def test_the_series_agrees_with_mpmath(order, z):
    z = mp.mpf(z)
    want = mp.polygamma(order - 1, z) if order else mp.loggamma(z)
    assert mp.almosteq(log_gamma_derivative(mp, order, z), want, mp.mpf("1e-77"), 0)


def test_a_log_moment_at_thousands_of_digits():
    (result,) = derive.solve("x ~ Gamma(1, rate=1); mean(log(x))", digits=2000)
    with mp.workdps(2020):
        assert result.value == mp.nstr(-mp.euler, 2000, strip_zeros=False)
