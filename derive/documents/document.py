"""A whole document: rendered, and then written or held against the file that is there."""

from __future__ import annotations

import difflib
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from derive import limits
from derive.documents.columns import in_column, table_lines
from derive.documents.latex import scan as scan_latex
from derive.documents.markdown import scan as scan_markdown
from derive.documents.models import Models, Stated
from derive.documents.placeholder import placeholder
from derive.documents.replacements import Checked, Filler
from derive.documents.source import Block, Braces, Lines
from derive.documents.typography import fitted
from derive.errors import DeriveError, InputError
from derive.language.model import Ask
from derive.tabular.atomic import protect, write_all

if TYPE_CHECKING:
    from derive.reports.reporting import Report

LONGEST = 20_000_000  # bytes of a source
_SUFFIXES = {"latex": {".tex", ".ltx", ".latex", ".rnw", ".snw", ".rtex"}, "pandoc": {".qmd", ".rmd"}}
# Bytes that are not UTF-8 pass through as they came, so a Latin-1 document stays one.
_CODEC = "utf-8", "surrogateescape"


class WrongFigure(DeriveError):
    """A figure after ≈ is not the true value, rounded."""

    exit_status = 1


@dataclass(frozen=True, repr=False)
class Rendered:
    """`images` are the figures by their paths. `notes` name the braces that were left as they are.

    After a check, `stale` is the difference from the old output, and is empty if that is current.
    """

    text: str
    images: dict[str, Report] = field(default_factory=dict)
    derived: list[tuple[Stated, Ask]] = field(default_factory=list)
    checked: list[Checked] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    data_files: list[Path] = field(default_factory=list)
    stale: str = ""

    @property
    def data(self) -> bytes:
        return self.text.encode(*_CODEC)

    def require_claims(self) -> None:
        """One error names every wrong figure."""
        wrong = [
            str(DeriveError(f"{ask.text} {claim}", ask.place)) for _, ask, claim in self.checked if not claim.holds
        ]
        if wrong:
            raise WrongFigure("\n".join(wrong))

    def write(self, output: Path | None) -> None:
        """The figures go beside `output`, or into the current folder. Nothing is replaced until all are written."""
        folder, files = output.parent if output else Path(), {output: self.data} if output else {}
        for name, report in self.images.items():
            if (path := folder / name) in files:
                raise InputError(f"{name} names both the output and a figure")
            files[path] = report.contents(path.suffix.lower()[1:])
        protect(self.data_files, *files)
        if folder.is_dir():
            for path in files:
                path.parent.mkdir(parents=True, exist_ok=True)
        write_all(files)

    def difference(self, output: Path) -> str:
        """A figure is current if it bears its report's stamp: its bytes change with matplotlib's version."""
        old = output.read_bytes().decode(*_CODEC) if output.exists() else None
        found = [f"{output} does not exist\n"] if old is None else []
        if old is not None and old != self.text:
            before, after = (re.findall(r"[^\r\n]*(?:\r\n|[\r\n])|[^\r\n]+", text) for text in (old, self.text))
            if [line.rstrip("\r\n") for line in before] == [line.rstrip("\r\n") for line in after]:
                found.append(f"{output} differs only in its line ends\n")
            else:
                diff = difflib.unified_diff(before, after, str(output), f"{output}, as it should be", n=1)
                found += (line.rstrip("\r\n") + "\n" for line in diff)
        for name, report in self.images.items():
            if not (path := output.parent / name).is_file():
                found.append(f"{path} does not exist\n")
            elif report.stamp.encode() not in path.read_bytes():
                found.append(f"{path} shows an earlier model\n")
        return "".join(found).encode(*_CODEC).decode(errors="replace")

    def __repr__(self) -> str:
        return self.text


