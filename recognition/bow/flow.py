"""How the player's surface moves from one depth frame to the next, in coarse cells.

Outlines flicker in a time-of-flight camera, while distances within them are good to a few millimetres. So small
changes of distance, which show a rounded arm moving by a fraction of a pixel, are kept apart from jumps at outlines.
Each is multiplied by the surface's slope, as in optical flow, so that it adds up over a cell and does not cancel.
"""

import math

import numpy as np

from ...streams.samples import DEPTH_RATE_HZ, Floats
from ..player import BEHIND_MM, PlayerView
from .smoothing import share

BOW_ARM = np.s_[9:84, 0:75]  # of the patch: from above the head to the hips, on the bow arm's side
CELL, CELLS = 3, 25
SHAPE = (CELLS, CELLS, 12)
LONGEST_GAP_S = 0.2
SLOW_MEMORY_S = 0.12  # a soft legato moves the hand by 3 mm a frame, which only shows over several
NOISE_MM = 8.0
JUMP_MM = 70.0  # more than a surface moves in one frame
STEEP_MM = 30.0  # across two pixels

_POOL = np.repeat(np.eye(CELLS, dtype=np.float32), CELL, axis=1) / CELL


class Flow:
    def __init__(self) -> None:
        self._time_s = -math.inf
        self._nearness_mm = self._slow = np.empty(0, np.float32)

    def push(self, view: PlayerView, time_s: float) -> Floats | None:
        """`SHAPE`: cover, nearness, five kinds of change, and their running means. None just after a gap."""
        patch_mm = view.patch_mm[BOW_ARM].astype(np.float32)
        seen = patch_mm > 0
        now_mm = (view.distance_mm + BEHIND_MM - patch_mm) * seen
        before_mm, elapsed_s = self._nearness_mm, time_s - self._time_s
        self._nearness_mm, self._time_s = now_mm, time_s
        if elapsed_s > LONGEST_GAP_S:
            self._slow = np.zeros((5, CELLS, CELLS), np.float32)
            return None

        # Frames that arrive in a burst were still taken a frame apart.
        frames = max(1, round(elapsed_s * DEPTH_RATE_HZ))
        change_mm, mean_mm = now_mm - before_mm, (now_mm + before_mm) / 2
        jumped = np.abs(change_mm) > JUMP_MM
        small = np.arcsinh(change_mm / (NOISE_MM * frames)) * ~jumped
        jump = np.sign(change_mm) * jumped
        slopes = np.zeros((2, *now_mm.shape), np.float32)
        slopes[0, 1:-1], slopes[1, :, 1:-1] = mean_mm[2:] - mean_mm[:-2], mean_mm[:, 2:] - mean_mm[:, :-2]
        slopes = np.tanh(slopes / STEEP_MM)

        fine = np.stack(
            [seen, now_mm / BEHIND_MM, small, *(2 * small * slopes), *(2 * jump * slopes)], dtype=np.float32
        )
        cells = _POOL @ fine @ _POOL.T
        self._slow += share(frames / DEPTH_RATE_HZ, SLOW_MEMORY_S) * (2 * cells[2:] - self._slow)
        return np.ascontiguousarray(np.concatenate([cells, self._slow]).transpose(1, 2, 0))
