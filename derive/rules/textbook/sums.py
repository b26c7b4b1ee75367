"""The laws of sums of independent variables, and of a part given the sum."""

from collections.abc import Iterable

from derive.families.parameters import variance_of
from derive.rules.textbook.known import Known, aliased, generating_function
from derive.rules.textbook.linear import ONE, ZERO, Weights, gathered, powered, rate_over, times
from derive.rules.textbook.page import NotCovered, Page, say
from derive.rules.textbook.updates import conclude
from derive.terms import printing
from derive.terms.arithmetic import folded, is_number, product, total
from derive.terms.core import INFINITY, Call, Symbol, Term
from derive.terms.functions import choose, exp, factorial, sqrt
from derive.terms.notation import Label, Over, Running
from derive.terms.questions import P, mean

_POWERS_CANCEL = "The powers of the chances of success and of failure are the same above and below, and cancel."


def law_of_sum(
    page: Page, subject: Term, weights: Weights, shift: Term, laws: list[Known], quoted: bool = False
) -> Known:
    """If it is `quoted`, it only leads on to another result, and is not derived."""
    if laws[0].form.stable and len({law.name for law in laws}) == 1:
        return (_of_normals if laws[0].form.stable == 2 else _of_scales_that_add)(page, subject, weights, shift, laws)
    scale = weights[0][0]
    laws = [law.general._replace(alias=law.alias) for law in laws]
    name, form, firsts = laws[0].name, laws[0].form, gathered(law.parameters[0] for law in laws)
    if any(law.name != name for law in laws) or not form.adds or not is_number(shift, 0):
        raise NotCovered
    if not page.are_alike([c for c, _ in weights]) or not (is_number(scale, 1) or form.as_gamma):
        raise NotCovered
    if not all(page.are_alike(list(column)) for column in zip(*(law.parameters[1:] for law in laws), strict=True)):
        raise NotCovered
    page.require(scale)
    found = Known(name, (folded(firsts), *(rate_over(each, scale) for each in laws[0].parameters[1:])))
    freedoms = [law.alias.parts[0] for law in laws if law.alias and law.facts.alias and law.facts.alias.adds]
    if is_number(scale, 1) and len(freedoms) == len(laws):
        found = aliased(name, folded(gathered(freedoms)))
    if quoted:
        return conclude(page, "The sum", say(f"The terms are independent, so it is {found.a_noun}."), subject, found)
    if form.events is not None and len(laws) == 2:
        _convolution(page, subject, laws, found)
        return conclude(page, "Name the law", say("That is the mass function of a Poisson."), subject, found)
    t = Running(page.name("t", "u"), -INFINITY, ZERO)
    each = powered(generating_function(law, times(scale, t)) for law in laws)
    sentence = say("For independent variables, moment generating functions multiply.")
    if found.parameters[1:] and len(seconds := {page.spelt(x := law.parameters[1]): x for law in laws}) > 1:
        sentence = sentence.then(say(f"As {' = '.join(['{}'] * len(seconds))}, the powers add.", *seconds.values()))
    left = page.given(mean(exp(t * subject)))
    page.write("Generating functions", sentence, left, each, generating_function(found, t), shared=True)
    sentence = say(f"That is the generating function of {found.a_noun}, and it determines the law.")
    return conclude(page, "Name the law", sentence, subject, found)


def _combined(pairs: Iterable[tuple[Term, Term]]) -> Term:
    """The sum of weights times parameters, with like terms as one."""
    groups: dict[str, list[tuple[Term, Term]]] = {}
    for c, parameter in pairs:
        groups.setdefault(printing.code(c * parameter), []).append((c, parameter))
    return folded(total(times(product(len(own), own[0][0]), own[0][1]) for own in groups.values()))


def _of_normals(page: Page, subject: Term, weights: Weights, shift: Term, laws: list[Known]) -> Known:
    pairs = [(c, *law.parameters) for (c, _), law in zip(weights, laws, strict=True)]
    centre = folded(total([_combined((c, m) for c, m, _ in pairs), shift]))
    page.require(variance := _combined((c**2, variance_of(s)) for c, _, s in pairs))
    words = "A linear combination of independent normals is normal. The means combine as the variables do, "
    sentence = say(words + "and the variances add, with squared weights.")
    return conclude(page, "Sum of normals", sentence, subject, Known("Normal", (centre, sqrt(variance))))


def _of_scales_that_add(page: Page, subject: Term, weights: Weights, shift: Term, laws: list[Known]) -> Known:
    pairs = [(c, *law.parameters) for (c, _), law in zip(weights, laws, strict=True)]
    centre = folded(total([_combined((c, m) for c, m, _ in pairs), shift]))
    page.require(scale := _combined((folded(page.sign(c) * c), s) for c, _, s in pairs))
    name, characteristic = laws[0].name, laws[0].facts.characteristic
    assert characteristic
    i, m, s, t = map(Symbol, "icdt")
    words = "That of {} is {}. They multiply for independent terms, so the centres add, and so do the scales."
    sentence = say(words, Known(name, (m, s)).law, characteristic(i, t, m, s))
    return conclude(page, "Characteristic functions", sentence, subject, Known(name, (centre, scale)))


