"""What every command owes to the system around it: signals, pipes, and the encoding of its output."""

import io
import os
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NoReturn, TextIO

from derive.tabular.atomic import Unfinished, text_output

INTERRUPTED = 130
_CLOSED_PIPE = 141  # what a shell reports for a program that SIGPIPE ended
# Ctrl-C, a batch system's request to end, and a terminal that has closed.
_STOPS = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]


@contextmanager
def as_a_process() -> Iterator[None]:
    """Every stop unwinds the command as Ctrl-C does, which ends its workers and removes its scratch files."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="surrogateescape")
    with exit_statuses(), _on_stop(_interrupt):
        try:
            yield
        except SystemExit:
            sys.stdout.flush()  # here, where a failure can still be given its status
            raise


@contextmanager
def exit_statuses() -> Iterator[None]:
    """An interruption, or a failure of the system, ends the command with a status of its own."""
    try:
        yield
    except KeyboardInterrupt:
        sys.exit(INTERRUPTED)
    except BrokenPipeError:
        _leave(_CLOSED_PIPE)
    except OSError as error:
        print(f"error: {error.filename or 'output'}: {error.strerror or error}", file=sys.stderr)
        _leave(2)


@contextmanager
def partial_output(path: Path | None, finished: Callable[[], bool]) -> Iterator[TextIO]:
    """As `text_output`, but what is not `finished` at the end of the block never replaces an older file."""
    try:
        with text_output(path) as stream:
            yield stream
            if not finished():
                raise Unfinished
    except Unfinished as part:
        if part.kept not in (None, path):
            print(f"{path} was left as it was. The finished part is in {part.kept}.", file=sys.stderr)


@contextmanager
def uninterrupted() -> Iterator[None]:
    """A stop waits for the end of the block."""
    stops: list[int] = []
    with _on_stop(lambda number, _: stops.append(number)):
        yield
    if stops:
        signal.raise_signal(stops[0])


@contextmanager
def _on_stop(handler: Callable[[int, Any], object]) -> Iterator[None]:
    """A signal that is being ignored, as under `nohup`, stays so."""
    heeded = [number for number in _STOPS if signal.getsignal(number) != signal.SIG_IGN]
    before = {number: signal.signal(number, handler) for number in heeded}
    try:
        yield
    finally:
        for number, previous in before.items():
            if signal.getsignal(number) == handler:
                signal.signal(number, previous)


def _interrupt(number: int, frame: Any) -> None:
    if number != signal.SIGINT:  # `timeout` sends its signal twice, and the second must not cut the tidying short
        signal.signal(number, lambda *_: None)
    raise KeyboardInterrupt


def _leave(status: int) -> NoReturn:
    """Python flushes the streams once more at exit, and would complain of one that cannot be written."""
    for stream in filter(None, (sys.__stdout__, sys.__stderr__)):
        try:
            stream.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
    sys.exit(status)
