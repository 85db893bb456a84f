"""From one opening of a device, the readings that can be true, as samples on the session clock."""

import math
from dataclasses import fields

from ..streams.clock import DeviceClock, EvenClock
from ..streams.kinds import STREAMS
from ..streams.liveness import LOST_AFTER_S
from ..streams.samples import Sample
from .driver import Depth, Driver, Imu, Measurement, Rejected, Sight

# Twice the length of a reading with all three axes at the end of the usual widest ranges, 16 g and 2000 deg/s.
MAX_ACCEL_G = 56.0
MAX_GYRO_DPS = 7000.0
# No arm spends most of its time above this, but a still one does if its sensor speaks m/s2.
HEAVY_G = 5.0
HEAVY_MEMORY = 100


class Intake:
    def __init__(self, part: str, driver: Driver) -> None:
        self._part, self._rate_hz = part, driver.rate_hz
        self._even = EvenClock(driver.rate_hz)
        self.device_clock = DeviceClock(driver.wrap_s)
        self._time_s = 0.0
        self._arrival_s = math.inf
        self._in_backlog = False
        self._heavy_share = 0.5

    def admit(self, reading: Measurement, arrival_s: float) -> Sample | Rejected:
        if isinstance(reading, Imu) and (fault := self._implausible(reading)):
            return fault
        if (age_s := reading.age_s) is not None:
            time_s = arrival_s - max(0.0, age_s)
            late = age_s > LOST_AFTER_S
        elif isinstance(reading, Depth) and reading.device_s is not None:
            time_s = self.device_clock.stamp(reading.device_s, arrival_s)
            late = arrival_s - time_s > LOST_AFTER_S
        else:
            late = self._is_backlog(arrival_s)
            time_s = arrival_s if late else self._even.stamp(arrival_s)
        if late and isinstance(reading, Sight):
            return Rejected("late", "landmarks are found too late to use; close other programs")
        if late:
            return Rejected("late", "samples were held up on the way and came too late to use")
        self._time_s = max(time_s, self._time_s)
        sample_type = STREAMS[reading.sensor].sample_type
        measured = {field.name: getattr(reading, field.name) for field in fields(sample_type)[3:]}
        return sample_type(self._part, self._time_s, arrival_s, **measured)

    def _is_backlog(self, arrival_s: float) -> bool:
        """After an outage, a sensor of known rate is behind until there is a wait between its samples again."""
        wait_s, self._arrival_s = arrival_s - self._arrival_s, arrival_s
        if self._rate_hz:
            self._in_backlog = wait_s > LOST_AFTER_S or (self._in_backlog and wait_s < 0.25 / self._rate_hz)
        return self._in_backlog

    def _implausible(self, reading: Imu) -> Rejected | None:
        accel_g, gyro_dps = math.hypot(*reading.accel_g), math.hypot(*reading.gyro_dps)
        if not math.isfinite(accel_g + gyro_dps):
            return Rejected("nan", "a reading is NaN or infinite; restart the sensor if this goes on")
        if gyro_dps > MAX_GYRO_DPS:
            return Rejected("gyro", f"a rotation of {gyro_dps:.3g} deg/s cannot be right; check `gyro_unit` and `gyro`")
        if accel_g <= MAX_ACCEL_G:
            self._heavy_share += ((accel_g > HEAVY_G) - self._heavy_share) / HEAVY_MEMORY
        if accel_g > MAX_ACCEL_G or self._heavy_share > 0.5:
            unit = "mg" if accel_g > MAX_ACCEL_G else "m/s2"
            return Rejected(
                "accel",
                f'an acceleration of {accel_g:.3g} g cannot be right; check `accel`, or try accel_unit = "{unit}"',
            )
        return None
