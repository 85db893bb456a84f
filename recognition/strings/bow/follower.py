"""Follows one player's bow with whichever sensor is there: the armband, or else depth, or else the camera."""

import math
from collections import deque

from ....streams.liveness import LOST_AFTER_S
from ....streams.samples import DEPTH_RATE_HZ, ImuSample, Sensor
from ...calibration import Calibration
from ...front_end import SignalValue
from ...profile import VIOLIN_PROFILE, Profile
from ..signals import DOWN, ENERGY, UP
from .band import ImuStrokes
from .depth_bow_speed import BowReading
from .depth_strokes import DepthStrokes, speed_history
from .direction import Direction
from .history import across
from .meters import SILENCE, Meters
from .motion import AT_REST, Motion
from .weights import load_layers

WEAKEST = 0.02  # a receiver may take a strength of 0 for a release
# Two sensors notice one bow change within this time of each other.
SAME_CHANGE_S = 0.3


class BowFollower:
    """`playing` is the networks' verdict, which is only a hint here. Gyro bias has already been removed."""

    def __init__(self, calibration: Calibration, profile: Profile = VIOLIN_PROFILE) -> None:
        for name in ("onset", "flutter", "strokes"):
            load_layers(name)  # now, so that no sample waits for the disk
        self._calibration, self._profile = calibration, profile
        self._direction = Direction(calibration)
        self._meters = Meters()
        self._band: ImuStrokes | None = None
        self._depth_strokes: DepthStrokes | None = None
        self._speeds_mps = speed_history()
        self._cameras_alive: set[Sensor] = set()
        self._changed_by, self._changed_s = "", -math.inf
        self._samples: deque[ImuSample] = deque(maxlen=32)

    def imu(self, sample: ImuSample, playing: bool) -> list[SignalValue]:
        last = self._samples[-1] if self._samples else None
        self._samples.append(sample)
        if self._band is None and last and (sample.accel_g, sample.gyro_dps) == (last.accel_g, last.gyro_dps):
            return [] if self._cameras_alive else [(ENERGY, 0.0)]  # still frozen
        if self._band is None or (last and sample.time_s - last.time_s > LOST_AFTER_S + 0.1):
            self._band, self._depth_strokes = (
                ImuStrokes(self._direction, self._calibration.reversed, self._profile, sample.time_s),
                None,
            )
        return self._report("imu", sample.time_s, self._band.push(sample, playing))

    def depth(self, bow: BowReading | None, time_s: float, playing: bool, imu_alive: bool) -> list[SignalValue]:
        self._cameras_alive.add("depth")
        if bow:
            self._speeds_mps.append(bow.speed_mps)
        else:
            self._speeds_mps = speed_history()
        if bow and not imu_alive:
            self._depth_strokes = self._depth_strokes or DepthStrokes(self._speeds_mps)
            return self._report("depth", time_s, self._depth_strokes.push(bow, time_s, playing))
        self._depth_strokes = None
        if not imu_alive:
            return [] if "camera" in self._cameras_alive else self._report("depth", time_s, AT_REST)
        if bow and bow.at_the_string and self._direction.needs_depth and self._band and self._band.in_long_strokes:
            between_frames_s = time_s - 0.5 / DEPTH_RATE_HZ
            nearest = min(self._samples, key=lambda sample: abs(sample.time_s - between_frames_s))
            self._direction.watch(across(nearest), bow.speed_mps, 1 / DEPTH_RATE_HZ)
        return []

    def camera(self, motion: Motion, time_s: float, imu_alive: bool) -> list[SignalValue]:
        self._cameras_alive.add("camera")
        return [] if imu_alive or self._depth_strokes else self._report("camera", time_s, motion)

    def lost(self, sensor: Sensor) -> list[SignalValue]:
        self._cameras_alive.discard(sensor)
        if sensor != "camera":
            self._depth_strokes = None
        if sensor == "imu":
            self._band = None
        if self._band or self._cameras_alive:
            return []
        self._meters = Meters()
        return list(SILENCE)

    def _report(self, sensor: Sensor, time_s: float, motion: Motion) -> list[SignalValue]:
        messages: list[SignalValue] = []
        if motion.change and (sensor == self._changed_by or time_s - self._changed_s > SAME_CHANGE_S):
            self._changed_by, self._changed_s = sensor, time_s
            self._meters.stroke(time_s)
            messages.append((DOWN if motion.change > 0 else UP, max(WEAKEST, min(1.0, motion.strength))))
        return messages + self._meters.read(time_s, motion.speed, motion.effort, motion.bowing)
