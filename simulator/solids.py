"""The player, violin and bow as capsules: line segments with a radius."""

import numpy as np

from . import pose
from .arm import FOREARM_M, UPPER_ARM_M, directions
from .bowing import HAND_M, on_strings_m, violin_axes
from .curves import Array
from .geometry import FORWARD, RIGHT, UP, apply, turn, unit
from .player import Player

BOW_M = 0.74
MIRROR = np.array([-1.0, 1.0, 1.0])


def capsules(motion: Array, player: Player) -> tuple[Array, Array]:
    """(n, capsules, 2, 3) ends in the room and (n, capsules) radii, in metres. What is not there has radius 0."""
    scale, thick = player.scale, player.scale * player.girth
    pelvis_m, rotation = pose.trunk(motion, player)
    parts: list[tuple[Array, Array, float | Array]] = []

    def on_trunk(right: float, forward: float, up: float) -> Array:
        return pelvis_m + rotation @ (scale * np.array([right, forward, up]))

    heading = turn(2, motion[:, pose.HEADING])
    for side, hip, knee in ((1.0, pose.RIGHT_HIP, pose.RIGHT_KNEE), (-1.0, pose.LEFT_HIP, pose.LEFT_KNEE)):
        parts.append((on_trunk(0.055 * side, 0.0, 0.03), on_trunk(0.065 * side, 0.0, 0.39), 0.108 * thick))
        hip_m = pelvis_m + heading @ (0.09 * side * scale * RIGHT)
        knee_m = hip_m + apply(heading, turn(0, motion[:, hip]) @ (scale * (0.02 * side * RIGHT - pose.THIGH_M * UP)))
        shin = turn(0, motion[:, hip] - motion[:, knee]) @ (-scale * (pose.SHIN_M - 0.04) * UP)
        parts += [(hip_m, knee_m, 0.075 * thick), (knee_m, knee_m + apply(heading, shin), 0.052 * thick)]

    up = motion[:, pose.VIOLIN_UP, None]
    neck_m = on_trunk(0.0, 0.0, pose.TRUNK_M + 0.03)
    crown = apply(rotation, unit(UP + motion[:, pose.NOD, None] * FORWARD - 0.2 * up * RIGHT))
    parts.append((neck_m, neck_m + 0.1 * scale * crown, 0.05 * thick))
    parts.append((neck_m + 0.14 * scale * crown, neck_m + 0.2 * scale * crown, 0.088 * scale))

    right = pose.right_arm(motion, player, pelvis_m, rotation)[:3]
    left_upper, left_fore, _ = (apply(rotation, MIRROR * vector) for vector in directions(motion[:, pose.LEFT_ARM]))
    left = (on_trunk(-pose.HALF_SHOULDERS_M, 0.0, pose.TRUNK_M), left_upper, left_fore)
    parts.append((right[0], left[0], 0.055 * thick))
    to_frog = up * apply(rotation, motion[:, pose.GRIP]) + (1.0 - up) * scale * HAND_M * right[2]
    to_neck = scale * HAND_M * unit(left_fore + up * UP)
    hands_m = []
    for (shoulder_m, upper, fore), to_hand in ((right, to_frog), (left, to_neck)):
        elbow_m = shoulder_m + scale * UPPER_ARM_M * upper
        wrist_m = elbow_m + scale * FOREARM_M * fore
        hands_m.append(wrist_m + to_hand)
        parts += [(shoulder_m, elbow_m, 0.046 * thick), (elbow_m, wrist_m, 0.036 * thick)]
        parts.append((wrist_m, hands_m[-1], 0.034 * scale))

    held = (motion[:, pose.HOLDING] > 0.5).astype(np.float64)
    parts.append((hands_m[0], hands_m[0] + BOW_M * unit(apply(rotation, motion[:, pose.STICK])), 0.006 * held))
    if player.hold.upright:
        shoulders_m = on_trunk(0.0, 0.0, pose.TRUNK_M)
        parts += [(shoulders_m + rotation @ a, shoulders_m + rotation @ b, r * held) for a, b, r in _upright(player)]
    else:
        # The violin hangs by its neck from the left hand, and swings up to the chin.
        chin_m = on_trunk(*(player.hold.top_m + pose.TRUNK_M * UP).tolist())
        to_tail = unit(up * unit(chin_m - hands_m[1]) + (1.0 - up) * (0.3 * (rotation @ FORWARD) - UP))
        across, hand_m = rotation @ violin_axes(player)[0], hands_m[1]
        parts.append((hand_m - 0.1 * to_tail, hand_m + 0.15 * to_tail, 0.018 * held))
        for side in (-1.0, 1.0):
            ends_m = [hand_m + along * to_tail + side * half * across for along, half in ((0.15, 0.04), (0.42, 0.058))]
            parts.append((ends_m[0], ends_m[1], 0.042 * held))

    ends = np.stack([np.stack([a, b], 1) for a, b, _ in parts], 1)
    return ends, np.stack([np.broadcast_to(radius, len(motion)) for _, _, radius in parts], 1)


def _upright(player: Player) -> list[tuple[Array, Array, float]]:
    """A cello or a bass, in the trunk's axes from between the shoulders."""
    hold, (across, _, normal) = player.hold, violin_axes(player)
    parts = [(on_strings_m(player, hold.to_left_hand_m - 0.25), on_strings_m(player, hold.to_bow_m), 0.025)]
    for from_m, to_m, radius_m in hold.bouts_m:
        for side in (-1.0, 1.0):
            shift_m = radius_m * side * across - (radius_m + 0.04) * normal
            parts.append((on_strings_m(player, from_m) + shift_m, on_strings_m(player, to_m) + shift_m, radius_m))
    return parts
