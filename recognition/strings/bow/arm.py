"""What the IMU says about the arm apart from its strokes: its posture, and whether it is flailing."""

import math

import numpy as np

from ....streams.samples import Floats, Vector
from ...profile import VIOLIN_PROFILE, Profile
from .axis import dot
from .smoothing import Mean

POSTURE_MEMORY_S = 0.15
GRAVITY_MEMORY_S = 3.0
# A sensor that takes gravity out reads up to about 0.5 g in bowing, and one that leaves it in reads 1.
GRAVITY_FROM_G = 0.72


# The hardest recorded martelé reaches 250 °/s and 2.5 g with gravity. Throws, swings and claps go well beyond.
VIOLENT_DPS = 480.0
VIOLENT_G = 4.5
BOWING_ALLOWANCE = 1.6  # for an accent, once the arm is known to be bowing

SETTLE_S = 2.5  # from a hanging arm or a violent movement to a bow that is set on the string
# A steep forearm was hanging if no bowing follows at once. This many seconds of that show which end is which.
HANGS_FOR_S = 3.0
BOWING_FOLLOWS_S = 1.5
USUAL_HAND = -0.8  # a Myo is usually worn with x toward the elbow


class ArmPosture:
    def __init__(self, reversed_band: bool | None, profile: Profile = VIOLIN_PROFILE) -> None:
        self._profile = profile
        self.up: Vector = (0.0, 0.0, 0.0)
        """The smoothed accelerometer, which points upward if it includes gravity."""
        self.has_gravity = False
        self.hanging_s = self.plumb_s = self.violent_s = -math.inf
        """The last time at which the arm was in each of these states."""
        self._known_hand = None if reversed_band is None else 1.0 if reversed_band else -1.0
        self._accel = Mean(POSTURE_MEMORY_S), Mean(POSTURE_MEMORY_S), Mean(POSTURE_MEMORY_S)
        self._size_g = Mean(GRAVITY_MEMORY_S)
        self._hung_s = self._steep_s = 0.0  # positive while x points down

    @property
    def hand(self) -> float:
        """From -1, if the band's x surely points at the elbow, to +1, if it surely points at the hand.

        Uncalibrated, this goes by how the arm has hung, or else by the usual mounting.
        """
        if self._known_hand is not None:
            return self._known_hand
        return max(-1.0, min(1.0, USUAL_HAND + 2.0 * self._hung_s / HANGS_FOR_S))

    @property
    def level(self) -> bool:
        return abs(self.up[0]) < self._profile.level_sine * max(math.hypot(*self.up), 1.0)

    def as_violinist(self, up_g: Floats) -> Floats:
        """What a violinist's still arm would read in place of `up_g`, which is (3, 1)."""
        if not self._profile.slope_deg:
            return up_g
        across_g = math.hypot(*up_g[1:, 0]) + 1e-9
        slope = math.atan2(up_g[0, 0], across_g) + math.copysign(math.radians(self._profile.slope_deg), self.hand)
        return np.vstack([math.sin(slope), up_g[1:] * max(math.cos(slope), 0.0) / across_g])

    def downness(self, axis: complex) -> float:
        """Positive if gravity says that turning about this unit y + zj is a down bow; about 1 when it is plain.

        On the high strings a down bow lowers the hand. On the low ones the bow is almost level, and it swings a
        right forearm clockwise as seen from above, which holds whichever end of the band is toward the hand.
        """
        up = complex(*self.up[1:])
        return (self.hand * dot(up, axis * 1j) - dot(up, axis)) / max(abs(up), 0.5)

    def settled(self, time_s: float) -> bool:
        # In a sensor's first readings, a jolt can pass for gravity.
        return time_s - max(self.hanging_s if self.has_gravity else -math.inf, self.violent_s) > SETTLE_S

    def push(self, time_s: float, elapsed_s: float, accel_g: Vector, gyro_dps: Vector, bowing: bool) -> None:
        x, y, z = self._accel
        self.up = x.push(accel_g[0], elapsed_s), y.push(accel_g[1], elapsed_s), z.push(accel_g[2], elapsed_s)
        size_g = math.hypot(*self.up)
        self.has_gravity = self._size_g.push(size_g, elapsed_s) > GRAVITY_FROM_G
        force = max(math.hypot(*gyro_dps[1:]) / VIOLENT_DPS, math.hypot(*accel_g) / VIOLENT_G)
        if force > (BOWING_ALLOWANCE if bowing else 1.0):
            self.violent_s = time_s
        if not self.has_gravity:
            return
        sine = self.up[0] / max(size_g, 0.5)
        droop = abs(sine) if self._known_hand is None else -sine * self._known_hand
        if droop > self._profile.hanging_sine and not bowing:
            self.hanging_s, self._steep_s = time_s, self._steep_s - math.copysign(elapsed_s, sine)
        elif bowing:
            self._steep_s = 0.0
        elif time_s - self.hanging_s > BOWING_FOLLOWS_S:
            self._hung_s, self._steep_s = max(-HANGS_FOR_S, min(HANGS_FOR_S, self._hung_s + self._steep_s)), 0.0
        if droop > self._profile.plumb_sine:
            self.plumb_s = time_s
