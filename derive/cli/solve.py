"""`derive solve`."""

import json
import sys
from enum import StrEnum
from typing import Annotated

import typer

from derive import limits
from derive.cli.source import ModelFile, ModelText, model_text
from derive.errors import InputError, NotEstablished


class Style(StrEnum):
    text = "text"
    json = "json"
    markdown = "markdown"
    latex = "latex"


def solve(
    file: ModelFile = None,
    text: ModelText = None,
    digits: Annotated[int, typer.Option(help="Significant digits.")] = 15,
    steps: Annotated[bool, typer.Option("--steps", help="Show the derivation.")] = False,
    style: Annotated[Style, typer.Option("--format")] = Style.text,
    seconds: Annotated[float, typer.Option(min=0, help="The time allowed for one question.")] = limits.SECONDS,
) -> None:
    """Answer a model's questions."""
    from derive.language.parser import parse

    limits.check_digits(digits)
    model = parse(model_text(file, text))
    if not model.asks:
        raise InputError("the model asks no question", mend="Add a line such as mean(x).")

    from derive.engine import formats
    from derive.engine.solving import Solver

    write = {Style.text: formats.as_text, Style.markdown: formats.as_markdown, Style.latex: formats.as_latex}.get(style)
    solver, results, status = Solver(model, seconds=seconds), [], 0
    for ask in model.asks:
        try:
            results.append(result := solver.solve(ask, digits))
        except NotEstablished as error:  # the other questions may still have answers
            print(f"error: {error}", file=sys.stderr)
            status = error.exit_status
            continue
        if write:
            print(write(result, steps), flush=True)
    if not write:
        print(json.dumps([result.to_dict() for result in results], indent=2, ensure_ascii=False))
    raise typer.Exit(status or int(any(result.claim and not result.claim.holds for result in results)))
