"""Which way about the bowing axis is a down bow: from calibration, depth, gravity or the usual mounting, in order."""

from ..calibration import Calibration
from .arm import Arm
from .axis import dot
from .smoothing import share

# A Myo worn the usual way on the right forearm, going by the opening strokes of recorded scales.
USUAL_DOWN = complex(-0.8, -0.6)
SAME_MOUNTING_COSINE = 0.5  # further than 60° from the known axis, the band has been put on afresh
FOLLOW_MEMORY_S = 3.0

# On the lowest string the bow is almost level and gravity says little, so it overturns a choice only on the
# evidence of many strokes: the mean sine of the slope at which the hand rises in supposed down bows.
GRAVITY_MEMORY_S = 20.0
GRAVITY_NEEDS_S = 2.0
GRAVITY_OVERTURNS = 0.3

DEPTH_MEMORY_S = 3.0
DEPTH_NEEDS_S = 1.0
DEPTH_AGREES = 0.6  # correlation between the two sensors' speeds; somebody else's movement gives about 0


class Direction:
    def __init__(self, calibration: Calibration) -> None:
        axis = calibration.down_axis
        self._calibrated = None if axis is None else complex(*axis[1:]) / abs(complex(*axis[1:]))
        self.down = self._calibrated
        """The down-bow axis as y + zj, once calibration or sustained bowing has shown it."""
        self._guess: complex | None = None
        self._rise = self._bowed_s = 0.0
        self._product, self._gyro_power, self._depth_power, self._watched_s = 0j, 0.0, 0.0, 0.0
        self._from_depth = False

    def sign(self, axis: complex, arm: Arm) -> int:
        """+1 if turning about `axis` is a down bow. The answer holds until there is evidence against it."""
        for known in (self._calibrated, self.down, self._guess):
            if known is not None and abs(dot(known, axis)) > SAME_MOUNTING_COSINE:
                return 1 if dot(known, axis) > 0 else -1
        lowers = -_rise(axis, arm) if arm.has_gravity else dot(USUAL_DOWN, axis)
        self._guess = axis if lowers > 0 else -axis
        return 1 if lowers > 0 else -1

    def rest(self) -> None:
        """A guess made for a movement that came to nothing binds no later one."""
        self._guess = None

    def bowing(self, axis: complex, arm: Arm, elapsed_s: float) -> None:
        down = axis * self.sign(axis, arm)
        if self.down is None or abs(dot(self.down, down)) <= SAME_MOUNTING_COSINE:
            self.down, self._rise, self._bowed_s, self._from_depth = down, 0.0, 0.0, False
        down = down if dot(self.down, down) > 0 else -down
        self.down += share(elapsed_s, FOLLOW_MEMORY_S) * (down - self.down)
        self.down /= abs(self.down)
        if arm.has_gravity and not self._from_depth:
            self._bowed_s += elapsed_s
            step = max(elapsed_s / self._bowed_s, share(elapsed_s, GRAVITY_MEMORY_S))
            self._rise += step * (_rise(self.down, arm) - self._rise)
            if self._bowed_s > GRAVITY_NEEDS_S and self._rise > GRAVITY_OVERTURNS:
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
            self.down, self._rise, self._guess = -self.down, -self._rise, None


def _rise(axis: complex, arm: Arm) -> float:
    """How steeply the hand rises when the forearm turns about `axis`: up · (axis × forearm)."""
    return arm.hand_sign * (arm.up[1] * axis.imag - arm.up[2] * axis.real)
