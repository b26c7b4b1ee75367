"""A variable that is a mixture, or has a few values: total probability, and Bayes' rule for the weights."""

from derive.rules.samples import Sample, family_of, variance_of
from derive.rules.textbook.components import OF_DENSITIES, Part, chance_of, is_mixed, likelihood_at, parts_of
from derive.rules.textbook.dependence import parents, samples_of, variables
from derive.rules.textbook.facts import FACTS
from derive.rules.textbook.figures import as_typed, short
from derive.rules.textbook.gains import multiplier
from derive.rules.textbook.known import Known
from derive.rules.textbook.linear import ONE, ZERO
from derive.rules.textbook.maps import solved, span_of
from derive.rules.textbook.page import NotCovered, Page, say
from derive.rules.textbook.predictions import predicted
from derive.rules.textbook.probabilities import mass
from derive.rules.textbook.updates import as_conjugate
from derive.terms.arithmetic import is_number, rational, substituted, total, unnamed
from derive.terms.core import Call, Number, Question, Symbol, Term, Variable
from derive.terms.functions import sqrt
from derive.terms.notation import Given, Label
from derive.terms.questions import P, evidence, mean, var

_SUBSCRIPTS = "₁₂₃₄₅₆₇₈"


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
        return _discrete_bayes(page, question, x, parts, seen)
    if question.name == "evidence":
        raise NotCovered
    return _summary(page, question, x, updated(page, x, parts, seen) if seen else parts)


def _holds_at(event: Term, x: Term, at: Term) -> bool:
    if (truth := rational(substituted(event, {x: at}))) is None:
        raise NotCovered
    return bool(truth)


def _discrete_bayes(page: Page, question: Question, x: Term, parts: list[Part], seen: list[Sample]) -> Term:
    rows = [row for sample in page.samples for row in sample.rows]
    if not page.events and len(rows) <= 2 and all(len(row.values) == 1 for row in rows):
        page.conditions = [row.variable == as_typed(row.values[0]) for row in rows]
    elif not page.events and page.conditions[1:]:
        page.conditions = [Symbol("data")]
    data = (
        page.conditions[0]
        if len(page.conditions) == 1
        else Label(ONE, ", ".join(["{}"] * len(page.conditions)), *page.conditions)
    )
    counted = all(sample.family not in OF_DENSITIES for sample in seen)
    letter = "P" if counted else "p"
    likelihoods: list[Term] = []
    is_new = page.is_news("total probability", Symbol(page.key(x)))
    for index, part in enumerate(parts):
        likelihood = likelihood_at(page, seen, x, part.at)
        if any(sample.family in FACTS for sample in seen) or len(page.spelt(likelihood)) > 24:
            if (key := f"likelihood {index} {page.key(x)}") in page.found:
                likelihoods.append(page.found[key])
                continue
            left = Label(likelihood, letter + "({} | {})", data, x == part.at)
            sentence = say("Put {} into the model.", x == part.at)
            if not isinstance(named := page.held(likelihood), Number):
                named = page.result(likelihood, "L" + _SUBSCRIPTS[index])
                sentence = sentence.then(say("Call the result {}.", named))
            page.write("The likelihood", sentence, left, likelihood, short(page.exact(named)), shared=True)
            likelihood = page.found[key] = named
        likelihoods.append(likelihood)
    joint = [_times(likelihood, part.weight) for likelihood, part in zip(likelihoods, parts, strict=True)]
    whole = Call("+", *joint)
    alone = len(seen) == len(page.samples) and not page.events
    left = Label(evidence() if alone else whole, letter + "({})", data)
    sentence = say("Weight the likelihood under each value of {} by that value's prior probability.", x)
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
        page.write("Bayes' rule", sentence, page.given(question), *general, *page.worked(value)[1:])
        return value
    after: list[Part] = []
    for part, own in zip(parts, joint, strict=True):
        if is_number(page.exact(own), 0):
            continue
        sentence = say("Likewise.") if after else say("Take the share of that total in which {}.", x == part.at)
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
    if family_of(page.law(y))[0] in OF_DENSITIES:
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
        if part.law:
            with page.in_figures():
                law = predicted(page, seen[0].family, tuple(map(as_typed, arguments)), x, part.law)[1]
            height = law.density(as_typed(value))
            sentence = say(f"Under {{}}, {{}} averages to {law.a_noun}.", Call("~", x, part.shown), y)
        else:
            height, sentence = (
                chance_of(page, y, value, x, part.at),
                say("Under {}, it is the likelihood itself.", x == part.at),
            )
        found.append(letter := page.result(height, "m" + _SUBSCRIPTS[index], "M" + _SUBSCRIPTS[index]))
        under = Call("~", x, part.shown) if part.law else x == part.at
        left = Label(letter, "p({} | {})", y, under)
        page.write(
            "Marginal likelihood",
            sentence.then(say("Call it {}.", letter)),
            left,
            height,
            short(letter.meaning),
            shared=True,
        )
    return found


