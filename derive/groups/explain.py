"""One group as model text, which `derive solve` and `derive report` read."""

import json

import numpy as np

from derive.errors import InputError
from derive.groups.data import GroupedData
from derive.groups.request import Request

_RESPONSES = {
    ("binomial", "logit"): "Binomial({trials}, expit({x}))",
    ("binomial", "probit"): "Binomial({trials}, Phi({x}))",
    ("binomial", "cloglog"): "Binomial({trials}, 1 - exp(-exp({x})))",
    ("poisson", "log"): "Poisson(exp({x}))",
    ("negative-binomial", "log"): "NegativeBinomial({size}, mean=exp({x}))",
    ("gaussian", "identity"): "Normal({x}, sd={residual_sd})",
}


def model_text(request: Request, data: GroupedData, label: str) -> str:
    if request.has_slope:
        mend = "`derive solve` does not take an observation that depends on two unknowns."
        raise InputError("--explain is for a random intercept alone, not with --slope", mend=mend)
    matches = (data.labels == label.strip()).arg_true()
    if not len(matches):
        known = ", ".join(data.labels[:10]) + ", ..." * (len(data) > 10)
        raise InputError(f"--explain: there is no group {label!r}", mend=f"The groups are: {known}")
    group = data.typed(np.array([matches[0]]))[0]
    name = json.dumps(group.label, ensure_ascii=not group.label.isprintable())  # on one line, so it stays a comment
    lines = [f"# Group {name}: {request.family_name}, {request.link} link, with the fitted parameters held fixed."]
    lines.append(f"b ~ Normal(0, sd={request.parameters['sd']})" if request.prior.intercept else "b ~ Point(0)")
    template = _RESPONSES[request.family_name, request.link]
    for row, (eta, y, trials) in enumerate(zip(group.eta, group.y, group.trials, strict=True)):
        if trials:
            form = template.replace("Binomial({trials}, ", "Bernoulli(") if trials == 1 else template
            response = form.format(x="b" + _term(eta), trials=trials, **request.parameters)
            lines.append(f"y{row + 1} ~ {response}; observe y{row + 1} = {y}")
    questions = ["mode(b)", "mean(b)", "sd(b)", "log(evidence())"] + ["P(b > 0)"] * request.extras.p_positive
    if request.extras.level is not None:
        questions.append(f"interval(b, {request.parameters['interval']})")
    return "\n".join(lines + questions)


def _term(numeral: str) -> str:
    return f" - {numeral[1:]}" if numeral.startswith("-") else f" + {numeral.removeprefix('+')}"
