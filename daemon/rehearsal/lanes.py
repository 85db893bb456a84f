"""What one reading announces along a session, and where two readings differ."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from ...recognition.piano.classes import UNKNOWN
from ...streams.samples import Event
from ...streams.takes import REST, Label

# Two readings that announce the same change a few decisions apart do not differ.
LEAST_DIFFERENCE_S = 0.25
# Nor do two bow changes within two frames of each other.
SAME_STROKE_S = 0.07
BOW, NO_STROKE = "bow", "none"
_UNREAD = ""


def is_notable(event: Event) -> bool:
    """An announcement or a bow change."""
    return isinstance(event.args[0], str) or (
        event.address.endswith(("/down", "/up")) and event.address.count("/") == 2
    )


class Lanes:
    """Stretches may be filled in any order. Lists are replaced and never changed, so any thread may read."""

    def __init__(self) -> None:
        self.changes: dict[str, list[tuple[float, str]]] = {}
        """By address, such as `/violin/articulation`."""
        self.strokes: dict[str, list[tuple[float, str]]] = {}
        """By part."""

    def fill(self, start_s: float, end_s: float, events: Iterable[Event]) -> None:
        """From notable events in order. Those before `start_s` say what holds at it."""
        changes: dict[str, dict[float, str]] = defaultdict(dict)
        strokes: dict[str, list[tuple[float, str]]] = defaultdict(list)
        for event in (event for event in events if event.time_s < end_s):
            if isinstance(name := event.args[0], str):
                changes[event.address][max(event.time_s, start_s)] = name
            elif event.time_s >= start_s:
                _, part, direction = event.address.split("/")
                strokes[part].append((event.time_s, direction))
        for address, new in changes.items():
            old = self.changes.get(address, [])
            first, last = bisect_left(old, start_s, key=_time), bisect_right(old, end_s, key=_time)
            after = (end_s, old[last - 1][1] if last else _UNREAD)
            self.changes = self.changes | {address: [*old[:first], *new.items(), after, *old[last:]]}
        for part, new_strokes in strokes.items():
            old = self.strokes.get(part, [])
            first, last = (bisect_left(old, time_s, key=_time) for time_s in (start_s, end_s))
            self.strokes = self.strokes | {part: [*old[:first], *new_strokes, *old[last:]]}

    def spans(self, address: str, start_s: float, end_s: float) -> list[Label]:
        """Those that reach into this stretch, whole."""
        changes, spans = self.changes.get(address, []), list[Label]()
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

    def labels(self, part: str, start_s: float, end_s: float) -> list[Label]:
        """The spans, named as a lesson would name them: a pianist's class is a posture and a technique."""
        bowed, technique, posture, hand = (
            self.spans(f"/{part}/{facet}", start_s, end_s) for facet in ("articulation", "technique", "posture", "hand")
        )
        both = [Label(a, b, y if x in (UNKNOWN, REST) else f"{x}_{y}") for a, b, x, y in _overlaps(posture, technique)]
        return bowed or both or technique or hand

    def strokes_in(self, part: str, start_s: float, end_s: float) -> list[tuple[float, str]]:
        strokes = self.strokes.get(part, [])
        return strokes[bisect_left(strokes, start_s, key=_time) : bisect_left(strokes, end_s, key=_time)]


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


def differences(first: Lanes, second: Lanes, start_s: float, end_s: float, bows: bool = True) -> list[Difference]:
    found = []
    for address in sorted(first.changes.keys() & second.changes.keys()):
        _, part, facet = address.split("/")
        pairs = _overlaps(first.spans(address, start_s, end_s), second.spans(address, start_s, end_s))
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
