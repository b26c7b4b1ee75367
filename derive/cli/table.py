"""`derive table`: verified reference values over rows of inputs."""

import sys
import time
from contextlib import closing
from pathlib import Path

import click
from click import option

from derive.cli import arguments
from derive.cli.arguments import PATH, ROW_FORMATS, chosen_format
from derive.cli.process import INTERRUPTED, partial_output, uninterrupted
from derive.cli.source import model_text
from derive.tabular.atomic import protect

_SECONDS_BETWEEN_WRITES = 0.5


@click.command()
@arguments.model
@option("--inputs", type=PATH, metavar="ROWS.csv", help="Its columns bind the model's free names.")
@option("--grid", multiple=True, metavar="NAME=VALUES", help="x=0.5,1,2 or x=0:1:0.1; repeatable.")
@option("--search", multiple=True, metavar="NAME=LOW:HIGH", help="Draw hard doubles from this range; repeatable.")
@option("--rows", type=int, metavar="N", help="The rows that --search draws.  [default: 1000]")
@option("--seed", default=0, metavar="N", help="Another seed draws other rows.")
@arguments.digits()
@option("--doubles", is_flag=True, help="An input is its nearest double, not its decimal.")
@option("--seconds", type=float, metavar="S", help="The time for one value.  [default: 60; with --search, 1]")
@arguments.format_among(ROW_FORMATS)
@arguments.output
@arguments.jobs
def table(
    file: Path | None,
    text: str | None,
    data: Path | None,
    inputs: Path | None,
    grid: tuple[str, ...],
    search: tuple[str, ...],
    rows: int | None,
    seed: int,
    digits: int,
    doubles: bool,
    seconds: float | None,
    format: str | None,
    output: Path | None,
    jobs: int | None,
) -> None:
    """Tabulate verified values over rows of inputs, or a grid.

    \b
    derive table -e "v ~ Gamma(a, rate=1); P(v > x)" --grid a=1,2 --grid x=0:5
    """
    from derive.tables.grid import read_axes
    from derive.tables.tabulate import prepare

    protect([file, data, inputs], output)
    form = chosen_format(format, output, ROW_FORMATS)
    axes, ranges = read_axes(grid), read_axes(search, "--search")
    result, fill = prepare(model_text(file, text), inputs, axes, ranges, rows, seed, digits, doubles, seconds, data)
    written, due = 0, time.monotonic() + _SECONDS_BETWEEN_WRITES
    with partial_output(output, finished=lambda: result.finished) as stream:
        try:
            # Rows that stream to a terminal show their own progress, and a bar would be drawn over them.
            with closing(fill(jobs, not (form == "csv" and stream.isatty()))) as filling:
                for _ in filling:
                    if form == "csv" and time.monotonic() > due:
                        with uninterrupted():  # so that no row is half written, or written twice
                            result.write_csv(stream, written)
                            written, due = len(result.rows), time.monotonic() + _SECONDS_BETWEEN_WRITES
        except KeyboardInterrupt:
            if not result.rows:
                raise
        if form == "csv":
            result.write_csv(stream, written)
        else:
            print(result.to_json() if form == "json" else result.text(), file=stream)
    count = result.inputs.count
    if refused := result.refused:
        first = f"row {refused[0] + 1} is {result['status'][refused[0]]}"
        print(f"Values are missing in {len(refused):,} of {count:,} rows; {first}", file=sys.stderr)
    if not result.finished:
        print(f"Interrupted: the first {len(result.rows):,} of {count:,} rows were written.", file=sys.stderr)
        sys.exit(INTERRUPTED)
    sys.exit(3 if refused else 0)
