"""The worked examples, as `derive examples` prints them: each derivation audited, and each printed figure checked."""

import re
import textwrap
from collections.abc import Iterator
from importlib.resources import files
from pathlib import Path

from derive.documents.document import Rendered
from derive.documents.models import Stated
from derive.documents.replacements import Checked
from derive.engine import formats
from derive.engine.audit import audit
from derive.engine.verdicts import listed
from derive.errors import InputError
from derive.tabular.layout import aligned


def sources(names: list[str], folder: Path | None = None) -> list[Path]:
    """Those whose file names contain one of `names`; or all."""
    folder = folder or Path(str(files("worked_examples"))) / "sources"
    if not (found := sorted(folder.glob("*.md"), key=_in_order)):
        raise InputError(f"{folder} holds no .md file")
    for name in names:
        if not any(name in path.stem for path in found):
            raise InputError(f"there is no example {name!r}", mend=f"They are {', '.join(p.stem for p in found)}.")
    return [path for path in found if not names or any(name in path.stem for name in names)]


def _in_order(path: Path) -> str:
    """So that page 10 follows page 9."""
    return re.sub("^[0-9]+", lambda number: number[0].zfill(6), path.name)


def account(rendered: Rendered, digits: int) -> Iterator[str]:
    """The example for a terminal, in paragraphs."""
    if heading := re.search(r"(?m)^# (.+?)\s*$", rendered.text):
        yield f"{heading[1]}\n{'=' * len(heading[1])}"
    for stated in dict.fromkeys(each[0] for each in (*rendered.derived, *rendered.checked)):
        yield textwrap.indent(stated.text, "    ")
        earlier: set[str] = set()
        for ask in (ask for own, ask in rendered.derived if own is stated):
            result = stated.numbers.solver.solve(ask._replace(claim=None), digits)
            audit(stated.model, result)
            yield formats.as_text(result, steps=True, earlier=earlier).rstrip()
        if checks := [each for each in rendered.checked if each.stated is stated]:
            yield _table(stated, checks, digits)


def _table(stated: Stated, checks: list[Checked], digits: int) -> str:
    rows, wrong = [["", "Figure", "Printed", "Value", "Status"]], []
    for _, ask, claim in checks:
        result = stated.numbers.solver.solve(ask._replace(claim=None), digits)
        question = " ".join(ask.text.split())
        rows.append(["✓" if claim.holds else "✗", question, listed(claim.printed), listed(result.value), result.status])
        wrong += [] if claim.holds else [f"✗  {question} {claim}."]
    return textwrap.indent("\n".join([*dict.fromkeys(aligned(rows)), *wrong]), "  ")
