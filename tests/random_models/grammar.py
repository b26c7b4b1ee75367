"""Models drawn from the grammar of docs/language.md, as text. Each seed has two spellings of one model.

Expressions are drawn by kind, so that most models are well posed. A few operations are left unguarded on purpose.
"""

import random
from typing import NamedTuple

from .families import FAMILIES, NAMED

# The kinds are those of a family's parameters: real, scale, shape (k), probability, count (n); and event.
# A variable may also be binary.
# In a production, {r} draws a real expression, and {R} a real constant. A digit tells two of one kind apart.
# After " | " comes another spelling, which has the same value and is undefined in the same places.
_PRODUCTIONS = {
    "r": [
        "{r} + {R} | -(-{R} - {r})",
        "{r} + {r2} | -(-{r2} - {r})",
        "{R}*{r} + {R2} | {R2} + {r}*{R}",
        "{r}*{r2} | {r2}*{r}",
        "log({s}) | -log(1/{s})",
        "logit({p}) | log({p}) - log(1 - {p})",
        "atan({r}) | -atan(-{r})",
        "{r}^3 | {r}*{r}^2",
        # Poles, kinks and steps.
        "1/({r} - {R}) | ({r} - {R})^-1",
        "{r}/{s} | {r}*{s}^-1",
        "abs({r} - {R}) | sqrt(({R} - {r})^2)",
        "max({r}, {R}) | -min(-{R}, -{r})",
        "min({r}, {r2}) | ({r} + {r2} - abs({r} - {r2}))/2",
        "{e}*{r} + {R} | {R} + (1 - (not {e}))*{r}",
        # Powers, whose base may be zero or negative.
        "{R}^{n} | (1*{R})^{n}",
        "{r}^{n} | {r}^({n} + 1 - 1)",
        "{n}^{s} | ({n}^2)^({s}/2)",
        "max({r}, 0)^{K} | ((abs({r}) + {r})/2)^({K})",
    ],
    "s": [
        "exp({r}) | 1/exp(-{r})",
        "exp({R}*{r}) | exp({r})^{R}",
        "{S}*{s} | {s}/(1/{S})",
        "{S} + {r}^2 | {r}*{r} + {S}",
        "{S} + abs({r}) | {S} + max({r}, -{r})",
        "1/{s} | {s}^-1",
        "sqrt({s}) | {s}^0.5",
        "{s}^{R} | exp({R}*log({s}))",
        "{S}^{r} | exp({r}*log({S}))",
    ],
    "p": [
        "expit({r}) | exp({r})/(1 + exp({r}))",
        "expit({R}*{r} + {R2}) | 1/(1 + exp(-{R2} - {R}*{r}))",
        "Phi({r}) | 1 - Phi(-{r})",
        "{P} + (1 - {P})*Phi({r}) | 1 - (1 - {P})*Phi(-{r})",
        "1 - exp(-{s}) | (exp({s}) - 1)/exp({s})",
        "{s}/({S} + {s}) | 1 - {S}/({s} + {S})",
        "{P}*{p} | {p} - (1 - {P})*{p}",
    ],
    "n": ["{e} + {N} | {N} + 1 - (not {e})", "{n} + {N} | {N} + {n}"],
    "e": [
        "{r} > {R} | not {r} <= {R}",
        "{r} <= {R} | {R} - {r} >= 0",
        "{r} < {R}*{r2} + {S} | {S} > {r} - {R}*{r2}",
        "{R} < {r} <= {R} + {S} | {r} > {R} and {r} - {S} <= {R}",
        "{r} < {R} or {r2} > {R2} | not ({r} >= {R} and {r2} <= {R2})",
    ],
}
_UNGUARDED = [
    "sqrt({r})^2 | sqrt({r})*sqrt({r})",
    "log({r}) | 2*log(sqrt({r}))",
    "{r}/{r} | {r}*(1/{r})",
    "{r}^{r2} | {r}^(2*{r2} - {r2})",
    "({r} > 0)*log({r}) | log({r})*(0 < {r})",
    "1/gamma({r}) | {r}/({r}*gamma({r}))",
]
_CONSTANTS = {
    "R": ["0", "1", "(-1)", "2", "0.5", "(-0.5)", "(-2)", "0.3", "1.7", "t"],
    "S": ["1", "2", "0.5", "0.3", "3", "t", "sqrt(t)"],
    "K": ["1", "2", "0.5", "1.5", "3", "4.5"],
    "P": ["0.5", "0.25", "0.1", "0.8"],
    "N": ["1", "2", "3", "7"],
}
_RESPELLED = {
    "Normal": "Normal({0}, var={1}^2)",
    "LogNormal": "LogNormal({0}, var={1}^2)",
    "Gamma": "Gamma({0}, scale=1/{1})",
    "Exponential": "Gamma(1, rate={0})",
    "ChiSquared": "Gamma({0}/2, scale=2)",
    "Cauchy": "StudentT(1, loc={0}, scale={1})",
    "Bernoulli": "Binomial(1, {0})",
    "NegativeBinomial": "NegativeBinomial({0}, p={0}/({0} + {1}))",
}
_AS_DENSITY = {
    "Normal": "Density(exp(-(({x} - {0})/{1})^2/2))",
    "Beta": "Density({x}^({0} - 1)*(1 - {x})^({1} - 1), 0, 1)",
    "Uniform": "Density(1, {0}, {0} + {1})",
    "Laplace": "Density(exp(-abs({x} - {0})/{1}))",
}
_SEAMS = [
    "{P}*Uniform({R} - {S}, {R}) + (1 - {P})*Uniform({R}, {R} + {S2})",
    "{P}*Exponential(rate={S}) + (1 - {P})*Uniform(-{S2}, 0)",
    "Density(1 + (abs({x}) < {S}), -4, 4) | Density(2 - ({x}^2 >= {S}^2), -4, 4)",
    "Atoms({{-1: {P}/2, 0: 1 - {P}, {S}: {P}/2}}) | {P}/2*Point({S}) + (1 - {P})*Point(0) + {P}/2*Point(-1)",
]
_MOVING = [
    "{P}*Point({r}) + (1 - {P})*Normal({R}, sd={S})",
    "{p}*Point(0) + (1 - {p})*Laplace({R}, {S})",
    "{p}*Uniform(-1, 0) + (1 - {p})*Uniform(0, 2)",
    "{P}*Point({r}) + (1 - {P})*Point(1) | (1 - {P})*Point(1) + {P}*Point({r})",
    "Uniform(-{s}, {s}) | Density(abs({x}) < {s}, -{s} - 1, {s} + 1)",
    "Normal({R}, precision={r}) | Density(exp(-{r}*({x} - {R})^2/2))",  # it may be out of range
]
_VALUES = {
    "r": ["0", "1", "-1", "0.5", "-0.4", "2", "1.3"],
    "s": ["1", "0.5", "2", "0.2", "3.1"],
    "p": ["0.5", "0.2", "0.9"],
    "n": ["0", "1", "1", "2"],
    "b": ["0", "1"],
}
_WITHIN = {"r": "rspnb", "s": "sp", "k": "sp", "p": "p", "n": "nb"}  # the kinds of variable that can stand for each
_USUAL = [NAMED[name] for name in ("Normal", "Normal", "Gamma", "Beta", "Binomial", "Poisson", "Bernoulli")]


