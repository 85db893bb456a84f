"""Single key presses from a terminal."""

import codecs
import os
import re
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_POLL_S = 0.05
_KEY = re.compile(
    r"\x1b[\[O][\d;]*[@-~]|[\x00\xe0][HPKMG]|." if sys.platform == "win32" else r"\x1b[\[O][\d;]*[@-~]|.", re.S
)
_NAMES = {"\r": "enter", "\n": "enter", "\x1b": "escape", "\x7f": "backspace", "\b": "backspace", " ": "space"}
for _name, _ansi, _windows in zip(("up", "down", "right", "left", "home"), "ABCDH", "HPMKG", strict=True):
    _NAMES |= dict.fromkeys((f"\x1b[{_ansi}", f"\x1bO{_ansi}", f"\x00{_windows}", f"\xe0{_windows}"), _name)
_NAMES["\x1b[1~"] = "home"


def at_a_terminal() -> bool:
    """Not in a pipe, and not in the background, where to read a key would stop the process."""
    if not (sys.stdin and sys.stdin.isatty() and sys.stdout.isatty()) or os.environ.get("TERM") == "dumb":
        return False
    try:
        return sys.platform == "win32" or os.tcgetpgrp(sys.stdin.fileno()) == os.getpgrp()
    except OSError:
        return False


def keys_in(text: str) -> list[str]:
    """Characters as they are, and other keys by name."""
    return [_NAMES.get(key, key) for key in (found[0] for found in _KEY.finditer(text))]


@contextmanager
def listening(press: Callable[[str], None]) -> Iterator[None]:
    """`press` is called from a thread of its own."""
    closed = threading.Event()

    def listen(read: Callable[[], str]) -> None:
        while not closed.is_set():
            for key in keys_in(read()):
                press(key)

    with _unbuffered() as read:
        thread = threading.Thread(target=listen, args=(read,), name="keys", daemon=True)
        thread.start()
        try:
            yield
        finally:
            closed.set()
            thread.join(1.0)


if sys.platform == "win32":
    import msvcrt

    @contextmanager
    def _unbuffered() -> Iterator[Callable[[], str]]:
        def read() -> str:
            time.sleep(_POLL_S)
            text = ""
            while msvcrt.kbhit() or text.endswith(("\x00", "\xe0")):
                text += msvcrt.getwch()
            return text

        yield read

else:
    import select
    import termios
    import tty
    from contextlib import suppress

    @contextmanager
    def _unbuffered() -> Iterator[Callable[[], str]]:
        keyboard, decoder = sys.stdin.fileno(), codecs.getincrementaldecoder(sys.stdin.encoding)("ignore")

        def read() -> str:
            with suppress(OSError):
                if select.select([keyboard], [], [], _POLL_S)[0] and (typed := os.read(keyboard, 1024)):
                    return decoder.decode(typed)
            time.sleep(0.01)  # A terminal that has been closed is always ready.
            return ""

        before = termios.tcgetattr(keyboard)
        try:
            tty.setcbreak(keyboard)
            mode = termios.tcgetattr(keyboard)
            mode[6][termios.VSUSP] = os.fpathconf(keyboard, "PC_VDISABLE")  # Ctrl+Z would leave notes sounding.
            termios.tcsetattr(keyboard, termios.TCSANOW, mode)
            yield read
        finally:
            with suppress(termios.error):
                termios.tcsetattr(keyboard, termios.TCSAFLUSH, before)