def updated(page: Page, x: Term, parts: list[Part], seen: list[Sample]) -> list[Part]:
    joint = [_times(part.weight, m) for part, m in zip(parts, marginal_likelihoods(page, x, parts, seen), strict=True)]
    after = []
    for index, (part, own) in enumerate(zip(parts, joint, strict=True)):
        weight = page.result(share := own / Call("+", *joint), "w" + _SUBSCRIPTS[index])
        words = "Multiply each prior weight by its marginal likelihood, and rescale." if not index else "Likewise."
        page.write("Bayes' rule", say(words), weight, share, short(weight.meaning), shared=True)
        after.append(Part(weight, part.law and _conjugate(page, x, part.law, seen[0]), part.at))
    law = Call("+", *(_times(part.weight, page.worked(part.shown)[-1]) for part in after))
    sentence = say("Each component is updated as if it were the whole prior.")
    page.write("Conjugate update", sentence, page.given(x), law, relation="~", shared=True)
    return after


def _conjugate(page: Page, x: Term, law: Known, sample: Sample) -> Known:
    name, parameters = as_conjugate(law.name, law.parameters)
    a, b, y, arguments = parameters[0], parameters[-1], sample.values[0], sample.rows[0].arguments
    if name == "Beta":
        after = a + y, b + (arguments[0] if sample.family == "Binomial" else 1) - y
    elif name == "Gamma":
        after = a + y, b + multiplier(arguments[0], x)
    elif name == "Normal":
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
        page.write(rule, say(words), page.given(asked), *page.worked(value))
        return value

    if question.name == "P":
        values = [_probability(page, subject, x, part) for part in parts]
        words = "Add the masses of the values in the event." if atoms else "Weight each component's own probability."
        return weighted("Total probability", words, question, values)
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
    first = weighted(rule, words, mean(subject), means)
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
    if (
        len(own) != 1
        or not isinstance(x := own[0], Variable)
        or not is_mixed(page, x)
        or len(parts := parts_of(page, x)) > 2
    ):
        raise NotCovered
    picks = [[rational(_probability(page, event, x, part)) for part in parts] for event in question.parts]
    if picks not in ([[1, 0], [0, 1]], [[0, 1], [1, 0]]):
        raise NotCovered
    first, second = marginal_likelihoods(page, x, parts, samples_of(page, x))[:: 1 if picks[0][0] else -1]
    sentence = say("The prior odds cancel, which leaves the ratio of the marginal likelihoods.")
    page.write("The Bayes factor", sentence, Given(question), *page.worked(first / second))
    return first / second


def mixture_law(page: Page, x: Term) -> Term:
    parts, seen = parts_of(page, x), samples_of(page, x)
    if not seen or not any(part.law for part in parts):
        raise NotCovered
    return Call("+", *(_times(part.weight, part.shown) for part in updated(page, x, parts, seen)))
