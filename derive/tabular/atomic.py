"""Files that are written whole or not at all."""

import errno
import io
import os
import secrets
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO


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
    scratch = target.with_name(f".{secrets.token_hex(6)}{path.suffix}")
    try:
        scratch.touch(exist_ok=False)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    try:
        if target.exists():
            shutil.copymode(target, scratch)
        yield scratch
        scratch.replace(target)
    finally:
        scratch.unlink(missing_ok=True)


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


def write_text(path: str | os.PathLike[str], text: str) -> None:
    with text_output(path) as stream:
        stream.write(text)
