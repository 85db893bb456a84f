"""The units that inertial sensors use, as factors to g and to °/s."""

import math
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

ACCEL_UNITS = {"g": 1.0, "m/s2": 1 / 9.80665, "mg": 0.001}
GYRO_UNITS = {"deg/s": 1.0, "rad/s": math.degrees(1), "kdeg/s": 1000.0}


def doubtful_unit(rows: "ArrayLike") -> tuple[Literal["accel", "gyro"], str] | None:
    """Which half of these (n, 6) readings cannot be in g and °/s, and why.

    In 679 real takes of bowing and everyday actions, the median acceleration is at most 1.5 g, and an arm turns by
    55 to 375 °/s for each g that it shakes. In m/s² that ratio falls under 40, and in rad/s under 7.
    """
    import numpy as np  # An armband's child process imports this module, and is kept small.

    accel, gyro = np.hsplit(np.asarray(rows, float), 2)
    typical_g = float(np.median(np.linalg.norm(accel, axis=1)))
    shake_g, turn_dps = (float(np.sqrt(values.var(axis=0).sum())) for values in (accel, gyro))
    if typical_g > 7 or (typical_g > 2 and turn_dps < 40 * shake_g):
        return "accel", f"a typical acceleration of {typical_g:.3g} g cannot be right for an arm; it looks like m/s²"
    if shake_g > 0.1 and 0 < turn_dps < 10 * shake_g and np.abs(gyro).max() < math.radians(2000):
        return "gyro", f"the arm moves but turns at only {turn_dps:.2g} °/s, which cannot be right; it looks like rad/s"
    return None
