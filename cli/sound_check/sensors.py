"""The sound check's few seconds of listening to the sensors."""

import statistics
from collections import defaultdict, deque
from collections.abc import Iterator
from contextlib import closing
from typing import Any

import numpy as np

from ...daemon.config.show import Show
from ...daemon.runtime.clock import TICK_S, start_clock
from ...daemon.runtime.part_capture import ready
from ...daemon.runtime.sensors import Sensors
from ...drivers.channels import Channels
from ...drivers.driver import Driver
from ...drivers.inbox import Inbox
from ...drivers.quality import MOST_SAMPLES, RADIO_REMEDY, fault_in_numbers
from ...drivers.supervisor import LOW_BATTERY_PERCENT, Status
from ...recognition.calibration import Calibration
from ...recognition.instruments import INSTRUMENTS
from ...recognition.strings.player import PlayerFinder
from ...streams.imu_faults import SHORTEST_S
from ...streams.kinds import STREAMS
from ...streams.liveness import LOST_AFTER_S
from ...streams.samples import DepthFrame, ImuSample, Sensor
from .camera import bow_arm_in_view, pianist_in_view
from .finding import MIN_IN_VIEW, Finding
from .microphone import check_microphone, recognised

# Bluetooth's usual 15 ms passes. Beyond 40 ms, the error in a bow change's time can be heard.
MAX_JITTER_MS = 40.0


def check_sensors(show: Show, calibrations: dict[str, Calibration], seconds: float) -> Iterator[Finding]:
    clock, inbox = start_clock(), Inbox()
    finders = {name: PlayerFinder(calibration.region) for name, calibration in calibrations.items()}
    distances_mm: dict[str, list[float | None]] = defaultdict(list)
    samples: dict[tuple[str, Sensor], deque[Any]] = defaultdict(lambda: deque(maxlen=MOST_SAMPLES))
    last_s: dict[tuple[str, Sensor], float] = {}
    gaps_s: dict[tuple[str, Sensor], float] = defaultdict(float)
    degraded: dict[tuple[str, Sensor], str] = {}
    with closing(Sensors(clock, inbox)) as sensors:
        sensors.change(show.sensors())
        while not ready(sensors, clock):
            inbox.get(TICK_S)
        if any(sensor == "imu" for _, sensor in sensors.alive()):
            seconds = max(seconds, SHORTEST_S + 0.5)  # Less cannot show a fault in its numbers.
        end_s = clock() + (seconds if sensors.alive() else 0.0)
        while clock() < end_s:
            if (sample := inbox.get(TICK_S)) is None:
                continue
            key = sample.part, sample.sensor
            gaps_s[key] = max(gaps_s[key], sample.arrival_s - last_s.get(key, sample.arrival_s))
            last_s[key] = sample.arrival_s
            degraded |= {key: now.detail for key, now in sensors.conditions().items() if now.state == "degraded"}
            if not isinstance(sample, DepthFrame):
                samples[key].append(sample)
            else:  # Too large to keep.
                view = finders[sample.part].see(sample)
                distances_mm[sample.part].append(view.distance_mm if view else None)
        statuses = sensors.statuses()
    # Only the sound is recognised, so that an arm's movement cannot pass for it.
    sound = [block for (_, sensor), blocks in samples.items() if sensor == "audio" for block in blocks]
    events = recognised(show, sound) if sound else None
    for part, sensor, driver in show.sensors():
        status, subject, heard = statuses[part, sensor], f"{part} {sensor}", samples[part, sensor]
        numbers = _numbers(part, heard, driver) if sensor == "imu" and len(heard) > 1 else None
        # A fault in the numbers has a line of its own.
        trouble = "" if numbers and numbers.verdict == "FAIL" else degraded.get((part, sensor), "")
        slow_hz = STREAMS[sensor].slow_hz_for(heard)
        yield _stream(subject, sensor, status, slow_hz, gaps_s[part, sensor], driver.slow_remedy, trouble)
        if numbers:
            yield numbers
        is_turned = isinstance(driver, Channels) and driver.forearm is None and driver.along_forearm() != "x"
        if is_turned and (show.parts[part].calibration or show.parts[part].model):
            remedy = (
                'If its calibration or model is from version 0.1.0, set forearm = "x". Otherwise set forearm = "y".'
            )
            yield Finding("note", f"{part} axes", f"the phone is read as worn lengthwise. {remedy}")
        if sensor == "depth" and distances_mm[part]:
            yield _in_view(part, distances_mm[part])
        instrument = INSTRUMENTS[show.parts[part].instrument]
        if sensor == "camera" and heard:
            yield (bow_arm_in_view if instrument.bowed else pianist_in_view)(part, heard)
        if sensor == "audio" and heard:
            yield from check_microphone(part, instrument.name, heard, events)


def _numbers(part: str, samples: deque[ImuSample], driver: Driver) -> Finding | None:
    rows = np.array([(*sample.accel_g, *sample.gyro_dps) for sample in samples])
    rate_hz = (len(samples) - 1) / max(samples[-1].arrival_s - samples[0].arrival_s, TICK_S)
    if fault := fault_in_numbers(rows, rate_hz, driver):
        return Finding("FAIL", f"{part} units" if fault[0] == "units" else f"{part} readings", fault[1])
    if not np.ptp(rows[:, 3:], axis=0).any():
        return Finding("note", f"{part} readings", "the gyro never changed, and may be dead. Play while this runs.")
    return None


def _stream(
    subject: str, sensor: Sensor, status: Status, slow_hz: float, gap_s: float, slow_remedy: str, trouble: str
) -> Finding:
    if not status.delivering:
        return Finding("FAIL", subject, status.detail)
    detail = f"{status.rate_hz:.0f} a second, jitter {status.jitter_ms:.0f} ms"
    if status.battery_percent is not None:
        detail += f", battery {status.battery_percent}%"
    if gap_s > LOST_AFTER_S:
        return Finding("FAIL", subject, f"{detail}, but it dropped out for {gap_s:.1f} s. Check its power and link.")
    if trouble:
        return Finding("FAIL", subject, f"{detail}. {trouble}")
    if status.rate_hz < slow_hz:
        return Finding("FAIL", subject, f"{detail}: under {slow_hz:.0f} a second is too slow. {slow_remedy}")
    if status.jitter_ms > MAX_JITTER_MS and STREAMS[sensor].must_be_even:
        return Finding("FAIL", subject, f"{detail}: over {MAX_JITTER_MS:.0f} ms is too uneven. {RADIO_REMEDY}")
    if status.battery_percent is not None and status.battery_percent < 50:
        return Finding(
            "FAIL" if status.battery_percent <= LOW_BATTERY_PERCENT else "note", subject, f"{detail}. Charge it."
        )
    if status.rejected:
        return Finding("note", subject, f"{detail}; {status.rejected} packets were left out. `downbow run` logs why.")
    return Finding("pass", subject, detail)


def _in_view(part: str, distances_mm: list[float | None]) -> Finding:
    seen_mm = [distance_mm for distance_mm in distances_mm if distance_mm]
    if len(seen_mm) >= MIN_IN_VIEW * len(distances_mm):
        return Finding(
            "pass", f"{part} in view", f"someone is {statistics.median(seen_mm) / 1000:.1f} m from the camera"
        )
    return Finding(
        "FAIL",
        f"{part} in view",
        f"the player is found in {len(seen_mm) / len(distances_mm):.0%} of frames. Have them stand 1.5 to 3.5 m in "
        "front of the camera, or run `downbow calibrate` if either has moved.",
    )
