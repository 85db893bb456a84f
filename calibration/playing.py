"""Tells playing from waiting by the readings alone, for a player whom the model takes for resting.

Each sensor has a `read`, which gives a few numbers for a sample or None if it shows no player, and a `playing`, which
judges (rows, numbers) of them. A `new` class may be any large movement, while a known one must look like playing.
The limits come from simulated people and four recorded violinists: see benchmarks/bad_lessons.py.
"""

from typing import Any, Protocol

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.ndimage import maximum_filter1d, minimum_filter1d, uniform_filter1d

from ..recognition.calibration import Calibration
from ..recognition.model import Model
from ..recognition.piano.notes import STRUCK
from ..recognition.piano.picture import ELBOW, HAND, SHOULDER, WRIST, points_of
from ..recognition.piano.sound import SoundFeed
from ..recognition.strings.depth import DepthFeed
from ..streams.samples import AudioBlock, DepthFrame, Floats, ImuSample, Landmarks, Sensor
from .received import runs

RATE_HZ = 50
PAUSE_S = 1.0  # a shorter pause is part of the playing, and a shorter stretch is not taught
Mask = NDArray[np.bool_]


class Watcher(Protocol):
    def read(self, sample: Any, /) -> ArrayLike | None: ...

    def playing(self, rows: Floats, new: bool) -> Mask: ...


def over(filter1d: Any, rows: NDArray, seconds: float, mode: str = "nearest") -> NDArray:
    return filter1d(rows, round(seconds * RATE_HZ) | 1, axis=0, mode=mode)


def without_pauses(playing: Mask) -> Mask:
    return playing | over(minimum_filter1d, over(maximum_filter1d, playing, PAUSE_S), PAUSE_S)


def _range(rows: Floats, seconds: float) -> Floats:
    return over(maximum_filter1d, rows, seconds) - over(minimum_filter1d, rows, seconds)


def _rms(rows: Floats, seconds: float) -> Floats:
    return np.sqrt(np.abs(over(uniform_filter1d, (rows * rows).sum(axis=1), seconds)))


class ArmbandWatcher:
    """Bowing never pauses, as fidgeting does, and it is either quicker or wider than swaying."""

    EVEN = 0.3  # the least movement in three seconds, against the most
    LASTING = 0.5  # of eight seconds. Fidgets and page turns look like bowing for up to 0.35
    UNBROKEN_S, UNBROKEN = 6.0, 0.75  # or this share of a short label. Talking and stepping seldom keep it up so long
    QUICK_DPS = 9.0  # above 2 Hz. The gentlest recorded stroke, a col legno, has 15
    WIDE_DEG, WIDEST_DEG = 30.0, 140.0  # whole bows turn the forearm by up to 120; a walking arm swings further
    GESTURE_DPS = 35.0

    def read(self, sample: ImuSample) -> ArrayLike:
        return *sample.accel_g, *sample.gyro_dps

    def playing(self, rows: Floats, new: bool) -> Mask:
        gyro_dps = rows[:, 3:] - rows[:, 3:].mean(axis=0)
        level = _rms(gyro_dps, 0.8)
        even = over(minimum_filter1d, level, 3) > self.EVEN * over(maximum_filter1d, level, 3)
        quick = over(minimum_filter1d, _rms(gyro_dps - over(uniform_filter1d, gyro_dps, 0.5), 1), 3) > self.QUICK_DPS
        sweep_deg = np.linalg.norm(_range(np.cumsum(gyro_dps, axis=0) / RATE_HZ, 4), axis=1)
        bowing = even & (quick | (sweep_deg > self.WIDE_DEG)) & (sweep_deg < self.WIDEST_DEG)
        lasting = over(uniform_filter1d, bowing.astype(float), 8, "reflect") > self.LASTING
        bowing = without_pauses(over(maximum_filter1d, bowing & lasting, 2.5))
        for start, stop in runs(bowing):
            bowing[start:stop] = stop - start >= min(self.UNBROKEN_S * RATE_HZ, self.UNBROKEN * len(rows))
        return bowing | (new & (level > self.GESTURE_DPS))


class DepthCameraWatcher:
    BOW_MPS = 0.05
    GESTURE_SHADES = 0.2  # see `DepthFeed.movement`

    def __init__(self, model: Model, calibration: Calibration) -> None:
        self._feed = DepthFeed(calibration, "live", model.front("depth"))
        self._picture: Floats = np.empty(0)

    def read(self, frame: DepthFrame) -> ArrayLike | None:
        view, bow = self._feed.see(frame)
        if rows := self._feed.rows(frame, view, bow)[0]:
            self._picture = self._feed.coarse(rows[-1])
        speed_mps = abs(bow.speed_mps) if bow and bow.at_the_string else 0.0
        return np.append(speed_mps, self._picture) if view and self._picture.size else None

    def playing(self, rows: Floats, new: bool) -> Mask:
        bowing = over(uniform_filter1d, rows[:, 0], 1) > self.BOW_MPS
        return bowing | (new & (_range(rows[:, 1:], 1.5).max(axis=1) > self.GESTURE_SHADES))


class MicrophoneWatcher:
    SURE_NOTE = 0.75  # the note finder gives up to 0.6 for speech and for a violin
    GESTURE_SWELL = 4.0  # the loudest moment of a second, against the softest

    def __init__(self, model: Model) -> None:
        """A string player's notes are left to the model."""
        finder = model.front("sound") if model.instrument.family == "piano" else b""
        self._feed = SoundFeed(front=finder) if finder else None

    def read(self, block: AudioBlock) -> ArrayLike | None:
        note = self._feed.rows(block.pcm, block.time_s)[0][:, STRUCK].max(initial=0) if self._feed else 0.0
        return (note, block.pcm.std()) if block.pcm.any() else None

    def playing(self, rows: Floats, new: bool) -> Mask:
        (note, loudest), softest = over(maximum_filter1d, rows, 1).T, over(minimum_filter1d, rows[:, 1], 1)
        return (note > self.SURE_NOTE) | (new & (loudest > self.GESTURE_SWELL * softest))


class CameraWatcher:
    PLAYING_FOREARMS = (0.1, 0.6)  # how far the wrist travels: more than at rest, and less than to turn a page

    def read(self, frame: Landmarks) -> ArrayLike | None:
        points = points_of(frame)[:, :2]
        seen = not np.isnan(points[SHOULDER:HAND]).any()
        return (*points[WRIST], np.linalg.norm(points[WRIST] - points[ELBOW])) if seen else None

    def playing(self, rows: Floats, new: bool) -> Mask:
        travel = np.linalg.norm(_range(over(uniform_filter1d, rows[:, :2], 0.3), 1.5), axis=1)
        least, most = np.multiply(self.PLAYING_FOREARMS, np.median(rows[:, 2]))
        return (travel > least) & (new | (travel < most))


class HandWatcher:
    """A shape is held, so a hand in view is all that it takes."""

    def read(self, frame: Landmarks) -> ArrayLike | None:
        return None if np.isnan(frame.hand).any() else (0.0,)

    def playing(self, rows: Floats, new: bool) -> Mask:
        return np.ones(len(rows), bool)


def watcher_for(sensor: Sensor, model: Model, calibration: Calibration, hand: bool) -> Watcher:
    if sensor == "depth":
        return DepthCameraWatcher(model, calibration)
    if sensor == "camera":
        return HandWatcher() if hand else CameraWatcher()
    return ArmbandWatcher() if sensor == "imu" else MicrophoneWatcher(model)
