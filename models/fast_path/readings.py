"""A simulated armband's readings, as the fast path meets them."""

from collections.abc import Iterator

from ...recognition.strings.bow.band import is_repeat
from ...simulator import Performance
from ...streams.samples import Floats, ImuSample


def true_axis(performance: Performance) -> complex:
    """The axis of a down bow, as a unit y + zj."""
    imu = performance.imu
    axis = complex(*performance.bow_speed_mps(imu.time_s) @ imu.gyro_dps[:, 1:])
    return axis / abs(axis)


def fresh_samples(readings: Floats, step_s: float) -> Iterator[tuple[int, ImuSample]]:
    """Those that are not repeats, with their rows. `readings` is (samples, 6): accelerometer, then gyro."""
    last = None
    for index, (ax, ay, az, gx, gy, gz) in enumerate(readings.tolist()):
        sample = ImuSample("", index * step_s, index * step_s, (ax, ay, az), (gx, gy, gz))
        if last is None or not is_repeat(sample, last):
            last = sample
            yield index, sample
