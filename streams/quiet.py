"""Keeps native libraries' notes to their own developers off the user's terminal."""

import contextlib
import os
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import IO


@contextlib.contextmanager
def quiet() -> Iterator[None]:
    """Drop what is written to standard error meanwhile. TensorFlow and LiteRT have no setting that does it."""
    with Path(os.devnull).open("wb") as nowhere, _diverted(nowhere):
        yield


@contextlib.contextmanager
def without_lines(words: bytes) -> Iterator[None]:
    """Drop only the lines that hold these words. Whatever else is written meanwhile, by any thread, follows after."""
    with contextlib.ExitStack() as stack:
        with contextlib.suppress(OSError):  # A full disk must not stop a show.
            held = stack.enter_context(tempfile.TemporaryFile())
            stack.callback(_pass_on, held, words)
            stack.enter_context(_diverted(held))
        yield


def _pass_on(held: IO[bytes], words: bytes) -> None:
    held.seek(0)
    with contextlib.suppress(OSError):
        os.write(2, b"".join(line for line in held if words not in line))


@contextlib.contextmanager
def _diverted(file: IO[bytes]) -> Iterator[None]:
    if sys.stderr is None:  # started without a terminal
        yield
        return
    sys.stderr.flush()
    terminal = os.dup(2)
    try:
        os.dup2(file.fileno(), 2)
        yield
    finally:
        os.dup2(terminal, 2)
        os.close(terminal)
