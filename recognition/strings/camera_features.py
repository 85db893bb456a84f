"""From poses to the input of the camera's network, live and in training.

Everything is worked out as if the right arm held the bow; `as_left_handed` gives the other case. Lengths are in arm
segments, so the player may be any size. The first axis of each array counts independent streams.
"""

from typing import NamedTuple

import numpy as np

from ...streams.samples import Floats
from ...streams.skeleton import ARMS, HANDS, NOSE, VISIBLE, segment_length

_LEFT, _RIGHT = ARMS["left"], ARMS["right"]
_JOINTS = [NOSE, _LEFT.shoulder, _RIGHT.shoulder, _LEFT.elbow, _RIGHT.elbow, _LEFT.wrist, _RIGHT.wrist]
HEAD, FAR_SHOULDER, SHOULDER, FAR_ELBOW, ELBOW, FAR_HAND, HAND = range(POINTS := len(_JOINTS))
# How long these look tells how they point towards the camera, and how far the elbow is open.
_SPANS = np.array([(SHOULDER, ELBOW), (ELBOW, HAND), (SHOULDER, HAND), (FAR_HAND, HAND), (FAR_SHOULDER, SHOULDER)]).T
_OTHER_SIDE = [0, 4, 5, 6, 1, 2, 3, *(joint + (1 if joint % 2 else -1) for joint in range(7, 33))]

# The bow hand is measured well and turns quickly. The other points only sway, and are noisy.
SMOOTHING_S = np.array([0.012 if point == HAND else 0.09 for point in range(POINTS)], np.float32)
SIZE_S, HABIT_S, JUMPING_S = 1.0, 1.5, 0.2
# No arm changes its step by this many segments in a thirtieth of a second, so the tracker has jumped.
JUMP = 0.3
# Once the other hand has moved this far, as when the instrument is raised, the posture before is forgotten.
NEW_POSTURE = 0.7
SEGMENT_M, SLOW_MPS = 0.3, 0.1


class Arms(NamedTuple):
    posture: Floats
    """(streams, features), for the network."""
    velocities_mps: Floats
    """(streams, 2 * POINTS), in the plane of the picture, for a player of average size."""
    hand_mps: Floats
    """How fast the bow hand crosses the picture, whichever way."""
    hand_seen: np.ndarray
    hand_range: Floats
    """How far the bow hand is from where it has lately been."""
    jumping: Floats
    """The share of the points that have lately jumped. It is large if the tracker is following nobody."""


def as_left_handed(poses: Floats) -> Floats:
    """(..., 33, 4) poses as they would be found in a mirror."""
    mirrored = poses[..., _OTHER_SIDE, :]
    mirrored[..., 0] = 1.0 - mirrored[..., 0]
    return mirrored


class ArmFeatures:
    """Follows unbroken runs of poses that show both shoulders."""

    def __init__(self, streams: int) -> None:
        self._points = np.full((streams, POINTS, 2), np.nan, np.float32)
        self._steps, self._velocities_mps = np.zeros((2, streams, POINTS, 2), np.float32)
        self._habits = np.zeros((streams, 2 * POINTS + 4), np.float32)
        self._size, self._age_s, self._habits_s, self._jumping = np.zeros((4, streams, 1), np.float32)

    def push(self, poses: Floats, aspect: float, elapsed_s: Floats) -> Arms:
        """From (streams, 33, 4) poses, and the (streams, 1) times since the last."""
        known = (poses[..., 3:] >= VISIBLE) & (np.abs(poses[..., :2]) < 10)
        joints = np.where(known, poses[..., :2], np.nan) * np.array([aspect, 1.0], np.float32)
        points, hand = joints[:, _JOINTS], joints[:, HANDS["right"]].mean(1)
        points[:, HAND] = np.where(np.isnan(hand), points[:, HAND], hand)
        seen = np.isfinite(points.sum(-1))
        self._age_s += elapsed_s

        def share(memory_s: float) -> Floats:
            return elapsed_s / np.minimum(self._age_s, memory_s + elapsed_s)

        self._size += share(SIZE_S) * (np.maximum(segment_length(joints), 1e-3)[:, None] - self._size)
        size, flat = self._size[..., None], (len(poses), -1)
        jumped = self._step(points, size, elapsed_s)
        self._jumping += share(JUMPING_S) * (jumped.mean(1, keepdims=True) - self._jumping)
        now_mps = SEGMENT_M * self._steps / elapsed_s[..., None]
        self._velocities_mps -= np.expm1(-elapsed_s / SMOOTHING_S)[..., None] * (now_mps - self._velocities_mps)
        places = _known((points - 0.5 * (points[:, [SHOULDER]] + points[:, [FAR_SHOULDER]])) / size).reshape(flat)
        # Which hand moves, and along which line the bow hand does, whether to or fro.
        speeds_mps, (x, y) = _length(self._velocities_mps), self._velocities_mps[:, HAND].T
        line = np.column_stack([x * x - y * y, 2 * x * y]) / (speeds_mps[:, [HAND]] ** 2 + SLOW_MPS**2)
        moving = np.tanh(speeds_mps[:, [FAR_HAND, HAND]] / (3 * SLOW_MPS))
        far_off = _length((places - self._habits[:, : 2 * POINTS])[:, 2 * FAR_HAND : 2 * HAND]) * seen[:, FAR_HAND]
        self._habits_s = np.minimum(self._habits_s * (far_off < NEW_POSTURE)[:, None], HABIT_S) + elapsed_s
        self._habits += (elapsed_s / self._habits_s) * (np.concatenate([places, line, moving], -1) - self._habits)
        spans = _known(_length((points[:, _SPANS[0]] - points[:, _SPANS[1]]) / size)) - 1.0
        posture = np.concatenate([2.0 * places, 2.0 * self._habits, 2.0 * spans, line, ~seen], -1, dtype=np.float32)
        return Arms(
            np.clip(posture, -8.0, 8.0),
            self._velocities_mps.reshape(flat).copy(),
            speeds_mps[:, HAND],
            seen[:, HAND],
            _length((places - self._habits[:, : 2 * POINTS])[:, 2 * HAND :]) * seen[:, HAND],
            self._jumping[:, 0],
        )

    def _step(self, points: Floats, size: Floats, elapsed_s: Floats) -> np.ndarray:
        """Which points have jumped. They are taken to go on as before."""
        steps, self._points = _known((points - self._points) / size), points
        jumped = _length(steps - self._steps) > JUMP * np.maximum(30.0 * elapsed_s, 1.0)
        self._steps = np.where(jumped[..., None], 0.8 * self._steps, steps)
        return jumped


def _known(values: Floats) -> Floats:
    return np.where(np.isfinite(values), values, 0.0)


def _length(vectors: Floats) -> Floats:
    return np.hypot(vectors[..., 0], vectors[..., 1])
