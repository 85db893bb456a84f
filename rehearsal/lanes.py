"""What one reading announces along a session, and where two readings differ."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from ..recognition.instruments import Instrument
from ..recognition.strings.signals import DOWN, ONSET, UP
from ..streams.signals import Event, Facet, Source
from ..streams.takes import Label

# Two readings that announce the same change a few decisions apart do not differ.
LEAST_DIFFERENCE_S = 0.25
# Nor do two bow changes within two frames of each other.
SAME_STROKE_S = 0.07
BOW, NO_STROKE = "bow", "none"
_UNREAD = ""
_Triggers = dict[str, list[tuple[float, str]]]
"""By part, the time and name of each."""


def is_notable(event: Event) -> bool:
    """An announcement, a bow change or an onset."""
    return isinstance(event.signal, Facet) or event.signal in (DOWN, UP, ONSET)


class EventLanes:
    """Stretches may be filled in any order. Lists are replaced and never changed, so any thread may read."""

    def __init__(self) -> None:
        self.changes: dict[Source, list[tuple[float, str]]] = {}
        """By part and facet."""
        self.strokes: _Triggers = {}
        self.onsets: _Triggers = {}

    def fill(self, start_s: float, end_s: float, events: Iterable[Event]) -> None:
        """From notable events in order. Those before `start_s` say what holds at it."""
        changes: dict[Source, dict[float, str]] = defaultdict(dict)
        strokes, onsets = defaultdict(list), defaultdict(list)
        for event in (event for event in events if event.time_s < end_s):
            if isinstance(event.signal, Facet):
                changes[event.part, event.signal][max(event.time_s, start_s)] = event.label
            elif event.time_s >= start_s:
                (onsets if event.signal == ONSET else strokes)[event.part].append((event.time_s, event.signal.name))
        for source, new in changes.items():
            old = self.changes.get(source, [])
            first, last = bisect_left(old, start_s, key=_time), bisect_right(old, end_s, key=_time)
            after = (end_s, old[last - 1][1] if last else _UNREAD)
            self.changes = self.changes | {source: [*old[:first], *new.items(), after, *old[last:]]}
        self.strokes = _spliced(self.strokes, strokes, start_s, end_s)
        self.onsets = _spliced(self.onsets, onsets, start_s, end_s)

    def spans(self, source: Source, start_s: float, end_s: float) -> list[Label]:
        """Those that reach into this stretch, whole."""
        changes, spans = self.changes.get(source, []), list[Label]()
        first, last = max(bisect_right(changes, start_s, key=_time) - 1, 0), bisect_left(changes, end_s, key=_time)
        while 0 < first < len(changes) and changes[first - 1][1] == changes[first][1]:
            first -= 1
        while 0 < last < len(changes) - 1 and changes[last][1] == changes[last - 1][1]:
            last += 1
        for (from_s, name), (to_s, _) in pairwise(changes[first : last + 1]):
            if spans and (spans[-1].end_s, spans[-1].name) == (from_s, name):
                spans[-1] = Label(spans[-1].start_s, to_s, name)
            elif name:
                spans.append(Label(from_s, to_s, name))
        return spans

    def labels(self, part: str, instrument: Instrument, start_s: float, end_s: float) -> list[Label]:
        """The spans of all the part's facets together, named as a lesson would name them."""
        lanes = {x.name: spans for x in instrument.signals if (spans := self.spans((part, x), start_s, end_s))}
        edges_s = sorted({edge_s for spans in lanes.values() for x in spans for edge_s in (x.start_s, x.end_s)})
        labels: list[Label] = []
        for from_s, to_s in pairwise(edges_s):
            holding = {name: spans[bisect_right(spans, from_s, key=_start) - 1] for name, spans in lanes.items()}
            if all(span.start_s <= from_s < span.end_s for span in holding.values()):
                name = instrument.label_for({facet: span.name for facet, span in holding.items()})
                joined = labels and (labels[-1].end_s, labels[-1].name) == (from_s, name)
                labels.append(Label(labels.pop().start_s if joined else from_s, to_s, name))
        return labels

    def strokes_in(self, part: str, start_s: float, end_s: float) -> list[tuple[float, str]]:
        strokes = self.strokes.get(part, [])
        return strokes[_between(strokes, start_s, end_s)]

    def onsets_in(self, part: str, start_s: float, end_s: float) -> list[tuple[float, str]]:
        onsets = self.onsets.get(part, [])
        return onsets[_between(onsets, start_s, end_s)]


def _between(triggers: list[tuple[float, str]], start_s: float, end_s: float) -> slice:
    return slice(bisect_left(triggers, start_s, key=_time), bisect_left(triggers, end_s, key=_time))


def _spliced(old: _Triggers, new: _Triggers, start_s: float, end_s: float) -> _Triggers:
    spliced = dict(old)
    for part, triggers in new.items():
        spliced[part] = own = list(old.get(part, []))
        own[_between(own, start_s, end_s)] = triggers
    return spliced


def _start(span: Label) -> float:
    return span.start_s


def _time(change: tuple[float, str]) -> float:
    return change[0]


@dataclass(frozen=True, slots=True)
class Difference:
    start_s: float
    end_s: float
    part: str
    facet: str
    first: str
    second: str


def differences(
    first: EventLanes, second: EventLanes, start_s: float, end_s: float, bows: bool = True
) -> list[Difference]:
    found = []
    for source in filter(second.changes.__contains__, first.changes):
        part, facet = source[0], source[1].name
        pairs = _overlaps(first.spans(source, start_s, end_s), second.spans(source, start_s, end_s))
        found += _lasting([Difference(a, b, part, facet, x, y) for a, b, x, y in pairs if x != y])
    for part in sorted(first.strokes.keys() | second.strokes.keys()) if bows else ():
        for one, other in ((first, second), (second, first)):
            for time_s, direction in one.strokes_in(part, start_s, end_s):
                near = other.strokes_in(part, time_s - SAME_STROKE_S, time_s + SAME_STROKE_S)
                if all(direction != theirs for _, theirs in near):
                    names = (direction, NO_STROKE) if one is first else (NO_STROKE, direction)
                    found.append(Difference(time_s, time_s, part, BOW, *names))
    return sorted(found, key=lambda difference: difference.start_s)


def _overlaps(first: Sequence[Label], second: Sequence[Label]) -> Iterator[tuple[float, float, str, str]]:
    a = b = 0
    while a < len(first) and b < len(second):
        one, other = first[a], second[b]
        if (start_s := max(one.start_s, other.start_s)) < (end_s := min(one.end_s, other.end_s)):
            yield start_s, end_s, one.name, other.name
        a, b = (a + 1, b) if one.end_s < other.end_s else (a, b + 1)


def _lasting(pieces: Sequence[Difference]) -> list[Difference]:
    """Pieces that follow without a break count together, so a reading that flickers is not let off."""
    runs: list[list[Difference]] = []
    for piece in pieces:
        if not runs or runs[-1][-1].end_s < piece.start_s:
            runs.append([])
        runs[-1].append(piece)
    return [piece for run in runs if run[-1].end_s - run[0].start_s >= LEAST_DIFFERENCE_S for piece in run]
