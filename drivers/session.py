"""A session file, played in real time as if it were a sensor."""

import time
from typing import Literal, cast

from ..streams.errors import DownbowError
from ..streams.samples import SENSORS, AudioBlock, DepthFrame, ImuSample, Landmarks, Sample, Sensor
from ..streams.show_path import ShowPath
from .driver import POLL_S, Depth, Driver, Imu, Measurement, Notice, Readings, Sight, Sound

# Between the end of the file and its next beginning: one sample's worth.
LOOP_GAP_S = 0.02


class SessionFile(Driver):
    sensors = SENSORS
    slow_remedy = "That is how it was recorded."

    driver: Literal["session"] = "session"
    path: ShowPath
    part: str | None = None
    loop: bool = False

    def silence_remedy(self) -> str:
        return f"{self.path} has a gap here or has ended; `loop = true` plays it over and over."

    def readings(self, sensor: Sensor) -> Readings:
        from ..streams.session import open_session

        session = open_session(self.path)
        parts = [part for part in session.header.parts if sensor in session.sensors(part)]
        if not parts:
            raise DownbowError(f"{self.path} has no {sensor} samples. Name another file, or leave out `{sensor}`.")
        if self.part not in parts and (self.part or len(parts) > 1):
            raise DownbowError(f"{self.path} has {sensor} samples of {', '.join(parts)}. Name one as `part`.")
        start_s = time.perf_counter()
        while True:
            for entry in session.inputs(self.part or parts[0], [sensor]):
                sample = cast(Sample, entry)
                while (wait_s := start_s + sample.arrival_s - time.perf_counter()) > 0:
                    time.sleep(min(wait_s, POLL_S))
                    if wait_s > POLL_S:
                        yield None
                yield _reading(sample, start_s + sample.time_s)
            if not self.loop:
                break
            start_s += session.duration_s + LOOP_GAP_S
        yield Notice(f"{self.path} has ended")
        while True:
            time.sleep(POLL_S)
            yield None


def _reading(sample: Sample, captured_s: float) -> Measurement:
    match sample:
        case ImuSample():
            return Imu(sample.accel_g, sample.gyro_dps, time.perf_counter() - captured_s)
        case DepthFrame():
            return Depth(sample.depth_mm, time.perf_counter() - captured_s)
        case Landmarks():
            return Sight(sample.pose, sample.hand, sample.side, sample.aspect, captured_s)
        case AudioBlock():
            return Sound(sample.pcm, captured_s)
