"""Hands-free prompts with a countdown, for a player who is holding a violin and standing some way off."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Protocol

from ..streams.errors import DownbowError
from ..streams.samples import DepthFrame, ImuSample, Input
from ..streams.takes import Label

MOST_TRIES = 3
REDRAW_S = 0.1


@dataclass(frozen=True, slots=True)
class Prompt:
    text: str
    seconds: float
    label: str = ""
    """What the player is asked to play. Without one, the prompt is a pause."""
    reason: str = ""
    """Why something is asked for again."""


class Prompter(Protocol):
    def prompt(self, prompt: Prompt, start_s: float, left_s: float) -> None:
        """Called ten times a second while a prompt shows, and with no time left once it is over."""


def follow(prompts: Iterable[Prompt], inputs: Iterator[Input], prompter: Prompter) -> Iterator[tuple[Input, Label]]:
    """Show each prompt in turn, and yield each input with the span and label of the prompt that was showing.

    The inputs are the clock, so a live source must send ticks while its sensors are silent.
    """
    for prompt in prompts:
        span, drawn_s = None, -math.inf
        for item in inputs:
            now_s = item.arrival_s if isinstance(item, ImuSample | DepthFrame) else item.time_s
            span = span or Label(now_s, now_s + prompt.seconds, prompt.label)
            if now_s - drawn_s >= REDRAW_S or now_s >= span.end_s:
                drawn_s = now_s
                prompter.prompt(prompt, span.start_s, max(0.0, span.end_s - now_s))
            yield item, span
            if now_s >= span.end_s:
                break
        else:
            raise DownbowError("The sensors stopped before the last prompt. Run `downbow check`, then try again.")
