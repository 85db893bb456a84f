"""Simulated players, fed to the real engine in real time."""

import sys
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager, nullcontext
from itertools import chain

from ..drivers.inbox import Inbox
from ..drivers.supervisor import QUEUE_LIMIT
from ..simulator import Performance, piano
from ..streams.samples import Input, Sample, sensor_of
from ..streams.session_codec import time_of
from .clock import Clock, start_clock
from .control import ControlPort
from .cues.sheet import Sheet
from .engine import Engine
from .lineup import Lineup, Seat
from .orders import Switch
from .outputs.output import Output
from .pedal import Pedal
from .show import Show
from .stage import SWITCH_INTERVAL_S

AnyPerformance = Performance | piano.Performance
Round = tuple[AnyPerformance, Iterator[Input]]


def run_demo(
    lineup: Lineup,
    performances: Mapping[str, Iterator[AnyPerformance]],
    outputs: Sequence[Output],
    on_sample: Callable[[AnyPerformance, Sample], None],
    until: Callable[[float], bool],
    display: AbstractContextManager[object],
    stage: Callable[[Engine, Clock, Inbox], AbstractContextManager[object]] | None = None,
) -> None:
    sys.setswitchinterval(SWITCH_INTERVAL_S)
    rounds = [_rounds(part, seat, performances[part]) for part, seat in lineup.items()]
    firsts = [next(each) for each in rounds]  # These are worked out before the clock starts.
    clock, inbox, stopping = start_clock(), Inbox(), threading.Event()
    engine = Engine(lineup, outputs, clock, inbox)
    players = [
        threading.Thread(target=_play, args=(first, later, clock, inbox, stopping, on_sample), daemon=True)
        for first, later in zip(firsts, rounds, strict=True)
    ]
    for player in players:
        player.start()
    try:
        # The display comes only now, because LiteRT prints a line of its own when the core is made.
        with stage(engine, clock, inbox) if stage else nullcontext(), display:
            while all(player.is_alive() for player in players) and not until(clock()):
                engine.step()
    finally:
        stopping.set()
        engine.close()
        for player in players:
            player.join()


@contextmanager
def on_the_rig(
    show: Show, sheet: Sheet, outputs: Mapping[str, Output], engine: Engine, clock: Clock, inbox: Inbox
) -> Iterator[None]:
    """The show's cues, armed, with its control port and pedal, so that scenes and panic work as on the night."""
    engine.conductor.load(sheet, outputs)
    engine.switch(Switch("arm", True))
    with ExitStack() as stack:
        if show.control:
            stack.enter_context(closing(ControlPort(show.control, clock, inbox)))
        if show.pedal:
            stack.enter_context(closing(Pedal(show.pedal, inbox)))
        yield


def _rounds(part: str, seat: Seat, performances: Iterator[AnyPerformance]) -> Iterator[Round]:
    for performance in performances:
        inputs = performance.take(seat.sensors, part=part).inputs()
        yield performance, chain([next(inputs)], inputs)  # Most of the work goes into the first sample.


def _play(
    current: Round,
    later: Iterator[Round],
    clock: Clock,
    inbox: Inbox,
    stopping: threading.Event,
    on_sample: Callable[[AnyPerformance, Sample], None],
) -> None:
    with ThreadPoolExecutor(1) as wings:
        while True:
            (performance, inputs), coming = current, None
            for sample in inputs:
                if stopping.wait(max(time_of(sample) - clock(), 0.0)):
                    return
                # Synthesising a round's sound takes long enough to look like a lost microphone.
                if coming is None and sample.time_s >= performance.labels[-1].start_s:
                    coming = wings.submit(next, later)
                if isinstance(sample, Sample):
                    inbox.put(sample, sensor_of(sample), QUEUE_LIMIT[sensor_of(sample)])
                    on_sample(performance, sample)
            current = coming.result() if coming else next(later)
