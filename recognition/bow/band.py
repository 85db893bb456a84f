"""Bow changes from the armband."""

import math

from ...streams.samples import IMU_RATE_HZ, ImuSample, Vector
from .arm import Arm
from .axis import Axis
from .direction import USUAL_DOWN, Direction
from .gate import SET_FOR_S, Gate
from .motion import Motion
from .reversals import Reversals

FULL_SPEED_DPS = 250.0  # the hardest recorded martelé
FULL_SHAKE_G = 1.5
LONGEST_STEP_S = 0.06  # a reading that follows a radio freeze does not stand for all of it


class Band:
    """Follows one unbroken run of samples. What should outlast a lost sensor is in `direction`."""

    def __init__(self, direction: Direction, reversed_band: bool | None, start_s: float) -> None:
        self._direction = direction
        self._arm = Arm(reversed_band)
        self._axis = Axis(direction.down or USUAL_DOWN)
        self._axis.expect(direction.down)
        self._reversals = Reversals()
        self._gate = Gate(self._arm, start_s)
        self._time_s = start_s - 1 / IMU_RATE_HZ
        self._gyro_dps: Vector | None = None
        self._motion = Motion(0, 0.0, 0.0, 0.0, bowing=False)

    def push(self, sample: ImuSample, playing: bool) -> Motion:
        time_s, gyro_dps = sample.time_s, sample.gyro_dps
        # The radio repeats its last reading when it has no new one. Only a made-up signal is ever exactly still.
        if time_s <= self._time_s or (gyro_dps == self._gyro_dps and math.hypot(*gyro_dps) > 5):
            return self._motion._replace(change=0)
        elapsed_s = min(time_s - self._time_s, LONGEST_STEP_S)
        self._time_s, self._gyro_dps = time_s, gyro_dps
        arm, axis, gate, direction = self._arm, self._axis, self._gate, self._direction
        roll_dps, across_dps = gyro_dps[0], complex(gyro_dps[1], gyro_dps[2])

        arm.push(time_s, elapsed_s, sample.accel_g, gyro_dps)
        if not gate.open and arm.still_s == time_s and arm.still_for_s >= SET_FOR_S:
            axis.expect(direction.down)
            direction.rest()
            self._reversals.stop()
        axis.push(across_dps, elapsed_s, gate.proven)
        turn_dps = across_dps * axis.vector.conjugate()

        change = self._reversals.push(time_s, turn_dps.real, gate.floor_dps(time_s, playing))
        if change and not gate.admits(time_s, turn_dps, roll_dps, playing):
            change = 0
        gate.push(time_s, elapsed_s, turn_dps, roll_dps, playing)
        if gate.proven:
            direction.bowing(axis.vector, arm, elapsed_s)

        bowing = gate.open or playing
        sign = direction.sign(axis.vector, arm) if gate.open or (playing and direction.down) else 0
        effort = math.hypot(*gyro_dps) / FULL_SPEED_DPS + math.dist(sample.accel_g, arm.up) / FULL_SHAKE_G
        strength = self._reversals.expected_speed() / FULL_SPEED_DPS
        self._motion = Motion(change * sign, strength, sign * turn_dps.real / FULL_SPEED_DPS, effort, bowing)
        return self._motion
