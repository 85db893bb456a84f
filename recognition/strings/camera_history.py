"""What the bow arm has lately done, as the input of the camera's judge of strokes, live and in training."""

import numpy as np

from ...streams.samples import Floats
from .camera_features import ELBOW, HAND, SHOULDER, Arms

# The outputs of the network that reads the posture: two logits, the log of the speed's likely error, and a weight for
# each velocity.
READY, AT_THE_STRING, LOG_ERROR, COUNTS = 0, 1, 2, np.s_[3:]
# What the other joints add to the speed is smoothed again, or the left hand's vibrato would pass for a tremolo.
SWAY_S = 0.1
# Each reading is remembered as a running mean over each of these times, which means the same at any frame rate.
MEMORIES_S = np.array([0.005, 0.035, 0.08, 0.17, 0.35, 0.8, 2.0], np.float32)
# This many readings, the first ones, change their sign with the bow's direction.
SIGNED, READINGS = 6, 15
GENTLE_MPS = 0.04


def chances_of(outputs: Floats) -> Floats:
    """(streams, 2): that the instrument is up, and that the bow is at the string."""
    return 0.5 + 0.5 * np.tanh(0.5 * outputs[:, :LOG_ERROR])


class BowHistory:
    def __init__(self, streams: int) -> None:
        self.speed_mps, self._sway_mps = np.zeros((2, streams), np.float32)
        """Positive in a down bow."""
        self._means = np.zeros((streams, READINGS, len(MEMORIES_S)), np.float32)

    def push(self, arms: Arms, outputs: Floats, elapsed_s: Floats) -> Floats:
        """(streams, features), from what the posture's network says and the (streams, 1) times since the last."""
        counts, before_mps = outputs[:, COUNTS], self.speed_mps
        parts_mps = counts * arms.velocities_mps
        self._sway_mps -= np.expm1(-elapsed_s[:, 0] / SWAY_S) * (parts_mps[:, : 2 * HAND].sum(1) - self._sway_mps)
        self.speed_mps = parts_mps[:, 2 * HAND :].sum(1) + self._sway_mps
        # A string crossing moves the hand across the bow's line in the picture, and takes the elbow with it.
        line, velocities_mps = counts[:, 2 * HAND] + 1j * counts[:, 2 * HAND + 1], arms.velocities_mps.view("c8")
        moves_mps = velocities_mps[:, [HAND, ELBOW]] - velocities_mps[:, [SHOULDER]] * np.arange(2, dtype=np.float32)
        moves_mps *= np.exp(-1j * np.angle(line))[:, None]
        speeds_mps = self.speed_mps, self._sway_mps, moves_mps.real, moves_mps.imag
        sizes_mps = np.abs(self.speed_mps), np.abs(self.speed_mps - before_mps)
        trust = np.clip(outputs[:, LOG_ERROR], -3, 3), np.abs(line), chances_of(outputs), arms.hand_seen, arms.jumping
        readings = np.column_stack([np.column_stack([*speeds_mps, *sizes_mps]) / GENTLE_MPS, *trust, 30 * elapsed_s])
        self._means -= np.expm1(-elapsed_s / MEMORIES_S)[:, None] * (readings[..., None] - self._means)
        return np.arcsinh(self._means).reshape(len(readings), -1)
