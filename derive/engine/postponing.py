"""Steps that are written only if someone reads them.

Writing them can take as long as proving the value. They can wait wherever it is known that there is no closed form.
The elements of a plate are derived alike, so if one has no closed form, the rules need not be run to learn that the
next has none.
"""

from collections.abc import Callable, Hashable, Sequence
from functools import cached_property
from typing import Any

from derive.language.model import Model
from derive.rules.steps import Step
from derive.terms.core import Question, Term, Variable


def kind_of(term: Term, model: Model) -> Hashable:
    """What a plain question about an element shares with the same one about the others that its statement declares."""
    if type(term) is Question and len(term.parts) == 1 and isinstance(subject := term.parts[0], Variable):
        if "[" in subject.name and subject in model.declarations and (place := model.declarations[subject].place):
            return term.name, place
    return None


class Postponed(Sequence[Step]):
    def __init__(self, write: Callable[[], Sequence[Step]]) -> None:
        self._write = write

    @cached_property
    def _steps(self) -> tuple[Step, ...]:
        return tuple(self._write())

    def __getitem__(self, index: Any) -> Any:
        return self._steps[index]

    def __len__(self) -> int:
        return len(self._steps)

    def __reduce__(self) -> tuple[object, ...]:
        return tuple, (self._steps,)
