"""Writes catalogue.md from the declarations of the families and the list of rules."""

import inspect
from collections.abc import Iterator
from pathlib import Path

from derive.families import DISTRIBUTIONS, FAMILIES, VECTOR_LAWS
from derive.language.expressions import usage
from derive.rules.rewriter import RULES
from derive.rules.tied import chains, conjugate_normal, dirichlet, elimination, linear_model, networks, preparing
from derive.terms import printing
from derive.terms.core import Value, as_term

PAGE = """\
# Catalogue of families and rules

This page is written by `python docs/make_catalogue.py`, from the code.

## Distributions

{distributions}

## Families

The formulas from which both the rules and the verifier work. "Also declared" lists what a family knows besides its
density: its two tails, its moments, and a standard variable of which it is a transform.

{families}

## Rules

A standard model has a derivation of its own, from its [named distributions](language.md#named-distributions).

Any other question is first reduced to means, by Bayes' rule and conjugate updates. Each mean is then rewritten by the
first of these rules that matches, until none is left.
If no rule matches, the value is given with no closed form.

A rule applies only if each of its hypotheses is shown, or can be stated as a condition on the
[free symbols](language.md#free-symbols). A constant has a sign only if its value stands out from the rounding errors,
and is zero only by exact algebra.

{rules}

## Rules for tied unknowns

[Several unknowns](several.md) shows what they give. The first that covers a question is taken. Those that reduce a
model are applied in turn, and what they leave is an integral.

{tied}
"""
_TIED = {
    "Dirichlet": dirichlet,
    "Network": networks,
    "Chain": chains,
    "Conjugate normal": conjugate_normal,
    "Centre": preparing.centre,
    "Logarithm of a scale": preparing.unlog,
    "Censoring": preparing.censor,
    "Cases": preparing.by_case,
    "Sufficient statistics": preparing.pool,
    "Normal": elimination.normal,
    "Conjugate": elimination.conjugate,
    "Labels": elimination.by_values,
    "Groups": elimination.by_groups,
    "Linear model": linear_model,
}


def _table(*rows: tuple[str, ...]) -> str:
    lines = ["| " + " | ".join(" ".join(cell.replace("|", r"\|").split()) for cell in row) + " |" for row in rows]
    return "\n".join([lines[0], "|---" * len(rows[0]) + "|", *lines[1:]])


def _code(value: Value) -> str:
    return printing.code(as_term(value))


def _families() -> Iterator[tuple[str, ...]]:
    for family in FAMILIES.values():
        form = family.form
        known = {"tails": form.tails, "moments": form.moment, "standard form": form.standard}
        yield (
            f"{family.name}({', '.join(parameter.name for parameter in family.parameters)})",
            f"`{_code(form.density)}`",
            "whole numbers, " * form.lattice + f"{_code(form.lower)} to {_code(form.upper)}",
            ", ".join(name for name, formula in known.items() if formula),
        )


def catalogue() -> str:
    spellings = (
        (f"`{usage(name)}`", inspect.getdoc(make) or "") for name, make in {**DISTRIBUTIONS, **VECTOR_LAWS}.items()
    )
    rules = (
        (str(order), rule.name, "several" if rule.several else "one", rule.statement)
        for order, rule in enumerate(RULES, 1)
    )
    return PAGE.format(
        distributions=_table(("Written as", "Note"), *spellings),
        families=_table(("Family", "Density or mass at x", "Support", "Also declared"), *_families()),
        rules=_table(("Order", "Rule", "Variables", "What it matches, and why it holds"), *rules),
        tied=_table(("Rule", "What it matches"), *((name, inspect.getdoc(rule) or "") for name, rule in _TIED.items())),
    )


if __name__ == "__main__":
    Path(__file__).with_name("catalogue.md").write_text(catalogue(), "utf-8")
