"""Writing a session as a stream."""

import json
import math
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any, BinaryIO

from ..atomic import atomic
from ..encodings import Layout
from ..takes import Label
from .codec import FORMAT, KINDS, Header, Marker, SessionEntry, encode, split_topic, time_of
from .container import ContainerWriter
from .records import LABEL, MARKER, OUTLINE, OUTLINE_PIECE, SESSION, MetadataRecord

# A damaged chunk is lost whole, so none lasts longer than this.
CHUNK_S = 1.0


@cache
def _own_version() -> str:
    return version("downbow")


class SessionWriter:
    """Whatever was added before the last `flush` can be read back, even if `finish` is never reached."""

    def __init__(self, file: BinaryIO, header: Header) -> None:
        self._container = ContainerWriter(file, f"downbow {_own_version()}")
        self._outline: list[str] = []
        self._noted = 0
        self._chunk_end_s = math.inf
        self._outline_tests = {f"/{name}": kind.in_outline for name, kind in KINDS.items() if kind.in_outline}
        self._note(SESSION, {"format": FORMAT, **asdict(header), "version": header.version or _own_version()})
        self.flush()

    def add(self, entry: SessionEntry) -> None:
        topic, data = encode(entry)
        self.add_raw(topic, time_of(entry), data)

    def add_raw(self, topic: str, time_s: float, data: bytes | memoryview) -> None:
        """A message as another session holds it. A kind that is not in `KINDS` must be declared first."""
        if time_s >= self._chunk_end_s:
            self.flush()
        if self._chunk_end_s == math.inf:
            self._chunk_end_s = time_s + CHUNK_S
        if topic not in self._container.channel_ids:
            self.declare(topic, KINDS[split_topic(topic)[1]].codec.layout)
        self._container.add_message(topic, time_s, data)
        if (in_outline := self._outline_tests.get(topic)) and in_outline(data):
            self._outline.append(f"{topic[1:]} {str(data, 'ascii')}")

    def declare(self, topic: str, layout: Layout, channel_id: int | None = None) -> None:
        self._container.add_channel(topic, layout, channel_id)

    def copy_block(self, block: bytes) -> None:
        """Another session's chunk as it is. Declare that session's channels first, and copy its outline too."""
        self._container.add_block(block)

    def copy_note(self, note: MetadataRecord) -> None:
        if note.name == OUTLINE_PIECE:
            self._outline += note.values["lines"].splitlines()
            self._note_outline()
        else:
            self._container.add_note(note.name, note.values, lasting=False)

    def label(self, part: str, label: Label) -> None:
        self._note(LABEL, {"part": part, "start_s": label.start_s, "end_s": label.end_s, "name": label.name})

    def label_all(self, part: str, name: str) -> None:
        """Label the session to its end, wherever that turns out to be."""
        self._note(LABEL, {"part": part, "start_s": 0.0, "end_s": None, "name": name})

    def mark(self, marker: Marker) -> None:
        self._note(MARKER, asdict(marker))

    def flush(self) -> None:
        self._note_outline()
        self._container.flush()
        self._chunk_end_s = math.inf

    def finish(self) -> None:
        self.flush()
        # Its pieces serve as its copy.
        self._container.add_note(OUTLINE, {"lines": "\n".join(self._outline)}, copied=False)
        self._container.finish()

    def _note_outline(self) -> None:
        if fresh := self._outline[self._noted :]:
            self._container.add_note(OUTLINE_PIECE, {"lines": "\n".join(fresh)}, lasting=False)
            self._noted = len(self._outline)

    def _note(self, name: str, values: Mapping[str, Any]) -> None:
        self._container.add_note(name, {"json": json.dumps(values, default=float)})


@contextmanager
def write_session(path: Path, header: Header) -> Iterator[SessionWriter]:
    """A session that appears at `path` whole or not at all."""
    with atomic(path) as draft, draft.open("wb") as file:
        writer = SessionWriter(file, header)
        yield writer
        writer.finish()
