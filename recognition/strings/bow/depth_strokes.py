"""Bow changes from depth: a tiny network judges from the reader's last speeds which way the bow is going now.

The armband's rules do not suit these speeds, which are noisy and have two or three readings to a quick stroke.
"""

import math
from collections import deque

import numpy as np

from ....streams.samples import DEPTH_RATE_HZ, Floats
from ...perceptron import run_layers
from .depth_bow_speed import SMALL_SPEED_MPS, BowReading
from .motion import Motion
from .reversals import STOPPED_S
from .weights import load_layers

HISTORY, RECENT, NEWEST = 24, 10, 4  # frames
FULL_SPEED_MPS = 1.3  # about what turns the forearm at the armband's full scale
FIRST_SEEN_AT = 0.5  # of its speed, by when a stroke from stillness is noticed

# How probable a stroke must be. These and the times below were set on other simulated players than the benchmark's.
SURE, SETS_OFF = 0.75, 0.6
# Unless the networks say playing, strokes are sent only for a while after a set bow has set off, or in a run of them
# with a bow plainly at the string.
SET_FOR_S, LEAVES_WITHIN_S, DOUBT_S = 0.8, 0.6, 0.8
RUN, PLAIN_POSTURE = 6, 4.0
TAKE_OVER_S = 0.08


def stroke_features(speeds_mps: Floats) -> Floats:
    """From (..., HISTORY): their shape whatever its size, the newest as they are, and that size."""
    recent_mps = speeds_mps[..., -RECENT:]
    size_mps = np.sqrt((recent_mps * recent_mps).sum(axis=-1, keepdims=True) / RECENT) + 0.01
    shape, newest = np.arcsinh(speeds_mps / size_mps), np.arcsinh(speeds_mps[..., -NEWEST:] / SMALL_SPEED_MPS)
    return np.concatenate([shape, newest, np.log(size_mps / SMALL_SPEED_MPS)], axis=-1, dtype=np.float32)


def speed_history() -> deque[float]:
    """As if the bow had been still so far."""
    return deque([0.0] * HISTORY, maxlen=HISTORY)


class DepthStrokes:
    """Follows one unbroken run of frames. `speeds_mps` is kept up to date by the caller, and may be older than this."""

    def __init__(self, speeds_mps: deque[float]) -> None:
        self._speeds_mps = speeds_mps
        self._way = self._run = 0
        self._watched_s = self._still_s = 0.0
        self._set_s = self._set_off_s = self._moved_s = -math.inf

    def push(self, bow: BowReading, time_s: float, playing: bool) -> Motion:
        speeds_mps = np.array(self._speeds_mps)
        odds = np.exp(run_layers(load_layers("strokes"), stroke_features(speeds_mps)), dtype=float)
        up, neither, down = (odds / odds.sum()).tolist()
        way, chance = (1, down) if down > up else (-1, up)
        self._watched_s += 1 / DEPTH_RATE_HZ
        self._still_s = self._still_s + 1 / DEPTH_RATE_HZ if neither > 0.5 else 0.0

        if time_s - self._moved_s > STOPPED_S:
            self._way = self._run = 0
        # A stroke that was under way when the camera took over would be late.
        taking_over = self._watched_s < TAKE_OVER_S
        begins, first = way != self._way and chance > (0.5 if taking_over else SURE), not self._way
        if begins or (way == self._way and chance > 0.5):
            self._way, self._moved_s = way, time_s
        self._run = self._run + begins if bow.at_the_string else 0
        in_a_run = self._run >= RUN and bow.posture > PLAIN_POSTURE
        bowing = self._has_set_off(bow, chance, time_s) or in_a_run or playing
        strength = float(np.abs(speeds_mps).max()) / (FIRST_SEEN_AT if first else 1.0) / FULL_SPEED_MPS
        speed = bow.speed_mps / FULL_SPEED_MPS
        return Motion(way if begins and bowing and not taking_over else 0, strength, speed, abs(speed), bowing)

    def _has_set_off(self, bow: BowReading, chance: float, time_s: float) -> bool:
        if not bow.at_the_string:
            return False
        if self._still_s > SET_FOR_S:
            self._set_s = time_s
        elif time_s - self._set_s < LEAVES_WITHIN_S and chance > SETS_OFF:
            self._set_s, self._set_off_s = -math.inf, time_s
        return time_s - self._set_off_s < DOUBT_S
