"""Bow changes from depth: a tiny network reads the bow's speed from how the player's picture changes."""

import math

import numpy as np

from ...streams.samples import DEPTH_RATE_HZ, Floats
from ..player import PlayerView
from .motion import AT_REST, Motion
from .perceptron import load_layers, run_layers
from .reversals import Reversals
from .smoothing import Mean, share

BOW_ARM = np.s_[4:42, 0:38]  # of the 48 by 48 picture: from the head to the hips, on the bow arm's side
LONGEST_GAP_S = 0.2
SLOW_MEMORY_S = 0.15  # a soft legato moves the hand by a tenth of a pixel a frame, which only adds up over time
SMALL_CHANGE = 0.04  # of shade; larger ones are compressed
SMALL_SPEED_MPS = 0.1  # likewise

FULL_SPEED_MPS = 1.3  # about what turns the forearm at the armband's full scale
BOWING_FLOOR_MPS = 0.03
FIRST_FLOOR_MPS = 0.07
POSTURE_MEMORY_S = 0.3
SURE_LOGIT = 4.0
TAKE_OVER_S = 0.08
PAUSE_S = 1.0


class Changes:
    """Turns views into what the network sees."""

    def __init__(self) -> None:
        self._time_s = -math.inf
        self._picture = self._change = self._slow = np.empty(0)

    def push(self, view: PlayerView, time_s: float) -> Floats | None:
        """(38, 38, 4): the picture, its last two changes and its slow change. None for the first after a gap."""
        picture, before, elapsed_s = view.picture()[BOW_ARM], self._picture, time_s - self._time_s
        self._picture, self._time_s = picture, time_s
        if elapsed_s > LONGEST_GAP_S:
            self._change, self._slow = np.zeros_like(picture), picture
            return None
        # Frames that arrive in a burst were still taken a frame apart.
        frames = max(1, round(elapsed_s * DEPTH_RATE_HZ))
        earlier, self._change = self._change, np.arcsinh((picture - before) / (frames * SMALL_CHANGE))
        self._slow = self._slow + share(frames / DEPTH_RATE_HZ, SLOW_MEMORY_S) * (picture - self._slow)
        return np.stack([2 * picture, self._change, earlier, np.arcsinh((picture - self._slow) / SMALL_CHANGE)], -1)


class Sight:
    def __init__(self) -> None:
        self._layers = load_layers("sight")
        self._changes = Changes()
        self._reversals = Reversals()
        self._posture = Mean(POSTURE_MEMORY_S)
        self._moved_s = -math.inf

    @property
    def sees_bow(self) -> bool:
        """Whether the player is more likely than not to have a bow at the string."""
        return self._posture.value > 0

    def speed_mps(self, view: PlayerView, time_s: float) -> float | None:
        """The bow's speed since the last frame, positive in a down bow."""
        seen = self._changes.push(view, time_s)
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
