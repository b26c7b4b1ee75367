"""Names with indices. Each element is a term of its own, and only those that were declared exist."""

import re
from collections.abc import Iterator, Sequence

from derive.errors import InputError
from derive.terms.core import Term

Index = tuple[int, ...]
_ELEMENT = re.compile(r"([^\[\]]+)\[(-?[0-9]+(?:, ?-?[0-9]+)*)\]")


def element_name(stem: str, index: Sequence[int]) -> str:
    return f"{stem}[{', '.join(map(str, index))}]"


def stem_and_index(name: str) -> tuple[str, Index]:
    """The index of a plain name is empty."""
    match = _ELEMENT.fullmatch(name)
    return (match[1], tuple(map(int, match[2].split(",")))) if match else (name, ())


class Vector:
    """`shares`, of a vector that is known to sum to 1, are each element's share of what the earlier ones leave."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.elements: dict[Index, Term] = {}
        self.shares: list[Term] | None = None

    def __copy__(self) -> "Vector":
        other = Vector(self.name)
        other.elements, other.shares = dict(self.elements), self.shares
        return other

    def __len__(self) -> int:
        return len(self.elements)

    def __iter__(self) -> Iterator[Term]:
        return (self.elements[index] for index in sorted(self.elements))

    def __getitem__(self, index: int | Index) -> Term:
        if (index := index if isinstance(index, tuple) else (index,)) not in self.elements:
            if not self.elements:
                raise InputError(f"{element_name(self.name, index)} is not declared", mend="Declare it before its use.")
            first, last = (element_name(self.name, end(self.elements)) for end in (min, max))
            extent = f"So far there is only {first}." if first == last else f"So far there are {first} to {last}."
            mend = "Indices start at 1. " * (0 in index) + extent
            raise InputError(f"{element_name(self.name, index)} is not declared", mend=mend)
        return self.elements[index]