def render(
    source: str | os.PathLike[str],
    output: str | os.PathLike[str] | None = None,
    *,
    check: bool = False,
    format: str | None = None,
    data: Any = None,
    seconds: float = limits.SECONDS,
) -> Rendered:
    """Render the file `source`, and write it to `output` with its figures. With `check`, only compare.

    `format` is "markdown", "pandoc" or "latex"; by default the file names say which. `seconds` limits each number.
    `data`, as for `solve`, is for the blocks that name no file of their own.
    """
    source, target = Path(source), None if output is None else Path(output)
    protect([source, Path(data) if isinstance(data, str | os.PathLike) else None], target)
    if check and not target:
        raise InputError("a check needs the output to compare with", mend="Name it with -o OUT.")
    suffixes = {suffix.lower() for path in (source, target) if path for suffix in path.suffixes}
    format = format or next((name for name, own in _SUFFIXES.items() if suffixes & own), "markdown")
    text = read(source)
    with naming(source):
        rendered = render_text(text, format, data=data, folder=source.parent, seconds=seconds)
    if target and check:
        return replace(rendered, stale=rendered.difference(target))
    if target:
        rendered.write(target)
    return rendered


def render_text(
    text: str,
    format: str = "markdown",
    *,
    data: Any = None,
    folder: str | os.PathLike[str] = ".",
    seconds: float = limits.SECONDS,
) -> Rendered:
    """Render a document that is in memory, and write nothing. Its blocks' data files are sought in `folder`."""
    if format not in ("markdown", *_SUFFIXES):
        raise InputError(f"a document's format is markdown, pandoc or latex, not {format!r}")
    rendered = filled(text, format == "latex", seconds, format == "markdown", data, Path(folder))
    rendered.require_claims()
    return rendered


def read(source: Path) -> str:
    with source.open("rb") as stream:
        data = stream.read(LONGEST + 1)
    if len(data) > LONGEST:
        raise InputError(f"{source} has more than {LONGEST} bytes, which is the limit")
    if b"\0" in data:
        raise InputError(f"{source} holds NUL bytes, as UTF-16 and binary files do", mend="Save it as UTF-8 text.")
    return data.decode(*_CODEC)


@contextmanager
def naming(source: Path) -> Iterator[None]:
    """Put the file's name before each line that an error names."""
    try:
        yield
    except DeriveError as error:
        raise type(error)(re.sub(r"(?m)^(?=line \d+, column)", lambda _: f"{source}, ", str(error))) from None


def filled(
    text: str,
    latex: bool,
    seconds: float = limits.SECONDS,
    for_github: bool = True,
    data: Any = None,
    folder: Path = Path(),
) -> Rendered:
    """The document with its placeholders filled in, whether or not its claims hold."""
    lines = Lines(text)
    found = scan_latex(lines) if latex else scan_markdown(lines)
    models = Models([each for each in found if isinstance(each, Block)], lines, seconds, data, folder)
    filler, stated = Filler(lines), iter(models.all)
    tables = set() if latex else table_lines(lines)
    pieces, notes, position = [], [], 0
    for each in found:
        if isinstance(each, Block):
            for ask in (own := next(stated)).model.asks:
                if ask.claim is not None:
                    filler.check(own, ask)
        if each.start < position:  # within a placeholder's own quotes
            continue
        if isinstance(each, Block):
            new, stop = each.replacement, each.stop
        elif (ours := placeholder(each, lines, models)) and not each.setting.doubt:
            new, stop = fitted(filler.fill(ours), each, text, for_github)
            if lines.index(each.start) in tables:
                new, stop = in_column(new, stop, each, lines)
        else:
            if ours or (_looks_meant(each) and not each.setting.doubt):
                why = f", since {each.setting.doubt}" * bool(ours)
                notes.append(f"line {lines.index(each.start) + 1}: {{{{{each.body}}}}} is left as it is{why}")
            continue
        pieces += [text[position : each.start], new]
        position = stop
    return Rendered(
        "".join([*pieces, text[position:]]), filler.images, filler.derived, filler.checked, notes, list(models.files)
    )


def _looks_meant(braces: Braces) -> bool:
    """As a misspelt name does."""
    return braces.closed and bool(re.fullmatch(r" [^\W\d][\w ()|:]* ", braces.body))
