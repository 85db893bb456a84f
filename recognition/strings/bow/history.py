"""The armband's latest readings, at any moments and with the band's roll taken out."""

from collections import deque

import numpy as np

from ....streams.samples import Floats, ImuSample

KEPT_S = 0.3


def across(sample: ImuSample) -> complex:
    """The rotation across the forearm, as y + zj."""
    return complex(sample.gyro_dps[1], sample.gyro_dps[2])


class History:
    def __init__(self) -> None:
        self._rows: deque[tuple[float, complex, complex, complex]] = deque(maxlen=512)
        """The time, both sensors' x, and each sensor's y and z."""

    def push(self, sample: ImuSample) -> None:
        rows, (gx, gy, gz), (ax, ay, az) = self._rows, sample.gyro_dps, sample.accel_g
        rows.append((sample.time_s, complex(gx, ax), complex(gy, gz), complex(ay, az)))
        while len(rows) > 1 and sample.time_s - rows[1][0] >= KEPT_S:
            rows.popleft()

    def across_at(self, time_s: float) -> complex:
        """From the last reading at or before `time_s`, or else the oldest."""
        row = self._rows[0]
        for row in reversed(self._rows):
            if row[0] <= time_s:
                break
        return row[2]

    def turned(self, times_s: Floats, axis: complex) -> Floats:
        """The gyro and the accelerometer, (2, 3, times), in a frame whose y is the unit vector `axis`."""
        stamps_s, rolls, gyro_dps, accel_g = zip(*self._rows, strict=True)
        # As complex numbers, two channels are interpolated in one call and turned by one product.
        pairs = np.array([np.interp(times_s, stamps_s, channels) for channels in (rolls, gyro_dps, accel_g)])
        along, sideways = pairs[0], pairs[1:] * axis.conjugate()
        readings = np.empty((2, 3, len(times_s)))
        readings[:, 0] = along.real, along.imag
        readings[:, 1], readings[:, 2] = sideways.real, sideways.imag
        return readings
