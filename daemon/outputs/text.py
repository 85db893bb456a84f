"""Events as text: for a person to follow, and as an events file."""

from collections import Counter
from collections.abc import Sequence
from typing import TextIO

from ...streams.samples import Event
from ...streams.session_codec import event_json


class Timeline:
    """Prints each change of articulation, and counts the bow changes."""

    def __init__(self, quiet: bool = False) -> None:
        self._quiet = quiet
        self._counts: Counter[str] = Counter()

    def send(self, events: Sequence[Event]) -> None:
        for event in events:
            if event.address.endswith(("/articulation", "/down", "/up")) and event.address.count("/") == 2:
                _, part, kind = event.address.split("/")
                self._counts[kind] += 1
                if kind == "articulation" and not self._quiet:
                    print(f"{event.time_s:8.2f} s  {part}  {event.args[0]}  {event.args[1]:.0%}", flush=True)

    def close(self) -> None:
        counts = self._counts
        print(f"{'':10}  {counts['down']} down bows, {counts['up']} up bows, {counts['articulation']} announcements")


class EventsFile:
    def __init__(self, file: TextIO) -> None:
        self._file = file

    def send(self, events: Sequence[Event]) -> None:
        self._file.writelines(f"{event_json(event)}\n" for event in events if not event.address.startswith("/downbow/"))

    def close(self) -> None:
        self._file.close()
