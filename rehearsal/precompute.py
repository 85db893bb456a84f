"""Computes each reading's events for the whole session, beginning at the place that the user is looking at.

That takes minutes for a concert, so it is done block by block in another process, which cannot delay the replay.
"""

import math
import threading
from collections.abc import Callable, Iterator, Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

from ..daemon.config.parts import LoadedPart, loaded_part
from ..recognition.calibration import parse_calibration
from ..recognition.model import load_model
from ..streams.errors import DownbowError
from ..streams.launcher import ChildProcess, Parent
from ..streams.session import Session, open_session
from ..streams.session.codec import PartInfo
from ..streams.signals import Event, Facet, Message
from .lanes import EventLanes, is_notable
from .readings import AsSent, Moment, Reading, Rerecognised, announcements_in, stored_events

BLOCK_S = 10.0


class EventReader:
    """One reading's notable events, stretch by stretch. It starts afresh if a stretch does not follow the last."""

    def __init__(self, session: Session, reading: Reading) -> None:
        self._session, self._reading = session, AsSent() if isinstance(reading, AsSent) else reading
        self._moments: Iterator[Moment] = iter(())
        self._carried: list[Event] = []
        self._reached_s = math.nan

    def read(self, start_s: float, end_s: float) -> list[Event]:
        if start_s != self._reached_s:
            self._moments, self._carried = self._reading.moments(self._session, start_s), []
        events, self._reached_s = self._carried, end_s
        for moment in self._moments:
            events += filter(is_notable, moment.events)
            if (moment.item or moment).time_s >= end_s:
                break
        holding = {(x.part, x.signal): x for x in events if x.time_s < end_s and isinstance(x.signal, Facet)}
        self._carried = [*holding.values(), *(event for event in events if event.time_s >= end_s)]
        return events


class Precomputation:
    """Fills `lanes` in the background. `wanted_s` returns the place that should be read next."""

    def __init__(self, session: Session, readings: Mapping[str, Reading], wanted_s: Callable[[], float]) -> None:
        self.lanes, self.failure = {name: EventLanes() for name in readings}, ""
        self._session, self._wanted_s = session, wanted_s
        self._blocks = max(math.ceil(session.duration_s / BLOCK_S), 1)
        self._left = set(range(self._blocks))
        for name in (name for name, reading in readings.items() if isinstance(reading, AsSent)):
            self.lanes[name].fill(0.0, session.duration_s, announcements_in(session))
        described = {name: _describe(reading) for name, reading in readings.items()}
        self._process = ChildProcess(__name__, str(session.path), described, low_priority=True)
        self._thread = threading.Thread(target=self._run, name="precomputation", daemon=True)
        self._thread.start()

    @property
    def share(self) -> float:
        """How much of it is done."""
        return 1 - len(self._left) / self._blocks

    def close(self) -> None:
        self._process.kill()
        self._thread.join()

    def _run(self) -> None:
        answers, stored = self._process.messages(Message), stored_events(self._session)
        while self._left:
            wanted = int(self._wanted_s() / BLOCK_S)
            block = min(self._left, key=lambda block: (block - wanted) % self._blocks)
            stretch = block * BLOCK_S, min((block + 1) * BLOCK_S, self._session.duration_s)
            self._process.send(*stretch)
            match next(answers, None):
                case [dict(answer)]:
                    for name, messages in answer.items():
                        self.lanes[name].fill(*stretch, stored.read(messages))
                case [failure]:
                    self.failure = failure
                case _:
                    why = self._process.last_words()
                    self.failure = f"The process that reads ahead has stopped ({why}). Start the replay again."
                    break
            self._left.remove(block)
        self._process.close()


def _describe(reading: Reading) -> dict[str, Any] | None:
    """What the child needs to load the same reading. None stands for the events as sent."""
    if isinstance(reading, Rerecognised):
        return {name: (asdict(each.info), list(each.sensors)) for name, each in reading.loaded.items()}


def _load(parts: dict[str, Any] | None, source: str) -> Reading:
    def load_part(info: PartInfo, sensors: list[Any]) -> LoadedPart:
        model = load_model(Path(info.model) if info.model else None, info.instrument)
        if model.digest != info.model_digest:
            raise DownbowError(f"{info.model} has changed since the replay began. Start the replay again.")
        return loaded_part(model, parse_calibration(info.calibration, source), sensors, info.performer)

    if parts is None:
        return AsSent()
    return Rerecognised({name: load_part(PartInfo(**info), sensors) for name, (info, sensors) in parts.items()})


def serve(parent: Parent, path: str, readings: dict[str, Any]) -> None:
    readers: dict[str, EventReader] = {}
    for stretch in parent.messages():
        try:
            if not readers:
                session = open_session(Path(path))
                readers = {name: EventReader(session, _load(parts, path)) for name, parts in readings.items()}
            parent.send({name: [x.message for x in reader.read(*stretch)] for name, reader in readers.items()})
        except DownbowError as error:
            readers = {}
            parent.send(str(error))
