"""Means of functions of a count, as series that are known: generating functions and falling powers."""

from math import prod

from flint import fmpq, fmpq_poly

from derive.families.formulas import falling_power
from derive.rules.textbook.dependence import is_unobserved, variables
from derive.rules.textbook.figures import as_typed, with_sums_done
from derive.rules.textbook.known import Known, declared, is_uniform_count
from derive.rules.textbook.laws import law_of
from derive.rules.textbook.linear import ONE, combination, times
from derive.rules.textbook.page import NotCovered, Page, say
from derive.terms.arithmetic import folded, is_call, is_number, line, product, rational, total, unnamed
from derive.terms.core import Call, Number, Term, Variable, as_term
from derive.terms.functions import choose, exp, factorial
from derive.terms.notation import Over, Running
from derive.terms.questions import mean

_HIGHEST_ORDER = 4


def _count(page: Page, x: Term) -> tuple[Known, Running]:
    if not (law := law_of(page, x)).facts.series:
        raise NotCovered
    page.index = page.index or page.name("k", "j")
    return law, law.running(page.index)


def _over(body: Term, k: Running, start: int | None = None) -> Term:
    return Over("+", body, (k, k.lower if start is None else as_term(start), k.upper))


def of_count(page: Page, g: Term) -> Term:
    """The mean of z^x, exp(t x), 1/(x + 1) or a polynomial."""
    term = unnamed(g)
    if is_call(term, "^") and not term.parts[0].random:
        return _power_series(page, g, as_typed(term.parts[0]), term.parts[1])
    if is_call(term, "exp"):
        ((t, x), *others), shift = combination(term.parts[0])
        if others or not is_number(shift, 0):
            return _power_series(page, g, exp(ONE), term.parts[0])
        return _power_series(page, g, exp(t), x)
    if len(own := variables(term)) > 1:
        raise NotCovered
    x = own[0]
    if is_call(term, "/") and rational(term.parts[0]) == 1 and line(term.parts[1], x) == (fmpq(1), fmpq(1)):
        return _reciprocal(page, g, x)
    return _in_falling_powers(page, g, x)


def _power_series(page: Page, g: Term, z: Term, x: Term) -> Term:
    (law, k), asked = _count(page, x), page.given(mean(g))
    series, value = law.series, law.power_series(z)
    remark, weight = say(""), exp(times(z.parts[0], k)) if is_call(z, "exp") else z**k
    front, term = map(with_sums_done, series.gathered(z, k, *law.parameters))
    if series.ratio:
        ratio = with_sums_done(series.ratio(z, *law.parameters))
        page.require(1 - ratio, *[1 + ratio] * (not page.is_positive(z)))
        remark = say("The series converges where {}.", (ratio if page.is_positive(z) else abs(ratio)) < 1)
    page.write("Definition", say("Weight each value by its mass."), asked, _over(product(weight, law.density(k)), k))
    sentence = say("Gather the powers.").then(remark)
    page.write(series.name, sentence, asked, product(front, _over(term, k)), *page.worked(value))
    return value


def _shifted(law: Known, order: int) -> tuple[Term, Known]:
    """c and another member, where k (k - 1) ... p(k), with so many factors, is c times its mass at k - order."""
    if not law.series.shifted:
        raise NotCovered
    c, parameters = law.series.shifted(order, *law.parameters)
    return c, Known(law.name, parameters)


def falling_moment(page: Page, x: Term, order: int) -> Term:
    """The mean of x (x - 1) ..., which cancels against the factorial in the mass function."""
    return page.remembered(page.key(mean(falling_power(x, order))), lambda: _falling_moment(page, x, order))


def _falling_moment(page: Page, x: Term, order: int) -> Term:
    asked = mean(falling_power(x, order))
    law, k = _count(page, x)
    if law.alias:
        raise NotCovered
    sentence = say("Weight each value by its mass.")
    page.write("Definition", sentence, page.given(asked), _over(product(falling_power(k, order), law.density(k)), k))
    if law.form.memoryless:
        return _by_differentiating(page, page.given(asked), law, k, order)
    value, other = _shifted(law, order)
    words = f"Cancel against {{}}. What is left is a sum of {law.facts.noun} masses, which is 1."
    rest = _over(_binomial_mass(law, k, order) if law.form.trials else folded(other.density(k - order)), k, order)
    page.write("Sum", say(words, factorial(k)), page.given(asked), product(value, rest), *page.worked(value))
    return value


