"""Hand landmarks from an .npz with `t` and `landmarks`, and optionally `pose`, `aspect` and `left`."""

import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ..errors import DownbowError
from ..samples import HAND_SHAPE, POSE_SHAPE, Landmarks
from .arrays import open_array, read_frame_times, read_values

# Ten hours at 30 frames a second, or 840 MB with the pose.
_MAX_FRAMES = 10 * 3600 * 30
# A hand at the picture's edge reaches a little past it. Pixels and percentages lie far outside.
_TYPICAL_LIMIT = 2.0
_REMEDY = (
    "Save it with numpy.savez_compressed(path, t=seconds, landmarks=points), the points as frames × 21 × 3 in "
    "MediaPipe's image coordinates, with NaN for a hand that is not seen."
)


@dataclass(frozen=True)
class HandTrack:
    time_s: NDArray[np.float64]
    pose: NDArray[np.float32]
    hand: NDArray[np.float32]
    left: NDArray[np.float32]
    aspect: NDArray[np.float32]

    def samples(self, part: str, origin_s: float) -> Iterator[Landmarks]:
        times_s = (self.time_s - origin_s).tolist()
        for time_s, pose, hand, left, aspect in zip(times_s, self.pose, self.hand, self.left, self.aspect, strict=True):
            yield Landmarks(part, time_s, time_s, pose, hand, "left" if left else "right", float(aspect))


def read_hand(path: Path) -> HandTrack:
    time_s = read_frame_times(path, _REMEDY)
    if len(time_s) > _MAX_FRAMES:
        raise DownbowError(f"{path} has {len(time_s)} frames, and the limit is {_MAX_FRAMES}. Split it.")
    with zipfile.ZipFile(path) as archive:
        names = archive.namelist()

    def read(key: str, each: tuple[int, ...], default: float | None = None) -> NDArray[np.float32]:
        wanted = (len(time_s), *each)
        if default is not None and f"{key}.npy" not in names:
            return np.broadcast_to(np.float32(default), wanted)
        with open_array(path, key, _REMEDY) as (stream, shape, fortran, dtype):
            if shape != wanted and (shape or each):
                raise DownbowError(f"{path}: {key} has the shape {shape}, but needs {wanted} to match t. {_REMEDY}")
            values = read_values(stream, shape[::-1], dtype).T if fortran else read_values(stream, shape, dtype)
        with np.errstate(over="ignore"):
            values = np.broadcast_to(values.astype(np.float32), wanted)
        if len(bad := np.argwhere(np.isinf(values))):
            raise DownbowError(f"{path}, frame {bad[0][0]}: {key} holds an infinite value. {_REMEDY}")
        return values

    hand, pose, aspect = read("landmarks", HAND_SHAPE).copy(), read("pose", POSE_SHAPE, np.nan), read("aspect", (), 1.0)
    # Many scripts write zeros for a frame without a hand, and no real hand has all its joints at one point.
    hand[(hand == hand[:, :1]).all((1, 2)) | np.isnan(hand).any((1, 2))] = np.nan
    seen = np.abs(hand[~np.isnan(hand[:, 0, 0]), :, :2])
    if not len(seen) and "pose.npy" not in names:
        raise DownbowError(f"{path}: no hand is seen in any frame. {_REMEDY}")
    if len(seen) and (typical := np.median(seen)) > _TYPICAL_LIMIT:
        raise DownbowError(
            f"{path}: a typical coordinate is {typical:g}, but x and y run from 0 to 1. "
            "Divide pixels by the picture's width and height."
        )
    if not ((aspect >= 0.1) & (aspect <= 10)).all():
        raise DownbowError(f"{path}: aspect must be the picture's width over its height, such as 1.78. Mend it.")
    return HandTrack(time_s, pose, hand, read("left", (), 0.0), aspect)
