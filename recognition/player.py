"""Finds the player in a depth frame and cuts out a steady picture of them, the same size at any distance."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from ..streams.samples import FOCAL_PER_WIDTH, DepthFrame, Floats
from .calibration import Region

PATCH_MM = 1800.0  # an adult's arm span
PATCH_PIXELS = 96
PICTURE_PIXELS = PATCH_PIXELS // 2
HEADROOM_MM = 380.0  # for a raised hand or bow
REACH_MM = 800.0  # kept in front of the torso
BEHIND_MM = 400.0  # kept behind it

SEARCH_EVERY_S = 0.5
SEARCH_COLUMNS = 80
# The picture stays put while the player sways, follows a step slowly, and jumps to a new place.
SWAY_MM = 150.0
GLIDE_MM_PER_S = 200.0
JUMP_MM = 600.0


@dataclass(frozen=True, slots=True, eq=False)
class PlayerView:
    patch_mm: NDArray[np.uint16]
    """(96, 96) distances over 1.8 m by 1.8 m, 0 for anything that is not within the player's reach."""
    distance_mm: float
    position_mm: tuple[float, float]
    """The top of the head: right of, and below, the camera's axis."""

    def picture(self) -> Floats:
        """(48, 48), what the networks see: 0 for background, rising from 0.25 behind the torso to 1 at full reach."""
        nearness = (self.distance_mm + BEHIND_MM - self.patch_mm.astype(np.float32)) / (REACH_MM + BEHIND_MM)
        shade = (0.25 + 0.75 * np.clip(nearness, 0.0, 1.0)) * (self.patch_mm > 0)
        rows = shade[::2] + shade[1::2]
        return (rows[:, ::2] + rows[:, 1::2]) / 4


