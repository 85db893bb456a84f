"""The calibration exercise, and whether the player did as asked."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from ..streams.errors import DownbowError
from ..streams.samples import Floats
from ..streams.takes import Label
from .prompts import Prompt
from .received import GAP_S

DOWN = "down"
DOWN_BOWS, LEAST_DOWN_BOWS = 4, 3
STROKE_S = 1.25
PLAYING_S = 2 * DOWN_BOWS * STROKE_S
REACTION_S = 0.3
LONGER_PAUSE_S = 0.6  # tells raising the bow, and waiting, from a first stroke


@dataclass(frozen=True, slots=True)
class Stroke:
    start_s: float
    end_s: float
    sweep: float
    """Signed, in the unit of the speed that it was found in, times seconds."""


def exercise(wait_s: float, reason: str = "") -> list[Prompt]:
    text = f"{'Again' if reason else 'Take your place'}. You will play four long down bows on the A string"
    prompts = [Prompt(text, wait_s, reason=reason)] if wait_s else []
    prompts.append(Prompt("Set the bow near the frog and keep still", 4.0))
    for count in range(1, DOWN_BOWS + 1):
        prompts += [Prompt(f"DOWN BOW, {count} of {DOWN_BOWS}", STROKE_S, DOWN), Prompt("Back to the frog", STROKE_S)]
    return prompts


def find_strokes(time_s: Floats, speed: Floats, floor: float, least_sweep: float) -> list[Stroke]:
    """Runs of one sign, leaving out the slow and the short. A hesitation does not split a stroke."""
    way = np.sign(speed) * (np.abs(speed) > floor)
    travel = speed * np.minimum(np.diff(time_s, prepend=time_s[:1]), GAP_S)  # Nothing is known of a dropout.
    strokes: list[Stroke] = []
    for run in np.split(np.arange(len(way)), np.flatnonzero(np.diff(way)) + 1):
        sweep = float(travel[run].sum())
        if not len(run) or not way[run[0]] or abs(sweep) < least_sweep / 4:
            continue
        start_s = float(time_s[run[0]])
        if strokes and strokes[-1].sweep * sweep > 0:
            before = strokes.pop()
            start_s, sweep = before.start_s, before.sweep + sweep
        strokes.append(Stroke(start_s, float(time_s[run[-1]]), sweep))
    # Settling the bow on the string is no stroke, however it compares with the floor.
    longest = max((abs(stroke.sweep) for stroke in strokes), default=0.0)
    return [stroke for stroke in strokes if abs(stroke.sweep) >= max(least_sweep, longest / 3)]


def down_sign(strokes: Sequence[Stroke], prompted: Sequence[Label]) -> int:
    """The sign of an armband's sweeps that are down bows. The first stroke from a set bow is one."""
    sign = 1 if strokes and strokes[0].sweep > 0 else -1
    require_down_bows(strokes, [sign], prompted, "armband")
    if not prompted:
        pauses_s = [after.start_s - before.end_s for before, after in pairwise(strokes)]
        if pauses_s[0] > max(pauses_s[1:]) + LONGER_PAUSE_S:
            raise DownbowError(
                "The first movement stands apart from the strokes, so it may not be a down bow. "
                "Set the bow near the frog, keep still for two seconds, and play without stopping."
            )
    return sign


def require_down_bows(strokes: Sequence[Stroke], signs: Sequence[int], prompted: Sequence[Label], sensor: str) -> None:
    """For one of the signs, there must be enough strokes, and they must answer the prompts if there were any."""
    choices = [[stroke for stroke in strokes if stroke.sweep * sign > 0] for sign in signs]
    if (most := max(map(len, choices))) < LEAST_DOWN_BOWS:
        raise DownbowError(
            f"The {sensor} showed {most} of the {LEAST_DOWN_BOWS} down bows that calibration needs. "
            "Check that it follows this player's bow arm, and use at least half of the bow."
        )
    if prompted and not any(_keep_time(down_bows, prompted) for down_bows in choices):
        raise DownbowError(
            "The strokes did not keep time with the prompts, so down bows cannot be told from the way back. "
            "Play one down bow at each DOWN BOW, and return to the frog in between."
        )


def _keep_time(down_bows: Sequence[Stroke], prompted: Sequence[Label]) -> bool:
    middles_s = [(stroke.start_s + stroke.end_s) / 2 - REACTION_S for stroke in down_bows]
    answered = sum(any(ask.start_s <= middle_s <= ask.end_s for middle_s in middles_s) for ask in prompted)
    return answered >= LEAST_DOWN_BOWS and len(down_bows) <= len(prompted) + 1
