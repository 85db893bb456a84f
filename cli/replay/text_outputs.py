"""Events as text: for a person to follow, and as an events file."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TextIO

from ...streams.atomic import atomic
from ...streams.session.codec import event_json
from ...streams.signals import Event, Facet, Signal, Trigger


def subject_of(part: str, facet: Signal) -> str:
    """Such as "violin" or "piano posture"."""
    return f"{part} {facet.name}" if isinstance(facet, Facet) and facet.nested else part


class Timeline:
    """Prints each announcement of a class, and counts the triggers."""

    def __init__(self, quiet: bool = False) -> None:
        self._quiet = quiet
        self._triggers: Counter[Signal] = Counter()
        self._announcements = 0

    def send(self, events: Sequence[Event]) -> None:
        for event in events:
            if isinstance(event.signal, Trigger):
                self._triggers[event.signal] += 1
            elif isinstance(event.signal, Facet):
                self._announcements += 1
                if not self._quiet:
                    subject = subject_of(event.part, event.signal)
                    print(f"{event.time_s:8.2f} s  {subject}  {event.label}  {event.value:.0%}", flush=True)

    def close(self) -> None:
        counts = sorted((signal.title.lower(), count) for signal, count in self._triggers.items())
        triggers = "".join(f"{count} {title}s, " for title, count in counts)
        print(f"{'':10}  {triggers}{self._announcements} announcements")


class EventsFile:
    def __init__(self, file: TextIO) -> None:
        self._file = file

    def send(self, events: Sequence[Event]) -> None:
        self._file.writelines(f"{event_json(event)}\n" for event in events)

    def close(self) -> None:
        self._file.close()


@contextmanager
def events_file(folder: Path, stem: str) -> Iterator[EventsFile]:
    """It appears only once it is whole."""
    with atomic(folder / f"{stem}.jsonl") as draft, closing(EventsFile(draft.open("w", encoding="utf-8"))) as file:
        yield file
