"""Where two readings differ, as text at the end of a replay."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from ..streams.signals import Event
from .choices import Choice
from .lanes import BOW, NO_STROKE, EventLanes, differences, is_notable
from .places import format_time
from .precompute import EventReader


class Notable(list[Event]):
    """An output that keeps what a comparison needs, so that the reading that is played is not worked out twice."""

    def send(self, events: Sequence[Event]) -> None:
        self.extend(filter(is_notable, events))

    def close(self) -> None: ...


def comparison(choice: Choice, played: Sequence[Event] | None, totals_only: bool) -> Iterator[str]:
    start_s, end_s = choice.passage.start_s, min(choice.passage.end_s, choice.session.duration_s)
    (first, ours), (second, theirs) = list(choice.readings.items())[:2]
    lanes = EventLanes(), EventLanes()
    lanes[0].fill(start_s, end_s, played or EventReader(choice.session, ours).read(start_s, end_s))
    lanes[1].fill(start_s, end_s, EventReader(choice.session, theirs).read(start_s, end_s))
    seconds, strokes = defaultdict[tuple[str, str], float](float), Counter[tuple[str, bool]]()
    yield f"{first} against {second}:"
    for each in differences(*lanes, start_s, end_s):
        if each.facet == BOW:
            strokes[each.part, each.second == NO_STROKE] += 1
        else:
            seconds[each.part, each.facet] += each.end_s - each.start_s
        if not totals_only:
            until = "" if each.facet == BOW else f"to {format_time(each.end_s)}"
            when = f"{format_time(each.start_s):>10} {until:<12}"
            yield f"{when} {each.part} {each.facet}: {each.first} against {each.second}"
    for part, facet in sorted((part, x.name) for part, x in lanes[0].changes.keys() & lanes[1].changes.keys()):
        share = seconds[part, facet] / max(end_s - start_s, 1e-9)
        yield f"{'':10} {part} {facet} differs for {seconds[part, facet]:.1f} s ({share:.0%})"
    for part in sorted(lanes[0].strokes.keys() | lanes[1].strokes.keys()):
        alone = f"{strokes[part, True]} only from {first}, {strokes[part, False]} only from {second}"
        yield f"{'':10} {part} bow changes: {alone}"
