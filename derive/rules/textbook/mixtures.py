"""A variable that is a mixture, or has a few values: total probability, and Bayes' rule for the weights."""

from flint import fmpq

from derive.families import FACTS, form_of
from derive.families.facts import Member
from derive.families.parameters import variance_of
from derive.rules.samples import Sample
from derive.rules.steps import Phrase
from derive.rules.textbook.components import (
    Part,
    Statistic,
    chance_of,
    is_counted,
    is_mass,
    is_mixed,
    likelihood_at,
    parts_of,
    sufficient,
)
from derive.rules.textbook.dependence import is_written, parents, samples_of, variables
from derive.rules.textbook.figures import as_typed, in_decimals, put_in, short, with_sums_done
from derive.rules.textbook.gains import multiplier
from derive.rules.textbook.known import Known, as_conjugate, declared
from derive.rules.textbook.linear import ONE, ZERO
from derive.rules.textbook.maps import solved, span_of
from derive.rules.textbook.page import NotCovered, Page, in_brackets, listing, say
from derive.rules.textbook.predictions import predicted
from derive.rules.textbook.probabilities import mass
from derive.terms.arithmetic import folded, is_call, is_number, product, rational, rebuilt, substituted, total, unnamed
from derive.terms.core import Call, Number, Question, Symbol, Term, Variable, as_term
from derive.terms.functions import gamma, sqrt
from derive.terms.notation import Given, Label, figure
from derive.terms.questions import P, evidence, mean, var

_SUBSCRIPTS = "₁₂₃₄₅₆₇₈"
_MOST_LISTED = 3  # observed values


def _times(a: Term, b: Term) -> Term:
    return Call("*", a, b)


def answer(page: Page, question: Question) -> Term:
    """For a question about one mixed variable, or the chance of a value of its child."""
    own: list[Term] = [*variables(*question.parts)] or [x for x in page.model.declarations if is_mixed(page, x)]
    if len(own) != 1 or question.name not in ("mean", "var", "sd", "P", "evidence") or own[0] in page.model.data:
        raise NotCovered
    x = own[0]
    if not is_mixed(page, x):
        return _child(page, question, x)
    parts, seen = parts_of(page, x), samples_of(page, x)
    if question.name == "evidence" and (len(seen) < len(page.samples) or page.events or not seen):
        raise NotCovered
    if seen and not any(part.law for part in parts):
        if question.name != "evidence" and not seen[0].form.is_one_trial:  # a run of trials is as short as its count
            seen = sufficient(page, seen)
        return _discrete_bayes(page, question, x, parts, seen)
    if question.name == "evidence":
        raise NotCovered
    seen = sufficient(page, seen)
    if seen and question.name == "P":
        with page.attempt():
            return _of_one_part(page, question, x, parts, seen)
    return _summary(page, question, x, updated(page, x, parts, seen) if seen else parts)


def _holds_at(event: Term, x: Term, at: Term) -> bool:
    if (truth := rational(substituted(event, {x: at}))) is None:
        raise NotCovered
    return bool(truth)


