"""The console as its host sees it: a running show, the demo or a replay.

The server runs in a child process, so that no browser, however slow or busy, can hold up an event. All that this
process does is hand over each frame, once.
"""

import json
import logging
import threading
import time
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from queue import Empty, Queue
from typing import Any

from pydantic import ValidationError

from ..daemon.config.servers import ConsoleConfig
from ..daemon.runtime.clock import Clock
from ..drivers.throttle import ThrottledLog
from ..recognition.strings.signals import DOWN, ONSET, PITCH, UP
from ..streams.errors import DownbowError
from ..streams.orders import Order, parse_order
from ..streams.samples import DepthFrame, ImuSample, Input, Sample
from ..streams.signals import Event
from .server_launcher import ServerLauncher
from .view import View, log_topic, sensors_topic, show_key, show_topic, state_topic

log = logging.getLogger(__name__)
FRAME_S = 1 / 12
# A frame goes this long after one of the last IMU samples before it is due. The sample's messages have then been
# received, and the next sample is still far off, so neither meets the work of sending and drawing.
_LULL_S, _EARLY_S = 0.003, 0.025
_SENSORS_EVERY_S, _LOG_EVERY_S = 0.5, 0.2
_PICTURE_COLUMNS = 256
# A frame brings about ten. A fast replay brings more, and loses the oldest.
_MOST_SAMPLES = 256
_MOST_WAITING = 64

Verb = Callable[[dict[str, Any]], Any]


