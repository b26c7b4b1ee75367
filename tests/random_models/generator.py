"""A model and its questions from a seed, both as text and in the reference's own terms."""

import random
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

from .families import FAMILIES, NAMED, Phi, exp, expit, inf, log, mp
from .measures import Posterior, typical
from .quantities import COMPARISONS, IDENTITY, TRANSFORMS, Compared, Predicted, Transformed

_CONTINUOUS = [family for family in FAMILIES if not family.discrete]
_LEVELS = ["0.5", "0.8", "0.9", "0.95", "0.99"]
_FRACTIONS = ["0.025", "0.25", "0.6", "0.975", "1e-6", "0.999999"]


class Question(NamedTuple):
    """`quantity` builds the reference's side, which may be slow."""

    name: str
    subject: str
    argument: str | None
    quantity: Callable
    digits: int = 12

    @property
    def text(self):
        if self.name in ("<=", ">"):
            return f"P({self.subject} {self.name} {self.argument})"
        return f"{self.name}({', '.join(filter(None, (self.subject, self.argument)))})"


class Case(NamedTuple):
    model: str
    questions: list[Question]


def _short(value, digits=3):
    return mp.nstr(mp.mpf(value), digits)


def _parameter(rng, kind, extreme):
    if kind == "n":
        return str(rng.choice([400, 3000] if extreme else [2, 7, 20, 45]))
    if kind == "p":
        return rng.choice(["1e-5", "0.999"]) if extreme else f"{rng.uniform(0.05, 0.95):.2f}"
    if kind == "r":
        return _short(rng.choice([0, rng.uniform(-3, 3), rng.uniform(-3, 3)]) * (40 if extreme else 1), 2)
    if kind == "k":
        return rng.choice(
            ["0.2", "0.35", "150", "2500"] if extreme else ["0.5", "1", "1.5", "2", "3", "4.5", "7", "12"]
        )
    return _short(10 ** rng.uniform(*((-4, 4) if extreme else (-0.6, 0.6))), 2)


def _draw(rng, families, extreme=0.0):
    """A family, and its parameters as text and as numbers."""
    family = rng.choice(families)
    chance = extreme * (family is not NAMED["LogNormal"] and family is not NAMED["Weibull"])
    texts = [_parameter(rng, kind, rng.random() < chance) for kind in family.kinds]
    return family, texts, [mp.mpf(text) for text in texts]


def _plausible(rng, family, parameters):
    """A value that the family might well give."""
    low, high = family.support(*parameters)
    if family.discrete:
        mean, variance = family.moments(*parameters)
        return mp.nint(min(max(mean + rng.gauss(0, 1) * mp.sqrt(variance), low), high))
    centre, scale = typical(family, parameters)
    if low == -inf:
        return centre + scale * rng.gauss(0, 1.3)
    return centre * exp(rng.gauss(0, 0.6)) if high == inf else low + scale * rng.uniform(0.05, 0.95)


def _prior(rng, families, extreme):
    """Its text, its components, the range of its values, and one value. The range holds 0 only if 0 is an atom."""
    family, texts, parameters = _draw(rng, families, extreme)
    text, components = family.spelling.format(*texts), [(mp.one, family, parameters)]
    low, high = family.support(*parameters)
    low -= family.discrete
    if (roll := rng.random()) < 0.2:
        weight = mp.mpf(rng.choice(["0.5", "0.25", "0.875"]))
        if roll < 0.05:
            point = _short(_plausible(rng, family, parameters), 8 if extreme else 3)
            other, part = f"Point({point})", (None, mp.mpf(point))
        else:
            second, texts, values = _draw(rng, [f for f in families if f.discrete == family.discrete], extreme)
            other, part = second.spelling.format(*texts), (second, values)
            low, high = min(low, second.support(*values)[0] - second.discrete), max(high, second.support(*values)[1])
        text, components = (
            f"{weight}*{text} + {1 - weight}*{other}",
            [(weight, family, parameters), (1 - weight, *part)],
        )
    return text, components, (low, high), _plausible(rng, family, parameters)


def _link(rng, kind, low, high):
    """A parameter as a function of x: its text, the function and its inverse."""
    same = "x", lambda x: x, lambda v: v
    if kind == "r":
        return rng.choice([same, same, ("1 - x/2", lambda x: 1 - x / 2, lambda v: 2 - 2 * v)])
    if kind == "p":
        links = [("expit(x - 1)", lambda x: expit(x - 1), None), ("Phi(x/2)", lambda x: Phi(x / 2), None)]
        return same if low >= 0 and high <= 1 else rng.choice(links)
    if low >= 0:
        return rng.choice([same, same, ("2*x", lambda x: 2 * x, lambda v: v / 2)])
    return "exp(x/2)", lambda x: exp(x / 2), lambda v: 2 * log(v) if v > 0 else -inf


def _child(rng, low, high):
    """A family with one parameter tied to x: itself, its text, its parameters, and where a value puts kinks in x."""
    family, texts, values = _draw(rng, FAMILIES + [NAMED[name] for name in ("Normal", "Binomial", "Poisson")])
    slot = rng.choice([i for i, kind in enumerate(family.kinds) if kind != "n"])
    texts[slot], link, inverse = _link(rng, family.kinds[slot], low, high)
    texts[slot] = f"({texts[slot]})" if family is NAMED["Uniform"] else texts[slot]

    def kinks(y):
        if family is NAMED["Uniform"]:
            return [inverse(y - values[0])] if slot else [inverse(y), inverse(y - values[1])]
        return [inverse(y)] if family.kinds[slot] == "r" else []

    return family, family.spelling.format(*texts), lambda x: [*values[:slot], link(x), *values[slot + 1 :]], kinks


