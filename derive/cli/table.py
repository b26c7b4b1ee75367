"""`derive table`: verified reference values over rows of inputs."""

import signal
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

from typer import Exit, Option

from derive import limits
from derive.cli.arguments import Digits, Format, Jobs, Output, RowFormats, Seconds, chosen_format
from derive.cli.source import ModelFile, ModelText, model_text
from derive.tabular.atomic import protect, text_output

_SECONDS_BETWEEN_WRITES = 0.5
_INTERRUPTED = 130


def table(
    file: ModelFile = None,
    text: ModelText = None,
    inputs: Annotated[Path | None, Option(metavar="ROWS.csv", help="Its columns bind the model's free names.")] = None,
    grid: Annotated[list[str] | None, Option(metavar="NAME=VALUES", help="x=0.5,1,2 or x=0:1:0.1; repeatable.")] = None,
    digits: Digits = 15,
    doubles: Annotated[bool, Option("--doubles", help="An input is its nearest double, not its decimal.")] = False,
    seconds: Seconds = limits.SECONDS,
    format: Annotated[RowFormats | None, Format] = None,
    output: Output = None,
    jobs: Jobs = None,
) -> None:
    """Tabulate verified values over rows of inputs, or a grid.

    \b
    derive table -e "v ~ Gamma(a, rate=1); P(v > x)" --grid a=1,2 --grid x=0:5
    """
    from derive.tables.grid import read_axes
    from derive.tables.tabulate import empty_table, fill

    protect([file, inputs], output)
    form = chosen_format(format, output, RowFormats)
    result = empty_table(model_text(file, text), inputs, read_axes(grid or ()), digits, doubles, seconds)
    written, due = 0, time.monotonic() + _SECONDS_BETWEEN_WRITES
    with text_output(output) as stream:
        try:
            with _on_stop(signal.default_int_handler):
                for _ in fill(result, jobs, progress=True):
                    if form == "csv" and time.monotonic() > due:
                        with _uninterrupted():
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
        raise Exit(_INTERRUPTED)
    raise Exit(3 if refused else 0)


@contextmanager
def _on_stop(handler: Callable[[int, Any], object]) -> Iterator[None]:
    """Handle Ctrl-C, and the signal with which a batch system ends a job."""
    before = {number: signal.signal(number, handler) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield
    finally:
        for number, previous in before.items():
            signal.signal(number, previous)


@contextmanager
def _uninterrupted() -> Iterator[None]:
    """A stop waits for the end of the block, so that no row is half written, or written twice."""
    stops: list[int] = []
    with _on_stop(lambda number, _: stops.append(number)):
        yield
    if stops:
        raise KeyboardInterrupt
