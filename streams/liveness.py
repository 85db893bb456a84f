"""Whether a sensor is delivering fresh readings."""

import math

import numpy as np

from .samples import DepthFrame, ImuSample, Sample, Sensor

# A Myo's radio really freezes for up to 0.5 s in mid-performance, and a loss must be reported within 0.6 s.
LOST_AFTER_S = 0.54
# A bow change seen in an older sample than this would land off the beat. A Kinect's frames are always about 70 ms old.
LATE_S: dict[Sensor, float] = {"imu": 0.15, "depth": 0.25}


class _Picture:
    """One line nearly always tells two frames apart, and spares reading the rest."""

    def __init__(self, frame: DepthFrame) -> None:
        self._depth_mm, self._line = frame.depth_mm, frame.depth_mm[len(frame.depth_mm) // 2].tobytes()

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, _Picture) or self._line != other._line:
            return False
        return np.array_equal(self._depth_mm, other._depth_mm)


class Liveness:
    """A sensor is alive while its readings keep coming and keep changing. A real one always has some noise.

    Landmarks and sound need only keep coming: an empty stage and a gated microphone give the same reading every time.
    The camera's driver sees the pixels, and holds back a frozen picture.
    """

    def __init__(self) -> None:
        self._reading: object = None
        self.changed_s = -math.inf

    def see(self, sample: Sample) -> None:
        if isinstance(sample, ImuSample):
            reading: object = (sample.accel_g, sample.gyro_dps)
        elif isinstance(sample, DepthFrame):
            reading = _Picture(sample)
        else:
            reading = sample.arrival_s
        if reading != self._reading:
            self._reading, self.changed_s = reading, sample.arrival_s

    def alive(self, now_s: float) -> bool:
        return now_s - self.changed_s <= LOST_AFTER_S
