"""One part's live samples, for commands that listen to a player without running the show."""

from collections.abc import Hashable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ...drivers import supervisor
from ...drivers.inbox import Inbox
from ...streams.errors import DownbowError
from ...streams.samples import Input, Sensor, Tick
from ..config.show import PartConfig, load_show
from .clock import TICK_S, Clock, start_clock
from .sensors import Sensors

# Time to switch a sensor on after starting the command, and for a driver's first retries.
_LEAST_WAIT_S = 3.0
LONGEST_SILENCE_S = 10.0  # after a shorter dropout, the prompt is repeated
ALL_DROPPED_OUT = f"Every sensor of the part has dropped out for {LONGEST_SILENCE_S:g} s."
# Samples pile up while a model is fitted, and would rush the prompts that follow.
OLDEST_S = 2.0


@dataclass(frozen=True)
class LivePart:
    name: str
    config: PartConfig
    sensors: frozenset[Sensor]
    """Those that were delivering when it opened."""
    inputs: Iterator[Input]
    """Endless, with ticks between samples. It raises a `DownbowError` if every sensor stays silent."""
    troubles: str = ""
    """What is wrong with the sensors that are not delivering."""


class _Unhurried(Inbox):
    """Nobody reads while a model is fitted. The samples lost then are no fault, so the sensors are not told."""

    def put(self, item: Any, lane: Hashable = "control", limit: int = 256, urgent: bool = False) -> bool:
        super().put(item, lane, limit, urgent)
        return True


@contextmanager
def open_part(show_path: Path, part: str | None = None) -> Iterator[LivePart]:
    """Waits for the sensors to start. `part` may be left out if the show has only one."""
    show = load_show(show_path)
    name, clock, inbox = show.part_named(part), start_clock(), _Unhurried()
    with closing(Sensors(clock, inbox)) as sensors:
        supervisor.log.disabled = True  # What is wrong at the start is said once, below.
        try:
            sensors.change(key for key in show.sensors() if key[0] == name)
            while not ready(sensors, clock):
                inbox.get(TICK_S)
        finally:
            supervisor.log.disabled = False
        alive: frozenset[Sensor] = frozenset(sensor for _, sensor in require_alive(sensors))
        yield LivePart(name, show.parts[name], alive, _inputs(sensors, inbox, clock), sensors.troubles())


def ready(sensors: Sensors, clock: Clock) -> bool:
    """Whether there is no more point in waiting for sensors to start."""
    return not sensors.troubles() or (clock() > _LEAST_WAIT_S and sensors.settled())


def require_alive(sensors: Sensors) -> list[tuple[str, Sensor]]:
    if not (alive := sensors.alive()):
        raise DownbowError(f"No sensor is delivering. {sensors.troubles()}")
    return alive


def _inputs(sensors: Sensors, inbox: Inbox, clock: Clock) -> Iterator[Input]:
    heard_s = clock()
    while True:
        if (sample := inbox.get(TICK_S)) is not None:
            heard_s = sample.arrival_s
            if clock() - heard_s < OLDEST_S:
                yield sample
            continue
        if clock() - heard_s > LONGEST_SILENCE_S and not sensors.alive():
            raise DownbowError(f"{ALL_DROPPED_OUT} {sensors.troubles()}")
        yield Tick(clock())
