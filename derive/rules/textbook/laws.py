"""The law of a quantity: as declared, after an update, as a prediction, or as a function of others."""

from derive.families import FACTS, FAMILIES, form_of
from derive.rules.steps import Phrase
from derive.rules.textbook import updates
from derive.rules.textbook.cell_counts import law_of_counts
from derive.rules.textbook.dependence import (
    alike,
    are_independent,
    events_of,
    is_unobserved,
    kin,
    parents,
    require_independent,
    samples_of,
    variables,
    whole_law,
)
from derive.rules.textbook.jointly_normal import law_of_elements
from derive.rules.textbook.known import Known, aliased, declared, lettered
from derive.rules.textbook.linear import ONE, ZERO, combination, is_combination, powers_in, spelt_out, times
from derive.rules.textbook.maps import peeled
from derive.rules.textbook.page import NotCovered, Page, have_one_law, listed, say
from derive.rules.textbook.predictions import prediction
from derive.rules.textbook.sums import law_of_sum, part_given_sum
from derive.rules.textbook.transforms import extreme_of, image_of, square_of
from derive.rules.textbook.updates import conclude
from derive.terms.arithmetic import folded, is_call, is_number, product, rational, total, unnamed
from derive.terms.core import Call, Term, Variable
from derive.terms.functions import choose, factorial, log
from derive.terms.notation import Abbreviation, Label, Letter, figure
from derive.terms.questions import P


def law_of(page: Page, subject: Term) -> Known:
    if isinstance(subject, Call):  # a question may write it out more than once
        same = (each for each in page.laws if isinstance(each, Call) and page.key(each) == page.key(subject))
        subject = next(same, subject)
    if subject not in page.laws:
        page.laws[subject] = _found(page, subject)
    known: Known = page.laws[subject]
    return known


def _found(page: Page, subject: Term) -> Known:
    term = unnamed(subject)
    for way in (law_of_elements, law_of_counts) if any(whole_law(page, x) for x in variables(term)[:1]) else ():
        with page.attempt():
            return way(page, subject)
    if isinstance(term, Variable):
        if page.events:
            with page.attempt():
                return _given_the_sum(page, term)
        if term in page.model.data or (not updates.censored(page, term) and events_of(page, term)):
            raise NotCovered
        return _variable(page, term) if term is subject else law_of(page, term)
    weights, shift = combination(term)
    if not weights:
        raise NotCovered
    if is_call(term, "*", "/") and len(variables(term)) > 1 and not is_combination(term):
        return _of_lognormals(page, subject, term)
    with page.attempt():
        return _not_counted(page, subject)
    if is_call(term, "min", "max"):
        return _extreme(page, subject, term)
    if len(weights) > 1:
        weights, shift = (
            spelt_out(term) if not are_independent(page, [part for _, part in weights]) else (weights, shift)
        )
        laws = independent_laws(page, [part for _, part in weights])
        return law_of_sum(page, subject, weights, shift, laws, quoted=page.asked.startswith("P("))
    if is_call(term, "^", "sqrt", "/") and len(own := variables(term)) == 1:
        with page.attempt():
            return _power_of_a_lognormal(page, subject, own[0])
    if is_call(term, "^") and rational(term.parts[1]) == 2:
        return square_of(page, subject, term.parts[0], law_of(page, term.parts[0]))
    if (change := peeled(page, term, once=True)).inner is term:
        raise NotCovered
    return image_of(page, subject, change, law_of(page, change.inner))


def prior_of(page: Page, x: Term) -> Known:
    """As declared. The next step states it."""
    if (first := kin(page, x)[0]) is not x:
        return law_of(page, first)
    name, arguments = declared(page, x)
    marks = _marks(page, x)
    if name in FACTS and _is_standard(name, arguments):
        known = Known(name, (ZERO, ONE))
    elif any(term.random for term in arguments):
        raise NotCovered
    elif name in FACTS and (alias := FACTS[name].alias) and (own := alias.read(*arguments)) is not None:
        first_wish, *wishes = alias.letters.split()
        known = aliased(name, page.letter(own, first_wish + marks[0] * alias.adds, *wishes))
    elif form_of(name).is_one_trial:
        known = aliased("Binomial", page.letter(arguments[0], "p" + marks[0], "q"))
    else:
        known = lettered(page, name, arguments, marks)
    names, is_child = listed(kin(page, x)), any(term.random for term in page.model.declarations[x].law.terms)
    each = Phrase(names.words + " are each {}", (*names.pieces, known.law))
    page.unsaid.append(each if kin(page, x)[1:] else say("{}", Call("~", page.given(x) if is_child else x, known.law)))
    return known


