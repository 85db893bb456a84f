"""What receivers have been told, so that a jump or a pause can take it back and say what holds instead."""

from collections.abc import Iterable, Mapping
from typing import TypeGuard

from ...streams.names import osc_name
from ...streams.samples import Event
from ...streams.takes import REST

_METERS = ("energy", "speed", "rate")

Args = tuple[float | int | str, ...]


def is_announcement(entry: object) -> TypeGuard[Event]:
    return isinstance(entry, Event) and isinstance(entry.args[0], str)


def announcement(time_s: float, address: str, args: Args, before: str | None) -> list[Event]:
    """The name with its flags, as the core sends them."""
    beneath, name = address.removesuffix("/articulation"), str(args[0])
    flags = {each: float(each == name) for each in (before or REST, name)}
    return [Event(time_s, address, args), *(Event(time_s, f"{beneath}/is/{osc_name(x)}", (flags[x],)) for x in flags)]


class Announced:
    def __init__(self) -> None:
        self.names: dict[str, Args] = {}
        """The last name and confidence, by address."""
        self._moved: set[str] = set()

    def see(self, events: Iterable[Event]) -> None:
        for event in events:
            if isinstance(event.args[0], str):
                self.names[event.address] = event.args
            else:
                self._moved.add(event.address)

    def become(self, names: Mapping[str, Args], time_s: float) -> list[Event]:
        """The messages that lead from here to there."""
        events = []
        for address, args in names.items():
            if (before := str(self.names[address][0]) if address in self.names else None) != args[0]:
                events += announcement(time_s, address, args, before)
        self.names = {**self.names, **names}
        return events

    def rest(self, time_s: float) -> list[Event]:
        """Every name goes to rest, and every meter and probability to what it is in silence."""
        events = self.become(dict.fromkeys(self.names, (REST, 1.0)), time_s)
        for address in sorted(self._moved):
            _, _, kind = address.split("/", 2)
            if kind in _METERS or "probability" in kind.split("/")[:-1]:
                events.append(Event(time_s, address, (float(address.endswith(f"/probability/{REST}")),)))
        self._moved.clear()
        return events
