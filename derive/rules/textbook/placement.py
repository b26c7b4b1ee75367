"""The law of a variable as declared, and of a line in it, for any family: from the family's standard form."""

from inspect import Parameter, signature

from derive.families import DISTRIBUTIONS
from derive.families.family import Component, Family
from derive.rules.textbook.dependence import events_of, parents, samples_of
from derive.rules.textbook.figures import as_typed
from derive.rules.textbook.known import formula, truncation_of
from derive.rules.textbook.linear import ZERO
from derive.rules.textbook.maps import peeled
from derive.rules.textbook.page import NotCovered, Page, say
from derive.terms.arithmetic import holds, is_call, is_number, product, substituted, unnamed
from derive.terms.core import Call, Question, Symbol, Term, Variable
from derive.terms.notation import Law, Running


def placed_law(page: Page, question: Question) -> Term:
    subject = question.parts[0]
    change = peeled(page, subject)
    x = unnamed(change.inner)
    if change.kind not in ("same", "line") or not isinstance(x, Variable) or x in page.model.data:
        raise NotCovered
    own, *others = page.model.declarations[x].law.components
    if others or parents(page, x) or samples_of(page, x) or events_of(page, x):
        raise NotCovered
    law = _as_declared(own)
    if change.kind == "same":
        page.write("Name the law", say("It is as declared."), page.given(subject), law, relation="~")
        return law
    if not (family := own.family):
        raise NotCovered
    arguments = tuple(map(as_typed, own.arguments))
    location, scale = _location_and_scale(family)
    if location is None and not is_number(change.forward(ZERO), 0):
        raise NotCovered
    if not change.rising and (location is None or family.form.bell is not location):
        raise NotCovered
    values = dict(zip(family.parameters, arguments, strict=True))
    values[scale] = product(change.size, values[scale])
    if location is not None:
        values[location] = substituted(as_typed(change.whole), {change.inner: values[location]})
    found = _spelt(family, tuple(values.values()))
    assert family.form.standard
    form, z = family.form.standard[0], Running(page.name("Z", "U"), ZERO, ZERO)
    base = family.form.standard[1]().components[0]
    assert base.family
    standard = _spelt(base.family, tuple(formula(family, each, arguments) for each in base.arguments))
    words = "A line moves the location and" if location is not None else "A factor"
    words += " multiplies the scale" + ("." if change.rising else " by its size, since the law is symmetric.")
    written = page.exact(formula(family, form, arguments, z))
    sentence = say("Write {} as {}, where {}.", x, written, Call("~", z, page.exact(standard)))
    if written is z:
        sentence = say("The law of {} is the standard one, {}.", x, law)
    sentence = sentence.then(say(words))
    page.write("Standard form", sentence, page.given(subject), found, page.exact(found), relation="~")
    return found


def _as_declared(part: Component) -> Term:
    if part.parent and len(part.parent.components) == 1:
        return truncation_of(_as_declared(part.parent.components[0]), *map(as_typed, part.arguments[1:]))
    if not part.family:
        raise NotCovered
    return _spelt(part.family, tuple(map(as_typed, part.arguments)))


def _location_and_scale(family: Family) -> tuple[Symbol | None, Symbol]:
    """The parameters m and s, if its standard form is m + s g(Z) or s g(Z), and they stand nowhere else."""
    if not family.form.standard:
        raise NotCovered
    form, base = family.form.standard
    location, rest = form.parts if is_call(form, "+") and len(form.parts) == 2 else (None, form)
    if not is_call(rest, "*") or not isinstance(scale := rest.parts[0], Symbol):
        raise NotCovered
    if location is not None and not isinstance(location, Symbol):
        raise NotCovered
    if any(
        holds(term, each) for term in (*rest.parts[1:], *base().terms) for each in (location, scale) if each is not None
    ):
        raise NotCovered
    return location, scale


def _spelt(family: Family, arguments: tuple[Term, ...]) -> Law:
    """With a keyword wherever the model language wants one."""
    wanted = signature(DISTRIBUTIONS[family.name]).parameters
    named = {name for name, each in wanted.items() if each.kind is Parameter.KEYWORD_ONLY}
    keys = [each.name * (each.name in named) for each in family.parameters]
    return Law(family.name, *zip(keys, arguments, strict=True))
