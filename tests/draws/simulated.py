"""Chains whose distribution and autocorrelation are known."""

import numpy as np
from scipy import signal, stats


def autoregressive(rng, chains, length, rho):
    """Stationary standard normal chains with autocorrelation time (1 + rho)/(1 - rho)."""
    shocks = rng.normal(size=(chains, length))
    shocks[:, 1:] *= np.sqrt(1 - rho**2)
    return signal.lfilter([1], [1, -rho], shocks)


def two_modes(rng, chains, length, rho):
    """Honest chains on 0.65 N(-5, 1) + 0.35 N(1, 1), which linger in each mode."""
    left = autoregressive(rng, chains, length, rho) < stats.norm.ppf(0.65)
    return np.where(left, -5, 1) + autoregressive(rng, chains, length, rho)
