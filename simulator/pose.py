"""A motion is an array with one row for each time step and the columns named here. Angles are in radians."""

import numpy as np

from .arm import directions
from .curves import Array, Rng, wander
from .geometry import UP, apply, turn
from .player import Player

ACROSS, AHEAD, HOP = 0, 1, 2  # where the body is, in metres
HEADING, LEAN, TILT, TWIST, NOD = 3, 4, 5, 6, 7
RIGHT_ARM, LEFT_ARM = slice(8, 13), slice(13, 18)  # as in arm.py
RAISE, SPREAD, INWARD, BEND, PRONATE = range(8, 13)
RIGHT_HIP, RIGHT_KNEE, LEFT_HIP, LEFT_KNEE = range(18, 22)
LEGS = slice(18, 22)
SHOULDER = slice(22, 25)  # how far the right shoulder has slid from its place, in metres
GRIP = slice(25, 28)  # from the right wrist to the frog, in the trunk's axes
STICK = slice(28, 31)  # from the frog towards the tip
HOLDING, VIOLIN_UP = 31, 32  # 0 to 1
SOUNDING = 33  # 0 to 1: how hard the string vibrates
JOLT = 34  # blows to the hand and footfalls, in g
BOW_SPEED = 35  # metres a second, positive in a down bow
STRING = 36  # 0 for the lowest to 3 for the highest
PRESSURE = 37  # 0 to 1: how hard the hair bears on the string
PLUCK = 38  # 0 to 1: how hard a string is plucked at this step
COLUMNS = 39

# Adult proportions at a height of 1.72 m.
THIGH_M, SHIN_M, TRUNK_M, HALF_SHOULDERS_M = 0.43, 0.48, 0.49, 0.18
SITTING = (1.5, 1.55, 1.45, 1.4)
PERCHED = (0.55, 0.5, 1.0, 1.5)


def at_ease(count: int, player: Player, rng: Rng, standing: bool = False) -> Array:
    """Arms hanging, or in the lap when seated."""
    motion = np.zeros((count, COLUMNS))
    seated = player.on_chair and not standing
    arm = (0.15, 0.15, 0.5, 1.1, 1.0) if seated else (0.0, 0.12, 0.3, 0.25, 0.3)
    for side in (RIGHT_ARM, LEFT_ARM):
        motion[:, side] = rng.normal(arm, (0.06, 0.04, 0.2, 0.1, 0.25))
    motion[:, LEGS] = SITTING if seated else PERCHED if player.seated and not standing else (0.03, 0.06, 0.03, 0.06)
    motion[:, STICK] = rng.normal((0.0, 0.6, 0.5 if seated else -0.7), 0.15)
    return motion


def add_sway(motion: Array, amount: float, rng: Rng, hz: float = 0.35) -> None:
    """At an `amount` of 1, about as much as a calm player moves with the music."""
    motion[:, : NOD + 1] += amount * wander(rng, len(motion), hz, 8) * (0.012, 0.008, 0, 0.02, 0.015, 0.02, 0.03, 0.03)


def trunk(motion: Array, player: Player) -> tuple[Array, Array]:
    """The (n, 3) middle of the hips, and the (n, 3, 3) rotation from the trunk's axes to the room's."""
    hips, knees = motion[:, [RIGHT_HIP, LEFT_HIP]], motion[:, [RIGHT_KNEE, LEFT_KNEE]]
    legs_m = THIGH_M * np.cos(hips) + SHIN_M * np.cos(hips - knees)
    # The longer leg carries the body; the soft maximum hands the weight over without a jerk.
    height_m = 0.02 * (np.logaddexp(legs_m[:, 0] / 0.02, legs_m[:, 1] / 0.02) - np.log(2.0))
    pelvis_m = motion[:, : HOP + 1] + (player.scale * height_m)[:, None] * UP
    heading, lean = turn(2, motion[:, HEADING]), turn(0, -motion[:, LEAN])
    return pelvis_m, heading @ lean @ turn(1, motion[:, TILT]) @ turn(2, motion[:, TWIST])


def right_arm(motion: Array, player: Player, pelvis_m: Array, rotation: Array) -> tuple[Array, Array, Array, Array]:
    """The shoulder's place in the room, then the arm's `directions` there."""
    shoulder_m = player.scale * np.array([HALF_SHOULDERS_M, 0.0, TRUNK_M]) + motion[:, SHOULDER]
    upper, fore, hinge = (apply(rotation, vector) for vector in directions(motion[:, RIGHT_ARM]))
    return pelvis_m + apply(rotation, shoulder_m), upper, fore, hinge
