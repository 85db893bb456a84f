"""Whether a sensor is delivering fresh readings."""

import math

from .kinds import kind_of
from .samples import Sample

# A Myo's radio really freezes for up to 0.5 s in mid-performance, and a loss must be reported within 0.6 s.
LOST_AFTER_S = 0.54


class Liveness:
    """A sensor is alive while its readings keep coming and keep changing. A real one always has some noise.

    Landmarks and sound need only keep coming: an empty stage and a gated microphone give the same reading every time.
    The camera's driver sees the pixels, and holds back a frozen picture.
    """

    def __init__(self) -> None:
        self._reading: object = None
        self.changed_s = -math.inf

    def see(self, sample: Sample) -> None:
        kind = kind_of(sample)
        reading = kind.reading(sample) if kind.is_noisy else sample.arrival_s
        if reading != self._reading:
            self._reading, self.changed_s = reading, sample.arrival_s

    def alive(self, now_s: float) -> bool:
        return now_s - self.changed_s <= LOST_AFTER_S