def _is_standard(name: str, arguments: tuple[Term, ...]) -> bool:
    """With location 0 and scale 1, or on the unit interval."""
    form = form_of(name)
    is_placed = form.bell is not None or any(form.lower is each for each in FAMILIES[name].parameters)
    return is_placed and not form.lattice and list(map(rational, arguments)) == [0, 1]


def _marks(page: Page, x: Term) -> list[str]:
    """A subscript for each parameter in which x differs from another variable of its family."""
    name, arguments = declared(page, x)
    others = [declared(page, y) for y in page.peers(x) if isinstance(y, Variable)]
    rivals = [own for family, own in others if family == name]
    rivals = [own for own in rivals if name not in FACTS or not _is_standard(name, own)]  # it has no letters
    columns = zip(arguments, *rivals, strict=True)
    differs = [not page.are_alike(list(column)) for column in columns]
    mark = page.next_mark() if any(differs) else ""
    return [mark * each for each in differs]


def _variable(page: Page, x: Variable) -> Known:
    seen = samples_of(page, x)
    if own := parents(page, x):
        if not is_unobserved(page, x) or len(own) > 1:
            raise NotCovered
        return prediction(page, x, own[0], law_of(page, own[0]))
    return updates.update(page, x, seen) if seen or updates.censored(page, x) else prior_of(page, x)


def independent_laws(page: Page, parts: list[Term]) -> list[Known]:
    """Those that are alike share their letters."""
    require_independent(page, parts)
    kinds = alike(page, parts)
    page.expect_several([own[0] for own in kinds])
    laws: dict[int, Known] = {}
    for own in kinds:
        laws |= dict.fromkeys(map(id, own), law_of(page, own[0]))
        if own[1:] and not isinstance(own[0], Variable):
            page.opening = page.opening.then(have_one_law(own))
    return [laws[id(part)] for part in parts]


def _given_the_sum(page: Page, x: Variable) -> Known:
    (event, *others), (whole, n) = page.events, (page.events[0].parts * 2)[:2]
    if others or page.samples or not is_call(event, "==") or n.random:
        raise NotCovered
    weights, shift = combination(unnamed(whole))
    rest = [part for _, part in weights if part is not x]
    if (
        len(rest) != len(weights) - 1
        or not rest
        or not is_number(shift, 0)
        or not all(is_number(c, 1) for c, _ in weights)
    ):
        raise NotCovered
    with page.supposing(None):
        laws = independent_laws(page, [x, total(rest)])
        both = law_of_sum(page, whole, [(ONE, x), (ONE, total(rest))], ZERO, laws, quoted=True)
    both = both._replace(parameters=(laws[0].parameters[0] + laws[1].parameters[0], *laws[0].parameters[1:]))
    page.unsaid = []
    return part_given_sum(page, x, total(rest), whole, [*laws, both], page.letter(n, "n", "N"))


def _of_lognormals(page: Page, subject: Term, term: Term) -> Known:
    """A product or a quotient."""
    signs = [ONE, folded(-ONE)] if is_call(term, "/") else [ONE] * len(term.parts)
    if not all(part.random for part in term.parts):
        raise NotCovered
    laws = independent_laws(page, list(term.parts))
    if any(not law.form.is_normal_in_logarithm for law in laws):
        raise NotCovered
    weights = [(sign, log(part)) for sign, part in zip(signs, term.parts, strict=True)]
    logarithm = total(times(c, part) for c, part in weights)
    page.opening = page.opening.then(say("The logarithm is {}, and each of its terms is normal.", logarithm))
    found = law_of_sum(page, log(subject), weights, ZERO, [Known("Normal", law.parameters) for law in laws])
    sentence = say("The exponential of a normal is lognormal.")
    return conclude(
        page, "Name the law", sentence, subject, Known("LogNormal", found.parameters, is_derived=found.is_derived)
    )


