"""Bow changes from depth: the speed that the reader sees goes through the same rules as the armband's."""

import math

from ...streams.samples import DEPTH_RATE_HZ
from .motion import Motion
from .reader import POSTURE_MEMORY_S, BowReading
from .reversals import Reversals
from .smoothing import Mean

FULL_SPEED_MPS = 1.3  # about what turns the forearm at the armband's full scale
BOWING_FLOOR_MPS = 0.03
UNAIDED_FLOOR_MPS = 0.3  # a set bow can seem to move at 0.25, so softer strokes wait for the networks
DRIFT_MEMORY_S = 0.1
QUICK_DRIFT_MPS = 0.15  # any more is a long stroke, seen through noise
LEAD_FRAMES = 0.9  # a speed found between two frames is half a frame old, and the next is a frame away
SURE_LOGIT = 4.0
TAKE_OVER_S = 0.08
PAUSE_S = 1.0


class Sight:
    def __init__(self) -> None:
        self._reversals = Reversals()
        self._watched_s = 0.0
        self._moved_s = -math.inf
        self._drift_mps, self._before_mps = Mean(DRIFT_MEMORY_S), 0.0

    def push(self, bow: BowReading, time_s: float, playing: bool) -> Motion:
        speed_mps = bow.speed_mps
        self._watched_s += 1 / DEPTH_RATE_HZ
        # A stroke that was under way when the camera took over would be late.
        watching = self._watched_s > (TAKE_OVER_S if playing else POSTURE_MEMORY_S)
        admitted = watching and (playing or bow.posture > SURE_LOGIT)
        bowing = playing or (admitted and time_s - self._moved_s < PAUSE_S)
        self._reversals.see(time_s, self._sharpened(speed_mps, time_s))
        change = self._reversals.decide(time_s, BOWING_FLOOR_MPS if playing else UNAIDED_FLOOR_MPS) * admitted
        if change or (bowing and abs(speed_mps) > UNAIDED_FLOOR_MPS):
            self._moved_s = time_s
        strength, speed = self._reversals.expected_speed() / FULL_SPEED_MPS, speed_mps / FULL_SPEED_MPS
        return Motion(change, strength, speed, abs(speed), bowing or bool(change))

    def _sharpened(self, speed_mps: float, time_s: float) -> float:
        """A quick stroke lasts two or three frames, and rides on the slower movement of the arm."""
        drift_mps = self._drift_mps.push(speed_mps, 1 / DEPTH_RATE_HZ)
        gain_mps, self._before_mps = speed_mps - self._before_mps, speed_mps
        if self._reversals.quick(time_s) and abs(drift_mps) < QUICK_DRIFT_MPS:
            return speed_mps - drift_mps + LEAD_FRAMES * gain_mps
        return speed_mps
