"""What a landmark model finds of the body in a camera's picture: with its bias, its jitter and its losses."""

import numpy as np

from ..curves import Array, Rng, sample, seeded, steps, wander
from ..geometry import UP, turn
from .pianist import Room
from .skeleton import PianistBody

FRAME_RATE_HZ = 30.0
LOOKING_AT_M = np.array([0.0, -0.3, 0.25])


def film(body: PianistBody, time_s: Array, room: Room, rng: Rng) -> tuple[Array, Array]:
    """(frames, 33, 4) and (frames, 21, 3), in MediaPipe's image coordinates."""
    frames, fixed = len(time_s), seeded(room.piano, 24)
    points = sample(np.concatenate([body.pose, body.hand], axis=1).reshape(len(body.pose), -1), time_s)
    points = points.reshape(frames, 54, 3)
    speed_mps = np.r_[0, np.linalg.norm(np.diff(points[:, 33], axis=0), axis=1)] * FRAME_RATE_HZ

    jitter_m = room.jitter_m * np.r_[np.full(33, 1.5 if room.far_arm else 1.0), np.full(21, 0.3)][:, None]
    drift = wander(rng, frames, 1.5, 162).reshape(frames, 54, 3)
    blur = 1 + np.minimum(speed_mps, 1.5)[:, None, None]
    points += jitter_m * (fixed.normal(0, 1, (54, 3)) + 0.7 * drift + 0.6 * blur * rng.standard_normal(points.shape))
    wild = rng.random(frames) < 0.004
    points[wild, 13:] += rng.normal(0, 0.04, (wild.sum(), 41, 3))

    side = 1 if (room.side == "right") != room.far_arm else -1
    view = turn(1, np.radians(room.roll_deg)) @ turn(0, np.radians(room.pitch_deg))
    view = view @ turn(2, -side * np.radians(90 + room.yaw_deg))
    across, away, up = np.moveaxis((points - LOOKING_AT_M) @ view.T + fixed.normal(0, 0.04, 3) * (1 - UP), -1, 0)
    scale = 0.8 * room.zoom * room.distance_m / (room.distance_m + away)
    depth = away - np.where(np.arange(54) < 33, away[:, 23:25].mean(axis=1, keepdims=True), away[:, 33:34])
    seen = np.stack([0.5 + across * scale / room.aspect, 0.5 - up * scale, depth * scale / room.aspect], axis=-1)

    # Quick movement loses the hand most, as the paper found of staccato and rotation.
    for start in np.flatnonzero(rng.random(frames) < room.hand_losses_per_s * (1 + 4 * speed_mps) / FRAME_RATE_HZ):
        seen[start : start + 1 + int(rng.exponential(4)), 33:] = np.nan
    seen[body.present[[steps(at) for at in time_s]] < 0.5] = np.nan
    pose = np.concatenate([seen[:, :33], np.where(np.isnan(seen[:, :33, :1]), np.nan, 1.0)], axis=-1)
    return pose.astype(np.float32), seen[:, 33:].astype(np.float32)
