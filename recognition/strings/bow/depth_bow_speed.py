"""Reads the bow's speed from how the player's depth picture changes, for the fast path and the depth network alike."""

import math
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ....streams.samples import DEPTH_RATE_HZ, Floats
from ...graphs import Graph
from ..player import PlayerView
from .smoothing import Mean

SHIPPED = Path(__file__).with_name("sight.tflite")
CELL, CELLS, CHANGES = 3, 25, 5
ARM_PIXELS = CELL * CELLS
BOW_ARM = np.s_[None, 9 : 9 + ARM_PIXELS, :ARM_PIXELS]  # from above the head to the hips, on the bow arm's side
LONGEST_GAP_S = 0.2
SMALL_SPEED_MPS = 0.1  # the network gives larger speeds compressed
POSTURE_MEMORY_S = 0.3


class BowReading(NamedTuple):
    speed_mps: float
    """Since the last frame, positive in a down bow."""
    posture: float
    """The logit of a bow being at the string, smoothed."""

    @property
    def at_the_string(self) -> bool:
        return self.posture > 0


class FrameComparer:
    """Runs a graph that compares each view of the bow arm with the last. `models/fast_path/flow.py` is its front."""

    def __init__(self, graph: bytes) -> None:
        self._graph = Graph(graph)
        self._time_s = -math.inf
        self._before = self._slow = np.empty(0, np.float32)
        self._frames = np.ones((1, 1), np.float32)

    def push(self, view: PlayerView, time_s: float) -> Floats | None:
        """None just after a gap."""
        before, elapsed_s = self._before, time_s - self._time_s
        self._before, self._time_s = view.nearness_mm[BOW_ARM].astype(np.float32), time_s
        if elapsed_s > LONGEST_GAP_S:
            self._slow = np.zeros((1, CELLS, CELLS, CHANGES), np.float32)
            return None
        # Frames that arrive in a burst were still taken a frame apart.
        self._frames[0, 0] = max(1, round(elapsed_s * DEPTH_RATE_HZ))
        seen, self._slow = self._graph.run_batch(self._before, before, self._slow, self._frames)
        return seen[0]


class BowReader:
    def __init__(self, graph: bytes = b"") -> None:
        """`graph` is a model's own reader, if it has one."""
        self._comparer = FrameComparer(graph or SHIPPED.read_bytes())
        self._posture = Mean(POSTURE_MEMORY_S)

    def read(self, view: PlayerView | None, time_s: float) -> BowReading | None:
        """None without a player, and just after a gap."""
        if view is None:
            return None
        if (seen := self._comparer.push(view, time_s)) is None:
            self._posture = Mean(POSTURE_MEMORY_S)
            return None
        speed, posture = seen.tolist()
        speed_mps = SMALL_SPEED_MPS * math.sinh(max(-4.0, min(4.0, speed)))
        return BowReading(speed_mps, self._posture.push(posture, 1 / DEPTH_RATE_HZ))
