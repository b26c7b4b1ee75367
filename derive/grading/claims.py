"""A package's output for the groups of a GLMM, read as claims: which quantity, of which group and which effect."""

import math
import re
from dataclasses import dataclass
from typing import Any

import numpy as np

from derive.errors import InputError
from derive.grading.curvature import LAPLACE_COLUMNS
from derive.groups.data import Doubles
from derive.groups.fitted import FittedModel
from derive.groups.request import INTERCEPT, Request
from derive.tabular.table import Table, read_table

# Other packages' headings, in lower case and without punctuation.
_SYNONYMS = {"condval": "mode", "ranef": "mode", "condsd": "laplace_sd", "condcov": "laplace_covariance"}
_SYNONYMS |= {"postmean": "mean", "postsd": "sd", "logmarginal": "log_evidence", "": "mode"}


@dataclass(frozen=True)
class Claim:
    group: int
    effect: int
    inputs: dict[str, str]  # those two, by name
    value: float
    note: str = ""


@dataclass(frozen=True)
class Claims:
    candidate: str
    question: str  # a column of the first effect, or of the whole group
    rows: list[Claim]


def exported_claims(fitted: FittedModel, modes: Doubles, question: str | None) -> Claims:
    name, only = _question(question or "mode", fitted.request)
    rows = [
        Claim(group, effect, _inputs(fitted, group, effect, with_term=fitted.request.has_slope), value)
        for effect, values in enumerate(modes.tolist())
        for group, value in enumerate(values)
        if only == effect or (only is None and (effect == 0 or _is_of_each_effect(name, fitted.request)))
    ]
    return Claims(f"{fitted.request.provenance['package']}'s ranef()", name, rows)


def read_claims(fitted: FittedModel, candidate: Any, column: str, question: str | None) -> Claims:
    """With a column `term`, as lme4 writes, each row names its effect. Each effect that occurs needs every group."""
    table, request = read_table(candidate), fitted.request
    values, (name, only) = table.doubles(column, finite=False), _question(question or column, request)
    heading, groups = _groups(table, fitted)
    with_term = "term" in table and (not request.has_slope or _is_of_each_effect(name, request))
    effects = _effects(table, request) if with_term else [only or 0] * len(table)
    firsts = np.unique(np.array(groups) * 2 + effects, return_index=True)[1]
    table.require(np.isin(np.arange(len(table)), firsts), heading, "occurs twice", "Give each group one row.")
    given = {(e, g): value for e, g, value in zip(effects, groups, values.tolist(), strict=True) if only in (None, e)}
    if not given:
        raise InputError(f"{table.origin} has no row whose term is {request.effects[only or 0]}")
    shown = with_term and request.has_slope
    rows = [Claim(g, e, _inputs(fitted, g, e, shown), value) for (e, g), value in given.items()]
    rows += [
        Claim(g, e, _inputs(fitted, g, e, shown), math.nan, "this group has no row")
        for e in sorted({effect for effect, _ in given})
        for g in range(len(fitted.rows))
        if (e, g) not in given
    ]
    return Claims(column, name, rows)


def _inputs(fitted: FittedModel, group: int, effect: int, with_term: bool) -> dict[str, str]:
    return {"group": fitted.rows.labels[group]} | ({"term": fitted.request.effects[effect]} if with_term else {})


def _columns(request: Request) -> list[str]:
    return [*request.columns, *LAPLACE_COLUMNS * request.has_slope]


def _is_of_each_effect(name: str, request: Request) -> bool:
    return f"slope_{name}" in _columns(request)


def _letters(heading: str) -> str:
    return re.sub("[^a-z]", "", heading.lower())


def _question(heading: str, request: Request) -> tuple[str, int | None]:
    """The quantity, and the effect if the heading names one. `post_sd_slope` is the second one's sd."""
    columns, word = _columns(request), _letters(heading)
    stem = re.sub("intercept|slope", "", word)
    name = {own.replace("_", ""): own for own in columns}.get(stem) or _SYNONYMS.get(stem, stem)
    if heading in request.effects and not (stem and name in columns):  # as in a matrix from ranef()
        return "mode", request.effects.index(heading)
    if word and "slope_" * ("slope" in word) + name in columns:
        return name, 1 if "slope" in word else 0 if "intercept" in word else None
    mend = f"Name one of these with --question: {', '.join(columns)}."
    raise InputError(f"it is not clear what {heading} is", mend=mend)


def _groups(table: Table, fitted: FittedModel) -> tuple[str, list[int]]:
    """The heading of the candidate's labels, and the position of each among the model's groups."""
    rows = fitted.rows
    if not (heading := next((name for name in (rows.names.group, "group", "grp") if name in table), None)):
        mend = "Row names are not read. From lme4, write as.data.frame(ranef(fit))."
        raise InputError(f"{table.origin} has no column of groups, called {rows.names.group} or grp", mend=mend)
    # A table's cells lose the spaces around them, and an exported label does not.
    positions = {label.strip(): at for at, label in enumerate(rows.labels)}
    positions |= {label: at for at, label in enumerate(rows.labels)}
    labels = table.labels(heading)
    table.require(labels.is_in(list(positions)), heading, f"is not a group of {rows.table.origin}")
    return heading, [positions[label] for label in labels]


def _effects(table: Table, request: Request) -> list[int]:
    terms = table.labels("term")
    positions = {name: at for at, name in enumerate(request.effects)}
    names = terms.unique(maintain_order=True).to_list()
    if INTERCEPT in positions:
        positions |= {name: positions[INTERCEPT] for name in names if _letters(name) == "intercept"}
    others = [name for name in names if name not in positions]
    if request.has_slope and not request.provenance and len(others) == 1 and request.effects[1] not in names:
        positions[others[0]] = 1  # in a table of rows, the slope's column need not have R's name for it
    mend = f"Its effects are: {', '.join(request.effects)}."
    table.require(terms.is_in(list(positions)), "term", "is not an effect of this model", mend)
    return [positions[term] for term in terms]
