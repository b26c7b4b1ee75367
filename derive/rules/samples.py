"""The observed values, sorted by the shape of their distributions: many rows are data, not many formulas."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from flint import fmpq

from derive.families import family_named, form_of
from derive.families.bernoulli import bernoulli
from derive.families.family import Distribution, Form
from derive.language.model import Model
from derive.terms.arithmetic import is_call, is_number, line, rational, rebuilt
from derive.terms.core import Call, Number, Term, Value, Variable
from derive.terms.notation import Column


class Row(NamedTuple):
    variable: Variable
    arguments: tuple[Term, ...]
    values: tuple[Term, ...]
    constants: list[Term]  # those in its arguments, in order


@dataclass(eq=False)
class Sample:
    """Observed variables whose distributions differ only in their constants. `family` is "" if they have none."""

    family: str
    rows: list[Row] = field(default_factory=list)

    @property
    def form(self) -> Form:
        return form_of(self.family)

    def first(self, term: Value) -> Term:
        """One of the family's formulas, in the first row."""
        return family_named(self.family).formula(term, self.rows[0].arguments)

    def each(self, term: Value) -> list[Term]:
        """One of the family's formulas, for each observed value."""
        own = family_named(self.family)
        if places := [i for i, parameter in enumerate(own.parameters) if parameter is term]:
            return [row.arguments[places[0]] for row in self.rows for _ in row.values]
        return [own.formula(term, row.arguments, y) for row in self.rows for y in row.values]

    @property
    def values(self) -> list[Term]:
        return [value for row in self.rows for value in row.values]

    @property
    def name(self) -> str:
        """y, for y1, y2 and so on."""
        first = self.rows[0].variable.name
        return first if len(self.rows) == 1 else first.partition("[")[0].rstrip("0123456789_") or "y"

    def general(self, names: Iterator[str]) -> tuple[Term, ...]:
        """The arguments of any row, with a column for each constant that is not the same in all."""
        places = iter(range(len(self.rows[0].constants)))

        def generalised(term: Term) -> Term:
            if term.random:
                return rebuilt(term, generalised) if isinstance(term, Call) else term
            place = next(places)
            if all(spelling(row.constants[place]) == spelling(term) for row in self.rows):
                return term
            return Column(next(names), [row.constants[place] for row in self.rows for _ in row.values])

        return tuple(map(generalised, self.rows[0].arguments))


def spelling(term: Term) -> object:
    """Equal for constants that are written alike."""
    if isinstance(term, Number):
        return term.value.p, term.value.q
    return (term.name, *map(spelling, term.parts)) if isinstance(term, Call) else id(term)


def family_of(law: Distribution) -> tuple[str, tuple[Term, ...]]:
    """Its name and arguments, or "" for a mixture, atoms or a `Density`."""
    first, last = law.components[0], law.components[-1]
    if first is last and first.family:
        return first.family.name, first.arguments
    if len(law.components) == 2 and first.is_atom and last.is_atom:
        if is_number(first.arguments[0], 0) and is_number(last.arguments[0], 1):
            return bernoulli.name, (last.weight,)
    return "", ()


def samples(model: Model) -> list[Sample]:
    found: dict[object, Sample] = {}
    for observed, values in model.data.items():
        variable, law, _ = model.declarations[observed]
        family, arguments = family_of(law)
        constants: list[Term] = []
        key = (family, *[_shape(term, constants) for term in arguments]) if family else id(variable)
        if key not in found:
            found[key] = Sample(family)
        found[key].rows.append(Row(variable, arguments, values, constants))
    return list(found.values())


def _shape(term: Term, constants: list[Term]) -> object:
    if not term.random:
        constants.append(term)
        return None
    return (term.name, *[_shape(part, constants) for part in term.parts]) if isinstance(term, Call) else id(term)


def normal_sums(sample: Sample, unknown: Term) -> tuple[fmpq, fmpq, fmpq, Counter[tuple[int, int]]] | None:
    """Σ c²/v, Σ c y/v and Σ y²/v for rows of mean c x and variance v, and how many rows have each variance."""
    squares = products = residuals = fmpq(0)
    variances: Counter[tuple[int, int]] = Counter()
    for row in sample.rows:
        mean, sd = line(row.arguments[0], unknown), row.arguments[1]
        as_variance = is_call(sd, "sqrt")
        spread = rational(sd.parts[0] if as_variance else sd)
        if not mean or mean[0] is None or spread is None or spread <= 0:
            return None
        variance = spread if as_variance else spread * spread
        variances[int(variance.p), int(variance.q)] += len(row.values)
        for value in row.values:
            if (y := rational(value)) is None:
                return None
            y -= mean[0]
            squares += mean[1] * mean[1] / variance
            products += mean[1] * y / variance
            residuals += y * y / variance
    return squares, products, residuals, variances
