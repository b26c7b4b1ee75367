"""The entry point. A subcommand imports what it needs when it runs, so that `derive --help` is instant."""

import atexit
import gc
import sys
from collections.abc import Callable

import typer

from derive.cli.draws import draws
from derive.cli.examples import examples
from derive.cli.grade import grade
from derive.cli.groups import groups
from derive.cli.render import render
from derive.cli.report import report
from derive.cli.solve import solve
from derive.cli.table import table
from derive.errors import DeriveError

COMMANDS: list[Callable[..., None]] = [examples, solve, groups, report, render, table, grade, draws]

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None)
for command in COMMANDS:
    app.command()(command)


@app.callback()
def overview() -> None:
    """Derive, evaluate and verify the answers of probability models.

    Exit status: 0 all well; 1 a check of yours failed; 2 bad input; 3 a value could not be established.
    """


def main() -> None:
    # Imports make many objects and no garbage. Collecting during them, and again at exit, only costs time.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    try:
        app()
    except DeriveError as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(error.exit_status)
    except OSError as error:
        print(f"error: {error.filename or 'output'}: {error.strerror or error}", file=sys.stderr)
        sys.exit(2)
