"""From landmarks to rows of points, and from a window of those to what the picture network reads."""

import numpy as np

from ...streams.grid import Grid
from ...streams.samples import Floats, Landmarks
from ..card import BranchName
from ..front_end import Rows, SensorFeed

PICTURE_RATE_HZ = 30.0
NOSE, EAR, NECK, SHOULDER, ELBOW, WRIST, HAND = range(7)  # HAND is the first of the hand's 21 points, its own wrist
POINTS = HAND + 21
BLANK = np.full((POINTS, 3), np.nan, np.float32)
# MediaPipe's pose landmarks, two for each point of ours. It has no neck, so that is the middle of the shoulders.
_FROM_POSE = {
    "right": np.array([[0, 7, 11, 12, 14, 16], [0, 8, 12, 12, 14, 16]]),
    "left": np.array([[0, 7, 11, 11, 13, 15], [0, 8, 12, 11, 13, 15]]),
}
_LIMBS = np.array([[NOSE, EAR], [EAR, NECK], [EAR, SHOULDER], [ELBOW, SHOULDER], [WRIST, ELBOW], [WRIST, SHOULDER]])
_LIMB_GAINS = np.array([3, 6, 4, 2, 2, 2])[:, None]
_TIPS = np.array([4, 8, 12, 16, 20]) - 1
PICTURE_FEATURES = 2 * (len(_LIMBS) + 20 + 3 + 5 + 2 + 4) + 2
FAR = 100.0  # picture heights. Landmarks can lie outside the picture, but not like this
RECENT = 15  # rows


def points_of(landmarks: Landmarks) -> Floats:
    """(POINTS, 3) in picture heights, y down, NaN where not seen."""
    one, other = landmarks.pose[_FROM_POSE[landmarks.side], :3]
    points = np.concatenate([np.where(np.isnan(one), other, (one + other) / 2), landmarks.hand], dtype=np.float32)
    points[:HAND] = np.where(np.isnan(other), one, points[:HAND])
    points[:, ::2] *= landmarks.aspect
    points[~(np.abs(points) < FAR).all(axis=1)] = np.nan
    return points


class PictureFeed(SensorFeed):
    """Rows are (POINTS, 3)."""

    rate_hz = PICTURE_RATE_HZ

    def __post_init__(self) -> None:
        self.blank, self._grid, self._count = BLANK, Grid(PICTURE_RATE_HZ), 0

    @property
    def time_s(self) -> float:
        return self._grid.time_s

    def rows(self, points: Floats, time_s: float) -> Rows:
        # The grid takes a repeated reading for a radio's freeze, while a hand may simply keep still.
        self._count += 1
        rows, begins = self._grid.push(time_s, np.append(points, np.float32(self._count % 2)))
        return [row[:-1].reshape(POINTS, 3) for row in rows], begins

    def read(self, sample: Landmarks) -> Rows:
        return self.rows(points_of(sample), sample.time_s)

    def present(self, windows: Floats) -> np.ndarray:
        return in_view(windows, ARM)

    def inputs(self, windows: Floats) -> dict[BranchName, Floats]:
        return {"picture": picture_features(windows)}


def in_view(windows: Floats, points: slice) -> np.ndarray:
    """Whether, in each of (..., rows, POINTS, 3), these points were all seen for a fair part of the last 0.5 s."""
    return (~np.isnan(windows[..., -RECENT:, points, 0]).any(axis=-1)).sum(axis=-1) >= 2


ARM, FINGERS = slice(SHOULDER, HAND), slice(HAND, None)


def seen_mean(values: Floats) -> Floats:
    """Over the rows, which are axis 1, and kept as one row. It is 0 where none was seen."""
    seen = ~np.isnan(values)
    return np.where(seen, values, 0).sum(1, keepdims=True) / np.maximum(seen.sum(1, keepdims=True, dtype=np.float32), 1)


def picture_features(windows: Floats) -> Floats:
    """(batch, rows, POINTS, 3) to (batch, rows, PICTURE_FEATURES), in arm lengths and as if seen from the right.

    Depth is left out: a landmark model's guess at it is far worse than its x and y.
    """
    points = windows[..., :2]
    limbs = points[:, :, _LIMBS[:, 0]] - points[:, :, _LIMBS[:, 1]]
    arm = np.maximum(seen_mean(np.linalg.norm(limbs[:, :, 3:5], axis=-1).sum(axis=-1)), 1e-3)
    facing = np.where(seen_mean(limbs[:, :, 5, 0]) < 0, np.float32(-1), np.float32(1))
    scale = np.stack([facing / arm, 1 / arm], axis=-1)[:, :, None]
    points, hand = points * scale, (points[:, :, HAND + 1 :] - points[:, :, HAND : HAND + 1]) * scale
    knuckles = hand[:, :, 4:17:4]
    bones = np.stack([knuckles, hand[:, :, 5:18:4] - knuckles, hand[:, :, 7:20:4] - hand[:, :, 5:18:4]], 2).mean(3)
    moving = np.concatenate([points[:, :, [WRIST, HAND]], hand[:, :, _TIPS], knuckles], axis=2)
    parts = [
        limbs * scale * _LIMB_GAINS,
        5 * hand,
        2 * bones / (np.linalg.norm(bones, axis=-1, keepdims=True) + 1e-3),
        2 * np.tanh(15 * (moving - seen_mean(moving))),
    ]
    shape = np.concatenate(parts, axis=2).reshape(*windows.shape[:2], -1)
    seen = ~np.isnan(windows[:, :, [WRIST, HAND], 0])
    return np.concatenate([np.where(np.isnan(shape), 0, shape).clip(-5, 5), seen], axis=-1, dtype=np.float32)