def _discrete_bayes(page: Page, question: Question, x: Term, parts: list[Part], seen: list[Sample]) -> Term:
    rows, is_asked = [row for sample in page.samples for row in sample.rows], page.key(question) == page.asked
    if not page.events and len(rows) <= 2 and all(len(row.values) == 1 for row in rows):
        page.conditions = [row.variable == as_typed(row.values[0]) for row in rows]
    elif isinstance(seen[0], Statistic):
        pass
    elif is_asked and not page.events and len(rows) == 1 and len(values := rows[0].values) <= _MOST_LISTED:
        page.conditions = [rows[0].variable == in_brackets(list(map(as_typed, values)))]
    elif not page.events and page.conditions[1:]:
        page.conditions = [Symbol("data")]
    data = (
        page.conditions[0]
        if len(page.conditions) == 1
        else Label(ONE, ", ".join(["{}"] * len(page.conditions)), *page.conditions)
    )
    if is_reduced := isinstance(seen[0], Statistic):
        data = seen[0].rows[0].variable == page.held(seen[0].values[0])
    letter = "P" if all(is_mass(page, sample) for sample in seen) else "p"
    likelihoods: list[Term] = []
    is_new = page.is_news(f"total probability {is_reduced}", Symbol(page.key(x)))
    for index, part in enumerate(parts):
        likelihood = likelihood_at(page, seen, x, part.at)
        if (
            any(sample.family in FACTS or is_written(page, sample.rows[0].variable) for sample in seen)
            or len(page.spelt(likelihood)) > 24
        ):
            if (key := f"likelihood {index} {is_reduced} {page.key(x)}") in page.found:
                likelihoods.append(page.found[key])
                continue
            left = Label(likelihood, letter + "({} | {})", data, x == part.at)
            sentence = say("Evaluate it at each value of {} in turn.", x)
            named = page.held(likelihood)
            named = named if isinstance(named, Number) else short(page.exact(named), always=True)
            page.write("The likelihood", sentence, left, likelihood, named, shared=True)
            likelihood = page.found[key] = named
        likelihoods.append(likelihood)
    joint = [_times(likelihood, part.weight) for likelihood, part in zip(likelihoods, parts, strict=True)]
    ruled_out = [x == part.at for part, each in zip(parts, likelihoods, strict=True) if is_number(each, 0)]
    whole = total(own for own, each in zip(joint, likelihoods, strict=True) if not is_number(each, 0))
    alone = len(seen) == len(page.samples) and not page.events and not is_reduced
    left = Label(page.given(evidence()) if alone else whole, letter + "({})", data)
    sentence = say("Weight the likelihood under each value of {} by that value's prior probability.", x)
    if not is_reduced and sum(len(sample.values) for sample in seen) > 1:
        sentence = say("Given {}, the observations are independent.", x).then(sentence)
    if ruled_out:
        sentence = sentence.then(say(f"The data rule out {listing(['{}'] * len(ruled_out))}.", *ruled_out))
    if is_new:
        page.write("Total probability", sentence, left, *page.worked(whole), shared=True)
    if question.name == "evidence":
        return whole
    bottom = page.held(whole)
    if question.name == "P":
        chosen = [i for i, part in enumerate(parts) if _holds_at(question.parts[0], x, part.at)]
        if not chosen:
            raise NotCovered
        labels = [
            _times(
                Label(likelihoods[i], letter + "({} | {})", data, x == parts[i].at),
                Label(parts[i].weight, "P({})", x == parts[i].at),
            )
            for i in chosen
        ]
        value = total(joint[i] for i in chosen) / bottom
        general = [labels[0] / left] if len(chosen) == 1 else []
        sentence = say("Take the share of that total in which {}.", as_typed(question.parts[0]))
        if general and parts[2:] and not is_asked:  # it is one of several
            general, sentence = [], say("Divide each term of that total by the whole.")
        page.write("Bayes' rule", sentence, page.given(question), *general, *page.worked(value)[1:])
        return value
    after: list[Part] = []
    for part, own in zip(parts, joint, strict=True):
        if is_number(page.exact(own), 0):
            continue
        sentence = say("Divide each term of that total by the whole.")
        page.write("Bayes' rule", sentence, page.given(P(x == part.at)), *page.worked(own / bottom)[1:], shared=True)
        after.append(part._replace(weight=page.held(own / bottom)))
    return _summary(page, question, x, after)


def _child(page: Page, question: Question, y: Term) -> Term:
    own, event = parents(page, y), unnamed(question.parts[0]) if question.parts else ONE
    if question.name != "P" or len(own) != 1 or not is_mixed(page, x := own[0]) or page.conditions:
        raise NotCovered
    parts, span = parts_of(page, x), span_of(page, event)
    if any(part.law for part in parts) or span.subject is not y or not span.is_point or span.lower is None:
        raise NotCovered
    if not is_counted(page, y):
        raise NotCovered
    value = Call("+", *(_times(chance_of(page, y, span.lower, x, part.at), part.weight) for part in parts))
    sentence = say("Weight the chance of {} under each value of {} by that value's probability.", event, x)
    page.write("Total probability", sentence, page.given(question), *page.worked(value))
    return value


