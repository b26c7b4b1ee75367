"""The law of a draw whose parameter is averaged out."""

from derive.families import form_of
from derive.families.family import Form
from derive.families.parameters import variance_of
from derive.rules.textbook.figures import as_typed
from derive.rules.textbook.gains import multiplier
from derive.rules.textbook.known import Known, aliased, declared, parameter
from derive.rules.textbook.linear import ONE, cancelled, combination, times
from derive.rules.textbook.page import NotCovered, Page, say
from derive.rules.textbook.sums import geometric_sum, thinned
from derive.rules.textbook.updates import conclude
from derive.terms.arithmetic import folded, is_number, product, substituted, total, unnamed
from derive.terms.core import INFINITY, Call, Term, Variable
from derive.terms.functions import sqrt
from derive.terms.notation import Given, Label, Over, figure
from derive.terms.questions import P, mean, pdf


def _has_many_trials(form: Form) -> bool:
    """Its parameters are then their number and their chance."""
    return form.trials is not None and not form.is_one_trial


def predicted(page: Page, name: str, arguments: tuple[Term, ...], x: Term, law: Known) -> tuple[Known, Known]:
    """The law of a draw from a family given x, and its law when x is averaged out."""
    outer, (a, *rest), form = law.general.form, law.general.parameters, form_of(name)
    if outer.as_beta and _has_many_trials(form) and arguments[1] is x and not arguments[0].random:
        n = page.letter(arguments[0], "n", "m", "N")
        return Known("Binomial", (n, x)), Known("BetaBinomial", (n, a, rest[0]))
    if outer.as_beta and form.is_one_trial and arguments[0] is x:
        p = cancelled(a / (a + rest[0]))
        return Known("Binomial", (ONE, x)), Known("Binomial", (ONE, p))
    if outer.as_gamma and form.events is not None:
        c = multiplier(arguments[0], x)
        c = c if is_number(c, 1) else page.letter(c, "t", "c")
        p = rest[0] / (rest[0] + c)
        return Known("Poisson", (product(c, x),)), Known("NegativeBinomial", (a, p)).special
    if outer.is_normal and form.is_normal and arguments[0] is x and not arguments[1].random:
        s = parameter(page, "sd", arguments[1], "sigma", "s", "s₀")
        return Known("Normal", (x, s)), Known("Normal", (a, sqrt(variance_of(rest[0]) + variance_of(s))))
    if outer.events is not None and _has_many_trials(form) and arguments[0] is x and not arguments[1].random:
        p = page.letter(arguments[1], "p", "q")
        return Known("Binomial", (x, p)), Known("Poisson", (product(a, p),))
    raise NotCovered


def prediction(page: Page, new: Variable, x: Variable, law: Known) -> Known:
    name, arguments = declared(page, new)
    form = form_of(name)
    if form.gamma_power == 1 and law.form.is_wait and arguments[0] is x and not arguments[1].random:
        return geometric_sum(page, new, x, page.letter(arguments[1], "lambda", "r"), law)
    law = law.general if law.lattice else law
    if _has_many_trials(form) and arguments[0] is x and not arguments[1].random:
        if law.facts.series and law.series.thinned and law.form.events is None:  # events are thinned by a sum, below
            return thinned(page, new, x, page.letter(arguments[1], "q", "r"), law)
    if form.is_normal and law.form.is_normal and arguments[0] is not x and not arguments[1].random:
        return _of_a_line(page, new, x, law, *arguments)
    law = law if form.is_normal or form.is_one_trial else law.in_letters(page)
    inner, found = predicted(page, name, arguments, x, law)
    which = "posterior" if page.conditions else "distribution"
    if form.is_normal:
        sentence = say(
            "{} is {} plus independent normal noise of variance {}, so the variances add.",
            new,
            x,
            variance_of(inner.parameters[1]),
        )
        return conclude(page, "Predict", sentence, new, found)
    at = law.running(page.value_name(x))
    if form.is_one_trial:
        sentence = say(f"The chance of a success is the mean of {{}} under its {which}.", x)
        p = page.result(found.parameters[1], "p", "q")
        page.write(
            "Predict",
            sentence,
            page.given(P(new == 1)),
            page.given(mean(x)),
            *page.worked(found.parameters[1]),
            shared=True,
        )
        return aliased("Binomial", p)
    k = found.running(page.name("k", "j"))
    page.index = k.name
    if law.lattice:
        mass = inner._replace(parameters=(at, inner.parameters[1])).density(k)
        average: Term = Over("+", product(mass, law.density(at)), (at, k, INFINITY))
        words = "Sum over the values of {}. What is left of the sum is the exponential series."
    else:
        mass = inner._replace(parameters=tuple(substituted(term, {x: at}) for term in inner.parameters)).density(k)
        labels = (
            Label(mass, "{}", Given(P(new == k), [page.held_at(x, at)])),
            Label(law.density(at), "{}", page.given(pdf(x, at))),
        )
        average = page.integral(Call("*", *labels), at)
        function = "beta" if law.general.form.as_beta else "gamma"
        words = f"Average that over the {which} of {{}}. The integral is a {function} function."
    rule = "Thinning" if law.lattice else "Predict"
    sentence = say("Given {}, {}.", x, Call("~", new, inner.law)).then(say(words, x))
    page.write(rule, sentence, page.given(P(new == k)), average, found.density(k), shared=True)
    return conclude(page, "Name the law", say(f"That is the mass function of {found.a_noun}."), new, found)


def _of_a_line(page: Page, new: Variable, x: Variable, law: Known, line: Term, sd: Term) -> Known:
    weights, shift = combination(unnamed(line))
    if len(weights) != 1 or weights[0][1] is not x:
        raise NotCovered
    c, (m, t), noise = weights[0][0], law.parameters, variance_of(parameter(page, "sd", sd, "sigma", "s", "s₀"))
    spread = total([folded(times(folded(c**2), variance_of(t)), figure), noise])
    found = Known("Normal", (folded(total([times(c, m), shift]), figure), sqrt(spread)))
    words = "{} is {} plus independent normal noise of variance {}. The slope comes out squared, and the variances add."
    return conclude(page, "Predict", say(words, new, as_typed(line), noise), new, found)
