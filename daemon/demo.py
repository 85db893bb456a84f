"""A simulated violinist, fed to the real engine in real time."""

import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from itertools import chain

from ..drivers.inbox import Inbox
from ..drivers.supervisor import QUEUE_LIMIT
from ..simulator import Performance
from ..streams.samples import Sample, sensor_of
from ..streams.session_codec import time_of
from .clock import Clock, start_clock
from .engine import Engine
from .lineup import Seat
from .outputs.output import Output
from .stage import SWITCH_INTERVAL_S

PART = "violin"


def run_demo(
    seat: Seat,
    performances: Iterator[Performance],
    outputs: Sequence[Output],
    on_sample: Callable[[Performance, Sample], None],
    until: Callable[[float], bool],
    display: AbstractContextManager[object],
) -> None:
    sys.setswitchinterval(SWITCH_INTERVAL_S)
    performances = chain([next(performances)], performances)  # The first is worked out before the clock starts.
    clock, inbox, stopping = start_clock(), Inbox(), threading.Event()
    engine = Engine({PART: seat}, outputs, clock, inbox)
    player = threading.Thread(target=_play, args=(seat, performances, clock, inbox, stopping, on_sample), daemon=True)
    player.start()
    try:
        with display:  # Only now, because LiteRT prints a line of its own when the core is made.
            while player.is_alive() and not until(clock()):
                engine.step()
    finally:
        stopping.set()
        engine.close()
        player.join()


def _play(
    seat: Seat,
    performances: Iterator[Performance],
    clock: Clock,
    inbox: Inbox,
    stopping: threading.Event,
    on_sample: Callable[[Performance, Sample], None],
) -> None:
    for performance in performances:
        for sample in performance.take(seat.sensors, part=PART).inputs():
            if stopping.wait(max(time_of(sample) - clock(), 0.0)):
                return
            if isinstance(sample, Sample):
                inbox.put(sample, sensor_of(sample), QUEUE_LIMIT[sensor_of(sample)])
                on_sample(performance, sample)