class Console:
    """`view` is called from the console's thread, and `verbs` one at a time from another.

    `order` must not wait; it may return a `Future` of the outcome. With a `clock`, that of the samples, the page shows
    latency, and notices if the inputs stop.
    """

    def __init__(
        self,
        table: ConsoleConfig,
        view: Callable[[], View],
        verbs: Mapping[str, Verb] | None = None,
        panels: Sequence[str] = (),
        any_port: bool = False,
        order: Callable[[Order], Future[None] | None] | None = None,
        clock: Clock | None = None,
    ) -> None:
        self.table, self.watched = table, False
        self._view, self._verbs, self._order, self._clock = view, verbs or {}, order, clock
        self._values: dict[str, tuple[float | int | str, ...]] = {}
        self._frames: dict[str, DepthFrame] = {}
        self._samples: deque[Sample] = deque(maxlen=_MOST_SAMPLES)
        self._strokes: deque[tuple[str, str]] = deque(maxlen=_MOST_SAMPLES)
        self._notes: deque[tuple[str, str, float, float]] = deque(maxlen=_MOST_SAMPLES)
        self._latencies_s: deque[float] = deque(maxlen=_MOST_SAMPLES)
        self._seen_s, self._clearings, self._nudged = 0.0, 0, False
        self._topics: dict[str, Any] = {"panels": {"names": list(panels), "verbs": list(self._verbs)}}
        self._unsent: set[str] = set()
        self._told: dict[str, object] = {}
        self._due_s = {"frame": 0.0, "sensors": 0.0, "log": 0.0}
        self._outbox: Queue[tuple[Any, ...] | None] = Queue()  # A SimpleQueue can miss its timeout in Python 3.11.
        self._worker, self._room = ThreadPoolExecutor(1, "console verbs"), threading.Semaphore(_MOST_WAITING)
        self._log = ThrottledLog(log)
        self._server = ServerLauncher(table, any_port, self._hear)
        threading.Thread(target=self._pump, name="console", daemon=True).start()

    @property
    def listening(self) -> bool:
        return self._server.listening

    @property
    def url(self) -> str:
        return self._server.url

    def see(self, item: Input | None, events: Sequence[Event]) -> None:
        """Called with each input and its events, once they have been sent. It only keeps references."""
        for event in events:  # Even with nobody watching, since a class is announced just once.
            self._values[event.address] = event.args
        if not self.watched:
            return
        if isinstance(item, DepthFrame):
            self._frames[item.part] = item
        elif isinstance(item, Sample):
            self._samples.append(item)
        if isinstance(item, ImuSample) and not self._nudged and time.monotonic() > self._due_s["frame"] - _EARLY_S:
            self._nudged = True
            self._outbox.put(("lull",))
        for event in events:
            if event.signal in (DOWN, UP):
                self._strokes.append((event.part, event.signal.name))
            elif event.signal in (ONSET, PITCH):
                self._notes.append((event.part, event.signal.name, event.time_s, event.value))
        if self._clock:
            self._seen_s = self._clock()
            if events and isinstance(item, Sample):
                self._latencies_s.append(self._seen_s - item.arrival_s)

    def clear(self) -> None:
        """Forget what has been seen, as after a seek."""
        for kept in (self._values, self._frames, self._samples, self._strokes, self._notes):
            kept.clear()
        self._clearings += 1

    def publish(self, topic: str, data: Any) -> None:
        """Every console gets the newest `data` of each topic. It is encoded later, so it must not be changed."""
        self._topics[topic] = data
        self._unsent.add(topic)

    def close(self) -> None:
        self.watched = False
        self._server.close()
        self._outbox.put(None)
        self._worker.shutdown(wait=False, cancel_futures=True)

    def _hear(self, message: list[Any]) -> None:
        match message:
            case ["watched", watched]:
                self._seen_s = self._clock() if self._clock else 0.0
                self.watched = watched
                self._outbox.put(("afresh",))
            case ["ask", ticket, "order", text]:
                self._answer(ticket, self._obey, text)
            case ["ask", ticket, verb, text] if verb in self._verbs and self._room.acquire(blocking=False):
                work = self._worker.submit(self._answer, ticket, self._verbs[verb], text)
                work.add_done_callback(lambda _: self._room.release())
            case ["ask", ticket, verb, _]:
                why = "Too much is waiting. Try again." if verb in self._verbs else "That cannot be done here."
                self._outbox.put(("reply", ticket, None, why))

    def _obey(self, args: dict[str, Any]) -> Future[None] | None:
        verb, values = args.get("verb"), args.get("values", [])
        if not (isinstance(verb, str) and isinstance(values, list)):
            raise DownbowError("An order takes a verb, and a list of values.")
        try:
            order = parse_order(verb, values)
        except (ValueError, OverflowError) as error:
            raise DownbowError(str(error)) from error
        if self._order is None:
            raise DownbowError("That cannot be done here.")
        return self._order(order)

    def _answer(self, ticket: Any, verb: Verb, text: str) -> None:
        def reply(outcome: Callable[[], Any]) -> None:
            try:
                result = outcome()
            except Exception as error:  # No request may end the show.
                self._outbox.put(("reply", ticket, None, self._explain(error)))
            else:
                if isinstance(result, Future):
                    result.add_done_callback(lambda future: reply(future.result))
                else:
                    self._outbox.put(("reply", ticket, result, None))

        reply(lambda: verb(json.loads(text)))

    def _explain(self, error: Exception) -> str:
        if isinstance(error, ValidationError):
            fault = error.errors()[0]
            return ": ".join([*map(str, fault["loc"]), fault["msg"].removeprefix("Value error, ")])[:500]
        if not isinstance(error, DownbowError | OSError):
            self._log.warning("fault", "console: %r", error)
        return str(error)

    def _pump(self) -> None:
        while True:
            try:
                wait_s = max(0.0, self._due_s["frame"] - time.monotonic()) if self.watched else None
                message = self._outbox.get(timeout=wait_s)
            except Empty:
                message = ()
            if message is None:
                return
            try:
                if message == ("afresh",):
                    self._due_s = dict.fromkeys(self._due_s, 0.0)
                    self._untell()
                elif message == ("lull",):
                    self._due_s["frame"] = time.monotonic() + _LULL_S if self._nudged else self._due_s["frame"]
                elif message:
                    self._server.send(*message)
                if self.watched and self._is_due("frame", FRAME_S):
                    self._nudged = False
                    self._send_frame()
            except Exception as error:  # The host's state may be caught in mid-change. The next frame will do.
                self._explain(error)
                self._untell()

    def _untell(self) -> None:
        self._told = {}
        self._unsent.update(list(self._topics))

    def _is_due(self, what: str, every_s: float) -> bool:
        if due := (now_s := time.monotonic()) >= self._due_s[what]:
            self._due_s[what] = now_s + every_s
        return due

    def _send_frame(self) -> None:
        view, topics, told = self._view(), dict[str, Any](), self._told
        while self._unsent:
            topic = self._unsent.pop()
            topics[topic] = self._topics[topic]
        if (key := show_key(view)) != told.get("show"):
            topics["show"] = show_topic(view)
        told["show"] = key
        cue_log = view.rig.cues.log
        news = cue_log.count
        if news != told.get("log") and self._is_due("log", _LOG_EVERY_S):
            told["log"], topics["log"] = news, log_topic(cue_log)
        if self._is_due("sensors", _SENSORS_EVERY_S):
            topics["sensors"] = sensors_topic(view)
        idle_s = self._clock() - self._seen_s if self._clock else 0.0
        topics["state"] = state_topic(view) | {"values": self._values.copy(), "idle_s": round(idle_s, 1)}
        frames = [frame for part in list(self._frames) if (frame := self._frames.pop(part, None))]
        samples = [*_drained(self._samples), *map(_thinned, frames)]
        seen = map(_drained, (self._strokes, self._notes, self._latencies_s))
        self._server.send("frame", self._clearings, topics, samples, *seen)


def _drained(queue: deque[Any]) -> list[Any]:
    items = []
    with suppress(IndexError):
        for _ in range(len(queue)):
            items.append(queue.popleft())
    return items


def _thinned(frame: DepthFrame) -> DepthFrame:
    stride = max(1, frame.depth_mm.shape[1] // _PICTURE_COLUMNS)
    return replace(frame, depth_mm=frame.depth_mm[::stride, ::stride])
