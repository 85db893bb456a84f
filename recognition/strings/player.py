"""Follows the player through depth frames and cuts out a steady picture of them, the same size at any distance."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from ...streams.samples import FOCAL_PER_WIDTH, DepthFrame
from ..calibration import DepthRegion
from .search import BEHIND_MM, CONVINCING, PATCH_MM, REACH_MM, Place, Search, within

PATCH_PIXELS = 96
HEADROOM_MM = 380.0  # for a raised hand or bow

# A search costs as much as six frames. Once several agree on a person, the next waits while the outline stays put.
LOOK_EVERY_S = 0.5
SETTLED_AFTER = 3
MOST_LOOKS_PER_SEARCH = 6
SHIFTED_MM, RESIZED_SHARE = 75.0, 0.25
# The picture stays put while the player sways, follows a step slowly, and jumps to a new place.
SWAY_MM = 150.0
GLIDE_MM_PER_S = 200.0
JUMP_MM = 600.0
SWITCH_RATIO = 2.0  # another candidate must score this many times better to be followed instead

_STEPS_MM = (np.arange(PATCH_PIXELS) + 0.5) * (PATCH_MM / PATCH_PIXELS)
Millimetres = NDArray[np.uint16]


@dataclass(frozen=True, slots=True, eq=False)
class PlayerView:
    nearness_mm: Millimetres
    """(96, 96) over 1.8 m by 1.8 m: how far in front of `BEHIND_MM` behind the torso, and 0 for all out of reach."""
    distance_mm: float
    position_mm: tuple[float, float]
    """The top of the head: right of, and below, the camera's axis."""

    @property
    def patch_mm(self) -> Millimetres:
        """The same as distances from the camera."""
        return (round(self.distance_mm + BEHIND_MM) - self.nearness_mm) * (self.nearness_mm > 0)

    def showing(self, patch_mm: Millimetres) -> Self:
        """A view of the same place, made from another patch of distances."""
        return type(self)(_nearness_mm(patch_mm, self.distance_mm), self.distance_mm, self.position_mm)


class PlayerFinder:
    def __init__(self, region: DepthRegion) -> None:
        self._region, self._search = region, Search(region)
        self._looked_s = self._seen_s = -math.inf
        self._agreed = self._unsearched = 0
        self._outline = _Outline(np.zeros((PATCH_PIXELS, PATCH_PIXELS), np.uint16))
        self._target: Place | None = None
        self._anchor: Place | None = None
        self._cutter: _Cutter | None = None

    def see(self, frame: DepthFrame) -> PlayerView | None:
        """None while nobody is in the region."""
        elapsed_s, self._seen_s = frame.time_s - self._seen_s, frame.time_s
        if frame.time_s - self._looked_s >= LOOK_EVERY_S:
            self._looked_s = frame.time_s
            self._look(frame.depth_mm)
        if self._anchor and self._target and self._anchor != self._target:
            step_mm = GLIDE_MM_PER_S * min(max(elapsed_s, 0.0), LOOK_EVERY_S)
            pairs = zip(self._anchor, self._target, strict=True)
            self._anchor = Place(*(min(max(to, at - step_mm), at + step_mm) for at, to in pairs))
        return self._cut(frame.depth_mm)

    def _look(self, depth_mm: Millimetres) -> None:
        self._unsearched += 1
        may_wait = self._agreed >= SETTLED_AFTER and self._unsearched < MOST_LOOKS_PER_SEARCH
        if may_wait and (view := self._cut(depth_mm)) and _Outline(view.nearness_mm).resembles(self._outline):
            return
        self._unsearched = 0
        found, score = max(self._search.candidates(depth_mm), key=self._biased_score, default=(None, 0.0))
        self._aim(found)
        self._agreed = self._agreed + 1 if score > CONVINCING else 0
        if view := self._cut(depth_mm):
            self._outline = _Outline(view.nearness_mm)

    def _biased_score(self, candidate: tuple[Place, float]) -> float:
        place, score = candidate
        return score * (SWITCH_RATIO if self._anchor and _apart_mm(place, self._anchor) < JUMP_MM else 1.0)

    def _aim(self, found: Place | None) -> None:
        anchor, target = self._anchor, self._target
        if not (found and anchor and target) or _apart_mm(found, anchor) > JUMP_MM:
            self._anchor, self._target, self._agreed = found, found, 0
        else:
            axes = zip(found, anchor, target, strict=True)
            self._target = Place(*(seen if abs(seen - at) > SWAY_MM else to for seen, at, to in axes))

    def _cut(self, depth_mm: Millimetres) -> PlayerView | None:
        if (place := self._anchor) is None:
            return None
        if self._cutter is None or self._cutter.made_for != (depth_mm.shape, place):
            self._cutter = _Cutter(depth_mm.shape, place, self._region)
        return PlayerView(_nearness_mm(self._cutter.cut(depth_mm), place.z_mm), place.z_mm, place[:2])


class _Cutter:
    """Which pixels make the patch. It lasts as long as the player keeps their place."""

    def __init__(self, shape: tuple[int, ...], place: Place, region: DepthRegion) -> None:
        self.made_for = (shape, place)
        height, width = shape
        scale = FOCAL_PER_WIDTH * width / place.z_mm
        columns = (place.x_mm - PATCH_MM / 2 + _STEPS_MM) * scale + width / 2
        rows = (place.top_mm - HEADROOM_MM + _STEPS_MM) * scale + height / 2
        self._rows, self._columns = rows.astype(np.intp), columns.astype(np.intp)
        self._kept = within(region, columns / width, rows[:, None] / height).astype(np.uint16)

    def cut(self, depth_mm: Millimetres) -> Millimetres:
        return depth_mm.take(self._rows, 0, mode="clip").take(self._columns, 1, mode="clip") * self._kept


class _Outline:
    """The size of what a view shows, and its centre."""

    def __init__(self, nearness_mm: Millimetres) -> None:
        coarse = nearness_mm[::3, ::3]
        rows, columns = np.nonzero(coarse)
        self._cells = len(rows)
        sums_mm = (_STEPS_MM[::3] @ np.bincount(each, minlength=len(coarse)) for each in (columns, rows))
        self._centre = Place(*(float(each) / max(self._cells, 1) for each in (*sums_mm, coarse.sum())))

    def resembles(self, other: Self) -> bool:
        same_size = abs(self._cells - other._cells) < RESIZED_SHARE * other._cells
        return same_size and _apart_mm(self._centre, other._centre) < SHIFTED_MM


def _apart_mm(one: Place, other: Place) -> float:
    return max(abs(a - b) for a, b in zip(one, other, strict=True))


def _nearness_mm(patch_mm: Millimetres, distance_mm: float) -> Millimetres:
    far_mm = round(distance_mm + BEHIND_MM)
    # Whatever lies further off wraps round to a large number, so one comparison cuts off both ends, and holes too.
    nearness_mm = far_mm - patch_mm
    nearness_mm *= nearness_mm < min(int(REACH_MM + BEHIND_MM), far_mm)
    return nearness_mm
