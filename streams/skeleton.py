"""MediaPipe's numbering of joints, and the bones between them."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

# MediaPipe's own threshold for drawing a joint.
VISIBLE = 0.5


@dataclass(frozen=True)
class Arm:
    ear: int
    shoulder: int
    elbow: int
    wrist: int
    little: int
    index: int
    hip: int


ARMS = {"left": Arm(7, 11, 13, 15, 17, 19, 23), "right": Arm(8, 12, 14, 16, 18, 20, 24)}
NOSE = 0
HANDS = {side: [arm.wrist, arm.little, arm.index] for side, arm in ARMS.items()}
BODY_LINES = ((7, 0, 8), (11, 12, 24, 23, 11), (11, 13, 15), (12, 14, 16), (23, 25, 27), (24, 26, 28))
HAND_LINES = tuple((0, *range(first, first + 4)) for first in range(1, 21, 4))


def arm_is_seen(pose: NDArray[np.float32], side: str) -> bool:
    arm = ARMS[side]
    return bool((pose[[arm.shoulder, arm.elbow, arm.wrist], 3] >= VISIBLE).all())


def segment_length(joints: NDArray[np.floating]) -> NDArray[np.floating]:
    """The size of a person, as the length of an upper arm, from (..., 33, 2) joints on square pixels.

    Any one bone may point at the camera and look short, so this takes the longer ones. Those with NaN are left out.
    """
    lengths = np.linalg.norm(joints[..., (11, 11, 13, 12, 14), :] - joints[..., (12, 13, 15, 14, 16), :], axis=-1)
    return np.sort(np.nan_to_num(lengths) * (0.85, 1.0, 1.15, 1.0, 1.15))[..., -2:].mean(-1)
