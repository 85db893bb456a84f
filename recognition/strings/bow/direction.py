"""Which way about the bowing axis is a down bow: from calibration, depth, gravity or the usual mounting, in order."""

from ...calibration import Calibration
from .arm import ArmPosture
from .axis import dot
from .smoothing import Mean, share

# A Myo worn the usual way on the right forearm, going by the opening strokes of recorded scales.
USUAL_DOWN = complex(-0.8, -0.6)
SAME_MOUNTING_COSINE = 0.5  # further than 60° from the known axis, the band has been put on afresh
FOLLOW_MEMORY_S = 3.0
TRUSTED_AFTER_S = 2.0

# Swapping down and up in mid-piece is a fault too, so gravity overturns a choice only on plain, lasting evidence.
GRAVITY_MEMORY_S = 20.0
GRAVITY_NEEDS_S = 1.0
GRAVITY_OVERTURNS = 0.35

DEPTH_MEMORY_S = 3.0
DEPTH_NEEDS_S = 1.5
DEPTH_AGREES = 0.6  # correlation between the two sensors' speeds; somebody else's movement gives about 0


class Direction:
    def __init__(self, calibration: Calibration) -> None:
        axis = calibration.down_axis
        self._calibrated = None if axis is None else complex(*axis[1:]) / abs(complex(*axis[1:]))
        self.down = self._calibrated
        """The down-bow axis as y + zj, once calibration or sustained bowing has shown it."""
        self._guess: complex | None = None
        self._downness = Mean(GRAVITY_MEMORY_S)
        self._product, self._gyro_power, self._depth_power, self._watched_s = 0j, 0.0, 0.0, 0.0
        self._from_depth = False
        self._long_strokes_s = 0.0

    @property
    def trusted(self) -> bool:
        """Whether `down` comes from calibration or from strokes long enough to show it well."""
        return self._calibrated is not None or self._long_strokes_s > TRUSTED_AFTER_S

    @property
    def needs_depth(self) -> bool:
        return self._calibrated is None and not self._from_depth

    def sign(self, axis: complex, arm: ArmPosture) -> int:
        """+1 if turning about `axis` is a down bow. The answer holds until there is evidence against it."""
        for known in (self._calibrated, self.down, self._guess):
            if known is not None and abs(dot(known, axis)) > SAME_MOUNTING_COSINE:
                return 1 if dot(known, axis) > 0 else -1
        downness = arm.downness(axis) if arm.has_gravity else dot(USUAL_DOWN, axis)
        self._guess = axis if downness > 0 else -axis
        return 1 if downness > 0 else -1

    def forget_guess(self) -> None:
        """Drop a guess that was made for a movement which turned out not to be bowing."""
        self._guess = None

    def bowing(self, axis: complex, arm: ArmPosture, elapsed_s: float, quick: bool) -> None:
        self._long_strokes_s += 0.0 if quick else elapsed_s
        down = axis * self.sign(axis, arm)
        if self.down is None or abs(dot(self.down, down)) <= SAME_MOUNTING_COSINE:
            self.down, self._downness, self._from_depth = down, Mean(GRAVITY_MEMORY_S), False
        down = down if dot(self.down, down) > 0 else -down
        self.down += share(elapsed_s, FOLLOW_MEMORY_S) * (down - self.down)
        self.down /= abs(self.down)
        if arm.has_gravity and not self._from_depth and not (quick and self.trusted):
            downness = self._downness.push(arm.downness(self.down), elapsed_s)
            if self._downness.age_s > GRAVITY_NEEDS_S and downness < -GRAVITY_OVERTURNS:
                self._turn_round()

    def watch(self, across_dps: complex, depth_speed: float, elapsed_s: float) -> None:
        """Compare the band's rotation with the down-bow speed that the camera sees at the same moment."""
        if self.down is None:
            return
        step = share(elapsed_s, DEPTH_MEMORY_S)
        self._watched_s += elapsed_s
        self._product += step * (across_dps * depth_speed - self._product)
        self._gyro_power += step * (abs(across_dps) ** 2 - self._gyro_power)
        self._depth_power += step * (depth_speed**2 - self._depth_power)
        agreement = dot(self._product, self.down)
        if self._watched_s > DEPTH_NEEDS_S and agreement**2 > DEPTH_AGREES**2 * self._gyro_power * self._depth_power:
            self._from_depth = True
            if agreement < 0:
                self._turn_round()

    def _turn_round(self) -> None:
        if self.down is not None:
            self.down, self._downness.value, self._guess = -self.down, -self._downness.value, None
