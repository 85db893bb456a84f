"""The armband's latest readings, at any moments and with the band's roll taken out."""

from collections import deque

import numpy as np

from ...streams.samples import Floats, ImuSample

KEPT_S = 0.3


def across(sample: ImuSample) -> complex:
    """The rotation across the forearm, as y + zj."""
    return complex(sample.gyro_dps[1], sample.gyro_dps[2])


class History:
    def __init__(self) -> None:
        self._rows: deque[tuple[float, ...]] = deque(maxlen=512)

    def push(self, sample: ImuSample) -> None:
        rows = self._rows
        rows.append((sample.time_s, *sample.gyro_dps, *sample.accel_g))
        while len(rows) > 1 and sample.time_s - rows[1][0] >= KEPT_S:
            rows.popleft()

    def across_at(self, time_s: float) -> complex:
        """From the last reading at or before `time_s`, or else the oldest."""
        row = self._rows[0]
        for row in reversed(self._rows):
            if row[0] <= time_s:
                break
        return complex(row[2], row[3])

    def turned(self, times_s: Floats, axis: complex) -> tuple[Floats, Floats]:
        """The gyro and the accelerometer, each (3, times), in a frame whose y is the unit vector `axis`."""
        stamps_s, *columns = np.array(self._rows).T
        readings = np.array([np.interp(times_s, stamps_s, column) for column in columns])
        frame = np.array([[1.0, 0.0, 0.0], [0.0, axis.real, axis.imag], [0.0, -axis.imag, axis.real]])
        return frame @ readings[:3], frame @ readings[3:]
