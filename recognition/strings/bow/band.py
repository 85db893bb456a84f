"""Bow changes from the armband."""

import math

from ....streams.samples import IMU_RATE_HZ, ImuSample
from ...profile import Profile
from .arm import ArmPosture
from .axis import Axis
from .direction import USUAL_DOWN, Direction
from .fast_stroke_speed import fast_stroke_dps
from .first_stroke import SET_FOR_S, FirstStroke
from .gate import Gate
from .history import History, across
from .motion import Motion
from .reversals import Reversals

FULL_SPEED_DPS = 250.0  # the hardest recorded martelé
FULL_SHAKE_G = 1.5
LONGEST_STEP_S = 0.06  # a reading that follows a radio freeze does not stand for all of it
COAST_S = 0.045  # a quick stroke that falls due during a repeated reading or two cannot wait


def is_repeat(sample: ImuSample, last: ImuSample) -> bool:
    """The radio repeats its last reading when it has no new one. A coarse gyro at rest does so honestly."""
    return sample.time_s <= last.time_s or (sample.gyro_dps == last.gyro_dps and math.hypot(*sample.gyro_dps) > 5)


class ImuStrokes:
    """Follows one unbroken run of samples. What should outlast a lost sensor is in `direction`."""

    def __init__(self, direction: Direction, reversed_band: bool | None, profile: Profile, start_s: float) -> None:
        self._direction = direction
        self._arm = ArmPosture(reversed_band, profile)
        self._axis = Axis(direction.down or USUAL_DOWN)
        self._history = History()
        self._first_stroke = FirstStroke(self._arm, self._history)
        self._reversals = Reversals()
        self._gate = Gate(self._arm, start_s)
        self._last: ImuSample | None = None
        self._effort = 0.0

    @property
    def in_long_strokes(self) -> bool:
        return self._gate.proven and self._last is not None and not self._reversals.quick(self._last.time_s)

    def push(self, sample: ImuSample, playing: bool) -> Motion:
        time_s, gate, last = sample.time_s, self._gate, self._last
        change = 0
        if last is None or not is_repeat(sample, last):
            elapsed_s = min(time_s - last.time_s, LONGEST_STEP_S) if last else 1 / IMU_RATE_HZ
            self._last = sample
            change = self._see(sample, elapsed_s, playing)
        elif gate.open and self._reversals.quick(time_s) and 0 < time_s - last.time_s <= COAST_S:
            change = self._reversal(sample, playing)

        known = gate.open or (playing and self._direction.down)
        sign = self._direction.sign(self._axis.vector, self._arm) if known else 0
        strength = self._reversals.expected_speed() / FULL_SPEED_DPS if change else 0.0
        speed = sign * self._turn_dps(sample).real / FULL_SPEED_DPS
        return Motion(change * sign, strength, speed, self._effort, gate.open or playing)

    def _see(self, sample: ImuSample, elapsed_s: float, playing: bool) -> int:
        time_s, arm, axis, gate, direction = sample.time_s, self._arm, self._axis, self._gate, self._direction
        self._history.push(sample)
        arm.push(time_s, elapsed_s, sample.accel_g, sample.gyro_dps, gate.open or playing)
        self._effort = math.hypot(*sample.gyro_dps) / FULL_SPEED_DPS + math.dist(sample.accel_g, arm.up) / FULL_SHAKE_G
        known = direction.down if direction.trusted else None
        stirs = self._first_stroke.push(sample, elapsed_s, gate.proven)
        first = stirs and not gate.open and self._first_stroke.is_stroke(sample, known)
        if first:
            direction.forget_guess()
            axis.expect(known or across(sample), sure=known is not None)
        elif known and not gate.open and self._first_stroke.still_for_s > SET_FOR_S:
            axis.expect(known, sure=True)
        # In quick strokes the band wobbles on the flesh, about an axis of its own.
        quick = self._reversals.quick(time_s)
        if quick and known:
            axis.expect(known, sure=True)
        else:
            axis.push(across(sample), elapsed_s, gate.proven or (known is not None and (gate.open or playing)))

        turn_dps = self._turn_dps(sample)
        speed_dps = turn_dps.real
        if quick and gate.open:
            sign = direction.sign(axis.vector, arm)
            speed_dps = sign * fast_stroke_dps(self._history, time_s, sign * axis.vector, arm.hand)
        self._reversals.see(time_s, speed_dps)
        if first:
            change = 1 if turn_dps.real > 0 else -1
            self._reversals.set_off(time_s, change)
            gate.set_off(time_s)
        else:
            change = self._reversal(sample, playing)
        gate.push(time_s, elapsed_s, turn_dps, sample.gyro_dps[0], self._first_stroke.still_for_s, playing)
        if gate.proven:
            direction.bowing(axis.vector, arm, elapsed_s, quick)
        return change

    def _reversal(self, sample: ImuSample, playing: bool) -> int:
        time_s, turn_dps = sample.time_s, self._turn_dps(sample)
        sideways_dps = 0.0 if self._reversals.quick(time_s) else abs(turn_dps.imag)
        change = self._reversals.decide(time_s, self._gate.floor_dps(time_s, playing), sideways_dps)
        return change if change and self._gate.admits(time_s, turn_dps, sample.gyro_dps[0], playing) else 0

    def _turn_dps(self, sample: ImuSample) -> complex:
        """The rotation about the bowing axis (real) and about the other axis across the forearm (imaginary)."""
        return across(sample) * self._axis.vector.conjugate()
