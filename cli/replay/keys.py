"""Single key presses from a terminal."""

import _thread
import os
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_POLL_S = 0.025
# prompt_toolkit names these keys by their control codes.
_NAMES = {"c-m": "enter", "c-j": "enter", "c-h": "backspace", " ": "space"}


def at_a_terminal() -> bool:
    """False in a pipe, and in a background job, where reading a key would stop the process."""
    if not (sys.stdin and sys.stdin.isatty() and sys.stdout.isatty()) or os.environ.get("TERM") == "dumb":
        return False
    try:
        return sys.platform == "win32" or os.tcgetpgrp(sys.stdin.fileno()) == os.getpgrp()
    except OSError:
        return False


@contextmanager
def reading_keys(press: Callable[[str], None]) -> Iterator[None]:
    """Another thread calls `press` with each character, or with a key's name, such as "left".

    Ctrl+C interrupts as usual. Ctrl+Z is only a key, because a suspended replay would leave notes sounding.
    """
    from prompt_toolkit.input import create_input

    keyboard, closed = create_input(), threading.Event()

    def read() -> None:
        while not (closed.wait(_POLL_S) or keyboard.closed):
            # An arrow's code begins with Esc, so Esc counts as a key only when nothing has followed it.
            for each in keyboard.read_keys() or keyboard.flush_keys():
                name = getattr(each.key, "value", each.key)
                if name == "c-c":
                    _thread.interrupt_main()
                else:
                    for key in each.data if name == "<bracketed-paste>" else [name]:
                        press(_NAMES.get(key, key))

    with keyboard.raw_mode():
        thread = threading.Thread(target=read, name="keys", daemon=True)
        thread.start()
        try:
            yield
        finally:
            closed.set()
            thread.join(1.0)
