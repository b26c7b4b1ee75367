"""The entry point. A subcommand imports what it needs when it runs, so that `derive --help` is instant."""

import atexit
import gc
import sys
from collections.abc import Callable
from typing import Annotated

import typer

from derive.cli.draws import draws
from derive.cli.examples import examples
from derive.cli.grade import grade
from derive.cli.groups import groups
from derive.cli.process import as_a_process
from derive.cli.render import render
from derive.cli.report import report
from derive.cli.solve import solve
from derive.cli.table import table
from derive.errors import DeriveError

COMMANDS: list[Callable[..., None]] = [solve, report, render, groups, table, grade, draws, examples]

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in COMMANDS:
    app.command()(command)


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print("derive-verify", version("derive-verify"))
        raise typer.Exit


@app.callback()
def overview(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Show the version.")] = False,
) -> None:
    """Derive, evaluate and verify the answers of probability models.

    \b
    To begin:  derive solve --steps -e "x ~ Normal(0, 1); P(x > 1.96)"

    Exit status: 0 all well; 1 a check of yours failed; 2 bad input; 3 a value could not be established.
    """


def main() -> None:
    # Imports make many objects and no garbage. Collecting during them, and again at exit, only costs time.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    with as_a_process():
        try:
            app()
        except DeriveError as error:
            print(f"error: {error}", file=sys.stderr)
            sys.exit(error.exit_status)