def marginal_likelihoods(page: Page, x: Term, parts: list[Part], seen: list[Sample]) -> list[Term]:
    """Of one observation, under each component."""
    if len(seen) != 1 or len(seen[0].values) != 1 or len(parts) > 4 or not seen[0].family:
        raise NotCovered
    y, arguments, (value,), _ = seen[0].rows[0]
    found: list[Term] = []
    for index, part in enumerate(parts):
        own = tuple(
            as_typed(term) if part.law else folded(substituted(as_typed(term), {x: part.at}), figure)
            for term in arguments
        )
        if unknowns := variables(*own):
            z, *others = unknowns
            if others:
                raise NotCovered
            prior = part.law or _prior_of(page, z)
            height, found_by = _averaged(page, y, (seen[0].family, own), z, prior, as_typed(value))
            remark = say("Averaged over {},", z if part.law else Call("~", z, prior.law)).then(found_by)
        else:
            height, remark = likelihood_at(page, seen, x, part.at), say("")
        if isinstance(height, Number):  # it is read off the model
            found.append(height)
            continue
        height = ONE if rational(page.exact(height)) == 1 else height
        found.append(letter := page.result(height, "m" + _SUBSCRIPTS[index], "M" + _SUBSCRIPTS[index]))
        letter.figure = letter.figure if isinstance(letter.meaning, Number) else short(letter.meaning, always=True)
        words = f"Let {{}} be the {'probability' if is_mass(page, seen[0]) else 'density'} of {{}} if {{}}."
        under = Call("~", x, part.shown) if part.law else x == part.at
        sentence = say(words, letter, y == page.held(value), under).then(remark)
        page.write("Marginal likelihood", sentence, letter, height, in_decimals(letter.figure, True), shared=True)
    return found


def _averaged(page: Page, y: Term, given: Member, z: Term, prior: Known, value: Term) -> tuple[Term, Phrase]:
    """The mass or the density of y at a value, when its parameter z is averaged out."""
    name, (k, *rest) = as_conjugate(*given)
    if form_of(name).as_gamma and rest[0] is z and not k.random and prior.general.form.as_gamma:
        a, b = prior.general.parameters
        front = a if is_number(k, 1) else gamma(a + k) * value ** (k - 1) / (gamma(a) * gamma(k))
        return with_sums_done(product(front, b**a) / (b + value) ** (a + k)), say("it is a gamma integral.")
    with page.in_figures():
        law = predicted(page, *given, z, prior)[1]
    law = law._replace(is_derived=True).in_figures(page)
    return law.density(value), say("{}.", Call("~", y, law.law))


def _prior_of(page: Page, z: Term) -> Known:
    name, arguments = declared(page, z)
    if name not in FACTS or parents(page, z):
        raise NotCovered
    return Known(name, tuple(map(as_typed, arguments)))


def _evidence_on(page: Page, x: Term) -> list[Sample]:
    """The data may turn on other unknowns too, if the values of x are models that each have one of their own."""
    with page.attempt():
        return samples_of(page, x)
    if len(page.samples) > 1 or page.events or x not in parents(page, page.samples[0].rows[0].variable):
        raise NotCovered
    if any(part.law for part in parts_of(page, x)):
        raise NotCovered
    return page.samples


def of_models(page: Page, question: Term) -> Term:
    """The probability of one value of a variable that picks the model, or the Bayes factor of two."""
    if not isinstance(question, Question) or question.name not in ("P", "bayes_factor"):
        raise NotCovered
    if len(own := variables(*question.parts)) != 1 or not is_mixed(page, x := own[0]):
        raise NotCovered
    if question.name == "bayes_factor":
        return bayes_factor(page, question)
    return _of_one_part(page, question, x, parts_of(page, x), sufficient(page, _evidence_on(page, x)))


