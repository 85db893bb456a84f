"""Tells which readings were really received. A repeated reading is a frozen sensor, and counts as none."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..streams.errors import DownbowError
from ..streams.imu_faults import imu_fault
from ..streams.kinds import STREAMS, kind_of
from ..streams.samples import Floats, Sample, Sensor

GAP_S = 0.2  # longer than the jitter of any working sensor
CHECKED_S = 3.0
LEAST_BLAMED_S = 0.4  # shorter gaps do not spoil a calibration


class DropoutError(DownbowError):
    def __init__(self, sensor: Sensor, lost_s: float, during: str) -> None:
        super().__init__(
            f"The {STREAMS[sensor].device} dropped out for {lost_s:.1f} s during {during}: "
            "its readings stopped or froze. Check its connection and power with `downbow check`."
        )


class Arrivals:
    """When one sensor gave fresh readings."""

    def __init__(self) -> None:
        self.times_s: list[float] = []
        self._last: object = None

    def add(self, sample: Sample) -> bool:
        """Whether it is fresh."""
        # A gated microphone and an empty stage give the same empty reading every time, without being frozen.
        before, self._last = self._last, kind_of(sample).reading(sample) or sample.time_s
        fresh = before != self._last and (not self.times_s or sample.time_s > self.times_s[-1])
        if fresh:
            self.times_s.append(sample.time_s)
        return fresh


def require_working_imu(times_s: Sequence[float], rows: ArrayLike) -> None:
    """Refuses (n, 6) fresh readings if the sensor is dead or misread, even for a few seconds of them."""
    if len(times_s) > 1:
        seconds = times_s[-1] - times_s[0]
        for some in np.array_split(np.asarray(rows), max(1, int(seconds / CHECKED_S))):
            if fault := imu_fault(some, len(times_s) / seconds):
                raise DownbowError(f"The armband cannot be used. {fault.text}")


def in_gap(grid_s: Floats, times_s: Sequence[float], longest_s: float = GAP_S) -> NDArray[np.bool_]:
    """Whether each time of the grid lies between two readings that are more than `longest_s` apart."""
    edges_s = np.concatenate([grid_s[:1] - 1e-6, np.clip(times_s, grid_s[0], grid_s[-1]), grid_s[-1:] + 1e-6])
    return np.diff(edges_s)[np.searchsorted(edges_s, grid_s, "right") - 1] > longest_s


def runs(mask: NDArray[np.bool_]) -> list[tuple[int, int]]:
    """The start and stop of each unbroken run of True."""
    edges = np.flatnonzero(np.diff(mask, prepend=False, append=False)).tolist()
    return list(zip(edges[::2], edges[1::2], strict=True))
