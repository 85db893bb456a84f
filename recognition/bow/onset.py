"""Finds a first stroke: an abrupt turn of a forearm that was still.

A firm, clean start from a calm arm is known by rule. A soft bow turns the forearm no faster than fidgeting does, so
every other start is put to a tiny network, which sees its shape, the posture and how restless the arm has been.
"""

import math
from collections import deque

import numpy as np

from ...streams.samples import Floats, ImuSample
from .arm import Arm
from .perceptron import load_layers, run_layers
from .smoothing import Mean

STILL_DPS = 10.0  # a set bow's tremor, with an uncalibrated gyro's bias
SET_FOR_S = 0.25
LEAVES_WITHIN_S = 0.3  # the arm stirs a little before a stroke
RESTLESS_MEMORY_S = 12.0
UNSTEADINESS_MEMORY_S = 1.0

# How far the rotation must rise within RISE_S: at least, and as a multiple of the still arm's unsteadiness.
RISE_S = 0.095
SOFT_DPS, SOFT_TIMES = 6.0, 2.0
FIRM_DPS, FIRM_TIMES = 32.0, 7.0
FIRM_SET_FOR_S, FIRM_WITHIN_S = 0.45, 0.16

LAGS_S = np.array([0.0, 0.02, 0.04, 0.06, 0.08, 0.1, 0.12, 0.16, 0.22])
SURE_LOGIT = 2.0  # chosen on simulated players that the network was not fitted on


class Onset:
    def __init__(self, arm: Arm) -> None:
        self.still_for_s = 0.0
        """How long the arm has been still; 0 while it moves."""
        self._arm = arm
        self._layers = load_layers("onset")
        self._recent: deque[ImuSample] = deque(maxlen=256)
        self._rising: deque[ImuSample] = deque(maxlen=128)
        self._set_s, self._set_for_s = -math.inf, 0.0
        self._restless = 0.0  # a fading count of movements that were not bowing
        self._speed_dps, self._turn_power = Mean(0.03), Mean(UNSTEADINESS_MEMORY_S)

    def push(self, sample: ImuSample, elapsed_s: float, bowing: bool) -> bool:
        """Whether the arm may be setting off now."""
        time_s, recent, rising = sample.time_s, self._recent, self._rising
        recent.append(sample)
        rising.append(sample)
        while len(recent) > 1 and time_s - recent[1].time_s >= LAGS_S[-1]:
            recent.popleft()
        while len(rising) > 1 and time_s - rising[1].time_s >= RISE_S:
            rising.popleft()

        self._restless = 0.0 if bowing else self._restless * math.exp(-elapsed_s / RESTLESS_MEMORY_S)
        if self._speed_dps.push(abs(across(sample)), elapsed_s) < STILL_DPS:
            self.still_for_s += elapsed_s
            if self.still_for_s >= SET_FOR_S:
                self._set_s, self._set_for_s = time_s, self.still_for_s
                # Unsteadiness lags behind, so that a start does not raise its own threshold.
                self._turn_power.push(abs(across(recent[0])) ** 2, elapsed_s)
        elif self.still_for_s:
            self._restless += self.still_for_s > RISE_S
            self.still_for_s = 0.0
        return time_s - self._set_s <= LEAVES_WITHIN_S and self._rises(SOFT_DPS, SOFT_TIMES)

    def is_stroke(self) -> bool:
        """Asked when `push` has said that the arm may be setting off."""
        if self._arm.level and not self._arm.settled(self._recent[-1].time_s):
            return False
        if self._is_firm() or run_layers(self._layers, self.features())[0] > SURE_LOGIT:
            self._set_s, self.still_for_s = -math.inf, 0.0
            return True
        return False

    def features(self) -> Floats:
        """The last fifth of a second, turned about the forearm so that the roll of the band drops out."""
        arm, now = self._arm, self._recent[-1]
        rows = np.array([(s.time_s, *s.gyro_dps, *s.accel_g) for s in self._recent])
        motion = np.array([np.interp(now.time_s - LAGS_S, rows[:, 0], column) for column in rows.T[1:]])
        turn = across(now) / abs(across(now))
        frame = np.array([[1.0, 0.0, 0.0], [0.0, turn.real, turn.imag], [0.0, -turn.imag, turn.real]])
        gyro_dps, accel_g = frame @ motion[:3], frame @ motion[3:]
        resting_g = accel_g[:, -2:].mean(axis=1, keepdims=True)
        context = (
            arm.has_gravity,
            arm.hand,
            math.log(self._turn_power.value + 0.5) / 2,
            math.log(min(self._set_for_s, 3.0)),
            math.log1p(self._restless),
            (now.time_s - self._set_s) / LEAVES_WITHIN_S,
            min(now.time_s - arm.hanging_s, 4.0) / 4,
        )
        shape = np.arcsinh(gyro_dps / 10), np.arcsinh((accel_g - resting_g) / 0.05), resting_g * arm.has_gravity
        return np.concatenate([*(part.ravel() for part in shape), context], dtype=np.float32)

    def _rises(self, least_dps: float, times: float) -> bool:
        now_dps = across(self._rising[-1])
        rise_dps = min(abs(now_dps - across(self._rising[0])), abs(now_dps))
        return rise_dps > max(least_dps, times * math.sqrt(self._turn_power.value))

    def _is_firm(self) -> bool:
        arm, now = self._arm, self._recent[-1]
        calm = self._restless <= 1.2 and self._set_for_s >= FIRM_SET_FOR_S
        clean = abs(now.gyro_dps[0]) < 0.7 * abs(across(now)) and now.time_s - self._set_s <= FIRM_WITHIN_S
        return calm and arm.level and clean and self._rises(FIRM_DPS, FIRM_TIMES)


def across(sample: ImuSample) -> complex:
    """The rotation across the forearm, as y + zj."""
    return complex(sample.gyro_dps[1], sample.gyro_dps[2])
