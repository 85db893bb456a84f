"""A live lesson at the terminal."""

import sys
import threading
from collections.abc import Callable
from pathlib import Path
from queue import SimpleQueue

from ..daemon.config.show import load_show
from ..daemon.runtime.live_lesson import give_lesson, keep_lesson, plan_lesson
from .prompt_terminal import prompting, say_how_to_use


def teach_show(
    path: Path,
    part: str | None,
    start: Path | None,
    output: Path,
    names: list[str],
    ignore: bool,
    seconds: float,
    hand: bool = False,
) -> None:
    show = load_show(path)
    config = show.parts[name := show.part_named(part)]
    plan = plan_lesson(config, start, output, names, ignore, seconds, hand)
    again = _listen_for_again()
    with prompting(path, part) as (live, terminal):
        print('Press Enter for "again": the class being played, or the one just finished, is prompted afresh.')
        lesson = give_lesson(plan, live, terminal, again)
    print(keep_lesson(lesson, output))
    if config.model and config.model.resolve() == output.resolve():
        print("A running show picks it up when it is reloaded or restarted.")
    else:
        say_how_to_use("model", output, path.parent, f"[parts.{name}] in {path}")


def _listen_for_again() -> Callable[[], bool]:
    """A line typed at the terminal, or sent by a pedal that presses Enter."""
    lines: SimpleQueue[str] = SimpleQueue()

    def listen() -> None:
        # Unbuffered, since a thread left waiting in a buffered read would hold its lock when Python exits.
        with open(sys.stdin.fileno(), "rb", buffering=0, closefd=False) as keys:
            for line in keys:
                lines.put(str(line))

    threading.Thread(target=listen, daemon=True).start()
    return lambda: not lines.empty() and bool(lines.get())
