"""Searches a whole depth frame for the upright shape that is most like a player."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from ...streams.samples import FOCAL_PER_WIDTH, Floats
from ..calibration import DepthRegion

PATCH_MM = 1800.0  # an adult's arm span
REACH_MM = 800.0  # kept in front of the torso
BEHIND_MM = 400.0  # kept behind it

COLUMNS = 80  # a head is still three cells wide at 4 m
MOVED_MM = 40.0  # well above the camera's noise
SMALLEST_M2, LARGEST_M2 = 0.025, 1.4  # a face above a music stand, and more than anybody's front
TRUNK_HALF_WIDTH_MM, TRUNK_FRONT_MM = 250.0, 350.0
HEAD_WIDTH_MM, HEAD_HEIGHT_MM, HEAD_M2 = 110.0, 300.0, 0.12
BODY_M2 = 0.4  # any larger is no more like a player
ROUND_MM = 10.0  # how far a body departs from a plane
# In 30 simulated rooms every player scored more than this within 1.5 s, and all but one piece of furniture less.
CONVINCING = 0.003

Cells = NDArray[np.intp]


class Place(NamedTuple):
    """The top of the head, right of and below the camera's axis, and the torso's distance."""

    x_mm: float
    top_mm: float
    z_mm: float


def within(region: DepthRegion, across: Floats, down: Floats) -> NDArray[np.bool_]:
    """Which of these places, in fractions of the picture, the region holds."""
    return ((across >= region.left) & (across < region.right)) & ((down >= region.top) & (down < region.bottom))


class Search:
    def __init__(self, region: DepthRegion) -> None:
        self._region = region
        self._before: Floats = np.empty(0)
        self._activity: Floats = np.empty(0)

    def candidates(self, depth_mm: NDArray[np.uint16]) -> list[tuple[Place, float]]:
        """Each place where somebody may be, with a score above 0."""
        scene = _Scene(depth_mm, self._region)
        z = scene.z
        if self._before.shape != z.shape:
            self._before, self._activity = z, np.zeros_like(z)
        moved = (np.abs(z - self._before) > MOVED_MM) & (z > 0) & (self._before > 0)
        self._before, self._activity = z, 0.8 * self._activity + np.float32(0.2) * moved
        judged = (scene.judge(own, self._activity) for own in scene.upright_shapes())
        return [each for each in judged if each and each[1] > 0]


class _Scene:
    """A frame in coarse cells, each with its place in millimetres."""

    def __init__(self, depth_mm: NDArray[np.uint16], region: DepthRegion) -> None:
        height, width = depth_mm.shape
        stride, focal = max(1, width // COLUMNS), FOCAL_PER_WIDTH * width
        u = np.arange(0.5, width, stride, np.float32)
        v = np.arange(0.5, height, stride, np.float32)[:, None]
        z = self.z = depth_mm[::stride, ::stride].astype(np.float32)
        self._bearing = (u - width / 2) / focal
        self._x, self._y, self._cell_mm = self._bearing * z, (v - height / 2) / focal * z, z * (stride / focal)
        self._cell_m2 = self._cell_mm * self._cell_mm / 1e6
        self._inside = (z >= region.near_mm) & (z <= region.far_mm) & within(region, u / width, v / height)

    def upright_shapes(self) -> Iterator[Cells]:
        """A floor recedes by more than a cell per row and an outline jumps, so those part the shapes."""
        z, cell_mm, upright = self.z, self._cell_mm, self._inside.copy()
        upright[1:] &= (np.abs(np.diff(z, axis=0)) < 1.1 * cell_mm[1:]) | (z[:-1] == 0)
        upright[:, 1:] &= (np.abs(np.diff(z, axis=1)) < 2.5 * cell_mm[:, 1:]) | (z[:, :-1] == 0)
        shapes = np.zeros(z.shape, np.int32)
        ndimage.label(upright, output=shapes)
        areas_m2 = np.bincount(shapes.ravel(), self._cell_m2.ravel())[1:]
        for shape in np.flatnonzero((areas_m2 > SMALLEST_M2) & (areas_m2 < LARGEST_M2)).tolist():
            yield np.flatnonzero(shapes == shape + 1)

    def judge(self, own: Cells, activity: Floats) -> tuple[Place, float] | None:
        """Where the body of which these cells are a part would be, and how like a player it is."""
        x_mm, z_mm = float(self._x.take(own).sum()) / len(own), _median(self.z.take(own))
        nearby, trunk = self._body(own, x_mm, z_mm)
        # A head is wider than a bow or a raised arm.
        solid = np.flatnonzero((self._cell_mm * trunk).sum(axis=1) > HEAD_WIDTH_MM)
        if len(solid) == 0:
            return None
        top_mm = float(self._y[solid[0]][trunk[solid[0]]].mean())
        body_m2 = float(self._cell_m2[trunk].sum())
        score = min(body_m2, BODY_M2) * math.exp(-((x_mm / z_mm / 0.5) ** 2)) / math.sqrt(z_mm)
        # Furniture and pieces of wall keep still, and are as broad at the top as anywhere.
        top_m2 = float(self._cell_m2[nearby & (self._y < top_mm + HEAD_HEIGHT_MM)].sum())
        score *= (1 + 30 * float(activity[nearby].mean())) / (1 + (top_m2 / HEAD_M2) ** 2)
        return Place(x_mm, top_mm, z_mm), score * self._roundness(own) ** 2

    def _body(self, own: Cells, x_mm: float, z_mm: float) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
        """The cells within reach of a torso at this place, and those of them that would be its trunk and head."""
        z = self.z
        aside_mm, not_behind = np.abs(self._x - x_mm), z < z_mm + BEHIND_MM
        nearby = self._inside & (z > z_mm - REACH_MM) & not_behind & (aside_mm < PATCH_MM / 2)
        # A ceiling at the player's distance is parted from them by rows that show only what lies behind.
        in_line = np.abs(self._bearing * z_mm - x_mm) < TRUNK_HALF_WIDTH_MM
        filled = (not_behind & (z > 0))[:, in_line].any(axis=1)
        gaps = np.flatnonzero(~np.convolve(filled, (True, True))[: np.bincount(own // z.shape[1]).argmax()])
        if len(gaps):
            nearby[: gaps[-1]] = False
        return nearby, nearby & (aside_mm < TRUNK_HALF_WIDTH_MM) & (z > z_mm - TRUNK_FRONT_MM)

    def _roundness(self, own: Cells) -> float:
        """From 0 for walls, cupboards and music stands, which are flat, to 1."""
        plane, z = np.array([self._x.take(own), self._y.take(own), np.ones(len(own))]).T, self.z.take(own)
        return min(_median(np.abs(plane @ np.linalg.lstsq(plane, z)[0] - z)) / ROUND_MM, 1.0)


def _median(values: Floats) -> float:
    """A fifth of the time that numpy's takes on a few hundred values."""
    ordered = np.sort(values)
    return float(ordered[len(ordered) // 2] + ordered[(len(ordered) - 1) // 2]) / 2
