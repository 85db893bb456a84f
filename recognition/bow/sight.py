"""Bow changes from depth: a tiny network reads the bow's speed from how the player's picture changes."""

import math

from ...streams.samples import DEPTH_RATE_HZ
from ..player import PlayerView
from .flow import Flow
from .motion import AT_REST, Motion
from .perceptron import load_layers, run_layers
from .reversals import Reversals
from .smoothing import Mean

SMALL_SPEED_MPS = 0.1  # the network gives larger speeds compressed

FULL_SPEED_MPS = 1.3  # about what turns the forearm at the armband's full scale
BOWING_FLOOR_MPS = 0.03
FIRST_FLOOR_MPS = 0.07
POSTURE_MEMORY_S = 0.3
SURE_LOGIT = 4.0
TAKE_OVER_S = 0.08
PAUSE_S = 1.0


class Sight:
    def __init__(self) -> None:
        self._layers = load_layers("sight")
        self._flow = Flow()
        self._reversals = Reversals()
        self._posture = Mean(POSTURE_MEMORY_S)
        self._moved_s = -math.inf

    @property
    def sees_bow(self) -> bool:
        """Whether the player is more likely than not to have a bow at the string."""
        return self._posture.value > 0

    def speed_mps(self, view: PlayerView, time_s: float) -> float | None:
        """The bow's speed since the last frame, positive in a down bow."""
        seen = self._flow.push(view, time_s)
        if seen is None:
            return None
        speed, at_the_string = run_layers(self._layers, seen).tolist()
        self._posture.push(at_the_string, 1 / DEPTH_RATE_HZ)
        return SMALL_SPEED_MPS * math.sinh(max(-4.0, min(4.0, speed)))

    def push(self, view: PlayerView, time_s: float, playing: bool) -> Motion:
        speed_mps = self.speed_mps(view, time_s)
        if speed_mps is None:
            return AT_REST
        posture = self._posture
        # A stroke that was under way when the camera took over would be late.
        watching = posture.age_s > (TAKE_OVER_S if playing else POSTURE_MEMORY_S)
        admitted = watching and (playing or posture.value > SURE_LOGIT)
        bowing = playing or (admitted and time_s - self._moved_s < PAUSE_S)
        self._reversals.see(time_s, speed_mps)
        change = self._reversals.decide(time_s, BOWING_FLOOR_MPS if bowing else FIRST_FLOOR_MPS) * admitted
        if change or (bowing and abs(speed_mps) > FIRST_FLOOR_MPS):
            self._moved_s = time_s
        strength, speed = self._reversals.expected_speed() / FULL_SPEED_MPS, speed_mps / FULL_SPEED_MPS
        return Motion(change, strength, speed, abs(speed), bowing or bool(change))
