"""Reads the bow from a string player's landmarks.

A small network, fitted on simulated players, looks at the posture. It says whether an instrument is held up, whether
the bow is at the string, and how much each joint's movement counts towards the bow's speed from this point of view.
It judges each pose twice: with the bow in the right hand, and in the left, as in a mirrored picture.
"""

import math
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ...streams.samples import Floats, Landmarks
from ...streams.skeleton import ARMS, VISIBLE
from ..perceptron import Layers, layers_of, run_layers
from .bow.smoothing import Mean
from .camera_features import SLOW_MPS, ArmFeatures, as_left_handed
from .camera_history import AT_THE_STRING, LOG_ERROR, READY, BowHistory, chances_of

WEIGHTS = Path(__file__).with_name("camera.npz")
SIDE_S, POSTURE_S = 5.0, 0.2
VIEW_S, MOST_ERROR_SHARE = 0.35, 0.3
# One side must lead by this many times the other's mean chance, or a cellist's vibrato, seen from the side, would pass
# for a violinist's tremolo in a mirror.
CLEAR_LEAD = 1.5
RANGE = 0.2  # arm segments
MOST_JUMPING = 0.2
LONGEST_GAP_S = 0.3
# Frames that come sooner than this are skipped, since the steps between them are too small to measure.
LEAST_STEP_S = 0.022
_SHOULDERS = [arm.shoulder for arm in ARMS.values()]


class SeenBow(NamedTuple):
    elapsed_s: float
    speed_mps: float
    """Positive in a down bow."""
    error_mps: float
    clear: bool
    """Whether this point of view shows the bow's direction well. It does not if the bow points at the camera."""
    history: Floats
    """For the judge of strokes."""
    ready: float
    """From 0 to 1, as is the next."""
    at_the_string: float
    hand_seen: bool
    """It is not, if either hand could be the one with the bow."""
    hand_mps: float
    """How fast the bow hand has lately crossed the picture, whichever way."""


@cache
def reader_layers() -> Layers:
    return layers_of(WEIGHTS.read_bytes())


def shows_shoulders(frame: Landmarks) -> bool:
    shoulders = frame.pose[_SHOULDERS]
    return bool(np.isfinite(shoulders[:, :2]).all() and (shoulders[:, 3] >= VISIBLE).all())


class CameraReader:
    """Follows one unbroken run of frames."""

    def __init__(self) -> None:
        self._layers, self._features, self._history = reader_layers(), ArmFeatures(2), BowHistory(2)
        self._left_lead, self._ready, self._at_the_string = Mean(SIDE_S), Mean(POSTURE_S), Mean(POSTURE_S)
        self._hand_mps, self._sides = Mean(POSTURE_S), (Mean(SIDE_S), Mean(SIDE_S))
        self._log_error = Mean(VIEW_S)

    def read(self, frame: Landmarks, elapsed_s: float) -> SeenBow:
        poses, steps_s = np.stack([frame.pose, as_left_handed(frame.pose)]), np.full((2, 1), elapsed_s, np.float32)
        arms = self._features.push(poses, frame.aspect, steps_s)
        outputs = run_layers(self._layers, arms.posture)
        history, chances = self._history.push(arms, outputs, steps_s), chances_of(outputs).tolist()
        # From the side both postures can look right. Then the bow is in the hand that ranges further.
        right, left = (each[READY] for each in chances)
        further = math.tanh((arms.hand_range[1] - arms.hand_range[0]) / RANGE)
        # Time without an instrument says nothing of the side.
        telling_s = elapsed_s * max(left, right, 0.01) ** 4
        lead = self._left_lead.push(left - right + left * right * further, telling_s)
        rival = min(mean.push(chance, telling_s) for mean, chance in zip(self._sides, (right, left), strict=True))
        side, in_doubt = int(lead > 0), abs(lead) < CLEAR_LEAD * rival
        log_error = min(float(outputs[side, LOG_ERROR]), 3.0)
        return SeenBow(
            elapsed_s,
            float(self._history.speed_mps[side]),
            math.exp(log_error) * (float(arms.hand_mps[side]) + SLOW_MPS),
            math.exp(self._log_error.push(log_error, elapsed_s)) < MOST_ERROR_SHARE,
            history[side],
            self._ready.push(chances[side][READY], elapsed_s),
            self._at_the_string.push(chances[side][AT_THE_STRING], elapsed_s),
            bool(arms.hand_seen[side] and arms.jumping[side] < MOST_JUMPING and not in_doubt),
            self._hand_mps.push(float(arms.hand_mps[side]), elapsed_s),
        )
