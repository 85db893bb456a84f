"""Prompts in a terminal."""

import json
import math
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from rich.align import Align
from rich.console import Console, Group
from rich.live import Live
from rich.panel import Panel
from rich.progress_bar import ProgressBar
from rich.text import Text

from ..calibration.prompts import Prompt, Prompter
from ..daemon.runtime.part_capture import LivePart, open_part


class PromptTerminal(Live):
    """A terminal gets a coloured panel and a bell for each thing to play; anything else gets one line a prompt."""

    def __init__(self, console: Console | None = None) -> None:
        super().__init__(console=console or Console(), auto_refresh=False, transient=True)
        self._showing: tuple[Prompt, float] | None = None

    def prompt(self, prompt: Prompt, start_s: float, left_s: float) -> None:
        new, self._showing = self._showing != (prompt, start_s), (prompt, start_s)
        if new and prompt.reason:
            self.console.print(Text(prompt.reason), soft_wrap=True)
        if self.console.is_terminal:
            if new and prompt.label:
                self.console.bell()
            self.update(_panel(prompt, left_s), refresh=True)
        elif new:
            self.console.print(Text(f"{prompt.text} ({prompt.seconds:g} s)"), soft_wrap=True)


def _panel(prompt: Prompt, left_s: float) -> Panel:
    colour = "green" if prompt.label else "yellow"
    lines = Group(
        Align.center(Text(prompt.text, style=f"bold {colour}")),
        Align.center(Text(f"\n{max(1, math.ceil(left_s))}\n", style="bold")),
        ProgressBar(total=prompt.seconds, completed=prompt.seconds - left_s, complete_style=colour),
    )
    # A thick frame of colour can be read from across a stage, where the words cannot.
    return Panel(Panel(lines, padding=(1, 2), style="on default"), padding=(2, 6), style=f"on {colour}")


def say_how_to_use(key: str, target: Path, folder: Path | None, where: str) -> None:
    """`folder` is the show's."""
    path = target.resolve()
    if folder and path.is_relative_to(folder.resolve()):
        path = path.relative_to(folder.resolve())
    print(f"To use it, add this to {where}:\n  {key} = {json.dumps(path.as_posix(), ensure_ascii=False)}")


@contextmanager
def prompting(show: Path, part: str | None) -> Iterator[tuple[LivePart, Prompter]]:
    with open_part(show, part) as live:
        if live.troubles:
            print(f"Going on without a sensor. {live.troubles}")
        with PromptTerminal() as terminal:
            yield live, terminal
