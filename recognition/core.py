"""The deterministic core. It reads no clock, opens nothing and never looks ahead."""

from collections.abc import Callable, Mapping

from ..streams.orders import SILENCERS, Order
from ..streams.samples import Input, Sample, Sensor, Tick
from ..streams.signals import Event, Value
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
        self._players = {name: PartRecogniser(name, part, observer) for name, part in parts.items()}
        self._now = Now(0.0, 0.0, False)
        self._opened = False
        self._silencers: set[str] = set()
        self._paused_until_s: dict[str, float] = {}
        self._introduce()

    def push(self, item: Input) -> list[Event]:
        now, events = self._move_on(item), list[Event]()
        if not self._opened:
            self._opened = True
            events += [event for player in self._players.values() for event in player.opening(now.time_s)]
        if isinstance(item, Sample) and item.part in self._players:
            events += self._guarded(item.part, self._players[item.part].sense, item, now)
        for name, player in self._players.items():
            events += self._guarded(name, player.advance, now)
        return events

    def alive(self) -> dict[tuple[str, Sensor], bool]:
        return {(name, sensor): up for name, player in self._players.items() for sensor, up in player.alive.items()}

    def replace_part(self, name: str, other: "Core | None") -> list[Event]:
        """Take this part from another core, or remove it. The other parts are not disturbed.

        Loading networks takes time, so a live show makes the other core on another thread.
        """
        events = []
        if name in self._players:
            events += self._guarded(name, self._players[name].advance, self._now._replace(muted=True))
            events += self._values_at_rest(name)
        if other is None:
            del self._players[name], self.parts[name]
            self._introduce()
            return events
        self._players[name], self.parts[name] = other._players[name], other.parts[name]
        self._introduce()
        return events + self._players[name].opening(self._now.time_s)

    def _introduce(self) -> None:
        """A microphone also hears the other players, so each part is shown the others."""
        for player in self._players.values():
            player.state.others = [other.state for other in self._players.values() if other is not player]

    def _move_on(self, item: Input) -> Now:
        time_s, heard_s = max(self._now.time_s, item.time_s), self._now.heard_s
        if not isinstance(item, Order):  # An order is served before samples that are still waiting.
            heard_s = max(heard_s, item.time_s - item.waited_s if isinstance(item, Tick) else item.time_s)
        elif item.verb in SILENCERS:
            (self._silencers.add if item.value else self._silencers.discard)(item.verb)
        self._now = Now(time_s, heard_s, bool(self._silencers))
        return self._now

    def _guarded(self, name: str, step: Callable[..., list[Event]], *args: object) -> list[Event]:
        if self._now.time_s < self._paused_until_s.get(name, 0.0):
            return []
        try:
            return step(*args)
        except Exception as error:
            if self.on_fault is None:
                raise
            self.on_fault(name, error)
            self._paused_until_s[name] = self._now.time_s + RESTART_AFTER_S
            self._players[name] = PartRecogniser(name, self.parts[name], self._observer)
            self._introduce()
            return self._players[name].opening(self._now.time_s) + self._values_at_rest(name)

    def _values_at_rest(self, name: str) -> list[Event]:
        values = (signal for signal in self.parts[name].signals if isinstance(signal, Value))
        return [Event(self._now.time_s, name, x, (x.at_rest,)) for x in values if x.at_rest is not None]