def _convolution(page: Page, subject: Term, laws: list[Known], found: Known) -> None:
    k, j = found.running(page.name("k", "n")), Running(page.name("j", "i"), ZERO, INFINITY)
    (a,), (b,), page.index = laws[0].parameters, laws[1].parameters, k.name
    terms = Over("+", Call("*", laws[0].density(j), laws[1].density(k - j)), (j, ZERO, k))
    sentence = say("Add up the ways in which two independent counts make {}.", k)
    page.write("Convolution", sentence, page.given(P(subject == k)), terms, shared=True)
    pulled = Call("*", exp(-(a + b)) / factorial(k), Over("+", choose(k, j) * a**j * b ** (k - j), (j, ZERO, k)))
    sentence = say("Take out what does not depend on {}. The rest is the expansion of {}.", j, (a + b) ** k)
    page.write("Binomial theorem", sentence, page.given(P(subject == k)), pulled, found.density(k), shared=True)


def part_given_sum(page: Page, x: Term, rest: Term, whole: Term, laws: list[Known], n: Term) -> Known:
    """`laws` are those of x, of the rest and of their sum, before that was seen to be n."""
    own, other, both = laws
    a, b = own.parameters[0], other.parameters[0]
    if not own.series.share:
        raise NotCovered
    found, ways = Known(*own.series.share(n, a, b)), own.series.ways
    k = found.running(page.index or page.name("k", "j"))
    page.index = k.name
    with page.supposing(None):
        general = page.given(P(x == k)) * page.given(P(rest == n - k)) / page.given(P(whole == n))
    sentence = say("If {}, the rest must be {}, and the two are independent.", x == k, n - k)
    page.write("Conditional probability", sentence, page.given(P(x == k)), general, shared=True)
    if not ways:
        masses = Call("*", *(Label(law.density(at), "({})", law.density(at)) for law, at in ((own, k), (other, n - k))))
        sides = [masses / both.density(n), choose(n, k) * (a / (a + b)) ** k * (b / (a + b)) ** (n - k)]
    else:
        sides = [ways(a, k) * ways(b, n - k) / ways(a + b, n), *[found.density(k)] * (not own.form.trials)]
    words = _POWERS_CANCEL if ways else "The exponentials cancel."
    page.write("Put in the masses", say(words), page.given(P(x == k)), *sides, shared=True)
    return conclude(page, "Name the law", say(f"That is the mass function of {found.a_noun}."), x, found)


def thinned(page: Page, new: Term, n: Term, p: Term, law: Known) -> Known:
    """Each of a binomial or negative binomial number of trials is kept with chance p."""
    assert law.series.thinned
    found = Known(law.name, law.series.thinned(p, *law.parameters))
    s = Running(page.name("s", "z"), ZERO, ONE)
    inner = 1 - p + p * s
    sentence = say("Given {}, {} is binomial, so the mean of {} is {}.", n, new, s**new, inner**n)
    page.write("Total expectation", sentence, page.given(mean(s**new)), page.given(mean(inner**n)), shared=True)
    sentence = say("Put {} into the probability generating function of {}, and rearrange.", inner, n)
    sides = law.power_series(inner), found.power_series(s)
    page.write("Generating functions", sentence, page.given(mean(s**new)), *sides, shared=True)
    sentence = say(f"That is the generating function of {found.a_noun}, and it determines the law.")
    return conclude(page, "Name the law", sentence, new, found)


def geometric_sum(page: Page, new: Term, n: Term, rate: Term, law: Known) -> Known:
    """Of n exponentials, where n is geometric from 1."""
    p, start = law.parameters
    if not is_number(start, 1):
        raise NotCovered
    t, found = Running(page.name("t", "u"), -INFINITY, ZERO), Known("Exponential", (product(p, rate),))
    inner, asked = rate / (rate - t), page.given(mean(exp(t * new)))
    sentence = say("Given {}, {} is a gamma, so the mean of {} is {}.", n, new, exp(t * new), inner**n)
    page.write("Total expectation", sentence, asked, page.given(mean(inner**n)), shared=True)
    sentence = say("Put {} into the probability generating function of {}, and rearrange.", inner, n)
    sides = law.power_series(inner), found.parameters[0] / (found.parameters[0] - t)
    page.write("Generating functions", sentence, asked, *sides, shared=True)
    sentence = say("That is the generating function of an exponential, and it determines the law.")
    return conclude(page, "Name the law", sentence, new, found)
