"""Describes a hand's shape over a window, for a linear head to name."""

import numpy as np

from ...streams.samples import Floats
from .picture import FINGERS, seen_mean

_KNUCKLES = [5, 9, 13, 17]
_PARENTS = [0, 1, 2, 3, 0, 5, 6, 7, 0, 9, 10, 11, 0, 13, 14, 15, 0, 17, 18, 19]
SLOPES = 4  # the first features: how steeply each of a finger's four bones falls, averaged over the fingers


def hand_features(windows: Floats) -> Floats:
    """(batch, rows, POINTS, 3) to (batch, features): the mean, over the frames with a hand, of points, bones and bends.

    Place and size in the picture are taken out, and a hand that points left is mirrored. Its slope is kept, since
    without a forearm that is all there is to show a bent wrist.
    """
    hand = windows[:, :, FINGERS]
    hand = hand - hand[:, :, :1]
    hand /= np.linalg.norm(hand[:, :, _KNUCKLES], axis=-1).mean(axis=-1)[..., None, None] + 1e-6
    hand[..., 0] *= np.where(seen_mean(hand[..., 0].mean(axis=-1)) < 0, -1, 1)[..., None]
    bones = (hand[:, :, 1:] - hand[:, :, _PARENTS]).reshape(*hand.shape[:2], 5, 4, 3)
    lengths = np.linalg.norm(bones, axis=-1, keepdims=True)
    ways = bones / (lengths + 1e-6)
    flat = bones[..., :2] / (np.linalg.norm(bones[..., :2], axis=-1, keepdims=True) + 1e-6)
    parts = [
        np.arcsin(ways[:, :, 1:, :, 1].clip(-1, 1)).mean(axis=2),
        hand[:, :, 1:].clip(-4, 4),
        ways,
        np.arccos((ways[..., 1:, :] * ways[..., :-1, :]).sum(axis=-1).clip(-1, 1)),
        flat[..., :-1, 0] * flat[..., 1:, 1] - flat[..., :-1, 1] * flat[..., 1:, 0],
        np.log(lengths + 0.02),
    ]
    return seen_mean(np.concatenate([part.reshape(*hand.shape[:2], -1) for part in parts], axis=-1))[:, 0]