def _power_of_a_lognormal(page: Page, subject: Term, x: Term) -> Known:
    power, other = powers_in(subject, x)
    if other or not power or not (law := law_of(page, x)).form.is_normal_in_logarithm:
        raise NotCovered
    (m, s), r = law.parameters, figure(power)
    found = Known("LogNormal", (times(r, m), times(figure(abs(power)), s)))
    sentence = say("Its logarithm is {}, which is a multiple of a normal.", times(r, log(x)))
    return conclude(page, "Take logarithms", sentence, subject, found)


def counted_part(page: Page, n: Term) -> Term:
    """k, if k of a number n of trials were seen to succeed."""
    seen = samples_of(page, n) if isinstance(n, Variable) and not (parents(page, n) or events_of(page, n)) else []
    if (
        len(seen) != 1
        or not (trials := seen[0].form.trials)
        or seen[0].values[1:]
        or seen[0].first(trials.number) is not n
    ):
        raise NotCovered
    return seen[0].values[0]


def _not_counted(page: Page, subject: Term) -> Known:
    """The failures among a Poisson number of trials, given the successes."""
    ((c, n), *others), shift = combination(unnamed(subject))
    k = page.exact(counted_part(page, n))
    if others or not is_number(c, 1) or rational(k + shift) != 0 or form_of(declared(page, n)[0]).events is None:
        raise NotCovered
    prior = prior_of(page, n)
    p = page.letter(samples_of(page, n)[0].rows[0].arguments[1], "p", "q")
    found = Known("Poisson", (product(prior.parameters[0], 1 - p),))
    j = found.running(page.name("j", "i"))
    factors = prior.density(k + j), choose(k + j, k) * p**k * (1 - p) ** j
    sentence = say("Let {} of the trials fail. Multiply the prior mass of {} by the likelihood.", j, n == k + j)
    left = page.given(P(subject == j))
    page.write("Bayes' rule", sentence, left, Label(product(*factors), "{} × {}", *factors), relation="∝", shared=True)
    kernel = found.parameters[0] ** j / factorial(j)
    page.write("Cancel", say("Keep only the factors that hold {}.", j), left, kernel, relation="∝", shared=True)
    return conclude(page, "Recognise the kernel", say("It is that of a Poisson."), subject, found)


def rescaled_extreme(page: Page, subject: Term) -> tuple[Term, Term, Term]:
    """a, c and U, where the extreme of uniforms on one range is a + c U, and U is that of standard ones."""
    if not is_call(term := unnamed(subject), "min", "max") or not all(part.random for part in term.parts):
        raise NotCovered
    first, *others = laws = independent_laws(page, list(term.parts))
    if not first.form.is_flat or any(law is not first for law in others):
        raise NotCovered
    a, b = (page.exact(end) if isinstance(end, Letter) else end for end in first.parameters)
    page.state_in_figures()
    unit = Abbreviation(page.name("U", "B"), folded(subject - a) / (width := folded(b - a)))
    if (key := page.key(unit.meaning)) not in page.found:
        words = f"Then {{}} is the {'least' if is_call(term, 'min') else 'greatest'} of {{}} standard uniforms."
        page.opening = page.opening.then(say(words, unit == unit.meaning, len(laws)))
        page.laws[unit] = extreme_of(page, unit, is_call(term, "min"), [Known("Uniform", (ZERO, ONE))] * len(laws))
        page.found[key] = unit
    return a, width, page.found[key]


def _extreme(page: Page, subject: Term, term: Term) -> Known:
    if not all(part.random for part in term.parts):
        raise NotCovered
    return extreme_of(page, subject, is_call(term, "min"), independent_laws(page, list(term.parts)))
