"""Works out what each reading says along the whole session, beginning where the user is.

That takes minutes for a concert, so it is done block by block in another process, which cannot delay the replay.
"""

import math
import multiprocessing
import pickle
import signal
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from multiprocessing.connection import Connection

from ...streams.errors import DownbowError
from ...streams.samples import Event
from ...streams.session import Session
from .announced import is_announcement
from .lanes import Lanes, is_notable
from .readings import AsSent, Moment, Reading

BLOCK_S = 10.0


class Cursor:
    """One reading's notable events, stretch by stretch. It starts afresh only where there is a break."""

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
        holding = {event.address: event for event in events if event.time_s < end_s and is_announcement(event)}
        self._carried = [*holding.values(), *(event for event in events if event.time_s >= end_s)]
        return events


class Survey:
    def __init__(self, session: Session, readings: Mapping[str, Reading], wanted_s: Callable[[], float]) -> None:
        self.lanes, self.failure = {name: Lanes() for name in readings}, ""
        self._session, self._wanted_s = session, wanted_s
        self._blocks = max(math.ceil(session.duration_s / BLOCK_S), 1)
        self._left = set(range(self._blocks))
        for name in (name for name, reading in readings.items() if isinstance(reading, AsSent)):
            self.lanes[name].fill(0.0, session.duration_s, filter(is_announcement, session.outline))
        context = multiprocessing.get_context("spawn")
        self._pipe, theirs = context.Pipe()
        self._process = context.Process(target=_serve, args=(theirs,), name="survey", daemon=True)
        self._process.start()
        theirs.close()
        # Packed now, since what they cache may change once the replay runs.
        task = pickle.dumps((replace(session), dict(readings)))
        self._thread = threading.Thread(target=self._run, args=(task,), name="survey", daemon=True)
        self._thread.start()

    @property
    def share(self) -> float:
        """How much of it is done."""
        return 1 - len(self._left) / self._blocks

    def close(self) -> None:
        self._process.kill()
        self._thread.join()
        self._process.join()

    def _run(self, task: bytes) -> None:
        try:
            with self._pipe as pipe:
                pipe.send_bytes(task)
                while self._left:
                    wanted = int(self._wanted_s() / BLOCK_S)
                    block = min(self._left, key=lambda block: (block - wanted) % self._blocks)
                    stretch = block * BLOCK_S, min((block + 1) * BLOCK_S, self._session.duration_s)
                    pipe.send(stretch)
                    if isinstance(answer := pipe.recv(), str):
                        self.failure = answer
                    else:
                        for name, events in answer.items():
                            self.lanes[name].fill(*stretch, events)
                    self._left.remove(block)
        except (EOFError, OSError):
            self.failure = "The process that reads ahead has stopped. Start the replay again."


def _serve(pipe: Connection) -> None:
    from ...drivers.landmarks.tracker import lower_priority

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    lower_priority()
    with suppress(EOFError, OSError):
        session, readings = pipe.recv()
        cursors: dict[str, Cursor] = {}
        while True:
            stretch, cursors = pipe.recv(), cursors or {name: Cursor(session, x) for name, x in readings.items()}
            try:
                pipe.send({name: cursor.read(*stretch) for name, cursor in cursors.items()})
            except DownbowError as error:
                cursors = {}
                pipe.send(str(error))