class Drawn(NamedTuple):
    """`quantity` is an expression in the variables, and `point` a value at which something may well happen."""

    model: str
    question: str
    quantity: str
    point: str


class _Holes(dict):
    """Each hole of a production is drawn once, however often it stands there."""

    def __init__(self, draw):
        self.draw = draw

    def __missing__(self, hole):
        self[hole] = self.draw(hole[0])
        return self[hole]


class _Writer:
    """Shapes and numbers come from two streams, so that one shape can be drawn again with other numbers."""

    def __init__(self, seed, respelled):
        self.shapes, self.numbers = random.Random(f"shapes {seed}"), random.Random(f"numbers {seed}")
        self.respelled, self.lines = respelled, ["t = 2"]

    def chance(self, p):
        return self.shapes.random() < p

    def fill(self, production, scope, depth, x=""):
        holes = _Holes(lambda kind: x if kind == "x" else self.expression(kind, scope, depth))
        spellings = [spelling.format_map(holes) for spelling in production.split(" | ")]
        return spellings[-1 if self.respelled else 0]

    def expression(self, kind, scope, depth):
        """`scope` gives the kind of each variable that it may hold."""
        if kind.isupper() or not scope:
            return self.numbers.choice(_CONSTANTS[kind.upper()])
        names = [name for name, own in scope.items() if own in _WITHIN.get(kind, "")]
        if names and (depth <= 0 or self.chance(0.25)):
            return self.shapes.choice(names)
        productions = _PRODUCTIONS[kind.replace("k", "s")]
        if depth <= 0:
            productions = productions[:1]
        elif kind == "r" and self.chance(0.12):
            productions = _UNGUARDED
        return f"({self.fill(self.shapes.choice(productions), scope, depth - 1)})"

    def family(self, name, scope):
        """Its text, and the kind of its values. One parameter depends on the `scope`."""
        family = self.shapes.choice(_USUAL if self.chance(0.5) else FAMILIES)
        title = family.spelling.split("(")[0]
        tied = self.shapes.choice([at for at, kind in enumerate(family.kinds) if kind != "n"])
        parameters = [self.expression(kind, scope if at == tied else {}, 1) for at, kind in enumerate(family.kinds)]
        others = _RESPELLED | (_AS_DENSITY if self.chance(0.4) and not scope else {})
        spelling = others.get(title, family.spelling) if self.respelled else family.spelling
        low, high = family.support(*[-1] * len(parameters))
        kind = "n" if family.discrete else "r" if low < 0 else "p" if high == 1 else "s"
        return spelling.format(*parameters, x=name), "b" if title == "Bernoulli" else kind

    def law(self, name, scope):
        """Its text, the kind of its values, and some that it may take."""
        if self.chance(0.14):
            return self.fill(self.shapes.choice(_MOVING if scope else _SEAMS), scope, 1, name), "r", _VALUES["r"]
        text, kind = self.family(name, scope)
        if not self.chance(0.15):
            return text, kind, _VALUES[kind]
        other, own = ("Point(0)", "n") if self.chance(0.5) else self.family(name, {})
        mixture = self.fill(f"{{P}}*{text} + (1 - {{P}})*{other}", {}, 0)
        return mixture, kind if own == kind else "r", _VALUES[kind] + ["0"] * (own == "n")

    def unknown(self, name, observed):
        """Declare it, with what is seen of it and of its children, whose names are `observed`."""
        text, kind, values = self.law(name, {})
        self.lines.append(f"{name} ~ {text}")
        scope = {name: kind}
        if self.chance(0.25):
            event = self.expression("e", scope, 2) if self.chance(0.4) else self.around(name, values)
            self.lines.append(f"observe {event}")
        state = self.shapes.getstate()
        for child in observed:
            if self.chance(0.5):
                self.shapes.setstate(state)
            self.observe(child, scope)
        return scope

    def observe(self, name, scope):
        text, _, values = self.law(name, scope)
        repeats = [self.numbers.choice(values) for _ in range(self.shapes.choice([1, 1, 2, 3, 6]))]
        seen = self.around(name, values) if self.chance(0.25) else f"{name} = [{', '.join(repeats)}]"
        self.lines += [f"{name} ~ {text}", f"observe {seen}"]

    def around(self, name, values):
        """A range that ends at one of the values."""
        return self.shapes.choice(["{0} >= {1}", "{0} <= {1}", "{1} <= {0} < 4"]).format(
            name, self.numbers.choice(values)
        )

    def question(self, scope, quantity):
        if self.chance(0.3):
            return f"P({self.expression('e', scope, 2 if len(scope) == 1 else 1)})"
        forms = ["mean({})"] * 4 + ["var({})", "sd({})", "median({})", "evidence()"]
        return self.shapes.choice(forms + ["mode({})", "hpd({}, 0.8)"] * (len(scope) == 1)).format(quantity)


def drawn(seed, respelled=False):
    writer = _Writer(seed, respelled)
    roll = writer.shapes.random()
    scope = writer.unknown("x", "uv"[: writer.shapes.choice([0, 0, 1] if roll < 0.3 else [0, 1, 1, 2])])
    if roll < 0.15:
        scope |= writer.unknown("w", "")
        if writer.chance(0.2):
            writer.lines.append(f"observe {writer.fill('x < w + {S} | w - x > -{S}', {}, 0)}")
        quantity = writer.fill(writer.shapes.choice(["x + w | w + x", "x*w | w*x", "x/w | 1/w*x", "x^w"]), {}, 0)
    else:
        if roll < 0.3:
            text, kind, _ = writer.law("z", scope)
            writer.lines.append(f"z ~ {text}")
            scope = scope | {"z": kind}
        quantity = writer.expression("r", dict([*scope.items()][-1:]), writer.shapes.choice([0, 1, 1, 2]))
    question = writer.question(scope, quantity)
    return Drawn("; ".join(writer.lines), question, quantity, writer.numbers.choice(_VALUES["r"]))
