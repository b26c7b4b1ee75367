"""Files that are written whole or not at all, and never over an input."""

import errno
import io
import itertools
import os
import shutil
import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import TextIO

from derive.errors import InputError


class Unfinished(Exception):
    """Raised while a file is written, to keep what there is without losing an older file. `kept` then says where."""

    kept: Path | None = None


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Give a scratch path, with the same suffix, that takes the place of `path` if the block ends without an error.

    A symbolic link is followed, and an existing file keeps its permissions. A device or a pipe is written directly.
    """
    path = Path(path)
    if path.is_dir():
        raise IsADirectoryError(errno.EISDIR, os.strerror(errno.EISDIR), str(path))
    if path.exists() and not path.is_file():
        yield path
        return
    target = path.resolve()
    scratch = target.with_name(f".{os.urandom(6).hex()}{path.suffix}")
    try:
        try:
            scratch.touch(exist_ok=False)
        except OSError as error:
            raise OSError(error.errno, error.strerror, str(path)) from None
        if target.exists():
            shutil.copymode(target, scratch)
        yield scratch
        scratch.replace(target)
    except Unfinished as part:
        if scratch.stat().st_size:
            part.kept = _beside(path) if target.exists() else path
            shutil.move(scratch, part.kept.resolve())
        raise
    finally:
        with suppress(OSError):  # it has been moved, or could not be made
            scratch.unlink()


def _beside(path: Path) -> Path:
    """out.partial.csv, or else the first of out.partial-2.csv and so on that is free."""
    names = (f"{path.stem}.partial{f'-{count}' if count > 1 else ''}{path.suffix}" for count in itertools.count(1))
    return next(other for other in map(path.with_name, names) if not os.path.lexists(other))


@contextmanager
def text_output(path: str | os.PathLike[str] | None) -> Iterator[TextIO]:
    """A UTF-8 stream that replaces `path`, with line ends as written; standard output for None."""
    if path is None:
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(encoding="utf-8", newline="")
        yield sys.stdout
        return
    with replacing(path) as scratch, scratch.open("w", encoding="utf-8", newline="") as stream:
        yield stream


def write_all(files: dict[Path, bytes]) -> None:
    """No file is replaced until all have been written."""
    with ExitStack() as stack:
        for path, data in files.items():
            stack.enter_context(replacing(path)).write_bytes(data)


def protect(inputs: Iterable[Path | None], *outputs: Path | None) -> None:
    """Refuse outputs that would replace an input, or each other."""
    written = [path for path in outputs if path and (path.is_file() or not path.exists())]
    if len({path.resolve() for path in written}) < len(written):
        raise InputError(f"{written[0]} is named for two outputs", mend="Give each its own name.")
    for source in inputs:
        if source and source.exists() and any(path.exists() and path.samefile(source) for path in written):
            raise InputError(f"the output would replace {source}, which is an input", mend="Give it another name.")
