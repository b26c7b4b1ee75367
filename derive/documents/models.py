"""A document's models. Each block is one model, so a later block never changes an earlier number."""

import re
from bisect import bisect_right
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from textwrap import dedent
from typing import Any

from derive.documents.source import Block, Lines
from derive.documents.spelling import respelt
from derive.errors import InputError, Place, UnknownName
from derive.language.data import Data, read_data
from derive.language.model import Model
from derive.language.parser import parse
from derive.reports.numbers import Numbers

_APART = "Each block is a model of its own. To build on an earlier one, name it, and mark this one derive from NAME."


@dataclass(eq=False)
class Stated:
    """`text` includes that of the model it was built from."""

    model: Model
    text: str
    seconds: float

    @cached_property
    def names(self) -> set[str]:
        return {*self.model.names, *self.model.given}

    @cached_property
    def numbers(self) -> Numbers:
        return Numbers(self.model, self.seconds)


class Models:
    """A block's data file is sought in `folder`. `data` is for the blocks that neither name one nor have a parent."""

    def __init__(self, blocks: list[Block], lines: Lines, seconds: float, data: Any, folder: Path) -> None:
        self.named: dict[str, Stated] = {}
        self.all: list[Stated] = []
        self.files: dict[Path, Data] = {}
        self._starts = [block.start for block in blocks]
        self._none = Stated(Model(given=read_data(data)), "", seconds)
        for block in blocks:
            (name, parent, file, _), place = block.options, lines.whole(block.line - 2)
            if name in self.named:
                raise InputError(f"there is already a model named {name}", place)
            if parent and parent not in self.named:
                raise InputError(f"no model above is named {parent}", place, self.mend)
            start = self.named[parent] if parent else Stated(Model(), "", seconds) if file else self._none
            self.all.append(stated := self._parsed(block, start, self._read(folder / file, place) if file else None))
            if name:
                self.named[name] = stated

    def _read(self, path: Path, place: Place) -> Data:
        if not path.is_file():
            raise InputError(f"there is no file {path}", place, "Give its path from the document's own folder.")
        try:
            return self.files[path] if path in self.files else self.files.setdefault(path, read_data(path))
        except InputError as error:
            raise InputError(error.cause, place, error.mend) from None

    def _parsed(self, block: Block, parent: Stated, data: Data | None) -> Stated:
        model = parent.model.copy()
        model.asks = []
        try:
            parse(_with_plain_claims(block.text, parent), data=data, into=model, first_line=block.line)
        except UnknownName as error:
            if any(error.name in earlier.model.names for earlier in self.all):
                raise InputError(error.cause, error.place, _APART) from None
            raise
        return Stated(model, f"{parent.text}\n{dedent(block.text)}".strip(), parent.seconds)

    @property
    def mend(self) -> str:
        return f"The named models: {', '.join(self.named)}." if self.named else "Name one by marking it derive NAME."

    def at(self, offset: int) -> Stated:
        """The nearest model above; for an abstract that stands above them all, the first."""
        return self.all[max(0, bisect_right(self._starts, offset) - 1)] if self.all else self._none


def _with_plain_claims(text: str, parent: Stated) -> str:
    r"""A claim in a block may be typed as it is in a placeholder, with `\approx` or `\%`."""
    names = {*parent.model.names, *re.findall(r"\w+", re.sub(r"\\[A-Za-z]+", "", text))}

    def plain(statement: re.Match[str]) -> str:
        meant = respelt(statement[0], names).text if re.search(r"[\\&]", statement[0]) else ""
        return meant if "≈" in meant or "~=" in meant else statement[0]

    return re.sub(r"(?:&\#?\w+;|\\;|[^;\n])+", plain, text)