def _of_one_part(page: Page, question: Question, x: Term, parts: list[Part], seen: list[Sample]) -> Term:
    """For an event that picks out one component."""
    chances = [page.exact(_probability(page, question.parts[0], x, part)) for part in parts]
    inside = [i for i, chance in enumerate(chances) if not is_number(chance, 0)]
    if len(inside) != 1 or not is_number(chances[inside[0]], 1):
        raise NotCovered
    joint, event = _joint_weights(page, x, parts, seen), as_typed(question.parts[0])
    sentence = say("Weight each by its prior probability, and take the share in which {}.", event)
    share = joint[inside[0]] / Call("+", *joint)
    page.write("Bayes' rule", sentence, page.given(question), *page.worked(share))
    return share


def _joint_weights(page: Page, x: Term, parts: list[Part], seen: list[Sample]) -> list[Term]:
    return [_times(part.weight, m) for part, m in zip(parts, marginal_likelihoods(page, x, parts, seen), strict=True)]


def updated(page: Page, x: Term, parts: list[Part], seen: list[Sample]) -> list[Part]:
    joint, after = _joint_weights(page, x, parts, seen), []
    for index, (part, own) in enumerate(zip(parts, joint, strict=True)):
        weight = page.result(share := own / Call("+", *joint), "w" + _SUBSCRIPTS[index])
        sentence = say("Each posterior weight is the prior weight times the marginal likelihood, rescaled.")
        page.write("Bayes' rule", sentence, weight, share, short(weight.meaning), shared=True)
        after.append(Part(weight, part.law and _conjugate(page, x, part.law, seen[0]), part.at))
    law = Call("+", *(_times(part.weight, page.worked(part.shown)[-1]) for part in after))
    sentence = say("Each component is updated as if it were the whole prior.")
    page.write("Conjugate update", sentence, page.given(x), law, put_in(law), relation="~", shared=True)
    return after


def _conjugate(page: Page, x: Term, law: Known, sample: Sample) -> Known:
    name, parameters = as_conjugate(law.name, law.parameters)
    a, b, y, arguments = parameters[0], parameters[-1], sample.values[0], sample.rows[0].arguments
    if law.general.form.as_beta and sample.form.trials:
        after = a + y, b + sample.first(sample.form.trials.number) - y
    elif law.general.form.as_gamma and sample.form.events is not None:
        after = a + y, b + multiplier(arguments[0], x)
    elif law.general.form.as_gamma and sample.form.as_gamma:
        after = a + sample.first(sample.form.as_gamma[0]), b + y
    elif law.form.is_normal:
        t2, s2 = variance_of(b), variance_of(arguments[1])
        return Known(name, (page.held((a * s2 + y * t2) / (s2 + t2)), sqrt(page.held(s2 * t2 / (s2 + t2)))))
    else:
        raise NotCovered
    return Known(name, tuple(map(page.held, after)))


