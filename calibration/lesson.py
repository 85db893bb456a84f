"""Prompts a player through the classes to teach, hands-free, and asks again for what went wrong."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
from rich.console import Console

from ..recognition.features import coarse, movement
from ..streams.errors import DownbowError
from ..streams.samples import ImuSample, Input
from ..streams.takes import REST, Label
from .prompts import Prompt, follow

READY_S = 4.0
GETTING_GOING_S = 0.7  # after the bell; left out of the label
STILL_DPS = 4.0  # the slowest legato moves about twice this
MOST_TRIES = 3
IGNORE = "Do what should be ignored: turn pages, tune, walk, take a bow"


def prompt_classes(
    names: Sequence[str],
    seconds: float,
    inputs: Iterator[Input],
    console: Console,
    keep: Callable[[Input], None],
    again: Callable[[], bool],
    repeat: bool = False,
) -> Iterator[Label]:
    """Give every input to `keep`, and yield a label for each class once it has been played properly.

    A class is prompted again if the player kept still, or if `again()` says so during it or the pause that follows.
    """
    index, tries, done = 0, 0, None
    while index < len(names) or done:
        name = names[index] if index < len(names) else None
        what = "things to ignore" if name == REST else name
        coming = f"{'Again' if tries or repeat else 'Next'}: {what}" if name else "Thank you"
        *_, spoilt = _show(Prompt(coming, READY_S if name else READY_S / 2), inputs, console, keep, again)
        if done and spoilt:
            index, tries, done = index - 1, 1, None
            continue
        if done:
            yield done
            done = None
        if name is None:
            return
        prompt = Prompt(IGNORE if name == REST else f"Play {name}", seconds + GETTING_GOING_S, name)
        span, rows, spoilt = _show(prompt, inputs, console, keep, again)
        played = (
            name == REST or not rows or movement(coarse(np.array(rows[len(rows) // 2 :]), "imu"), "imu") > STILL_DPS
        )
        if played and not spoilt:
            index, tries, done = index + 1, 0, Label(span.start_s + GETTING_GOING_S, span.end_s, name)
            continue
        tries += 1
        if not spoilt:
            if tries >= MOST_TRIES:
                raise DownbowError(f"The band did not move for {name}. Check that it is on the player's bow arm.")
            console.print("The bow arm kept still. Keep playing until the time is up.")


def _show(
    prompt: Prompt, inputs: Iterator[Input], console: Console, keep: Callable[[Input], None], again: Callable[[], bool]
) -> tuple[Label, list[tuple[float, ...]], bool]:
    """The prompt's span, the IMU's rows during it, and whether it was cut short by "again"."""
    rows, span = [], Label(0.0, 0.0, "")
    for item, span in follow([prompt], inputs, console):
        keep(item)
        if isinstance(item, ImuSample):
            rows.append((*item.accel_g, *item.gyro_dps))
        if again():
            return span, rows, True
    return span, rows, False
