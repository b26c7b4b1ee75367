"""What an exported fit must agree with: the modes and the log-likelihood that its package gave."""

import json
from pathlib import Path

import numpy as np
import pytest

import derive

FITS = Path(__file__).with_name("fits")


def record_of(path):
    return json.loads(Path(path).read_text())


def is_canonical(record):
    return record["family"] != "negative-binomial" and record["link"] not in ("probit", "cloglog")


def has_our_laplace(record):
    """docs/groups.md lists the fits whose logLik() is something else."""
    if record["reml"] or record["package"] == "glmmTMB":
        return not record["reml"]
    rows = record["rows"]
    rounds_weights = max(rows.get("trials", [2])) == 1 and any(weight % 1 for weight in rows["weight"])
    return is_canonical(record) and (record["nagq"] or 0) <= 1 and not rounds_weights


def assert_agrees(path, modes, log_likelihood, **speed):
    """`modes` has a list for each effect, under its name."""
    record, result = record_of(path), derive.predict_groups(path, **speed)
    assert result["group"] == record["random"]["labels"] and not result.refused
    assert sorted(modes) == sorted(record["random"]["effects"])
    rough = record["package"] == "lme4" and record["family"] != "gaussian"
    for name, column in zip(record["random"]["effects"], ("mode", "slope_mode"), strict=False):
        allowed = 1e-7 if not rough else 1e-5 if is_canonical(record) else 1e-3
        assert np.array(result[column], float) == pytest.approx(modes[name], abs=allowed), path
    if has_our_laplace(record):
        # glmer takes its determinant from the step before the last.
        assert float(result.log_likelihood["laplace"]) == pytest.approx(log_likelihood, abs=5e-3 if rough else 1e-6)
