"""The distributions of a repeated declaration, which are kept as one, with columns."""

from collections.abc import Callable
from functools import cached_property

from derive.families.family import Component, Distribution, Rule
from derive.terms.columns import at_row
from derive.terms.core import Term


class RowLaw(Distribution):
    """One row of a `template`. Whoever reads it as any other distribution has it written out."""

    def __init__(self, template: Distribution, row: int) -> None:
        self.template, self.row = template, row
        vars(self)["weighted"] = template.weighted

    @cached_property
    def _written(self) -> Distribution:
        return with_terms(self.template, at_row(self.row))

    @property
    def components(self) -> tuple[Component, ...]:
        return self._written.components

    @property
    def rules(self) -> tuple[Rule, ...]:
        return self._written.rules


def with_terms(law: Distribution, change: Callable[[Term], Term]) -> Distribution:
    components = (
        part._replace(
            weight=change(part.weight),
            arguments=tuple(map(change, part.arguments)),
            parent=part.parent and with_terms(part.parent, change),
        )
        for part in law.components
    )
    rules = (rule._replace(holds=change(rule.holds), subject=change(rule.subject)) for rule in law.rules)
    return Distribution(tuple(components), tuple(rules), law.weighted)
