"""Logs with the accelerometer in one file and the gyro in another: finding the other file, and joining them."""

import logging
import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from ..errors import DownbowError
from ..samples import Floats
from .imu_header import WORDS, ImuSensor
from .timing import usual_step

_SENSOR_WORD = re.compile(r"(gyr(?:o(?:scope)?)?)|acc(?:el(?:erometer|eration)?)?", re.IGNORECASE)
# What else may differ between the two names: MetaWear adds each sensor's rate.
_DETAIL = re.compile(r"[\d.]+hz|linear|total|user|[\W_]")
# A longer step than this, and than a few of the usual ones, is a dropout. Nothing is made up to fill it.
_GAP_S = 0.1
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Series:
    path: Path
    time_s: Floats
    values: Floats
    """(n, 3)"""

    @cached_property
    def step_s(self) -> float:
        return usual_step(self.time_s)


def kind_in_name(path: Path) -> ImuSensor | None:
    words = list(_SENSOR_WORD.finditer(path.stem))
    return None if not words else "gyro" if any(word[1] for word in words) else "accel"


def find_partner(path: Path, wanted: ImuSensor) -> Path:
    """The file beside this one whose name differs only in the sensor."""

    def rest(each: Path) -> str:
        return _SENSOR_WORD.sub("", each.name).lower()

    others = [each for each in sorted(path.parent.iterdir()) if each != path and kind_in_name(each) == wanted]
    found = [each for each in others if rest(each) == rest(path)] or [
        each for each in others if _DETAIL.sub("", rest(each)) == _DETAIL.sub("", rest(path))
    ]
    if len(found) > 1:
        raise DownbowError(f"{path} could go with {found[0].name} or with {found[1].name}. Move one away.")
    if not found:
        remedy = "Add its columns, or name the two files alike, as in take-accelerometer.csv and take-gyro.csv."
        if words := list(_SENSOR_WORD.finditer(path.name)):
            name = path.name[: words[-1].start()] + WORDS[wanted] + path.name[words[-1].end() :]
            remedy = f"Put {name} beside it, or record again with both sensors on."
        raise DownbowError(f"{path} has no x, y and z of the {WORDS[wanted]}. {remedy}")
    return found[0]


def join(accel: Series, gyro: Series) -> tuple[Floats, Floats]:
    """Times (n,) and readings (n, 6), wherever both sensors were read.

    The times are the accelerometer's, unless the gyro is much faster.
    """
    count = min(len(accel.time_s), len(gyro.time_s))
    spare = max(len(accel.time_s), len(gyro.time_s)) - count
    # A logger may be closed between writing a packet to one file and to the other.
    if spare <= 1 and np.array_equal(accel.time_s[:count], gyro.time_s[:count]):
        return accel.time_s[:count], np.hstack([accel.values[:count], gyro.values[:count]])
    base, other = (gyro, accel) if accel.step_s > 1.5 * gyro.step_s else (accel, gyro)
    step_s = other.step_s
    after = np.searchsorted(other.time_s, base.time_s).clip(1, len(other.time_s) - 1)
    before_s, after_s = other.time_s[after - 1], other.time_s[after]
    near = np.minimum(abs(base.time_s - before_s), abs(base.time_s - after_s)) <= step_s
    between = (before_s <= base.time_s) & (base.time_s <= after_s) & (after_s - before_s <= max(_GAP_S, 3 * step_s))
    kept = near | between
    longest_s = max(len(each.time_s) * each.step_s for each in (accel, gyro))
    lost_s = longest_s - kept.sum() * base.step_s
    if lost_s > longest_s / 2 or kept.sum() < 2:
        raise DownbowError(
            f"{accel.path} runs from {accel.time_s[0]:.13g} to {accel.time_s[-1]:.13g} s and {gyro.path.name} from "
            f"{gyro.time_s[0]:.13g} to {gyro.time_s[-1]:.13g} s, so they share less than half of their time. "
            "Use the two files of one recording."
        )
    if lost_s > max(1.0, 0.05 * longest_s):
        log.warning("%s and %s: %.1f s that only one of them has are left out.", accel.path, gyro.path.name, lost_s)
    time_s = base.time_s[kept]
    filled = np.column_stack([np.interp(time_s, other.time_s, column) for column in other.values.T])
    return time_s, np.hstack([base.values[kept], filled] if base is accel else [filled, base.values[kept]])
