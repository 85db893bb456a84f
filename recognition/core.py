"""The deterministic core. It reads no clock, opens nothing and never looks ahead."""

from collections.abc import Callable, Mapping

from ..streams.orders import SILENCERS, Order
from ..streams.samples import Input, Sample, Sensor, Tick
from ..streams.signals import REST, Event, Facet, Flag, Value, with_members
from .part import Now, Part, PartRecogniser, Verdict

# A part that has failed is left alone for this long, so that a fault on every sample cannot slow the others down.
RESTART_AFTER_S = 1.0


class Core:
    """Live play, replay and evaluation all push the same inputs through this, and so get the same events.

    If `on_fault` is set, an exception in a part is passed to it with the part's name, and only that part starts again.
    """

    def __init__(self, parts: Mapping[str, Part], observer: Callable[[Verdict], None] | None = None) -> None:
        self.parts, self._observer = dict(parts), observer
        self.on_fault: Callable[[str, Exception], None] | None = None
        self._recognisers = {name: PartRecogniser(name, part, observer) for name, part in parts.items()}
        self._now = Now(0.0, 0.0, False)
        self._opened = False
        self._silencers: set[str] = set()
        self._restarts_s: dict[str, float] = {}
        """When each part that has failed starts again. Until then it has no recogniser."""
        self._introduce()

    def push(self, item: Input) -> list[Event]:
        now, events = self._move_on(item), list[Event]()
        if not self._opened:
            self._opened = True
            events += [event for name in self.parts for event in self._ask(name, PartRecogniser.opening, now.time_s)]
        for name in [name for name, due_s in self._restarts_s.items() if due_s <= now.time_s]:
            self._restart(name)
        if isinstance(item, Sample):
            events += self._ask(item.part, PartRecogniser.sense, item, now)
        for name in self.parts:
            events += self._ask(name, PartRecogniser.advance, now)
        return events

    def alive(self) -> dict[tuple[str, Sensor], bool]:
        return {(name, sensor): up for name, each in self._recognisers.items() for sensor, up in each.alive.items()}

    def remove_part(self, name: str) -> list[Event]:
        """The other parts are not disturbed."""
        events = self._stop(name)
        del self.parts[name]
        return events

    def add_part(self, name: str, other: "Core") -> list[Event]:
        """Loading networks takes time, so a live show makes the other core on another thread, and takes from that."""
        self._recognisers[name], self.parts[name] = other._recognisers[name], other.parts[name]
        self._introduce()
        return self._ask(name, PartRecogniser.opening, self._now.time_s)

    def _introduce(self) -> None:
        """A microphone also hears the other players, so each part is shown the others."""
        for each in self._recognisers.values():
            each.state.others = [other.state for other in self._recognisers.values() if other is not each]

    def _move_on(self, item: Input) -> Now:
        time_s, heard_s = max(self._now.time_s, item.time_s), self._now.heard_s
        if not isinstance(item, Order):  # An order is served before samples that are still waiting.
            heard_s = max(heard_s, item.time_s - item.waited_s if isinstance(item, Tick) else item.time_s)
        elif item.verb in SILENCERS:
            (self._silencers.add if item.value else self._silencers.discard)(item.verb)
        self._now = Now(time_s, heard_s, bool(self._silencers))
        return self._now

    def _ask(self, name: str, step: Callable[..., list[Event]], *args: object) -> list[Event]:
        if name not in self._recognisers:
            return []
        try:
            return step(self._recognisers[name], *args)
        except Exception as error:
            return self._fail(name, error)

    def _restart(self, name: str) -> None:
        del self._restarts_s[name]
        try:
            self._recognisers[name] = PartRecogniser(name, self.parts[name], self._observer)
        except Exception as error:
            self._fail(name, error)
        self._introduce()

    def _fail(self, name: str, error: Exception) -> list[Event]:
        if self.on_fault is None:
            raise error
        self.on_fault(name, error)
        events = self._stop(name)
        self._restarts_s[name] = self._now.time_s + RESTART_AFTER_S
        return events

    def _stop(self, name: str) -> list[Event]:
        """Every signal of the part goes to rest. Its recogniser is not asked, because it may be broken."""
        self._recognisers.pop(name, None)
        self._restarts_s.pop(name, None)
        self._introduce()
        events = []
        for signal in with_members(self.parts[name].signals):
            if isinstance(signal, Facet):
                events.append(Event(self._now.time_s, name, signal, (REST, 1.0)))
            elif isinstance(signal, Flag | Value) and signal.at_rest is not None:
                events.append(Event(self._now.time_s, name, signal, (signal.at_rest,)))
        return events
