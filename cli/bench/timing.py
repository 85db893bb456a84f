"""Runs the engine in real time, and notes how long each sample waits for its messages to leave."""

import time
from collections import defaultdict
from collections.abc import Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from ...daemon.config.parts import load_parts
from ...daemon.config.show import Show
from ...daemon.cues.sheet import sheet_for
from ...daemon.runtime.clock import Clock, start_clock
from ...daemon.runtime.engine import Engine
from ...daemon.runtime.recording import RecordingPlan
from ...drivers.inbox import Inbox
from ...recognition.core import Part
from ...streams.orders import Order
from ...streams.samples import Input, Sample, Sensor
from ...streams.signals import Event
from .players import SampleFeeder, samples_for, streams_of
from .stand_ins import LOOPBACK, stand_ins

WARM_UP_S = 1.5  # fills the starter model's window, and finds the player


@dataclass(frozen=True)
class Delays:
    """From a sample's arrival until its messages and cues have left. The times are None if none got through."""

    part: str
    sensor: Sensor
    samples: int
    dropped: int
    median_ms: float | None
    p99_ms: float | None
    longest_ms: float | None


@dataclass(frozen=True)
class Timing:
    seconds: float
    delays: list[Delays]
    engine_load: float
    """The share of one core that the engine's thread takes. It cannot use a second."""
    total_load: float
    """The same with recording and the other threads."""
    messages_per_s: float
    recording: bool
    recording_failure: str | None


def starter_show() -> Show:
    """The show that is timed if none is given. Its drivers only name the sensors, and are never started."""
    part = {"imu": {"driver": "osc", "port": 8000, "preset": "ngimu"}, "depth": {"driver": "kinect"}}
    return Show.model_validate({"parts": {"violin": part}, "outputs": {"osc": {"host": LOOPBACK, "port": 9000}}})


def time_show(show: Show, seconds: float) -> Timing:
    """No sensor, port or file of the show's is opened, so the show itself may be running meanwhile."""
    # A calibration's region could leave the simulated player out of the picture, and the networks idle.
    loaded = {name: replace(player, part=Part(player.part.model)) for name, player in load_parts(show).items()}
    sheet, samples = sheet_for(show, loaded), samples_for(loaded)
    with ExitStack() as stack:
        outputs = stack.enter_context(stand_ins(show))
        scratch = Path(stack.enter_context(TemporaryDirectory(prefix="downbow-bench-", ignore_cleanup_errors=True)))
        plan, clock, inbox = RecordingPlan(scratch, simulated=True), start_clock(), Inbox()
        engine = stack.enter_context(closing(Engine(loaded, list(outputs.values()), clock, inbox, plan)))
        engine.rig.cues.load(sheet, outputs)
        engine.record(show.record.start)
        engine.obey(Order("arm", True))
        feeder = SampleFeeder(samples, clock, inbox)
        feeder.start()
        stack.callback(feeder.close)
        _run_for(engine, clock, WARM_UP_S)
        return _measure(engine, clock, inbox, seconds, show.record.start)


def _run_for(engine: Engine, clock: Clock, seconds: float) -> float:
    start_s = clock()
    while clock() - start_s < seconds:
        engine.step()
    return clock() - start_s


def _measure(engine: Engine, clock: Clock, inbox: Inbox, seconds: float, recording: bool) -> Timing:
    waits_s: dict[tuple[str, Sensor], list[float]] = defaultdict(list)
    messages = 0

    def note(item: Input | None, events: Sequence[Event]) -> None:
        nonlocal messages
        messages += len(events)
        if isinstance(item, Sample):
            waits_s[item.part, item.sensor].append(clock() - item.arrival_s)

    engine.rig.tap, dropped_before = note, inbox.dropped.copy()
    engine_s, total_s = time.thread_time(), time.process_time()
    seconds = _run_for(engine, clock, seconds)
    engine_s, total_s = time.thread_time() - engine_s, time.process_time() - total_s
    dropped = inbox.dropped.copy() - dropped_before
    return Timing(
        seconds=round(seconds, 2),
        delays=[_delays(*key, waits_s[key], dropped[key]) for key in streams_of(engine.loaded)],
        engine_load=round(engine_s / seconds, 4),
        total_load=round(total_s / seconds, 4),
        messages_per_s=round(messages / seconds, 1),
        recording=recording,
        recording_failure=engine.recorder.newest.failure if engine.recorder.newest else None,
    )


def _delays(part: str, sensor: Sensor, waits_s: list[float], dropped: int) -> Delays:
    median, p99, longest = (1000 * np.percentile(waits_s, (50, 99, 100))).round(2).tolist() if waits_s else [None] * 3
    return Delays(part, sensor, len(waits_s), dropped, median, p99, longest)
