"""Events as text: for a person to follow, and as an events file."""

from collections import Counter
from collections.abc import Sequence
from typing import TextIO

from ...streams.samples import Event
from ...streams.session_codec import event_json

# The messages that announce a name.
FACETS = ("articulation", "technique", "posture", "hand")
_COUNTED = tuple(f"/{kind}" for kind in (*FACETS, "down", "up"))


class Timeline:
    """Prints each change of articulation, technique, posture or hand shape, and counts the bow changes."""

    def __init__(self, quiet: bool = False) -> None:
        self._quiet = quiet
        self._counts: Counter[str] = Counter()

    def send(self, events: Sequence[Event]) -> None:
        for event in events:
            if event.address.endswith(_COUNTED) and event.address.count("/") == 2:
                _, part, kind = event.address.split("/")
                self._counts[kind] += 1
                if kind in FACETS and not self._quiet:
                    subject = part if kind == "articulation" else f"{part} {kind}"
                    print(f"{event.time_s:8.2f} s  {subject}  {event.args[0]}  {event.args[1]:.0%}", flush=True)

    def close(self) -> None:
        counts = self._counts
        bows = f"{counts['down']} down bows, {counts['up']} up bows, " * bool(counts["articulation"])
        print(f"{'':10}  {bows}{sum(counts[facet] for facet in FACETS)} announcements")


class EventsFile:
    def __init__(self, file: TextIO) -> None:
        self._file = file

    def send(self, events: Sequence[Event]) -> None:
        self._file.writelines(f"{event_json(event)}\n" for event in events if not event.address.startswith("/downbow/"))

    def close(self) -> None:
        self._file.close()
