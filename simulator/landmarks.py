"""What a webcam and the tracker make of a motion: MediaPipe's joints, with their errors and their gaps.

The errors were sized by eye on real players' landmarks. No picture is drawn, and the hand's 21 points are not given.
"""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from ..streams.samples import HAND_SHAPE, POSE_SHAPE, Landmarks
from ..streams.skeleton import ARMS, HANDS, NOSE
from . import pose
from .arm import FOREARM_M, UPPER_ARM_M, directions
from .bowing import HAND_M
from .camera import CameraView
from .curves import RATE_HZ, Array, Rng, log_uniform, sample, wander
from .geometry import FORWARD, RIGHT, UP, apply, unit
from .player import Player
from .room import Room
from .solids import MIRROR

PICTURE_SHAPE = (480, 640)
FRAME_RATE_HZ = 30.0
# Finding the landmarks takes most of it.
DELAY_S = (0.03, 0.05)
LEFT_ARM, RIGHT_ARM = ARMS["left"], ARMS["right"]
# Joints that err together, by how many metres, and how often in a minute the model misplaces them altogether.
ERRORS = (
    ([NOSE, LEFT_ARM.ear, RIGHT_ARM.ear], 0.01, 0.0),
    ([LEFT_ARM.shoulder], 0.02, 0.5),
    ([RIGHT_ARM.shoulder], 0.02, 0.5),
    ([LEFT_ARM.elbow], 0.04, 4.0),
    ([RIGHT_ARM.elbow], 0.035, 3.0),
    (HANDS["left"], 0.025, 4.0),
    (HANDS["right"], 0.012, 1.0),
)
TRUNK_RADIUS_M = 0.15


def joints(motion: Array, player: Player) -> Array:
    """(n, 33, 3) places in the room, in metres. Joints that nothing reads are NaN."""
    scale, (pelvis_m, rotation) = player.scale, pose.trunk(motion, player)
    places_m = np.full((len(motion), POSE_SHAPE[0], 3), np.nan)
    neck_m = pelvis_m + rotation @ (scale * pose.TRUNK_M * UP)
    up = motion[:, pose.VIOLIN_UP, None]
    head_m = neck_m + 0.19 * scale * apply(rotation, unit(UP + motion[:, pose.NOD, None] * FORWARD - 0.2 * up * RIGHT))
    places_m[:, NOSE] = head_m + 0.1 * scale * apply(rotation, unit(FORWARD - 0.3 * UP - 0.4 * up * RIGHT))
    for arm, angles, flip in ((RIGHT_ARM, pose.RIGHT_ARM, 1.0), (LEFT_ARM, pose.LEFT_ARM, MIRROR)):
        outwards = rotation @ (flip * RIGHT)
        upper, fore, hinge = (apply(rotation, flip * vector) for vector in directions(motion[:, angles]))
        shoulder_m, to_fingers_m = neck_m + scale * pose.HALF_SHOULDERS_M * outwards, scale * HAND_M * fore
        if arm is RIGHT_ARM:
            shoulder_m += apply(rotation, motion[:, pose.SHOULDER])
            to_fingers_m += up * (apply(rotation, motion[:, pose.GRIP]) - to_fingers_m)
        places_m[:, arm.ear], places_m[:, arm.hip] = head_m + 0.07 * outwards, pelvis_m + 0.1 * outwards
        places_m[:, arm.shoulder], places_m[:, arm.elbow] = shoulder_m, shoulder_m + scale * UPPER_ARM_M * upper
        places_m[:, arm.wrist] = wrist_m = places_m[:, arm.elbow] + scale * FOREARM_M * fore
        places_m[:, arm.index] = wrist_m + to_fingers_m + 0.02 * hinge
        places_m[:, arm.little] = wrist_m + to_fingers_m - 0.02 * hinge
    return places_m


