"""How far a long job has come, on stderr. Rich is loaded only once a job has lasted long enough to need it."""

import sys
import time
from typing import TYPE_CHECKING

if TYPE_CHECKING:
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
        self._done += 1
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
