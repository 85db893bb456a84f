"""Prompts a player through the classes to teach, hands-free, and asks again for what went wrong."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from ..recognition.features import coarse, movement
from ..recognition.piano.sound import steady
from ..streams.errors import DownbowError
from ..streams.samples import AudioBlock, ImuSample, Input
from ..streams.takes import REST, Label
from .prompts import Prompt, Screen, follow

READY_S = 4.0
GETTING_GOING_S = 0.7  # after the bell; left out of the label
STILL_DPS = 4.0  # the slowest legato moves about twice this
MOST_TRIES = 3
IGNORE = "Do what should be ignored: turn pages, tune, walk, take a bow"


def prompt_classes(
    names: Sequence[str],
    seconds: float,
    inputs: Iterator[Input],
    console: Screen,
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
        span, samples, spoilt = _show(prompt, inputs, console, keep, again)
        played = name == REST or _played(samples[len(samples) // 2 :])
        if played and not spoilt:
            index, tries, done = index + 1, 0, Label(span.start_s + GETTING_GOING_S, span.end_s, name)
            continue
        tries += 1
        if not spoilt:
            piano = isinstance(samples[-1], AudioBlock)
            if tries >= MOST_TRIES and piano:
                raise DownbowError(f"No playing was heard for {name}. Check that the microphone is on, and near.")
            if tries >= MOST_TRIES:
                raise DownbowError(f"The band did not move for {name}. Check that it is on the player's bow arm.")
            missed = "No playing was heard." if piano else "The bow arm kept still."
            console.print(f"{missed} Keep playing until the time is up.")


def _played(samples: Sequence[ImuSample | AudioBlock]) -> bool:
    """Without an armband or a microphone, the player is taken at their word."""
    if blocks := [each.pcm for each in samples if isinstance(each, AudioBlock)]:
        return not steady(np.concatenate(blocks))
    rows = [(*each.accel_g, *each.gyro_dps) for each in samples if isinstance(each, ImuSample)]
    return not rows or bool(movement(coarse(np.array(rows), "imu"), "imu") > STILL_DPS)


def _show(
    prompt: Prompt, inputs: Iterator[Input], console: Screen, keep: Callable[[Input], None], again: Callable[[], bool]
) -> tuple[Label, list[ImuSample | AudioBlock], bool]:
    """The prompt's span, the IMU's samples or the sound during it, and whether it was cut short by "again"."""
    samples, span = [], Label(0.0, 0.0, "")
    for item, span in follow([prompt], inputs, console):
        keep(item)
        if isinstance(item, ImuSample | AudioBlock):
            samples.append(item)
        if again():
            return span, samples, True
    return span, samples, False
