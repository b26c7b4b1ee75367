"""The counts of a multinomial whose chances are known."""

from derive.families.family import Cells
from derive.rules.textbook.dependence import place_of, whole_law
from derive.rules.textbook.figures import as_typed
from derive.rules.textbook.known import Known
from derive.rules.textbook.linear import spelt_out
from derive.rules.textbook.page import NotCovered, Page, say
from derive.rules.textbook.updates import conclude
from derive.terms.arithmetic import elementary, is_call, is_number, product, rational, total, unnamed
from derive.terms.core import Call, Term
from derive.terms.functions import factorial
from derive.terms.lettering import LOWERED
from derive.terms.questions import P, cov


class _Table:
    """Raises `NotCovered` unless the terms, and all that was observed, are different counts of one multinomial."""

    def __init__(self, page: Page, *terms: Term) -> None:
        cells, own = whole_law(page, terms[0]), (*terms, *page.model.data)
        if not isinstance(cells, Cells) or page.events or any(whole_law(page, x) is not cells for x in own):
            raise NotCovered
        if len(set(own)) < len(own) or any(term.random for term in cells.terms):
            raise NotCovered
        self.page, self.cells, self.trials = page, cells, page.letter(cells.trials, "n", "N")

    def chance(self, x: Term) -> Term:
        mark = str(place_of(x)).translate(LOWERED)
        return self.page.letter(self.cells.chances[place_of(x) - 1], "p" + mark, "q" + mark)


def law_of_counts(page: Page, subject: Term) -> Known:
    """Of one count or a sum of them, alone or given one other."""
    weights, shift = spelt_out(subject)
    if not weights or not is_number(shift, 0) or not all(is_number(c, 1) for c, _ in weights):
        raise NotCovered
    table = _Table(page, *(x for _, x in weights))
    n, p, which = (
        table.trials,
        total(table.chance(x) for _, x in weights),
        "these cells" if weights[1:] else "this cell",
    )
    if len(weights) + len(page.model.data) >= len(table.cells.chances):
        raise NotCovered  # it is then a constant
    if not page.model.data:
        sentence = say(f"Count a trial as a success if it falls in {which}.")
        return conclude(page, "The marginal law", sentence, subject, Known("Binomial", (n, p)))
    (y, (value, *more)), *others = page.model.data.items()
    if more or others:
        raise NotCovered
    page.require(rest := 1 - table.chance(y))
    sentence = say(
        f"Each of the trials that {{}} leaves falls in {which} with its share of the chance that is left.", y
    )
    return conclude(page, "The conditional law", sentence, subject, Known("Binomial", (n - as_typed(value), p / rest)))


def covariance_of_counts(page: Page, first: Term, second: Term) -> Term:
    table = _Table(page, x := unnamed(first), y := unnamed(second))
    if page.model.data:
        raise NotCovered
    both = table.chance(x) * table.chance(y)
    words = "No trial falls in both cells, so its two indicators have covariance {}. Independent trials add."
    value = -product(table.trials, both)
    page.write("The covariance", say(words, -both), page.given(cov(first, second)), *page.worked(value))
    return value


def mass_of_counts(page: Page, event: Term) -> Term:
    """Cells that the event leaves out are merged into one."""
    if not is_call(term := unnamed(event), "and") or not all(is_call(part, "==") for part in term.parts):
        raise NotCovered
    table, counts = _Table(page, *(part.parts[0] for part in term.parts)), [part.parts[1] for part in term.parts]
    chances, sentence = [table.chance(part.parts[0]) for part in term.parts], say("Use that of a multinomial.")
    rest = page.exact(table.trials - total(counts))
    if len(counts) < len(table.cells.chances):
        counts, chances = [*counts, rest], [*chances, total([1, *(-p for p in chances)])]
        sentence = sentence.then(say("The other trials, which number {}, fall elsewhere.", rest))
    elif not is_number(rest, 0):
        raise NotCovered
    if page.model.data or any(k is None or k < 0 or k.q > 1 for k in map(rational, counts)):
        raise NotCovered
    ways = factorial(table.trials) / Call("*", *map(factorial, counts))
    value = Call("*", ways, *(p**k for p, k in zip(chances, counts, strict=True)))
    page.write("The mass function", sentence, page.given(P(event)), *page.worked(value), page.held(elementary(value)))
    return value