def _by_differentiating(page: Page, asked: Term, law: Known, k: Running, order: int) -> Term:
    p, start = law.parameters
    q = page.remembered("the ratio of a series", lambda: Running(page.name("q", "z"), as_term(0), ONE))
    ways = prod(range(1, order + 1))
    times_over = {1: "once", 2: "twice"}.get(order, f"{order} times")
    sentence = say(
        f"Differentiate {{}} {times_over}, term by term.", Over("+", q**k, (k, as_term(0), k.upper)) == 1 / (1 - q)
    )
    series = _over(product(falling_power(k, order), q ** (k - order)), k, order)
    page.write("The geometric series", sentence, series, ways / (1 - q) ** (order + 1))
    front = folded(p * (1 - p) ** (order - start))
    value = folded(ways * (1 - p) ** (order - start) / p**order)
    sentence = say("Put {}.", q == 1 - p)
    page.write("Sum", sentence, asked, product(front, ways / p ** (order + 1)), *page.worked(value))
    return value


def _binomial_mass(law: Known, k: Term, order: int) -> Term:
    n, p = law.parameters
    return choose(folded(n - order), folded(k - order)) * p ** folded(k - order) * (1 - p) ** (n - k)


def _reciprocal(page: Page, g: Term, x: Term) -> Term:
    (law, k), asked = _count(page, x), page.given(mean(g))
    c, other = _shifted(law, -1)
    page.require(*(law.parameters[1:] if law.form.trials else other.parameters))
    page.require(*[1 - law.parameters[-1]] * bool(law.form.waits))
    page.write(
        "Definition", say("Weight each value by its mass."), asked, _over(Call("*", 1 / (k + 1), law.density(k)), k)
    )
    rest = _over(_binomial_mass(law, k, -1) if law.form.trials else folded(other.density(k + 1)), k)
    value = (1 - folded(other.density(folded(ONE * 0)))) * c
    value = value.parts[0] / c.parts[1] if is_number(c.parts[0], 1) else value
    words = "Join {} to the factorial. What is left is the sum of all the masses of {} but the one at 0."
    page.write("Shift the index", say(words, k + 1, other.law), asked, Call("*", c, rest), *page.worked(value))
    return value


def of_uniform_count(page: Page, g: Term) -> Term:
    """The mean of a power of a variable that is uniform from 1 to n."""
    x, order = (term.parts[0], rational(term.parts[1])) if is_call(term := unnamed(g), "^") else (term, fmpq(1))
    if not isinstance(x, Variable) or not is_unobserved(page, x) or order is None or order not in map(fmpq, (1, 2, 3)):
        raise NotCovered
    name, ends = declared(page, x)
    if not is_uniform_count(name) or rational(ends[0]) != 1 or ends[1].random:
        raise NotCovered
    n, j = page.letter(ends[1], "n", "N"), int(order.p)
    k = Running(page.index or page.name("k", "j"), ONE, n, True)
    page.index, series = k.name, _over(folded(k**j), k)
    top = [(n + 1, 2), ((n + 1) * (2 * n + 1), 6), (n * (n + 1) ** 2, 4)][j - 1]
    whole = product(n, top[0]) / top[1] if j < 3 else (n * (n + 1) / 2) ** 2
    sentence = say("The values are equally likely, and {}.", series == whole)
    page.write("Definition", sentence, page.given(mean(g)), Call("*", 1 / n, series), *page.worked(top[0] / top[1]))
    return top[0] / top[1]


def _polynomial(term: Term, x: Term) -> fmpq_poly:
    if (found := line(term := unnamed(term), x)) and found[0] is not None:
        return fmpq_poly([found[0], found[1]])
    if is_call(term, "^") and (power := rational(term.parts[1])) is not None and power.q == 1:
        if 0 < power <= _HIGHEST_ORDER:
            return _polynomial(term.parts[0], x) ** int(power.p)
    if not is_call(term, "*"):
        raise NotCovered
    whole = fmpq_poly([1])
    for part in term.parts:
        whole *= _polynomial(part, x)
    return whole


def _in_falling_powers(page: Page, g: Term, x: Term) -> Term:
    rest, weights = _polynomial(g, x), dict[int, fmpq]()
    if not 1 < rest.degree() <= _HIGHEST_ORDER:
        raise NotCovered
    while rest.degree() > 0:
        order = rest.degree()
        weights[order] = rest[order]
        rest -= _polynomial(falling_power(x, order), x) * rest[order]
    if (
        list(weights.values()) == [1]
        and not rest[0]
        and page.key(unnamed(g)) == page.key(falling_power(x, max(weights)))
    ):
        return falling_moment(page, x, max(weights))
    law = _count(page, x)[0]
    if law.alias:
        raise NotCovered
    derived = {
        order: falling_moment(page, x, order) for order in weights if law.form.memoryless or order == max(weights)
    }
    terms = [
        (Number(c), falling_power(x, j), derived[j] if j in derived else _shifted(law, j)[0])
        for j, c in weights.items()
    ]
    general = total([*(times(c, page.given(mean(power))) for c, power, _ in terms), rest[0]])
    value = total([*(times(c, own) for c, _, own in terms), rest[0]])
    sentence = say("Write {} in falling powers. The lower ones have their means in the same way.", g)
    page.write("Linearity", sentence, page.given(mean(g)), general, *page.worked(value))
    return value
