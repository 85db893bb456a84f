"""Hands-free prompts with a countdown, for a player who is holding a violin and standing some way off."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from rich.align import Align
from rich.console import Console, Group
from rich.live import Live
from rich.panel import Panel
from rich.progress_bar import ProgressBar
from rich.text import Text

from ..streams.errors import DownbowError
from ..streams.samples import DepthFrame, ImuSample, Input
from ..streams.takes import Label

REDRAW_S = 0.1


@dataclass(frozen=True, slots=True)
class Prompt:
    text: str
    seconds: float
    label: str = ""
    """What the player is asked to play. Without one, the prompt is a pause."""


def follow(prompts: Iterable[Prompt], inputs: Iterator[Input], console: Console) -> Iterator[tuple[Input, Label]]:
    """Show each prompt in turn, and yield each input with the span and label of the prompt that was showing.

    The inputs are the clock, so a live source must send ticks while its sensors are silent. A terminal gets a
    coloured panel and a bell for each thing to play; anything else gets one line a prompt.
    """
    with Live(console=console, auto_refresh=False, transient=True) as live:
        for prompt in prompts:
            span, drawn_s = None, -math.inf
            if not console.is_terminal:
                console.print(Text(f"{prompt.text} ({prompt.seconds:g} s)"), soft_wrap=True)
            elif prompt.label:
                console.bell()
            for item in inputs:
                now_s = item.arrival_s if isinstance(item, ImuSample | DepthFrame) else item.time_s
                span = span or Label(now_s, now_s + prompt.seconds, prompt.label)
                if console.is_terminal and now_s - drawn_s >= REDRAW_S:
                    drawn_s = now_s
                    live.update(_panel(prompt, span.end_s - now_s), refresh=True)
                yield item, span
                if now_s >= span.end_s:
                    break
            else:
                raise DownbowError("The sensors stopped before the last prompt. Run `downbow check`, then try again.")


def _panel(prompt: Prompt, left_s: float) -> Panel:
    colour = "green" if prompt.label else "yellow"
    lines = Group(
        Align.center(Text(prompt.text, style=f"bold {colour}")),
        Align.center(Text(f"\n{max(1, math.ceil(left_s))}\n", style="bold")),
        ProgressBar(total=prompt.seconds, completed=prompt.seconds - left_s, complete_style=colour),
    )
    # A thick frame of colour can be read from across a stage, where the words cannot.
    return Panel(Panel(lines, padding=(1, 2), style="on default"), padding=(2, 6), style=f"on {colour}")
