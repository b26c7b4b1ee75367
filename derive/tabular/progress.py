"""How far a long job has come, on stderr. Rich is loaded only once a job has lasted long enough to need it."""

import sys
import threading
import time
from typing import TYPE_CHECKING, Self, TextIO

if TYPE_CHECKING:
    import rich.live
    import rich.progress

_QUIET_SECONDS = 2.0
_SECONDS_ON_A_TERMINAL, _SECONDS_IN_A_LOG = 0.2, 10.0  # between reports


class Progress:
    """A bar on a terminal, and a line now and then in a log. `noun` names the items; without it nothing is shown."""

    def __init__(self, noun: str | None, total: int) -> None:
        self._noun, self._total, self._done = noun, total, 0
        self._due = time.monotonic() + _QUIET_SECONDS
        self._display: rich.progress.Progress | None = None

    def advance(self) -> None:
        self.reach(self._done + 1)

    def reach(self, done: int) -> None:
        self._done = done
        if self._noun is None or self._done == self._total or (now := time.monotonic()) < self._due:
            return
        display = self._display or self._start(self._noun)
        display.update(display.task_ids[0], completed=self._done, refresh=display.console.is_interactive)
        if display.console.is_interactive:
            self._due = now + _SECONDS_ON_A_TERMINAL
        else:
            display.console.print(display)
            self._due = now + _SECONDS_IN_A_LOG

    def close(self) -> None:
        if self._display and self._display.console.is_interactive:
            self._display.stop()

    def _start(self, noun: str) -> "rich.progress.Progress":
        from rich import progress
        from rich.console import Console

        console = Console(file=sys.stderr)
        self._display = display = progress.Progress(
            *([progress.BarColumn()] if console.is_interactive else []),
            "{task.completed:,} of {task.total:,} {task.description}, time left",
            progress.TimeRemainingColumn(),
            console=console,
            auto_refresh=False,
            transient=True,
            redirect_stdout=False,
            redirect_stderr=False,
        )
        display.add_task(noun, total=self._total)
        if console.is_interactive:
            display.start()
        return display


class Activity:
    """What is being done and for how long, on a terminal only. One step may be long, so a thread keeps the time."""

    def __init__(self, doing: str = "", shown: bool = True) -> None:
        self._doing, self._shown, self._start = doing, shown, time.monotonic()
        self._ended, self._screen = threading.Event(), threading.Lock()
        self._clock = threading.Thread(target=self._show, daemon=True)
        self._display: rich.live.Live | None = None

    def __enter__(self) -> Self:
        if self._shown and sys.stderr and sys.stderr.isatty():
            self._clock.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._ended.set()
        if self._clock.is_alive():
            self._clock.join()
        self._erase()

    def now(self, doing: str, done: int = 0, total: int = 1) -> None:
        self._doing = f"{done + 1:,} of {total:,}: " * (total > 1) + " ".join(doing.split())

    def print(self, text: str, stream: TextIO) -> None:
        with self._screen:
            if stream.isatty():
                self._erase()
            print(text, file=stream, flush=True)

    def _erase(self) -> None:
        if self._display:
            self._display.stop()
            self._display = None

    def _show(self) -> None:
        if self._ended.wait(_QUIET_SECONDS):
            return
        from rich.console import Console
        from rich.live import Live
        from rich.text import Text

        console = Console(file=sys.stderr)
        while console.is_interactive and not self._ended.wait(_SECONDS_ON_A_TERMINAL):
            line = Text(f"{time.monotonic() - self._start:.0f} s  {self._doing}", no_wrap=True, overflow="ellipsis")
            with self._screen:
                self._display = self._display or Live(
                    console=console, auto_refresh=False, transient=True, redirect_stdout=False, redirect_stderr=False
                )
                self._display.start()
                self._display.update(line, refresh=True)
