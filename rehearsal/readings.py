"""Two ways to get a session's events, from any place in it: as they were sent, or by recognising it again."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple, cast

from ..daemon.config.parts import LoadedParts, make_core
from ..daemon.outputs.announced import Announced
from ..daemon.outputs.faults import Faults
from ..recognition.instruments import INSTRUMENTS
from ..streams.errors import DownbowError
from ..streams.samples import Input, Sample, Sensor
from ..streams.session import INPUT_KINDS, Session
from ..streams.session.codec import time_of
from ..streams.signals import Event, Message, StoredEvents

# Played in silence before a place, and enough for a fresh core to fill its windows and leave rest.
WARM_S = 3.0
AS_SENT = "as sent"

Alive = Mapping[tuple[str, Sensor], bool]


class Moment(NamedTuple):
    time_s: float
    item: Input | None
    events: list[Event]
    alive: Alive


@dataclass(frozen=True)
class Rerecognised:
    loaded: LoadedParts

    def moments(self, session: Session, start_s: float) -> Iterator[Moment]:
        """From `WARM_S` before `start_s`. A sensor that the loaded parts lack is left out."""
        from_s, core = max(start_s - WARM_S, 0.0), make_core(self.loaded)
        core.on_fault = Faults().restarted  # As on the night, so that the same events come.
        unused = {(name, each) for name, part in self.loaded.items() for each in session.sensors(name) - part.sensors}
        inputs = session.inputs(start_s=from_s, read_ahead=True)
        for item in chain(session.controls_on(from_s), inputs):
            if not (unused and isinstance(item, Sample) and (item.part, item.sensor) in unused):
                yield Moment(time_of(item), item, core.push(item), core.alive())


@dataclass(frozen=True)
class AsSent:
    with_samples: bool = False
    """Nothing but a display needs them."""

    def moments(self, session: Session, start_s: float) -> Iterator[Moment]:
        from_s = max(start_s - WARM_S, 0.0)
        alive: Alive = {(part, sensor): True for part in session.header.parts for sensor in session.sensors(part)}
        stored, outline = stored_events(session), announcements_in(session)
        for event in Announced().become({(x.part, x.signal): x for x in outline if x.time_s < from_s}.values(), from_s):
            yield Moment(from_s, None, [event], alive)
        kinds = ["events", *(INPUT_KINDS if self.with_samples else ["controls"])]
        for entry in chain(session.controls_on(from_s), session.entries(kinds, start_s=from_s, read_ahead=True)):
            if isinstance(entry, Message):
                yield Moment(entry.time_s, None, list(stored.read([entry])), alive)
            else:
                yield Moment(time_of(entry), cast(Input, entry), [], alive)


def stored_events(session: Session) -> StoredEvents:
    return StoredEvents({name: INSTRUMENTS[info.instrument].signals for name, info in session.header.parts.items()})


def announcements_in(session: Session) -> Iterator[Event]:
    """Every class that was announced, without reading the session's chunks."""
    return stored_events(session).read(entry for entry in session.outline if isinstance(entry, Message))


Reading = Rerecognised | AsSent


def require_events(session: Session, option: str) -> None:
    if not session.has_events:
        raise DownbowError(f"{session.path} holds no sent events; only a recording does. Leave out {option}.")