def photograph(joints_m: Array, camera: CameraView) -> NDArray[np.float32]:
    """(n, 33, 4) poses as `Landmarks` holds them, without any error."""
    (height, width), seen = camera.shape, camera.project(joints_m)
    middle_m = seen[:, [LEFT_ARM.hip, RIGHT_ARM.hip], 2:].mean(1, keepdims=True)
    nearness = (seen[..., 2:] / middle_m - 1.0) * camera.focal / width
    return np.concatenate([seen[..., :2] / (width, height), nearness, np.isfinite(nearness)], -1).astype(np.float32)


def track(joints_m: Array, times_s: Array, camera: CameraView, rng: Rng) -> NDArray[np.float32]:
    """The poses that the tracker finds at these times, from joints on the simulator's time grid."""
    true_m = sample(joints_m.reshape(len(joints_m), -1), times_s).reshape(len(times_s), -1, 3)
    found_m, visible = true_m.copy(), np.ones(true_m.shape[:2], bool)
    roughness, jitter_m = log_uniform(rng, 0.3, 1.5), log_uniform(rng, 0.0002, 0.002)
    behind, steps_m = _behind_the_trunk(true_m, camera), np.linalg.norm(np.diff(true_m, axis=0), axis=2)
    for group, size_m, slips_per_min in ERRORS:
        slow, quick, doubt = (sample(wander(rng, len(joints_m), hz, 3), times_s) for hz in (0.3, 2.5, 1.0))
        hidden = behind[:, group[:1]]
        error_m = size_m * (rng.normal(0.0, 0.8, 3) + roughness * (0.7 * slow + 0.08 * quick))
        # A moving joint is blurred, and the flow slips on it.
        blur_m = 0.08 * roughness * np.append(0.0, steps_m[:, group[0]])[:, None]
        error_m += rng.normal(0.0, 1.0, error_m.shape) * (jitter_m * (size_m / 0.012) * (1.0 + hidden) + blur_m)
        for _ in range(rng.poisson(roughness * slips_per_min * times_s[-1] / 60)):
            since_s = times_s - rng.uniform(-1.0, times_s[-1])
            error_m[(since_s > 0) & (since_s < log_uniform(rng, 0.1, 1.5))] += rng.normal(0.0, 0.13, 3)
        found_m[:, group] += error_m[:, None]
        # MediaPipe guesses at a hidden joint, and only sometimes says so.
        visible[:, group] = doubt[:, :1] < np.where(hidden, rng.normal(0.5, 1.0), 3.2)
    poses = photograph(found_m, camera)
    arms = poses[:, LEFT_ARM.elbow : LEFT_ARM.hip]
    arms[~visible[:, LEFT_ARM.elbow : LEFT_ARM.hip] | (np.abs(arms[..., :2] - 0.5) > 0.55).any(-1)] = (*[np.nan] * 3, 0)
    return poses


def _behind_the_trunk(joints_m: Array, camera: CameraView) -> NDArray[np.bool_]:
    neck_m = joints_m[:, [LEFT_ARM.shoulder, RIGHT_ARM.shoulder]].mean(1, keepdims=True)
    across, down, beyond = np.moveaxis((joints_m - neck_m) @ camera.axes.T, -1, 0)
    return (np.abs(across) < TRUNK_RADIUS_M) & (down > -0.1) & (beyond > 0.1)


def frames(motion: Array, player: Player, room: Room, start_s: float, part: str, rng: Rng) -> Iterator[Landmarks]:
    camera = room.camera(PICTURE_SHAPE)
    times_s = np.arange(np.ceil((len(motion) - 1) / RATE_HZ * FRAME_RATE_HZ - 1e-6)) / FRAME_RATE_HZ
    poses, no_hand = track(joints(motion, player), times_s, camera, rng), np.full(HAND_SHAPE, np.nan, np.float32)
    aspect = camera.shape[1] / camera.shape[0]
    for time_s, found in zip((start_s + times_s).tolist(), poses, strict=True):
        yield Landmarks(part, time_s, time_s + rng.uniform(*DELAY_S), found, no_hand, "right", aspect)
