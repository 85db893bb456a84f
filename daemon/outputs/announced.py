"""What receivers have been told, so that a jump or a pause can take it back and say what holds instead."""

from collections.abc import Iterable
from dataclasses import replace

from ...streams.signals import REST, Event, Facet, Source, Value, announcement


class Announced:
    def __init__(self) -> None:
        self.classes: dict[Source, Event] = {}
        """The last announcement of each facet."""
        self._moved: dict[Source, float] = {}

    def see(self, events: Iterable[Event]) -> None:
        for event in events:
            if isinstance(signal := event.signal, Facet):
                self.classes[event.part, signal] = event
            elif isinstance(signal, Value) and signal.at_rest is not None and event.args[0] != signal.at_rest:
                self._moved[event.part, signal] = signal.at_rest

    def become(self, wanted: Iterable[Event], time_s: float) -> list[Event]:
        """The events that lead from what has been announced to the `wanted` announcements."""
        events = []
        for event in wanted:
            before = self.classes.get((event.part, event.signal))
            if before is None or before.label != event.label:
                events += announcement(replace(event, time_s=time_s), [before.label if before else REST])
        self.see(events)
        return events

    def rest(self, time_s: float) -> list[Event]:
        """Every facet goes to rest, and every value and probability to what it is in silence."""
        events = self.become([replace(event, args=(REST, 1.0)) for event in self.classes.values()], time_s)
        events += [Event(time_s, *source, (value,)) for source, value in self._moved.items()]
        self._moved.clear()
        return events
