"""Steadies a pose with optical flow.

The pose model's wrist wanders by a centimetre or two and lags by a frame or two, which hides the turn of a slow bow.
Flow measures each step to a fraction of a pixel, but drifts. So the joints move with the flow, and are drawn towards
the model's joints too gently to turn them round.
"""

from types import ModuleType

import numpy as np
from numpy.typing import NDArray

from ...streams.skeleton import ARMS, HANDS, NOSE, segment_length

Points = NDArray[np.floating]

# Joints that move as one, and share one measurement. The last two are the hands.
GROUPS = [[NOSE], *([joint] for arm in ARMS.values() for joint in (arm.shoulder, arm.elbow)), *HANDS.values()]
SHOULDERS = [GROUPS.index([arm.shoulder]) for arm in ARMS.values()]
IS_HAND = np.array([[len(group) > 1] for group in GROUPS])
# Pictures are scaled so that an arm segment has this length. The window is then about as wide as a hand.
SEGMENT_PX, WINDOW_PX = 64, 15
# Where flow is measured around a group's middle, in segments.
PROBES = 0.07 * np.array([(x, y) for x in (-1, 0, 1) for y in (-1, 0, 1)])
# A probe that is followed there and back must return to within this distance, plus a share of its way.
RETURN_PX, RETURN_SHARE = 0.3, 0.15
# Plain sleeves give poor flow, and a passing hand drags a shoulder's along, so only the hands are drawn gently.
PULL_S, PULL_SHARE, CREEP_SEGMENTS_PER_S = 0.25, 0.3, 0.04
# The model sometimes puts a joint far off for a few frames. If it stays that many segments away, the flow is wrong.
ASTRAY, ASTRAY_S = 0.5, 0.4
STILL_SEGMENTS_PER_S = 0.3
LONGEST_GAP_S = 0.25


class FlowFilter:
    def __init__(self, cv2: ModuleType) -> None:
        self._cv2 = cv2
        self._grey = np.empty((0, 0), np.uint8)
        self._time_s = -np.inf
        self._probed_px = self._steady_px = np.empty(0)
        self._astray_s = np.zeros((len(GROUPS), 1))
        self.left_hand_lead = 0.0
        """From -1 to 1: how much further the left hand has just moved than the right, against the shoulders."""

    def steady(self, picture: NDArray[np.uint8], joints_px: Points, time_s: float) -> Points:
        """The (33, 2) joints that the pose model found in this picture, steadied."""
        grey = self._cv2.cvtColor(picture, self._cv2.COLOR_RGB2GRAY)
        found_px = np.array([joints_px[group].mean(0) for group in GROUPS])
        elapsed_s, segment_px = time_s - self._time_s, max(float(segment_length(joints_px)), 8.0)
        if 0 < elapsed_s <= LONGEST_GAP_S and grey.shape == self._grey.shape:
            self._follow(self._steps(grey, found_px, segment_px), found_px, segment_px, elapsed_s)
        else:
            self._probed_px = self._steady_px = found_px
        self._grey, self._time_s = grey, time_s
        steadied_px = joints_px.copy()
        for group, shift_px in zip(GROUPS, self._steady_px - found_px, strict=True):
            steadied_px[group] += shift_px
        return steadied_px

    def _follow(self, steps_px: Points, found_px: Points, segment_px: float, elapsed_s: float) -> None:
        left_px, right_px = np.hypot(*(steps_px[-2:] - steps_px[SHOULDERS].mean(0)).T)
        self.left_hand_lead = (left_px - right_px) / (
            left_px + right_px + STILL_SEGMENTS_PER_S * segment_px * elapsed_s
        )
        moved_px = self._steady_px + steps_px
        apart_px = _length(found_px - moved_px)
        astray = apart_px > ASTRAY * segment_px
        self._astray_s = (self._astray_s + elapsed_s) * astray
        gentle_px = PULL_SHARE * _length(steps_px) + CREEP_SEGMENTS_PER_S * segment_px * elapsed_s
        pull = np.minimum(elapsed_s / PULL_S, np.where(IS_HAND, gentle_px / (apart_px + 1e-6), 1.0))
        self._steady_px = moved_px + (found_px - moved_px) * np.where(astray, self._astray_s > ASTRAY_S, pull)
        self._probed_px = np.where(astray, self._steady_px, found_px)

    def _steps(self, grey: NDArray[np.uint8], found_px: Points, segment_px: float) -> Points:
        """How far each group has moved since the last picture. Where the flow fails, the model's own step."""
        cv2, model_px = self._cv2, found_px - self._probed_px
        # Only the player is scaled, so a small one in a large picture costs no more.
        low = np.clip(self._probed_px.min(0) - segment_px, 0, np.subtract(grey.shape[::-1], 8)).astype(int)
        high = np.maximum(self._probed_px.max(0) + segment_px, low + 8).astype(int)
        scale = min(SEGMENT_PX / segment_px, 2.0)
        crops = (each[low[1] : high[1], low[0] : high[0]] for each in (self._grey, grey))
        size = np.maximum(np.minimum(high, grey.shape[::-1]) - low, 1) * scale
        before, after = (cv2.resize(crop, np.ceil(size).astype(int), interpolation=cv2.INTER_AREA) for crop in crops)
        starts = (((self._probed_px - low)[:, None] + segment_px * PROBES) * scale).reshape(-1, 2).astype(np.float32)
        window = {"winSize": (WINDOW_PX, WINDOW_PX), "maxLevel": 2}
        ends, there, _ = cv2.calcOpticalFlowPyrLK(before, after, starts, None, **window)
        returns, back, _ = cv2.calcOpticalFlowPyrLK(after, before, ends, None, **window)
        good = (there & back > 0) & (_length(returns - starts) < RETURN_PX + RETURN_SHARE * _length(ends - starts))
        flows_px, good = ((ends - starts) / scale).reshape(len(GROUPS), -1, 2), good.reshape(len(GROUPS), -1)
        return np.array(
            [
                np.median(flow_px[kept], axis=0) if 3 * kept.sum() >= len(PROBES) else own_px
                for flow_px, kept, own_px in zip(flows_px, good, model_px, strict=True)
            ]
        )


def _length(vectors: Points) -> Points:
    return np.linalg.norm(vectors, axis=-1, keepdims=True)