def _observed(rng, low, high, truth):
    """Statements, the likelihood, its kinks, and the child that was observed."""
    child = family, text, parameters, kinks = _child(rng, low, high)

    def value():
        drawn = _plausible(rng, family, parameters(truth))
        return str(int(drawn)) if family.discrete else _short(drawn, 4)

    data = [value() for _ in range(rng.choice([0, 1, 1, 2, 3, 6]))]
    lines = [f"y ~ {text}", f"observe y = [{', '.join(data)}]"] if data else []
    limit = value() if not data or rng.random() < 0.15 else None
    upper = limit and rng.random() < 0.6 and mp.mpf(limit) < family.support(*parameters(truth))[1]
    lines += [f"c ~ {text}", f"observe c {'>' if upper else '<='} {limit}"] if limit else []
    numbers, bound = [mp.mpf(y) for y in data], limit and mp.mpf(limit)

    def likelihood(x):
        given = parameters(x)
        chance = mp.fprod(family.density(y, given) for y in numbers)
        return chance * family.both_tails(bound, given)[upper] if limit and chance else chance

    return lines, likelihood, [x for y in numbers + [bound] * bool(limit) for x in kinks(y)], child


def _questions(rng, names, subject, quantity, point, digits=12):
    arguments = {
        "quantile": _FRACTIONS,
        "interval": _LEVELS,
        "hpd": _LEVELS,
        "<=": [point],
        ">": [point],
        "pdf": [point],
    }
    return [Question(name, subject, rng.choice(arguments.get(name, [None])), quantity, digits) for name in names]


def _one_unknown(rng, extreme):
    text, components, (low, high), truth = _prior(rng, FAMILIES, extreme)
    lines, likelihood, kinks, child = [f"x ~ {text}"], lambda x: 1, [], None
    if (roll := rng.random()) < 0.55 and abs(truth) < 30 and truth:
        more, likelihood, kinks, child = _observed(rng, low, high, truth)
        lines += more
    elif roll < 0.7:
        edge = _short(truth, 9 if extreme else 3)
        lines, kinks = [*lines, f"observe x >= {edge}"], [mp.mpf(edge)]
        likelihood = lambda x: int(x >= kinks[0])  # noqa: E731
    posterior = cache(lambda: Posterior(components, likelihood, kinks))
    discrete = components[0][1].discrete
    questions = [Question("evidence", "", None, posterior)] * (len(lines) > 1)
    allowed = [each for each in TRANSFORMS if each.domain[0] <= low and high <= each.domain[1]]
    for transform in (IDENTITY, rng.choice(allowed)):
        names = ["mean", "var", "sd", "skewness", "median", "medians", "quantile", "interval", "<=", ">"]
        if discrete or (not transform.flat and all(family for _, family, _ in components)):
            names += ["mode", "modes", "hpd"] * 2 + ["pdf"] * (not discrete or transform is IDENTITY)
        if abs(truth) < 200 or "exp" not in transform.text:
            point = _short(transform.value(truth) * (1 if discrete and transform is IDENTITY else 1.0001), 7)
            quantity = cache(lambda transform=transform: Transformed(posterior(), transform))
            questions += _questions(rng, sorted(set(rng.sample(names, 3))), transform.text, quantity, point)
    if child and rng.random() < 0.5:
        family, text, parameters, where = child
        lines.append(f"z ~ {text}")
        names = ["<=", ">", "pdf", "median"] + ["mean", "var"] * bool(family.moments)
        point = _short(_plausible(rng, family, parameters(truth)), 4)
        quantity = cache(lambda: Predicted(posterior(), family, parameters, where))
        questions += _questions(rng, rng.sample(names, 2), "z", quantity, point, 10)
    return Case("; ".join(lines), questions)


def _two_arms(rng, extreme):
    pool = rng.choice([[NAMED["Beta"]], [NAMED["Beta"]], [NAMED["Gamma"]], [NAMED["Normal"]], _CONTINUOUS, _CONTINUOUS])
    lines, arms = [], []
    for name in "ab":
        family, texts, parameters = _draw(rng, pool, extreme / 2)
        lines.append(f"{name} ~ {family.spelling.format(*texts)}")
        if family is NAMED["Beta"] and rng.random() < 0.6:
            events = rng.randint(0, trials := rng.choice([5, 30, 120]))
            lines += [f"y{name} ~ Binomial({trials}, {name})", f"observe y{name} = {events}"]
            parameters = [parameters[0] + events, parameters[1] + trials - events]
        elif family is NAMED["Gamma"] and rng.random() < 0.6:
            lines += [f"y{name} ~ Poisson(3*{name})", f"observe y{name} = {(events := rng.randint(0, 25))}"]
            parameters = [parameters[0] + events, parameters[1] + 3]
        arms.append((family, parameters))
    lows, highs = zip(*(family.support(*parameters) for family, parameters in arms), strict=True)
    comparison = rng.choice([c for c in COMPARISONS if c.domain[0] <= min(lows) and max(highs) <= c.domain[1]])
    quantity = cache(lambda: Compared(comparison, *(Posterior([(1, *arm)]) for arm in arms), *arms[1]))
    point = rng.choice(["1", "0.7", "1.6"] if comparison.parts else ["0.05", "-0.1", "0.8"])
    names = rng.sample(["mean", "sd", "<=", ">", "pdf", "median", "quantile", "interval"], 3)
    questions = _questions(rng, names, comparison.text, quantity, point, 10)
    questions += _questions(rng, rng.sample(["mode", "hpd"], rng.random() < 0.4), comparison.text, quantity, point, 5)
    return Case("; ".join(lines), questions)


def case(seed):
    rng = random.Random(seed)
    return (_two_arms if rng.random() < 0.15 else _one_unknown)(rng, rng.choice([0, 0, 0.6]))
