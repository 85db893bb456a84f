"""A session's events, boiled down to what a page can show. Its size is bounded by the changes, not by the samples."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np

from ...recognition.instruments import INSTRUMENTS
from ...streams.liveness import LOST_AFTER_S
from ...streams.orders import SILENCERS
from ...streams.session import Session
from ...streams.session.codec import split_topic
from ...streams.signals import Event, Facet, Flag, Signal, Trigger, Value
from ...streams.takes import Label

# Five to a pixel across a laptop's screen, and none shorter than the time between two camera frames under load.
MOST_BINS, LEAST_BIN_S = 6000, 0.1


class Curve:
    """The lowest, mean and highest value in each of equal bins of time."""

    def __init__(self, duration_s: float) -> None:
        self.bin_s = max(duration_s / MOST_BINS, LEAST_BIN_S)
        self.bins: dict[int, list[float]] = {}
        """Count, sum, lowest and highest, by number."""
        self._rounded: Counter[int] = Counter()

    def add(self, time_s: float, value: float) -> None:
        number = int(time_s / self.bin_s)
        each = self.bins.get(number) or self.bins.setdefault(number, [0, 0.0, value, value])
        each[0] += 1
        each[1] += value
        if not each[2] <= value <= each[3]:
            each[2:] = min(each[2], value), max(each[3], value)
        self._rounded[round(value)] += 1

    def percentiles(self, *shares: float) -> list[int]:
        """To the nearest whole number."""
        values, counts = zip(*sorted(self._rounded.items()), strict=True)
        return [values[index] for index in np.searchsorted(np.cumsum(counts), np.multiply(shares, sum(counts)))]


@dataclass
class PartDigest:
    signals: Sequence[Signal]
    """Those of its instrument, in the order shown."""
    spans: dict[Signal, list[Label]] = field(default_factory=lambda: defaultdict(list))
    triggers: dict[Signal, list[tuple[float, float]]] = field(default_factory=lambda: defaultdict(list))
    """The time and strength of each event."""
    curves: dict[Signal, Curve] = field(default_factory=dict)
    lost: dict[str, list[Label]] = field(default_factory=dict)
    """By sensor."""


@dataclass
class Digest:
    parts: dict[str, PartDigest]
    silenced: dict[str, list[Label]]
    """By switch: hold or panic."""


def digest(session: Session, events: Iterable[Event]) -> Digest:
    end_s = session.duration_s
    played = {name: info for name, info in session.header.parts.items() if session.sensors(name)}
    parts = {name: PartDigest(INSTRUMENTS[info.instrument].signals) for name, info in played.items()}
    for event in events:
        if (part := parts.get(event.part)) is None:
            continue
        if isinstance(signal := event.signal, Facet):
            _change(part.spans[signal], event.time_s, event.label, end_s)
        elif isinstance(signal, Flag) and not event.value:
            _open_with(part, signal)
        elif isinstance(signal, Trigger):
            part.triggers[signal].append((event.time_s, event.value))
        elif type(signal) is Value and math.isfinite(event.value):
            (part.curves.get(signal) or part.curves.setdefault(signal, Curve(end_s))).add(event.time_s, event.value)
    for (name, sensor), gaps in _gaps(session).items():
        parts[name].lost[sensor] = gaps
    return Digest(parts, _silenced(session))


def _change(spans: list[Label], time_s: float, name: str, end_s: float) -> None:
    if spans:
        spans[-1] = Label(spans[-1].start_s, min(time_s, end_s), spans[-1].name)
    spans.append(Label(min(time_s, end_s), end_s, name))


def _open_with(part: PartDigest, ended: Flag) -> None:
    """Downbow 0.1.0 did not record what was being played at the start. The first class to end says what that was."""
    for facet, spans in part.spans.items():
        late = len(spans) == 1 and spans[0].start_s > LOST_AFTER_S
        if late and isinstance(facet, Facet) and facet.flag(ended.title) == ended:
            spans.insert(0, Label(0.0, spans[0].start_s, ended.title))


def _gaps(session: Session) -> dict[tuple[str, str], list[Label]]:
    gaps, last_s = defaultdict(list), {}

    def see(topic: str, time_s: float) -> None:
        if time_s - (before_s := last_s.get(topic, 0.0)) > LOST_AFTER_S:
            gaps[split_topic(topic)].append(Label(before_s, time_s, "no signal"))
        last_s[topic] = time_s

    sensors = {topic for topic in session.index.topics.values() if split_topic(topic)[0]}
    for chunk in session.index.chunks:
        for topic, time_s, _ in session.raw_messages(chunk):
            if topic in sensors:
                see(topic, time_s)
    for topic in sorted(sensors):
        see(topic, session.duration_s)
    return gaps


def _silenced(session: Session) -> dict[str, list[Label]]:
    spans: dict[str, list[Label]] = defaultdict(list)
    for control in session.controls:
        if control.verb in SILENCERS:
            _change(spans[control.verb], control.time_s, "on" if control.value else "off", session.duration_s)
    # A recording ends with a hold, which leaves the rig at rest.
    held = {name: [x for x in each if x.name == "on" and x.end_s - x.start_s > 0.05] for name, each in spans.items()}
    return {name: each for name, each in held.items() if each}


def seconds_by_name(spans: Iterable[Label]) -> dict[str, float]:
    """The longest first."""
    seconds: dict[str, float] = defaultdict(float)
    for span in spans:
        seconds[span.name] += span.end_s - span.start_s
    return {name: total for name, total in sorted(seconds.items(), key=lambda item: -item[1]) if total > 0}


def seconds_together(first: list[Label], second: list[Label]) -> dict[tuple[str, str], float]:
    """For each pair of names, from two lanes that are in order."""
    seconds: dict[tuple[str, str], float] = defaultdict(float)
    a = b = 0
    while a < len(first) and b < len(second):
        one, other = first[a], second[b]
        seconds[one.name, other.name] += max(min(one.end_s, other.end_s) - max(one.start_s, other.start_s), 0.0)
        a, b = (a + 1, b) if one.end_s < other.end_s else (a, b + 1)
    return seconds
