"""Bow changes from the armband."""

import math

from ...streams.samples import IMU_RATE_HZ, ImuSample
from .arm import Arm
from .axis import Axis, dot
from .direction import USUAL_DOWN, Direction
from .gate import Gate
from .motion import Motion
from .onset import Onset, across
from .reversals import Reversals

FULL_SPEED_DPS = 250.0  # the hardest recorded martelé
FULL_SHAKE_G = 1.5
FIRST_COSINE = 0.4  # how nearly a first stroke must turn about the axis of earlier bowing
LONGEST_STEP_S = 0.06  # a reading that follows a radio freeze does not stand for all of it
COAST_S = 0.025  # a reversal that falls due while one reading is repeated is sent on time


def is_repeat(sample: ImuSample, last: ImuSample) -> bool:
    """The radio repeats its last reading when it has no new one. A coarse gyro at rest does so honestly."""
    return sample.time_s <= last.time_s or (sample.gyro_dps == last.gyro_dps and math.hypot(*sample.gyro_dps) > 5)


class Band:
    """Follows one unbroken run of samples. What should outlast a lost sensor is in `direction`."""

    def __init__(self, direction: Direction, reversed_band: bool | None, start_s: float) -> None:
        self._direction = direction
        self._arm = Arm(reversed_band)
        self._axis = Axis(direction.down or USUAL_DOWN)
        self._onset = Onset(self._arm)
        self._reversals = Reversals()
        self._gate = Gate(self._arm, start_s)
        self._last: ImuSample | None = None
        self._effort = 0.0

    def push(self, sample: ImuSample, playing: bool) -> Motion:
        time_s, gate, last = sample.time_s, self._gate, self._last
        change = 0
        if last is None or not is_repeat(sample, last):
            elapsed_s = min(time_s - last.time_s, LONGEST_STEP_S) if last else 1 / IMU_RATE_HZ
            self._last = sample
            change = self._see(sample, elapsed_s, playing)
        elif gate.open and 0 < time_s - last.time_s <= COAST_S:
            change = self._reversal(sample, playing)

        known = gate.open or (playing and self._direction.down)
        sign = self._direction.sign(self._axis.vector, self._arm) if known else 0
        strength = self._reversals.expected_speed() / FULL_SPEED_DPS if change else 0.0
        speed = sign * self._turn_dps(sample).real / FULL_SPEED_DPS
        return Motion(change * sign, strength, speed, self._effort, gate.open or playing)

    def _see(self, sample: ImuSample, elapsed_s: float, playing: bool) -> int:
        time_s, arm, gate, direction = sample.time_s, self._arm, self._gate, self._direction
        arm.push(time_s, elapsed_s, sample.accel_g, sample.gyro_dps, gate.proven)
        self._effort = math.hypot(*sample.gyro_dps) / FULL_SPEED_DPS + math.dist(sample.accel_g, arm.up) / FULL_SHAKE_G
        first = self._onset.push(sample, elapsed_s, gate.proven) and not gate.open and self._is_first(sample)
        # In quick strokes the band wobbles on the flesh, about an axis of its own.
        quick = self._reversals.quick(time_s)
        if not (quick and direction.trusted):
            self._axis.push(across(sample), elapsed_s, gate.proven)
        elif direction.down and not gate.proven:
            self._axis.expect(direction.down if dot(direction.down, self._axis.vector) > 0 else -direction.down)

        turn_dps = self._turn_dps(sample)
        self._reversals.see(time_s, turn_dps.real)
        if first:
            change = 1 if turn_dps.real > 0 else -1
            self._reversals.set_off(time_s, change)
            gate.set_off(time_s)
        else:
            change = self._reversal(sample, playing)
        gate.push(time_s, elapsed_s, turn_dps, sample.gyro_dps[0], self._onset.still_for_s, playing)
        if gate.proven:
            direction.bowing(self._axis.vector, arm, elapsed_s, quick)
        return change

    def _reversal(self, sample: ImuSample, playing: bool) -> int:
        time_s, turn_dps = sample.time_s, self._turn_dps(sample)
        change = self._reversals.decide(time_s, self._gate.floor_dps(time_s, playing), abs(turn_dps.imag))
        return change if change and self._gate.admits(time_s, turn_dps, sample.gyro_dps[0], playing) else 0

    def _is_first(self, sample: ImuSample) -> bool:
        """Whether a movement from stillness is a first stroke; if so, the axis starts afresh from it."""
        known, start_dps = self._direction.down, across(sample)
        if (known and abs(dot(known, start_dps)) < FIRST_COSINE * abs(start_dps)) or not self._onset.is_stroke():
            return False
        self._axis.expect(known or start_dps)
        self._direction.forget_guess()
        return True

    def _turn_dps(self, sample: ImuSample) -> complex:
        """The rotation about the bowing axis (real) and about the other axis across the forearm (imaginary)."""
        return across(sample) * self._axis.vector.conjugate()
