"""The entry point. A subcommand imports what it needs when it runs, so that `derive --help` is instant."""

import atexit
import gc
import sys

import click

from derive.cli.draws import draws
from derive.cli.examples import examples
from derive.cli.grade import grade
from derive.cli.groups import groups
from derive.cli.process import as_a_process, exit_statuses
from derive.cli.render import render
from derive.cli.report import report
from derive.cli.solve import solve
from derive.cli.table import table
from derive.errors import DeriveError


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        """In the order in which a newcomer needs them."""
        return list(self.commands)

    # Click would give Ctrl-C and a closed pipe the status 1, which says that a check failed.
    make_context = exit_statuses()(click.Group.make_context)
    invoke = exit_statuses()(click.Group.invoke)


@click.group(
    cls=_Commands,
    commands=[solve, report, render, groups, table, grade, draws, examples],
    context_settings={"help_option_names": ["-h", "--help"], "show_default": True},
)
@click.version_option(package_name="derive-verify", message="%(package)s %(version)s", help="Show the version.")
def app() -> None:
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
