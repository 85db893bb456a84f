"""Follows one player's bow with whichever sensor is there, the armband by preference."""

from ...streams.samples import ImuSample, Sensor
from ..calibration import Calibration
from ..player import PlayerView
from .band import Band
from .direction import Direction
from .meters import SILENCE, Message, Meters
from .motion import Motion

WEAKEST = 0.02  # a receiver may take a strength of 0 for a release


class BowFollower:
    """`playing` is the networks' verdict, which is only a hint here. Gyro bias has already been removed."""

    def __init__(self, calibration: Calibration) -> None:
        self._calibration = calibration
        self._direction = Direction(calibration)
        self._band: Band | None = None
        self._meters = Meters()

    def imu(self, sample: ImuSample, playing: bool) -> list[Message]:
        if self._band is None:
            self._band = Band(self._direction, self._calibration.reversed, sample.time_s)
        return self._report(sample.time_s, self._band.push(sample, playing))

    def depth(self, view: PlayerView | None, time_s: float, playing: bool, imu_alive: bool) -> list[Message]:
        return []

    def lost(self, sensor: Sensor) -> list[Message]:
        self._band = None
        self._meters = Meters()
        return list(SILENCE)

    def _report(self, time_s: float, motion: Motion) -> list[Message]:
        messages: list[Message] = []
        if motion.change:
            self._meters.stroke(time_s)
            messages.append(("down" if motion.change > 0 else "up", max(WEAKEST, min(1.0, motion.strength))))
        return messages + self._meters.read(time_s, motion.speed, motion.effort, motion.bowing)
