"""Writing a session as a stream."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any, BinaryIO

from .atomic import atomic
from .session_codec import FORMAT, Entry, Header, Marker, encode, encoding_of, time_of
from .session_container import ContainerWriter
from .takes import Label

# Controls and announcements are repeated outside the chunks, so that the state at any time is known without reading up
# to it: in pieces as they come, for a file that is never closed, and whole at the end.
OUTLINE, OUTLINE_PIECE = "downbow.outline", "downbow.outline.piece"
_ANNOUNCEMENT = re.compile(rb'"args": \["')


class SessionWriter:
    """Whatever was added before the last `flush` can be read back, even if `finish` is never reached."""

    def __init__(self, file: BinaryIO, header: Header) -> None:
        self._container = ContainerWriter(file, encoding_of)
        self._outline: list[str] = []
        self._noted = 0
        self._note("downbow.session", {"format": FORMAT, **asdict(header)})
        self.flush()

    def add(self, entry: Entry) -> None:
        topic, data = encode(entry)
        self.add_raw(topic, time_of(entry), data)

    def add_raw(self, topic: str, time_s: float, data: bytes | memoryview) -> None:
        """A message as another session holds it."""
        self._container.add_message(topic, time_s, data)
        if topic == "/controls" or (topic == "/events" and _ANNOUNCEMENT.search(data)):
            self._outline.append(f"{topic[1:]} {str(data, 'ascii')}")

    def label(self, part: str, label: Label) -> None:
        self._note("downbow.label", {"part": part, **asdict(label)})

    def label_all(self, part: str, name: str) -> None:
        """Label the session to its end, wherever that turns out to be."""
        self._note("downbow.label", {"part": part, "start_s": 0.0, "end_s": None, "name": name})

    def mark(self, marker: Marker) -> None:
        self._note("downbow.marker", asdict(marker))

    def flush(self) -> None:
        if fresh := self._outline[self._noted :]:
            self._container.add_metadata(OUTLINE_PIECE, {"lines": "\n".join(fresh)})
            self._noted = len(self._outline)
        self._container.flush()

    def finish(self) -> None:
        self._container.add_metadata(OUTLINE, {"lines": "\n".join(self._outline)})
        self._container.finish()

    def _note(self, name: str, values: dict[str, Any]) -> None:
        self._container.add_metadata(name, {"json": json.dumps(values, default=float)})


@contextmanager
def write_session(path: Path, header: Header) -> Iterator[SessionWriter]:
    """A session that appears at `path` whole or not at all."""
    with atomic(path) as draft, draft.open("wb") as file:
        writer = SessionWriter(file, header)
        yield writer
        writer.finish()
