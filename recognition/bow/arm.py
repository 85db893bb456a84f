"""What the IMU says about the arm apart from its strokes: its posture, and whether it is still or flailing."""

import math

from ...streams.samples import Vector
from .smoothing import share

POSTURE_MEMORY_S = 0.15
GRAVITY_MEMORY_S = 3.0
# A sensor that takes gravity out reads up to about 0.5 g in bowing, and one that leaves it in reads 1.
GRAVITY_FROM_G = 0.72
HANGING_SINE = 0.8  # of the forearm's slope: 53°
PLUMB_SINE = 0.9

# The hardest recorded martelé reaches 250 °/s and 2.5 g with gravity. Throws, swings and claps go well beyond.
VIOLENT_DPS = 480.0
VIOLENT_G = 4.5

STILL_DPS = 9.0  # hand tremor and an uncalibrated gyro's bias
STILL_MEMORY_S = 0.04
ROLL_WEIGHT = 0.5  # a forearm rolls on a resting bow, and in small strokes, more than it swings


class Arm:
    def __init__(self, reversed_band: bool | None) -> None:
        self.up: Vector = (0.0, 0.0, 0.0)
        """The smoothed accelerometer, which points upward if it includes gravity."""
        self.has_gravity = False
        self.hanging_s = self.violent_s = self.still_s = -math.inf
        """When the arm last was each of these."""
        self.still_for_s = 0.0
        """How long the latest stillness lasted."""
        self._reversed = reversed_band
        self._age_s = self._mean_g = self._motion_dps = self._hand_vote = 0.0
        self._still = False

    @property
    def hand_sign(self) -> int:
        """+1 if the band's x points at the hand. Uncalibrated, a forearm that stays plumb is taken to be hanging."""
        return -1 if (self._hand_vote < -0.3 if self._reversed is None else self._reversed) else 1

    def push(self, time_s: float, elapsed_s: float, accel_g: Vector, gyro_dps: Vector) -> None:
        self._age_s += elapsed_s
        fresh = elapsed_s / self._age_s  # a plain mean, until there is enough to remember
        step = max(fresh, share(elapsed_s, POSTURE_MEMORY_S))
        x, y, z = self.up
        self.up = x, y, z = x + step * (accel_g[0] - x), y + step * (accel_g[1] - y), z + step * (accel_g[2] - z)
        size_g = math.hypot(x, y, z)
        self._mean_g += max(fresh, share(elapsed_s, GRAVITY_MEMORY_S)) * (size_g - self._mean_g)
        self.has_gravity = self._mean_g > GRAVITY_FROM_G

        motion_dps = math.hypot(ROLL_WEIGHT * gyro_dps[0], gyro_dps[1], gyro_dps[2])
        self._motion_dps += max(fresh, share(elapsed_s, STILL_MEMORY_S)) * (motion_dps - self._motion_dps)
        was_still, self._still = self._still, self._motion_dps < STILL_DPS
        if self._still:
            self.still_s, self.still_for_s = time_s, self.still_for_s * was_still + elapsed_s
        if motion_dps > VIOLENT_DPS or math.hypot(*accel_g) > VIOLENT_G:
            self.violent_s = time_s
        if self.has_gravity and abs(x) > HANGING_SINE * size_g:
            self.hanging_s = time_s
            if self._still and abs(x) > PLUMB_SINE * size_g:
                self._hand_vote += share(elapsed_s, 1.0) * (math.copysign(1.0, -x) - self._hand_vote)
