"""Bow changes from a camera. A second small network judges which way the bow is going, and whether it has just turned.

Real arms leave that judge less sure than simulated ones do. So in a clear view it need only agree, once the bow has
gone back further than the speed's errors explain.
"""

import math
import statistics
from collections import deque

import numpy as np

from ..perceptron import run_layers
from .bow.depth_strokes import FULL_SPEED_MPS
from .bow.motion import Motion
from .bow.weights import load_layers
from .camera_reader import SeenBow

NETWORK = "camera_strokes"
# Its outputs: logits for an up bow, for neither and for a down bow, then one for a stroke that has only just begun.
WAYS, FRESH = np.s_[:3], 3
# How probable a direction must be to begin a stroke alone, and to agree. A wrong cue is worse than a missed one.
SURE, LIKELY = 0.9, 0.5
# Only speed beyond this much, and this share of its likely error, is counted.
NOISE_MPS, ERROR_SHARE = 0.01, 0.4
# How far the bow must go to turn. From stillness it must go further.
TURN_M, SET_OFF_M = 0.003, 0.008
# A stroke that took longer than this to be sure of is followed, but not sent.
FRESH_S = 0.3
# How probable it must be that the bow is at the string, before strokes are sent and for them to go on.
TO_START, TO_GO_ON = 0.65, 0.25
STOPPED_S, USUAL_STROKE_S = 0.5, 0.5
PEAK_S = 0.6


class CameraStrokes:
    """Follows one unbroken run of frames."""

    def __init__(self) -> None:
        self._layers, self._way = load_layers(NETWORK), 0
        # For an up bow (-1) and a down bow (1): the way gone so far, and for how long. It is unknown at first.
        self._gone_m, self._going_s = {-1: 0.0, 1: 0.0}, {-1: math.inf, 1: math.inf}
        self._frames = 0
        self._peak_mps = self._stroke_s = self._stopped_s = 0.0
        self._strokes_s: deque[float] = deque(maxlen=3)

    @property
    def stroke_s(self) -> float:
        """How long the latest strokes lasted, or the one under way if it has lasted longer."""
        return max(statistics.median(self._strokes_s or [USUAL_STROKE_S]), self._stroke_s - self._stopped_s)

    def push(self, bow: SeenBow) -> Motion:
        outputs, change = run_layers(self._layers, bow.history), 0
        odds = np.exp(outputs[WAYS] - outputs[WAYS].max())
        chances = (odds / odds.sum()).tolist()
        self._frames += 1
        self._stroke_s += bow.elapsed_s
        self._stopped_s += bow.elapsed_s
        self._peak_mps = max(abs(bow.speed_mps), self._peak_mps * math.exp(-bow.elapsed_s / PEAK_S))
        playing = bow.hand_seen and bow.at_the_string > (TO_GO_ON if self._way else TO_START)
        for way in (-1, 1) if self._frames > 1 else ():  # The first frame has no speed.
            gone, sure = self._has_gone(way, bow) and bow.clear, chances[way + 1] > SURE
            if not playing or chances[way + 1] <= LIKELY:
                continue
            if way != self._way and (gone or sure):
                fresh = (gone and self._going_s[way] <= FRESH_S) or (sure and outputs[FRESH] > 0)
                change = way if fresh else 0
                self._begin(way)
            if way == self._way:
                self._stopped_s = 0.0
        if self._stopped_s > STOPPED_S:
            self._way = 0
            self._strokes_s.clear()
        speed = bow.speed_mps / FULL_SPEED_MPS
        return Motion(change, self._peak_mps / FULL_SPEED_MPS, speed, abs(speed), bowing=bool(self._way))

    def _has_gone(self, way: int, bow: SeenBow) -> bool:
        sure_mps, needed_m = (
            way * bow.speed_mps - NOISE_MPS - ERROR_SHARE * bow.error_mps,
            TURN_M if self._way else SET_OFF_M,
        )
        self._gone_m[way] = min(max(self._gone_m[way] + sure_mps * bow.elapsed_s, 0.0), needed_m)
        self._going_s[way] = self._going_s[way] + bow.elapsed_s if self._gone_m[way] else 0.0
        return self._gone_m[way] >= needed_m

    def _begin(self, way: int) -> None:
        if self._way:
            self._strokes_s.append(self._stroke_s)
        self._way, self._stroke_s, self._gone_m[-way] = way, 0.0, 0.0
