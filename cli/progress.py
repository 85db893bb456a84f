"""Shows how far a long job has come and how long it may still take."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.markup import escape
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn

from ..models.settings import Report

LOG_EVERY_S = 15.0


def time_left(elapsed_s: float, done: float) -> str:
    if done < 0.02 or elapsed_s < 2:
        return "estimating the time left"
    left_s = elapsed_s * (1 - done) / done
    return f"about {left_s / 60:.0f} min left" if left_s > 90 else f"about {left_s:.0f} s left"


@contextmanager
def showing_progress() -> Iterator[Report]:
    """A bar on a terminal, and a line now and then in a log. Both go to standard error.

    Work whose share of the job cannot be told reports 0, with its own count in brackets, and sets no pace.
    """
    console, started_s = Console(stderr=True), time.monotonic()
    logged = ("", started_s)
    columns = (TextColumn("{task.description}"), BarColumn(), TaskProgressColumn(), TextColumn("{task.fields[left]}"))
    with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as progress:
        task = progress.add_task("Starting", total=1.0, left="")

        def report(stage: str, done: float) -> None:
            nonlocal logged, started_s
            now_s, name = time.monotonic(), stage.partition(" (")[0]
            started_s = started_s if done else now_s
            left = time_left(now_s - started_s, done)
            progress.update(task, description=escape(stage), completed=done, left=left)
            if not console.is_terminal and (name != logged[0] or now_s - logged[1] > LOG_EVERY_S):
                logged = (name, now_s)
                console.out(f"{stage}: {done:.0%}, {left}", highlight=False)

        yield report
