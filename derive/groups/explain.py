"""One group as model text, which `derive solve` and `derive report` read."""

import json
from collections.abc import Iterator

import numpy as np

from derive.errors import InputError, NotEstablished
from derive.groups.data import GroupedData, TypedGroup
from derive.groups.precise import Refusal, establish_all
from derive.groups.request import Request
from derive.tabular.spelling import tidy
from derive.terms.core import exact_decimal
from verify import methods

_RESPONSES = {
    ("binomial", "logit"): "Binomial({trials}, expit({x}))",
    ("binomial", "probit"): "Binomial({trials}, Phi({x}))",
    ("binomial", "cloglog"): "Binomial({trials}, 1 - exp(-exp({x})))",
    ("poisson", "log"): "Poisson(exp({x}))",
    ("negative-binomial", "log"): "NegativeBinomial({size}, mean=exp({x}))",
    ("gaussian", "identity"): "Normal({x}, sd={residual_sd}{divisor})",
}


def model_text(request: Request, data: GroupedData, label: str, digits: int) -> str:
    if request.fit:
        raise InputError("--explain prints a group at the exported estimates, so it cannot go with --fit")
    matches = (data.labels == (label if label in data.labels else tidy(label))).arg_true()
    if not len(matches):
        known = ", ".join(data.labels[:10]) + ", ..." * (len(data) > 10)
        raise InputError(f"--explain: there is no group {label!r}", mend=f"The groups are: {known}")
    group = data.typed(np.array([matches[0]]))[0]
    name = json.dumps(group.label, ensure_ascii=not group.label.isprintable())  # on one line, so it stays a comment
    lines = [f"# Group {name}: {request.family_name}, {request.link} link, with the fitted parameters held fixed."]
    if request.has_slope:
        return "\n".join([*lines, *_with_two_effects(request, group, digits)])
    lines.append(f"b ~ Normal(0, sd={request.parameters['sd']})" if request.prior.intercept else "b ~ Point(0)")
    lines += _observations(request, group)
    questions = ["mode(b)", "mean(b)", "sd(b)", "log(evidence())"] + ["P(b > 0)"] * request.extras.p_positive
    if request.extras.level is not None:
        questions.append(f"interval(b, {request.parameters['interval']})")
    return "\n".join(lines + questions)


def _with_two_effects(request: Request, group: TypedGroup, digits: int) -> Iterator[str]:
    """The model has no questions, since `solve` could not answer them. Our own values stand in comments."""
    a, cross, other = request.prior
    yield f"b ~ Normal(0, var={a})" if a else "b ~ Point(0)"
    mean, rest = (f"({cross / a})*b", other - cross**2 / a) if cross else ("0", other)
    yield f"c ~ Normal({mean}, var={rest})" if rest else f"c = {mean}"
    yield from _observations(request, group)
    (row,), _ = establish_all(request, [group], digits, jobs=1, progress=False)
    if isinstance(row, Refusal):
        raise NotEstablished(f"group {group.label!r} is not established: {row.reason}")
    yield "# With L(b, c) for the likelihood of these rows, the evidence is Z = ∫∫ L(b, c) p(c | b) p(b) dc db,"
    yield "# and the posterior mean of any h(b, c) is that integral with h in it, over Z. Columns with slope_ are c's."
    yield f"# These values are from `derive groups` itself, proven by {methods(row.proof)}."
    yield from (f"#   {name} = {row.cells[name]}" for name in request.columns)


def _observations(request: Request, group: TypedGroup) -> Iterator[str]:
    template, ones = _RESPONSES[request.family_name, request.link], ["1"] * len(group.eta)
    rows = zip(group.eta, group.y, group.trials, group.u or ones, group.weight or ones, group.z or ones, strict=True)
    for row, (eta, y, trials, u, weight, z) in enumerate(rows, 1):
        if not trials or not (power := exact_decimal(weight)):
            continue
        if power != 1 and not request.has_precision_weights:
            mend = "A model in `derive solve` has no way to raise a likelihood to a power."
            raise InputError(f"--explain: group {group.label!r} has prior weights", mend=mend)
        form = template.replace("Binomial({trials}, ", "Bernoulli(") if trials == 1 else template
        effects = ("b" if u == "1" else f"{u}*b") + (f"{_term(z)}*c" if request.has_slope else "")
        x, divisor = effects + _term(eta), "" if power == 1 else f"/sqrt({weight})"
        yield f"y{row} ~ {form.format(x=x, trials=trials, divisor=divisor, **request.parameters)}; observe y{row} = {y}"


def _term(numeral: str) -> str:
    return f" - {numeral[1:]}" if numeral.startswith("-") else f" + {numeral.removeprefix('+')}"
