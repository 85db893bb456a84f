"""Joint angles as the camera sees them. They are true only for a camera square to the player's side."""

import cmath
import math

from ...streams.samples import Floats
from .picture import EAR, ELBOW, HAND, NECK, SHOULDER, WRIST

MIDDLE_KNUCKLE = HAND + 9


def joint_angles(points: Floats) -> dict[str, float]:
    """Degrees, for each joint that is seen among one frame's `points_of`.

    `neck` is the slope from upright, positive forwards. `elbow` is 180 for a straight arm. `wrist` is 0 when the hand
    is in line with the forearm, and positive when the knuckles rise, as they do when the wrist drops.
    """
    at = [complex(x, -y) for x, y, _ in points[: MIDDLE_KNUCKLE + 1].tolist()]
    ahead = (at[WRIST] - at[SHOULDER]).real
    facing = -1 if (ahead if math.isfinite(ahead) else (at[0] - at[EAR]).real) < 0 else 1
    forearm = at[WRIST] - at[ELBOW]
    angles = {
        "neck": facing * _turn(at[EAR] - at[NECK], 1j),
        "elbow": abs(_turn(at[SHOULDER] - at[ELBOW], forearm)),
        "wrist": facing * _turn(forearm, at[MIDDLE_KNUCKLE] - at[HAND]),
    }
    return {name: round(degrees, 2) for name, degrees in angles.items() if math.isfinite(degrees)}


def _turn(start: complex, end: complex) -> float:
    return math.degrees(cmath.phase(end / start)) if start and end else math.nan
