"""Finds inertial readings that no arm can give: a dead gyro or accelerometer, or other numbers taken for a gyro.

The limits lie well outside what any 2 s of 683 real takes of bowing and everyday actions reach. Wrong units are a
separate question, which `units.doubtful_unit` answers; ask it second.
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from .samples import IMU_RATE_HZ, Floats

SHORTEST_S = 2.0
# A still sensor's noise stays under these. Some sensors report exactly 0 while they are still, which is no fault.
STILL_G = 0.05
STILL_DPS = 10.0
# An arm that is playing shakes by more than this.
PLAYING_G = 0.1
# The worst gyros are sold with a bias of up to 20 °/s on each axis.
MAX_BIAS_DPS = 40.0
# A real arm turns by at least 55 °/s for each g that it shakes.
MIN_DPS_PER_G = 50.0


@dataclass(frozen=True)
class ImuFault:
    """`text` gives the cause and the remedy. With `one_axis`, the other five numbers are still good."""

    cause: Literal["dead-gyro", "dead-accel", "not-a-gyro"]
    text: str
    one_axis: bool = False


def imu_fault(rows: ArrayLike, rate_hz: float = IMU_RATE_HZ) -> ImuFault | None:
    """What is wrong with these (n, 6) readings in g and °/s. Under 2 s of them show nothing."""
    readings = np.asarray(rows, float)
    if len(readings) < max(SHORTEST_S * rate_hz, 20):
        return None
    accel, gyro = readings[:, :3], readings[:, 3:]
    return _dead(accel, gyro) or _not_a_gyro(accel, gyro)


def is_moving(rows: ArrayLike) -> bool:
    """Whether these (n, 6) readings move enough to show a fault. If they do not, finding none proves little."""
    readings = np.asarray(rows, float)
    return _spread(readings[:, :3]) > STILL_G or _spread(readings[:, 3:]) > STILL_DPS


def _dead(accel: Floats, gyro: Floats) -> ImuFault | None:
    shake_g, turn_dps = _spread(accel), _spread(gyro)
    if shake_g > STILL_G and _is_stuck(gyro).all():
        reading = "does not change" if gyro.any() else "reads 0"
        return ImuFault("dead-gyro", f"the gyro is dead: it {reading} while the arm moves. {_remedy('gyro')}")
    if (
        (quick_g := _quick_shake_g(accel)) > PLAYING_G
        and turn_dps < 10 * quick_g
        and _is_noise(gyro)
        and not _is_noise(accel)
    ):
        return ImuFault("dead-gyro", f"the gyro is dead: it gives only noise while the arm moves. {_remedy('gyro')}")
    if turn_dps > STILL_DPS and _is_stuck(accel).all():
        text = f"the accelerometer is dead: it does not change while the arm turns. {_remedy('accelerometer')}"
        return ImuFault("dead-accel", text)
    if shake_g > STILL_G and turn_dps > STILL_DPS:
        for name, values in (("gyro", gyro), ("accelerometer", accel)):
            if (stuck := _is_stuck(values)).any():
                which = "one axis" if stuck.sum() == 1 else "two axes"
                text = f"the {name} is dead on {which}: no change there while the arm moves. {_remedy(name)}"
                return ImuFault("dead-gyro" if name == "gyro" else "dead-accel", text, one_axis=True)
    return None


def _not_a_gyro(accel: Floats, gyro: Floats) -> ImuFault | None:
    """An arm turns back as far as it turns out, so a gyro swings round 0. An orientation stays near one value."""
    turn_dps, mean_dps = _spread(gyro), float(np.linalg.norm(gyro.mean(axis=0)))
    shake_g = _quick_shake_g(accel)
    lengths = np.linalg.norm(gyro, axis=1)
    playing = shake_g > PLAYING_G
    hardly_turns = playing and 0 < turn_dps < MIN_DPS_PER_G * shake_g
    if _wraps(gyro):
        sign, guess = "jumps by 360", "Euler angles"
    elif playing and turn_dps < mean_dps and lengths.std() < 0.05 * lengths.mean() and 1.01 < lengths.mean() < 100:
        sign, guess = f"keeps a length of {lengths.mean():.3g}", "a magnetometer or Euler angles"
    elif (mean_dps > MAX_BIAS_DPS and mean_dps > 4 * turn_dps) or (hardly_turns and mean_dps > 2.5 * turn_dps):
        sign = f"stays near {mean_dps:.3g} °/s"
        guess = "a quaternion or a magnetometer" if lengths.max() <= 1.01 else "Euler angles or a magnetometer"
    elif hardly_turns and _spread(_unexplained(gyro, accel)) < 0.25 * turn_dps:
        # Tilt shows in the accelerometer at once, whereas the speed of turning is a quarter of a stroke ahead.
        sign, guess = "follows the arm's position, not its speed", "Euler angles or a quaternion"
    else:
        return None
    remedy = "Look up where the sensor puts its angular velocity, and read those three numbers as the gyro."
    return ImuFault("not-a-gyro", f"what is read as the gyro {sign}, which looks like {guess}. {remedy}")


def _remedy(name: str) -> str:
    return f"Switch the {name} on in the sensor or its app, restart it, and check that the right numbers are read."


def _spread(values: Floats) -> float:
    return float(np.sqrt(values.var(axis=0).sum()))


def _quick_shake_g(accel: Floats) -> float:
    """A very slow bow turns steadily, and tilts the accelerometer as it goes. That tilt is left out."""
    return _spread(_unexplained(accel, np.arange(len(accel))[:, None]))


def _is_stuck(values: Floats) -> np.ndarray:
    return np.ptp(values, axis=0) == 0


def _is_noise(values: Floats) -> bool:
    """In white noise the steps are 1.4 times as large as the values. In movement they are smaller."""
    return _spread(np.diff(values, axis=0)) > 1.3 * _spread(values)


def _wraps(angles: Floats) -> bool:
    """Whether an axis keeps jumping by a whole turn, and otherwise moves in small steps."""
    steps = np.abs(np.diff(angles, axis=0))
    whole_turns, large = (steps > 330).sum(axis=0), (steps > 90).sum(axis=0)
    return bool(((whole_turns >= 2) & (whole_turns == large) & (np.ptp(angles, axis=0) <= 360)).any())


def _unexplained(values: Floats, by: np.ndarray) -> Floats:
    """What is left of `values` after the best straight-line fit to the columns of `by`."""
    values, by = values - values.mean(axis=0), by - by.mean(axis=0)
    return values - by @ np.linalg.lstsq(by, values, rcond=None)[0]
