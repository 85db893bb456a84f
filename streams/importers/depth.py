"""Depth from an .npz with `t` and `depth_mm`, read a frame at a time."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ..encodings import MAX_DEPTH_SIDE
from ..errors import DownbowError
from ..samples import DepthFrame
from .arrays import open_array, read_frame_times, read_values

_MAX_FORTRAN_BYTES = 2 << 30
# No depth camera sees a whole player nearer or farther. Metres, centimetres and tenths of a millimetre fall outside.
_TYPICAL_RANGE_MM = (450, 15000)
_REMEDY = "Save it with numpy.savez_compressed(path, t=seconds, depth_mm=frames), the frames as uint16 millimetres."


@dataclass(frozen=True)
class DepthTrack:
    path: Path
    time_s: NDArray[np.float64]

    def samples(self, part: str, origin_s: float) -> Iterator[DepthFrame]:
        typical_mm = []
        with open_array(self.path, "depth_mm", _REMEDY) as (stream, shape, fortran, dtype):
            if fortran:  # Each frame is spread over the whole array.
                frames = iter(read_values(stream, shape[::-1], dtype).T)
            else:
                frames = (read_values(stream, shape[1:], dtype) for _ in range(shape[0]))
            for index, frame in enumerate(frames):
                depth_mm = self._millimetres(frame, index)
                seen = depth_mm[::8, ::8][depth_mm[::8, ::8] > 0]
                if len(seen):
                    typical_mm.append(np.sort(seen)[len(seen) // 2])
                time_s = float(self.time_s[index] - origin_s)
                yield DepthFrame(part, time_s, time_s, depth_mm)
        if typical_mm and not _TYPICAL_RANGE_MM[0] <= (typical := np.median(typical_mm)) <= _TYPICAL_RANGE_MM[1]:
            raise DownbowError(f"{self.path}: a typical distance of {typical:g} mm cannot be right. {_REMEDY}")

    def _millimetres(self, frame: NDArray[np.number], index: int) -> NDArray[np.uint16]:
        with np.errstate(invalid="ignore"):
            depth_mm = np.ascontiguousarray(frame, np.uint16)
        if frame.dtype != np.uint16 and len(bad := frame[depth_mm != frame]):
            raise DownbowError(
                f"{self.path}, frame {index}: depth_mm holds {bad[0]:g}, but takes whole millimetres up to 65535, "
                f"with 0 for no reading. {_REMEDY}"
            )
        return depth_mm


def read_depth(path: Path) -> DepthTrack:
    time_s = read_frame_times(path, _REMEDY)
    with open_array(path, "depth_mm", _REMEDY) as (_, shape, fortran, dtype):
        if len(shape) != 3 or shape[0] != len(time_s) or not all(0 < side <= MAX_DEPTH_SIDE for side in shape[1:]):
            raise DownbowError(
                f"{path}: depth_mm has the shape {shape}, but needs {len(time_s)} frames × height × width, "
                f"to match t, with sides of {MAX_DEPTH_SIDE} at most. {_REMEDY}"
            )
        if fortran and math.prod(shape) * dtype.itemsize > _MAX_FORTRAN_BYTES:
            raise DownbowError(f"{path}: depth_mm is over 2 GB in Fortran order. Save numpy.ascontiguousarray of it.")
    return DepthTrack(path, time_s)
