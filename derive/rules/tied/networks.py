"""A network of variables with a few values each, by summing the product of its tables."""

from itertools import product as combinations
from math import prod

from flint import fmpq

from derive.rules.textbook.dependence import lineage, parents
from derive.rules.textbook.figures import as_typed
from derive.rules.textbook.page import NotCovered, Page, say
from derive.rules.tied.forms import ONE
from derive.rules.tied.values import Values
from derive.rules.tied.wording import in_words, joined, names, slots
from derive.terms import printing
from derive.terms.arithmetic import product, rational, substituted, total
from derive.terms.arrays import Integral, Range, Unknown
from derive.terms.core import Call, Question, Term, as_term
from derive.terms.notation import Given, Label, figure
from derive.terms.questions import P, evidence

_MOST_VARIABLES, _MOST_CASES, _LONGEST_SUM = 24, 1024, 100
_LONGEST_PRODUCT = 135
_MOST_VALUES = 5  # of a variable whose mean is written out
State = dict[Term, Term]


class Network:
    """Raises `NotCovered` unless the observations, the question and all that lies behind them have only atoms."""

    def __init__(self, page: Page, question: Question, numbers: Values) -> None:
        self.page, self.numbers, model = page, numbers, page.model
        if len(model.data) > _MOST_VARIABLES or any(values[1:] for values in model.data.values()) or page.events:
            raise NotCovered
        behind = lineage(page, *model.data, *question.parts)
        self.variables = [each.variable for x, each in model.declarations.items() if x in behind]
        if not all(part.is_atom for x in self.variables for part in model.declarations[x].law.components):
            raise NotCovered
        self.seen: State = {x: as_typed(values[0]) for x, values in model.data.items()}
        self.values: dict[Term, list[fmpq]] = {x: self._values(x) for x in self.variables if x not in self.seen}
        if prod(map(len, self.values.values())) > _MOST_CASES:
            raise NotCovered
        cases = (
            dict(zip(self.values, map(as_term, each), strict=True)) for each in combinations(*self.values.values())
        )
        self.cases = [(state, self._factors(state | self.seen)) for state in cases]
        if len(self.seen) <= 3:
            page.conditions = [x == value for x, value in self.seen.items()]

    def _number(self, term: Term, state: State) -> fmpq:
        return self.numbers.one(substituted(term, state))

    def _values(self, x: Term) -> list[fmpq]:
        return sorted({self._number(part.arguments[0], {}) for part in self.page.model.declarations[x].law.components})

    def _factors(self, state: State) -> list[fmpq]:
        def chance(x: Term) -> fmpq:
            parts = self.page.model.declarations[x].law.components
            own = (part for part in parts if self._number(part.arguments[0] == x, state))
            return sum((self._number(part.weight, state) for part in own), fmpq(0))

        return list(map(chance, self.variables))

    def _tables(self, held: State, event: Term) -> Term:
        """The product of each variable's probability given its parents, summed over those that are not held."""

        def shown(x: Term) -> Term:
            return x == held[x] if x in held else x

        body = Call(
            "*", *(Given(Question("P", shown(x)), list(map(shown, parents(self.page, x)))) for x in self.variables)
        )
        free = names(x for x in self.values if x not in held)
        summed = [Unknown(printing.code(name), ONE, ONE, atoms=[fmpq(0)]) for name in free]
        return Integral(event, body, [Range(x, ONE, ONE) for x in summed])

    def _write_sum(self, subject: Term | None, weight: Term, sentence_opens: bool) -> Term:
        """Of the cases in which an event holds, or of them all."""
        page = self.page
        rows = [factors for state, factors in self.cases if self._number(weight, state) and all(factors)]
        value = figure(sum((prod(factors, start=fmpq(1)) for factors in rows), fmpq(0)))
        is_point = isinstance(subject, Call) and subject.name == "==" and subject.parts[0] in self.values
        is_point = is_point and subject is not None and not subject.parts[1].random
        held = {subject.parts[0]: as_typed(subject.parts[1])} if subject is not None and is_point else {}
        events = [*([] if subject is None else [as_typed(subject)]), *page.conditions]
        left = Label(evidence() if subject is None else P(subject) * evidence(), f"P({slots(events)})", *events)
        terms = total(product(*map(figure, factors)) for factors in rows)
        sides = [terms] * (len(page.spelt(terms)) <= _LONGEST_SUM)
        free = [x for x in self.values if x not in held]
        if sentence_opens:
            tables = self._tables(self.seen | held, ONE if held or subject is None else subject)
            sides[:0] = [Label(terms, "{}", tables)] * (len(page.spelt(tables)) <= _LONGEST_PRODUCT)
            sentence = joined(
                "Multiply each variable's probability given its parents, and sum over ", in_words(free), "."
            )
        else:
            sentence = say("Do the same where {}.", *events[:1])
        page.write("Total probability", sentence, left, *sides, page.held(value), shared=True)
        return value

    def write(self, question: Question) -> Term:
        page = self.page
        if question.name == "evidence":
            return self._write_sum(None, ONE, True)
        if question.name == "mean" and len(self.values.get(x := question.parts[0], ())) in range(2, _MOST_VALUES + 1):
            masses = [page.held(self._write_sum(x == k, x == k, not place)) for place, k in enumerate(self.values[x])]
            value = total(
                product(figure(k), mass) for k, mass in zip(self.values[x], masses, strict=True) if k
            ) / total(masses)
            page.write(
                "Bayes' rule",
                say("Weight each value by its share of the total."),
                page.given(question),
                *page.worked(value),
            )
            return value
        if question.name != "P":
            raise NotCovered
        event = question.parts[0]
        top = page.held(self._write_sum(event, event, True))
        rest = page.held(self._write_sum(self._other(event), ~event, False))
        sentence = say("Take the share of the total in which {}.", as_typed(event))
        page.write("Bayes' rule", sentence, page.given(question), *page.worked(top / (top + rest)))
        return top / (top + rest)

    def _other(self, event: Term) -> Term:
        if (
            not (isinstance(event, Call) and event.name == "==" and (x := event.parts[0]) in self.values)
            or event.parts[1].random
        ):
            return ~event
        others = [value for value in self.values[x] if value != rational(event.parts[1])]
        return x == others[0] if len(others) == 1 else x != event.parts[1]
