"""What a part can report, and the events that report it.

A signal is a trigger, a value or a class. Cues, OSCQuery, the console and the report are all built from the signals
that a part declares, so a new one needs no change in any of them.
"""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Self

from .names import osc_name

REST = "rest"
Args = tuple[float | int | str, ...]


@dataclass(frozen=True, eq=False)
class Signal:
    """`name` is its address beneath the part, such as `angle/neck`. Signals with the same name are equal."""

    name: str
    title: str

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Signal) and self.name == other.name

    def __hash__(self) -> int:
        return hash(self.name)


@dataclass(frozen=True, eq=False)
class Trigger(Signal):
    """Something that happens at one moment. Its event has a strength from 0 to 1."""

    group: "Trigger | None" = None
    """A name for this trigger and its like together, as `stroke` is for `down` and `up`. It is never sent."""


@dataclass(frozen=True, eq=False)
class Value(Signal):
    """A number that keeps changing."""

    usual: tuple[float, float] = (0.0, 1.0)
    """The range that a cue follows by default."""
    limits: tuple[float, float] | None = None
    """All that can be sent, if that is more than the usual range."""
    unit: str = ""
    at_rest: float | None = 0.0
    """What it is in silence. None keeps its last value."""


@dataclass(frozen=True, eq=False)
class Probability(Value):
    """How likely one class of a facet is."""


@dataclass(frozen=True, eq=False)
class Flag(Signal):
    """1 while one class of a facet is announced, and otherwise 0."""

    at_rest: float = 0.0


@dataclass(frozen=True, eq=False)
class Facet(Signal):
    """A question about the playing, answered with the name of a class and a confidence."""

    classes: tuple[str, ...] = ()
    """They come from a model. `rest` is the last."""
    nested: bool = True
    """Whether its flags and probabilities lie beneath its own name, or directly beneath the part."""
    note: str = ""
    """What the reader of a report should know about it."""

    def with_classes(self, classes: Iterable[str]) -> Self:
        return replace(self, classes=tuple(classes))

    def beneath(self, name: str) -> str:
        return f"{self.name}/{name}" if self.nested else name

    def flag(self, label: str) -> Flag:
        return Flag(self.beneath(f"is/{osc_name(label)}"), label, at_rest=float(label == REST))

    def probability(self, label: str) -> Probability:
        return Probability(self.beneath(f"probability/{osc_name(label)}"), label, at_rest=float(label == REST))


Source = tuple[str, Signal]
"""A part and one of its signals."""


def with_members(signals: Iterable[Signal]) -> list[Signal]:
    """Each signal, and after each facet its flags and probabilities: everything that has an address."""
    found: list[Signal] = []
    for signal in signals:
        found.append(signal)
        if isinstance(signal, Facet):
            found += [*map(signal.flag, signal.classes), *map(signal.probability, signal.classes)]
    return found


def address_of(part: str, signal: Signal) -> str:
    return f"/{part}/{signal.name}"


@dataclass(slots=True)  # Not frozen, which would make each of some 400 a second four times as slow to build.
class Event:
    """`time_s` is that of the newest input that the core had seen."""

    time_s: float
    part: str
    signal: Signal
    args: Args

    @property
    def address(self) -> str:
        return address_of(self.part, self.signal)

    @property
    def message(self) -> "Message":
        return Message(self.time_s, self.address, self.args)

    @property
    def value(self) -> float:
        """The strength of a trigger, the number of a value or a flag, or the confidence of an announcement."""
        return float(self.args[-1])

    @property
    def label(self) -> str:
        """The class that a facet announces."""
        return str(self.args[0])


@dataclass(frozen=True, slots=True)
class Message:
    """An event as a session file or an OSC receiver has it."""

    time_s: float
    address: str
    args: Args


def announcement(event: Event, before: Iterable[str]) -> list[Event]:
    """A facet's event with its flags: those of the classes `before` go to 0, and then its own goes to 1."""
    facet = event.signal
    assert isinstance(facet, Facet)
    flags = {label: 0.0 for label in before if label != event.label} | {event.label: 1.0}
    return [event, *(Event(event.time_s, event.part, facet.flag(label), (on,)) for label, on in flags.items())]


class StoredEvents:
    """Turns the messages of a session back into events. `signals` are those of each part's instrument."""

    def __init__(self, signals: Mapping[str, Iterable[Signal]]) -> None:
        self._known: dict[str, Source] = {}
        self._folders: dict[str, tuple[str, str, type[Flag | Probability]]] = {}
        for part, own in signals.items():
            for signal in own:
                self._known[address_of(part, signal)] = part, signal
                if isinstance(signal, Facet):
                    for folder, kind in ((signal.beneath("is"), Flag), (signal.beneath("probability"), Probability)):
                        self._folders[f"/{part}/{folder}"] = part, folder, kind

    def read(self, messages: Iterable[Message]) -> Iterator[Event]:
        """A message that no part declares, as from a later version, is left out."""
        for message in messages:
            if source := self._known.get(message.address) or self._member(message.address):
                yield Event(message.time_s, *source, message.args)

    def _member(self, address: str) -> Source | None:
        """A session does not list its model's classes, so they are learnt from their addresses."""
        folder, _, label = address.rpartition("/")
        if folder in self._folders:
            part, name, kind = self._folders[folder]
            self._known[address] = part, kind(f"{name}/{label}", label, at_rest=float(label == REST))
        return self._known.get(address)
