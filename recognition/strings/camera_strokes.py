"""Bow changes from a camera's speeds: the bow has turned once it has gone back further than errors explain."""

import math
import statistics
from collections import deque

from .bow.depth_strokes import FULL_SPEED_MPS
from .bow.motion import Motion
from .camera_reader import SeenBow

# Only speed beyond this much, and this share of its likely error, is counted.
NOISE_MPS, ERROR_SHARE = 0.01, 0.4
# How far it must go to turn: this, and a share of the stroke before. From stillness it must go further.
TURN_M, TURN_SHARE, SET_OFF_M = 0.002, 0.004, 0.008
# A stroke that took longer than this to be sure of is followed, but not sent.
FRESH_S = 0.3
# How probable it must be that the bow is at the string, before strokes are sent and for them to go on.
TO_START, TO_GO_ON = 0.75, 0.35
STOPPED_S, USUAL_STROKE_S = 0.6, 0.5


class CameraStrokes:
    """Follows one unbroken run of frames."""

    def __init__(self) -> None:
        # For an up bow (-1) and a down bow (1): the way gone so far, and for how long. It is unknown at first.
        self._gone_m, self._going_s = {-1: 0.0, 1: 0.0}, {-1: math.inf, 1: math.inf}
        self._way, self._frames = 0, 0
        self._length_m = self._peak_mps = self._stroke_s = self._stopped_s = 0.0
        self._strokes_s: deque[float] = deque(maxlen=3)

    @property
    def stroke_s(self) -> float:
        """How long the latest strokes lasted, or the one under way if it has lasted longer."""
        return max(statistics.median(self._strokes_s or [USUAL_STROKE_S]), self._stroke_s - self._stopped_s)

    def push(self, bow: SeenBow) -> Motion:
        elapsed_s, change = bow.elapsed_s, 0
        self._frames += 1
        at_the_string = bow.at_the_string > (TO_GO_ON if self._way else TO_START)
        self._stroke_s += elapsed_s
        self._stopped_s += elapsed_s
        self._length_m += max(self._way * bow.speed_mps, 0.0) * elapsed_s
        self._peak_mps = max(abs(bow.speed_mps), self._peak_mps * math.exp(-elapsed_s / STOPPED_S))
        for way in (-1, 1) if self._frames > 1 else ():  # The first frame has no speed.
            sure_mps = way * bow.speed_mps - NOISE_MPS - ERROR_SHARE * bow.error_mps
            needed_m = TURN_M + TURN_SHARE * self._length_m if self._way else SET_OFF_M
            gone_m = max(self._gone_m[way] + sure_mps * elapsed_s, 0.0)
            self._gone_m[way], self._going_s[way] = (
                min(gone_m, needed_m),
                (self._going_s[way] + elapsed_s if gone_m else 0.0),
            )
            if gone_m >= needed_m and bow.hand_seen and at_the_string:
                self._stopped_s = 0.0
                if way != self._way:
                    change = way if self._going_s[way] <= FRESH_S and bow.clear else 0
                    self._begin(way)
        if self._stopped_s > STOPPED_S:
            self._way = 0
            self._strokes_s.clear()
        speed = bow.speed_mps / FULL_SPEED_MPS
        return Motion(change, self._peak_mps / FULL_SPEED_MPS, speed, abs(speed), bowing=bool(self._way))

    def _begin(self, way: int) -> None:
        if self._way:
            self._strokes_s.append(self._stroke_s)
        self._way, self._length_m, self._stroke_s, self._gone_m[-way] = way, 0.0, 0.0, 0.0
