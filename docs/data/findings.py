"""Writes what the installed SciPy and NumPy answer, for `derive grade` to score."""

from pathlib import Path

import numpy as np
from scipy import stats


def write(name, header, function, inputs):
    rows = "".join(f"{x},{float(function(x))}\n" for x in inputs)
    Path(__file__).with_name(name).write_text(f"{header}\n{rows}")


def truncnorm_variance(m):
    return stats.truncnorm(0 - m, 1000 - m, loc=m).var()


def mixture_mode(w):
    return stats.Mixture([stats.Normal(mu=-5, sigma=1), stats.Normal(mu=1, sigma=1)], weights=[w, 1 - w]).mode()


def median(k):
    return np.median(np.repeat([-4, -1, 3, 5], [k, 50 - k, 35, 15]))


write("truncnorm.csv", "m,scipy", truncnorm_variance, [500, 990, 1000, 1003, 1010, 1100, 2000, 10**4, 10**5, 10**6])
write("mixture.csv", "w,scipy", mixture_mode, [0.35, 0.65, 0.8, 0.95])
write("atoms.csv", "k,numpy", median, [10, 20, 30])