def _summary(page: Page, question: Question, x: Term, parts: list[Part]) -> Term:
    subject, atoms = question.parts[0], not any(part.law for part in parts)

    def weighted(rule: str, words: str, asked: Question, values: list[Term]) -> Term:
        pairs = zip(parts, values, strict=True)
        kept = [(part.weight, value) for part, value in pairs if not (question.name == "P" and is_number(value, 0))]
        value = total(w if question.name == "P" and is_number(each, 1) else _times(w, each) for w, each in kept)
        is_read_off = question.name == "P" and atoms and len(kept) == 1 and not page.conditions
        if not is_read_off or page.key(asked) == page.asked:
            page.write(rule, say(words), page.given(asked), *page.worked(value))
        return value

    if question.name == "P":
        values = [_probability(page, subject, x, part) for part in parts]
        if atoms:
            return weighted("Add up the masses", "Take those of the values in the event.", question, values)
        return weighted("Total probability", "Weight each component's own probability.", question, values)
    if not atoms and unnamed(subject) is not x:
        raise NotCovered
    means = [
        part.law.quoted(page, "mean") if part.law else as_typed(substituted(subject, {x: part.at})) for part in parts
    ]
    rule, words = (
        ("Definition", "Weight each value by its mass.")
        if atoms
        else ("Total expectation", "Weight each component's own mean.")
    )
    first = weighted(rule, words, mean(subject), [_as_quoted(part, m) for part, m in zip(parts, means, strict=True)])
    if question.name == "mean":
        return first
    squares = [
        total([part.law.quoted(page, "var") if part.law else 0, m**2]) for part, m in zip(parts, means, strict=True)
    ]
    words = "Do the same for the square." if atoms else "Each component's is its variance plus the square of its mean."
    value = page.held(weighted("The mean square", words, mean(subject**2), squares)) - page.held(first) ** 2
    general = page.given(mean(subject**2)) - page.given(mean(subject)) ** 2
    sentence = say("It is the mean square less the square of the mean.")
    page.write("The variance", sentence, page.given(var(subject)), general, *page.worked(value)[1:])
    if question.name == "var":
        return value
    root = sqrt(page.held(value))
    page.write(
        "The standard deviation",
        say("It is the square root of the variance."),
        page.given(question),
        *page.worked(root)[1:],
    )
    return root


def _as_quoted(part: Part, value: Term) -> Term:
    """A component's mean that is a quotient shows its parameters, as 13/40 does for Beta(13, 27)."""
    if part.law and part.law.facts.mean and is_call(own := as_term(part.law.facts.mean(*part.law.parameters)), "/"):
        return rebuilt(own, lambda each: folded(each, figure)) if not is_number(own.parts[1], 1) else value
    return value


def _probability(page: Page, event: Term, x: Term, part: Part) -> Term:
    if not part.law:
        return ONE if _holds_at(event, x, part.at) else ZERO
    if isinstance(plain := unnamed(event), Call) and plain.name in ("==", "!=") and not part.law.lattice:
        if plain.parts[0] is x and not plain.parts[1].random:
            return ZERO if plain.name == "==" else ONE
    span = solved(page, span_of(page, event))[0]
    if span.subject is not x:
        raise NotCovered
    return mass(page, part.law, span)


def bayes_factor(page: Page, question: Question) -> Term:
    """For two events that each pick out one component."""
    own = variables(*question.parts)
    if len(own) != 1 or not isinstance(x := own[0], Variable) or not is_mixed(page, x) or not _evidence_on(page, x):
        raise NotCovered
    parts, seen = parts_of(page, x), sufficient(page, _evidence_on(page, x))
    picks = [[rational(_probability(page, event, x, part)) for part in parts] for event in question.parts]
    if picks[0] == picks[1] or any({*row} != {0, 1} or row.count(fmpq(1)) > 1 for row in picks):
        raise NotCovered
    first, second = marginal_likelihoods(page, x, [parts[row.index(fmpq(1))] for row in picks], seen)
    sentence = say("The prior odds cancel, which leaves the ratio of the marginal likelihoods.")
    pairs = zip((first, second), question.parts, strict=True)
    y, _, (value,), _ = seen[0].rows[0]
    letter, data = ("P", y == as_typed(value)) if is_mass(page, seen[0]) else ("p", y)
    top, bottom = (Label(m, letter + "({} | {})", data, as_typed(event)) for m, event in pairs)
    page.write("The Bayes factor", sentence, Given(question), top / bottom, *page.worked(first / second))
    return first / second


def mixture_law(page: Page, x: Term) -> Term:
    parts, seen = parts_of(page, x), samples_of(page, x)
    if not seen or not any(part.law for part in parts):
        raise NotCovered
    seen = sufficient(page, seen)
    return Call("+", *(_times(part.weight, part.shown) for part in updated(page, x, parts, seen)))
