"""Follows one bow arm."""

from typing import Any

from ...streams.samples import ImuSample, Sensor
from ..calibration import Calibration

Message = tuple[str, float]


class BowFollower:
    """Reports a bow change when the gyro's strongest axis across the forearm reverses."""

    def __init__(self, calibration: Calibration) -> None:
        self._power = [0.0, 0.0]
        self._sign = 0

    def imu(self, sample: ImuSample, playing: bool) -> list[Message]:
        across = sample.gyro_dps[1:]
        self._power = [0.98 * power + 0.02 * rate**2 for power, rate in zip(self._power, across, strict=True)]
        rate_dps = across[self._power[1] > self._power[0]]
        speed = max(-1.0, min(1.0, rate_dps / 200)) if playing else 0.0
        messages: list[Message] = [("energy", abs(speed)), ("speed", speed)]
        sign = 1 if rate_dps > 0 else -1
        if abs(rate_dps) > 20 and sign != self._sign:
            self._sign = sign
            if playing:
                messages.insert(0, ("down" if sign > 0 else "up", abs(speed)))
        return messages

    def depth(self, view: Any, time_s: float, playing: bool, imu_alive: bool) -> list[Message]:
        return []

    def lost(self, sensor: Sensor) -> list[Message]:
        self._sign = 0
        return [("energy", 0.0), ("speed", 0.0)]
