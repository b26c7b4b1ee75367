"""One group as model text, which `derive solve` and `derive report` read."""

import json
from collections.abc import Iterator

import numpy as np

from derive.errors import InputError
from derive.groups.data import GroupedData, TypedGroup
from derive.groups.request import Request, require_lone_effect
from derive.tabular.spelling import tidy
from derive.terms.core import exact_decimal

_RESPONSES = {
    ("binomial", "logit"): "Binomial({trials}, expit({x}))",
    ("binomial", "probit"): "Binomial({trials}, Phi({x}))",
    ("binomial", "cloglog"): "Binomial({trials}, 1 - exp(-exp({x})))",
    ("poisson", "log"): "Poisson(exp({x}))",
    ("negative-binomial", "log"): "NegativeBinomial({size}, mean=exp({x}))",
    ("gaussian", "identity"): "Normal({x}, sd={residual_sd}{divisor})",
}


def model_text(request: Request, data: GroupedData, label: str) -> str:
    require_lone_effect(request, "explain")
    matches = (data.labels == (label if label in data.labels else tidy(label))).arg_true()
    if not len(matches):
        known = ", ".join(data.labels[:10]) + ", ..." * (len(data) > 10)
        raise InputError(f"--explain: there is no group {label!r}", mend=f"The groups are: {known}")
    group = data.typed(np.array([matches[0]]))[0]
    name = json.dumps(group.label, ensure_ascii=not group.label.isprintable())  # on one line, so it stays a comment
    lines = [f"# Group {name}: {request.family_name}, {request.link} link, with the fitted parameters held fixed."]
    lines.append(f"b ~ Normal(0, sd={request.parameters['sd']})" if request.prior.intercept else "b ~ Point(0)")
    lines += _observations(request, group)
    questions = ["mode(b)", "mean(b)", "sd(b)", "log(evidence())"] + ["P(b > 0)"] * request.extras.p_positive
    if request.extras.level is not None:
        questions.append(f"interval(b, {request.parameters['interval']})")
    return "\n".join(lines + questions)


def _observations(request: Request, group: TypedGroup) -> Iterator[str]:
    template, ones = _RESPONSES[request.family_name, request.link], ["1"] * len(group.eta)
    rows = zip(group.eta, group.y, group.trials, group.u or ones, group.weight or ones, strict=True)
    for row, (eta, y, trials, u, weight) in enumerate(rows, 1):
        if not trials or not (power := exact_decimal(weight)):
            continue
        if power != 1 and not request.has_precision_weights:
            mend = "A model in `derive solve` has no way to raise a likelihood to a power."
            raise InputError(f"--explain: group {group.label!r} has prior weights", mend=mend)
        form = template.replace("Binomial({trials}, ", "Bernoulli(") if trials == 1 else template
        x, divisor = ("b" if u == "1" else f"{u}*b") + _term(eta), "" if power == 1 else f"/sqrt({weight})"
        yield f"y{row} ~ {form.format(x=x, trials=trials, divisor=divisor, **request.parameters)}; observe y{row} = {y}"


def _term(numeral: str) -> str:
    return f" - {numeral[1:]}" if numeral.startswith("-") else f" + {numeral.removeprefix('+')}"
