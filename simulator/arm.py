"""A jointed arm: a ball at the shoulder, a hinge at the elbow and a forearm that turns.

Its five angles, in radians, are: raised forwards, raised outwards, twisted inwards, elbow bend, and pronation.
All are 0 when it hangs with the thumb forwards. Everything here is for a right arm; mirror it for a left one.
"""

import numpy as np

from .curves import Array
from .geometry import dot, unit

# Adult segment lengths at a height of 1.72 m.
UPPER_ARM_M = 0.315
FOREARM_M = 0.26


def _upper_arm(forwards: Array, outwards: Array) -> tuple[Array, Array, Array]:
    """The upper arm's direction, and where "forwards" and "inwards" go when it swings there without a twist."""
    swing = np.hypot(forwards, outwards) + 1e-9
    x, y, sin, cos = outwards / swing, forwards / swing, np.sin(swing), np.cos(swing)
    return (
        np.stack([x * sin, y * sin, -cos], -1),
        np.stack([x * y * (cos - 1.0), 1.0 + y * y * (cos - 1.0), y * sin], -1),
        -np.stack([1.0 + x * x * (cos - 1.0), x * y * (cos - 1.0), x * sin], -1),
    )


def directions(angles: Array) -> tuple[Array, Array, Array]:
    """From (n, 5) angles, unit vectors along the upper arm, along the forearm, and along the elbow's hinge."""
    upper, front, inward = _upper_arm(angles[:, 0], angles[:, 1])
    twist, bend = angles[:, 2:3], angles[:, 3:4]
    crook = np.cos(twist) * front + np.sin(twist) * inward
    hinge = np.sin(twist) * front - np.cos(twist) * inward
    return upper, np.cos(bend) * upper + np.sin(bend) * crook, hinge


def reach(wrist_m: Array, elbow_towards: Array, scale: float) -> Array:
    """The first four angles that put the wrist at (n, 3) places, measured from the shoulder."""
    upper_m, fore_m = UPPER_ARM_M * scale, FOREARM_M * scale
    line = unit(wrist_m)
    # Nobody locks the elbow: the last of the reach comes from the fingers.
    limit_m, knee_m = 0.985 * (upper_m + fore_m), 0.012
    span_m = limit_m - knee_m * np.logaddexp(0.0, (limit_m - dot(wrist_m, line)) / knee_m)
    cos = np.clip((upper_m**2 + span_m**2 - fore_m**2) / (2.0 * upper_m * span_m), -1.0, 1.0)
    upper = cos * line + np.sqrt(1.0 - cos**2) * unit(elbow_towards - dot(elbow_towards, line) * line)
    fore = unit(span_m * line - upper_m * upper)
    swing = np.arccos(-upper[:, 2]) / (np.hypot(upper[:, 0], upper[:, 1]) + 1e-12)
    forwards, outwards = swing * upper[:, 1], swing * upper[:, 0]
    _, front, inward = _upper_arm(forwards, outwards)
    twist = np.arctan2(dot(fore, inward), dot(fore, front))
    return np.column_stack([forwards, outwards, twist, np.arccos(dot(upper, fore))])
