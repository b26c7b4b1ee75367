"""Seeing from a model's terms that no rule can finish, before any algebra is spent on finding it out.

Every question but a peak needs the integral of prior times likelihood. The likelihoods below put a factor into it that
no rule removes. Any other model is left to the rules, so a new rule must take its own case out of this file.
"""

from collections.abc import Iterator

from flint import fmpq

from derive.families import family_named
from derive.families.family import Form
from derive.language.model import Model
from derive.rules.samples import Row, Sample, family_of, spelling
from derive.terms.arithmetic import holds, is_call, is_number, line, rational, scaled, unnamed
from derive.terms.core import Call, Question, Term, X, as_term, walk

# Symmetry gives the mean of one expit, and the orthant rule that of a product of three Φ.
_TOO_MANY_TRIALS = {"expit": 2, "Phi": 4}


def is_out_of_reach(model: Model, observed: list[Sample], question: Term) -> bool:
    if len(model.declarations) != len(model.data) + 1 or len(model.observations) != len(model.data):
        return False
    x = next(variable for variable in model.declarations if variable not in model.data)
    prior = model.declarations[x].law.components[0].family
    if not prior or prior.form.lattice or not family_of(model.declarations[x].law)[0]:
        return False
    if not _needs_the_integral(question, x, as_term(prior.form.lower), as_term(prior.form.upper)):
        return False
    if any(_obstacle(sample.family, sample.rows[0], x, prior.form) is None for sample in observed):
        return False
    reached = fmpq(0)
    for sample in observed:
        for row in sample.rows:
            if (reached := reached + (_obstacle(sample.family, row, x, prior.form) or 0)) >= 1:
                return True
    return False


def _needs_the_integral(question: Term, x: Term, lower: Term, upper: Term) -> bool:
    """An event that is sure, or a quantity in which x cancels, does not."""
    if type(question) is not Question or question.name in ("mode", "modes") or any(p.asks for p in question.parts):
        return False
    if question.name == "evidence":
        return True
    subject = unnamed(question.parts[0])
    if not is_call(subject, "<", "<=", ">", ">="):
        while is_call(subject, "exp", "log", "Phi", "expit"):
            subject = unnamed(subject.parts[0])
        return _moves(subject, x)
    if subject.parts[0] is not x or (edge := rational(subject.parts[1])) is None:
        return False
    return is_call(lower, "neg") or (rational(lower) == 0 and edge > 0 and (rational(upper) is None or edge < 1))


def _moves(term: Term, x: Term) -> bool:
    """Whether it is a line in x that is not flat."""
    return bool((found := line(term, x)) and found[1])


def _obstacle(family: str, row: Row, x: Term, prior: Form) -> fmpq | None:
    """How far this row goes towards putting the integral out of reach, which 1 does. None if we cannot tell."""
    if not family:
        return None
    own = family_named(family)
    if (form := own.form).trials:
        trials = rational(own.formula(form.trials.number, row.arguments))
        links = list(_links(own.formula(form.trials.chance, row.arguments)))
        if trials is None or len(links) != 1 or not is_call(link := _named(links[0], x), *_TOO_MANY_TRIALS):
            return None
        assert isinstance(link, Call)
        return trials * len(row.values) / _TOO_MANY_TRIALS[link.name] if _moves(link.parts[0], x) else None
    varying = [i for i, term in enumerate(row.arguments) if term.random]
    if len(varying) != 1:
        return None
    place, argument = own.parameters[varying[0]], unnamed(row.arguments[varying[0]])
    if place is form.events:
        factor, rate = scaled(argument) or (fmpq(1), argument)
        stuck = bool(factor) and (
            _moves(rate.parts[0], x) if is_call(rate, "exp") else rate is x and prior.is_normal_in_logarithm
        )
    elif place is form.bell and _has_poles(form):
        stuck = prior.is_normal and _moves(argument, x)
    elif any(place is each for each in _raised_to_a_shape(form)):
        is_unmatched = bool(prior.as_gamma or prior.is_normal_in_logarithm or _raised_to_a_shape(prior))
        stuck = argument is x and is_unmatched and all(map(rational, row.values))
    else:
        stuck = form.as_gamma is not None and place is form.as_gamma[0] and argument is x
    return fmpq(1) if stuck else None


def _has_poles(form: Form) -> bool:
    """Whether the density holds 1 + g(X), which no normal density can take in."""
    return any(is_call(part, "+") and is_number(part.parts[0], 1) and holds(part, X) for part in walk(form.density))


def _raised_to_a_shape(form: Form) -> list[Term]:
    """The parameters that stand in the density's exponent to a power that is itself a parameter."""
    return [rate.parameter for rate in form.rates if isinstance(rate.power, Term)]


def _named(p: Term, x: Term) -> Term:
    """exp(z)/(1 + exp(z)) and 1/(1 + exp(-z)) are expit of a line."""
    if is_call(p, "/") and is_call(below := unnamed(p.parts[1]), "+") and len(below.parts) == 2:
        constant, power = sorted(map(unnamed, below.parts), key=lambda part: part.random)
        if rational(constant) == 1 and is_call(power, "exp") and _moves(z := power.parts[0], x):
            above = unnamed(p.parts[0])
            if rational(above) == 1 or (is_call(above, "exp") and spelling(above) == spelling(power)):
                return Call("expit", z)
    return p


def _links(p: Term) -> Iterator[Term]:
    """The random parts of a sum of multiples."""
    if is_call(p := unnamed(p), "+"):
        for part in p.parts:
            yield from _links(part)
    elif p.random:
        yield from _links(multiple[1]) if (multiple := scaled(p)) and multiple[0] else [p]
