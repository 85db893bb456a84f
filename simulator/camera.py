"""A pinhole depth camera, and drawing into its picture. Pictures are float32 depths in metres."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..streams.samples import FOCAL_PER_WIDTH
from .curves import Array

Picture = NDArray[np.float32]
NEAREST_M = 0.3  # anything closer is not drawn


@dataclass(frozen=True)
class CameraView:
    place_m: Array
    axes: Array  # rows: the picture's right, its down, and the line of sight
    shape: tuple[int, int]

    @property
    def focal(self) -> float:
        return FOCAL_PER_WIDTH * self.shape[1]

    def project(self, points_m: Array) -> Array:
        """(..., 3) places in the room as column, row and depth."""
        seen = (points_m - self.place_m) @ self.axes.T
        depth_m = np.maximum(seen[..., 2:], 1e-3)
        centre = 0.5 * (np.array(self.shape[::-1]) - 1.0)
        return np.concatenate([centre + self.focal * seen[..., :2] / depth_m, depth_m], -1)

    def rays(self) -> Picture:
        """(3, height, width) directions in the room, one metre deep."""
        down, right = ((np.arange(size, dtype=np.float32) - 0.5 * (size - 1)) / self.focal for size in self.shape)
        x, y, z = self.axes.astype(np.float32)[:, :, None, None]
        return x * right + y * down[:, None] + z

    def window(self, low: Array, high: Array) -> NDArray[np.intp]:
        """(..., 4) left, top, right and bottom of the pixels between two corners."""
        corners = np.concatenate([np.ceil(low), np.floor(high) + 1.0], -1)
        return np.clip(corners, 0, self.shape[::-1] * 2).astype(np.intp)

    def outline(self, ends_m: Array, radii_m: Array) -> tuple[NDArray[np.intp], Array]:
        """For (..., 2, 3) capsules, their windows and the (..., 10) numbers that `draw_capsules` needs."""
        ends = self.project(ends_m)
        a, b = ends[..., 0, :], ends[..., 1, :]
        metres_per_pixel = 0.5 * (a[..., 2] + b[..., 2]) / self.focal
        radius = radii_m / metres_per_pixel
        reach = radius[..., None]
        windows = self.window(np.minimum(a, b)[..., :2] - reach, np.maximum(a, b)[..., :2] + reach)
        windows[(np.minimum(a, b)[..., 2] < NEAREST_M) | (radii_m == 0.0)] = 0
        dx, dy, dz = b[..., 0] - a[..., 0] + 1e-3, b[..., 1] - a[..., 1], (b[..., 2] - a[..., 2]) / metres_per_pixel
        flat = np.hypot(dx, dy)
        numbers = (a[..., 0], a[..., 1], a[..., 2], dx / flat, dy / flat, flat, dz / np.hypot(flat, dz), dz / flat)
        return windows, np.stack([*numbers, radius**2, metres_per_pixel], -1)


def draw_capsules(picture: Picture, windows: NDArray[np.intp], numbers: Array) -> None:
    """Exact but for perspective within one capsule. A ray that misses gives NaN, which `fmin` passes over."""
    pixels = np.arange(max(picture.shape), dtype=np.float32)
    with np.errstate(invalid="ignore"):
        for (left, top, right, bottom), row in zip(windows.tolist(), numbers.tolist(), strict=True):
            if left >= right or top >= bottom:
                continue
            x, y, depth_m, cos, sin, length, steepness, slope, radius2, metres_per_pixel = row
            columns, rows = pixels[left:right] - x, pixels[top:bottom, None] - y
            along = cos * columns + sin * rows
            chord2 = radius2 - np.square(cos * rows - sin * columns)
            # The ray meets the capsule on the sphere whose centre lies this far along the axis.
            centre = np.minimum(np.maximum(along - steepness * np.sqrt(chord2), 0.0), length)
            bulge = np.sqrt(chord2 - np.square(along - centre))
            view = picture[top:bottom, left:right]
            np.fmin(view, depth_m + metres_per_pixel * (slope * centre - bulge), out=view)