class PlayerFinder:
    def __init__(self, region: Region) -> None:
        self._region = region
        self._searched_s = self._seen_s = -math.inf
        self._before: Floats = np.empty(0)
        self._activity: Floats = np.empty(0)
        self._target: Floats | None = None
        self._anchor: Floats | None = None

    def see(self, frame: DepthFrame) -> PlayerView | None:
        """None while nobody is in the region."""
        if frame.time_s - self._searched_s >= SEARCH_EVERY_S:
            self._searched_s = frame.time_s
            self._aim(self._search(frame.depth_mm))
        elapsed_s, self._seen_s = frame.time_s - self._seen_s, frame.time_s
        if self._anchor is None or self._target is None:
            return None
        step_mm = GLIDE_MM_PER_S * min(max(elapsed_s, 0.0), SEARCH_EVERY_S)
        self._anchor = self._anchor + np.clip(self._target - self._anchor, -step_mm, step_mm)
        return self._cut(frame.depth_mm, *self._anchor.tolist())

    def _aim(self, found: Floats | None) -> None:
        if found is None or self._anchor is None or np.abs(found - self._anchor).max() > JUMP_MM:
            self._anchor = self._target = found
        else:
            self._target = np.where(np.abs(found - self._anchor) > SWAY_MM, found, self._target)  # type: ignore[arg-type]

    def _cut(self, depth_mm: NDArray[np.uint16], x_mm: float, top_mm: float, z_mm: float) -> PlayerView:
        height, width = depth_mm.shape
        region, scale = self._region, FOCAL_PER_WIDTH * width / z_mm
        steps_mm = (np.arange(PATCH_PIXELS) + 0.5) * (PATCH_MM / PATCH_PIXELS)
        columns = (x_mm - PATCH_MM / 2 + steps_mm) * scale + width / 2
        rows = (top_mm - HEADROOM_MM + steps_mm) * scale + height / 2
        patch = depth_mm.take(rows.astype(np.intp), 0, mode="clip").take(columns.astype(np.intp), 1, mode="clip")
        patch *= (patch > max(z_mm - REACH_MM, 0)) & (patch < z_mm + BEHIND_MM)
        patch[(rows < region.top * height) | (rows >= region.bottom * height)] = 0
        patch[:, (columns < region.left * width) | (columns >= region.right * width)] = 0
        return PlayerView(patch, z_mm, (x_mm, top_mm))

    def _search(self, depth_mm: NDArray[np.uint16]) -> Floats | None:
        """The top of the head, (x, y, z) in mm, of the upright shape that is most like a player."""
        height, width = depth_mm.shape
        stride, region = max(1, width // SEARCH_COLUMNS), self._region
        z = depth_mm[::stride, ::stride].astype(np.float32)
        focal = FOCAL_PER_WIDTH * width
        u = np.arange(0.5, width, stride, np.float32)[None]
        v = np.arange(0.5, height, stride, np.float32)[:, None]
        x, y, cell_mm = (u - width / 2) * z / focal, (v - height / 2) * z / focal, z * stride / focal
        inside = (z >= region.near_mm) & (z <= region.far_mm)
        inside &= (u >= region.left * width) & (u < region.right * width)
        inside &= (v >= region.top * height) & (v < region.bottom * height)

        if self._before.shape != z.shape:
            self._before, self._activity = z, np.zeros_like(z)
        moved = (np.abs(z - self._before) > 40) & (z > 0) & (self._before > 0)
        self._before, self._activity = z, 0.8 * self._activity + 0.2 * moved

        # A floor recedes by more than a cell per row and an outline jumps, so this leaves separate upright shapes.
        upright = inside.copy()
        upright[1:] &= (np.abs(np.diff(z, axis=0)) < 1.1 * cell_mm[1:]) | (z[:-1] == 0)
        upright[:, 1:] &= (np.abs(np.diff(z, axis=1)) < 2.5 * cell_mm[:, 1:]) | (z[:, :-1] == 0)
        shapes = np.zeros(z.shape, np.int32)
        ndimage.label(upright, output=shapes)
        cell_m2 = cell_mm * cell_mm / 1e6
        areas_m2 = np.bincount(shapes.ravel(), cell_m2.ravel())

        best, best_score = None, 0.0
        for shape in np.flatnonzero((areas_m2[1:] > 0.025) & (areas_m2[1:] < 1.4)) + 1:
            own = np.flatnonzero(shapes == shape)
            own_x, own_y, own_z = x.take(own), y.take(own), z.take(own)
            x_mm, z_mm = float(own_x.sum()) / len(own), _median(own_z)
            aside_mm, not_behind = np.abs(x - x_mm), z < z_mm + BEHIND_MM
            nearby = inside & (z > z_mm - REACH_MM) & not_behind & (aside_mm < PATCH_MM / 2)
            trunk = nearby & (aside_mm < 250) & (z > z_mm - 350)
            # A ceiling at the player's distance is parted from them by rows that show only what lies behind.
            in_line = np.abs((u[0] - width / 2) * z_mm / focal - x_mm) < 250
            before = (not_behind & (z > 0))[:, in_line].sum(axis=1)
            gaps = np.flatnonzero(np.convolve(before, (1, 1))[: np.bincount(own // z.shape[1]).argmax()] == 0)
            if len(gaps):
                nearby[: gaps[-1]] = trunk[: gaps[-1]] = False
            # A head is wider than a bow or a raised arm.
            solid = np.flatnonzero((cell_mm * trunk).sum(axis=1) > 110)
            if len(solid) == 0:
                continue
            top_mm = float(y[solid[0]][trunk[solid[0]]].mean())
            body_m2 = float(cell_m2[trunk].sum())
            around_m2 = float(cell_m2[nearby & (y < top_mm + 300)].sum())
            score = min(body_m2, 0.4) * math.exp(-((x_mm / z_mm / 0.5) ** 2)) / math.sqrt(z_mm)
            # Furniture and pieces of wall keep still, and are as broad at the top as anywhere.
            score *= (1 + 30 * float(self._activity[nearby].mean())) / (1 + (around_m2 / 0.12) ** 2)
            # Walls, cupboards and music stands are flat, and a body is round.
            plane = np.array([own_x, own_y, np.ones(len(own))]).T
            roundness_mm = _median(np.abs(plane @ np.linalg.lstsq(plane, own_z)[0] - own_z))
            score *= min(roundness_mm / 10, 1.0) ** 2
            found = np.array([x_mm, top_mm, z_mm])
            if self._anchor is not None and np.abs(found - self._anchor).max() < JUMP_MM:
                score *= 2.0
            if score > best_score:
                best, best_score = found, score
        return best


def _median(values: Floats) -> float:
    """A fifth of the time that numpy's takes on a few hundred values."""
    ordered = np.sort(values)
    return float(ordered[len(ordered) // 2] + ordered[(len(ordered) - 1) // 2]) / 2
