"""Finds a first stroke: an abrupt turn of a forearm that was still.

A firm, clean start from a calm arm is known by rule. A soft bow turns the forearm no faster than fidgeting does, so
every other start is put to a tiny network, which sees its shape, the posture and how restless the arm has been.
"""

import math

import numpy as np

from ....streams.samples import Floats, ImuSample
from ...perceptron import run_layers
from .arm import ArmPosture
from .axis import dot
from .history import History, across
from .smoothing import Mean
from .weights import load_layers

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
FIRM_COSINE = 0.8
FIRM_DOWNNESS = 0.3  # below this it may be the elbow getting ready

LAGS_S = np.array([0.0, 0.02, 0.04, 0.06, 0.08, 0.1, 0.12, 0.16, 0.22])
# How sure the network must be: in general, soon after bowing and about the same axis, and for a firm start.
SURE_LOGIT, LIKELY_LOGIT, POSSIBLE_LOGIT = 2.0, 0.0, -4.5
RESTLESS_LOGIT = 0.5  # more for each recent movement that came to nothing, after the first
BETWEEN_PHRASES_S = 5.0


class FirstStroke:
    def __init__(self, arm: ArmPosture, history: History) -> None:
        self.still_for_s = 0.0
        """How long the arm has been still; 0 while it moves."""
        self._arm, self._history = arm, history
        self._set_s = self._bowed_s = -math.inf
        self._set_for_s = 0.0
        self._restless = 0.0  # a fading count of movements that were not bowing
        self._speed_dps, self._turn_power = Mean(0.03), Mean(UNSTEADINESS_MEMORY_S)

    def push(self, sample: ImuSample, elapsed_s: float, bowing: bool) -> bool:
        """Whether the arm may be setting off now."""
        time_s = sample.time_s
        self._restless *= math.exp(-elapsed_s / RESTLESS_MEMORY_S)
        if bowing:
            self._restless, self._bowed_s = 0.0, time_s
        if self._speed_dps.push(abs(across(sample)), elapsed_s) < STILL_DPS:
            self.still_for_s += elapsed_s
            if self.still_for_s >= SET_FOR_S:
                self._set_s, self._set_for_s = time_s, self.still_for_s
                # Unsteadiness lags behind, so that a start does not raise its own threshold.
                self._turn_power.push(abs(self._history.across_at(time_s - 2 * RISE_S)) ** 2, elapsed_s)
        elif self.still_for_s:
            self._restless += self.still_for_s > RISE_S
            self.still_for_s = 0.0
        return time_s - self._set_s <= LEAVES_WITHIN_S and self._rises(sample, SOFT_DPS, SOFT_TIMES)

    def is_stroke(self, sample: ImuSample, known: complex | None) -> bool:
        """Asked when `push` has said that the arm may be setting off. `known` is the axis of earlier bowing."""
        between_phrases = sample.time_s - self._bowed_s < BETWEEN_PHRASES_S
        if self._arm.level and not self._arm.settled(sample.time_s) and not between_phrases:
            return False
        on_axis = known is not None and abs(dot(known, across(sample))) > FIRM_COSINE * abs(across(sample))
        needed = LIKELY_LOGIT if between_phrases and on_axis else SURE_LOGIT
        needed += RESTLESS_LOGIT * max(self._restless - 1.5, 0.0)
        if self._is_firm(sample, known):
            needed = POSSIBLE_LOGIT
        if run_layers(load_layers("onset"), self.features(sample, known))[0] > needed:
            self._set_s, self.still_for_s = -math.inf, 0.0
            return True
        return False

    def features(self, sample: ImuSample, known: complex | None) -> Floats:
        arm, time_s, turn = self._arm, sample.time_s, across(sample) / abs(across(sample))
        gyro_dps, accel_g = self._history.turned(time_s - LAGS_S, turn)
        resting_g = accel_g[:, -2:].mean(axis=1, keepdims=True)
        context = (
            arm.has_gravity,
            arm.hand,
            known is not None,
            2 * dot(known, turn) ** 2 - 1 if known else 0.0,
            math.log(self._turn_power.value + 0.5) / 2,
            math.log(min(self._set_for_s, 3.0)),
            math.log1p(self._restless),
            (time_s - self._set_s) / LEAVES_WITHIN_S,
            min(time_s - arm.hanging_s, 4.0) / 4,
            math.exp((self._bowed_s - time_s) / 5.0),
        )
        posture_g = arm.as_violinist(resting_g) * arm.has_gravity
        shape = np.arcsinh(gyro_dps / 10), np.arcsinh((accel_g - resting_g) / 0.05), posture_g
        return np.concatenate([*(part.ravel() for part in shape), context], dtype=np.float32)

    def _rises(self, sample: ImuSample, least_dps: float, times: float) -> bool:
        now_dps = across(sample)
        rise_dps = min(abs(now_dps - self._history.across_at(sample.time_s - RISE_S)), abs(now_dps))
        return rise_dps > max(least_dps, times * math.sqrt(self._turn_power.value))

    def _is_firm(self, sample: ImuSample, known: complex | None) -> bool:
        turn_dps = across(sample)
        calm = self._restless <= 1.2 and self._set_for_s >= FIRM_SET_FOR_S and self._arm.level
        along_dps = abs(dot(known, turn_dps) if known else turn_dps)
        if not known and self._arm.has_gravity and abs(self._arm.downness(turn_dps / abs(turn_dps))) < FIRM_DOWNNESS:
            return False
        clean = along_dps > FIRM_COSINE * math.hypot(*sample.gyro_dps)
        prompt = sample.time_s - self._set_s <= FIRM_WITHIN_S
        return calm and clean and prompt and self._rises(sample, FIRM_DPS, FIRM_TIMES)
