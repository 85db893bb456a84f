"""Trimming, labelling and repairing sessions. Each writes a whole new file, so a fault loses nothing."""

import base64
import time
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from datetime import datetime, timedelta
from itertools import dropwhile, islice
from pathlib import Path

from ..atomic import editing, require_writable
from ..encodings import Layout
from ..errors import DownbowError
from ..importers.labels import cut_labels
from ..liveness import LOST_AFTER_S
from ..signals import Message
from ..takes import Label
from .codec import KINDS, Marker, counted_from, data_counted_from, split_topic
from .corrections import corrections_path
from .reader import Session, open_session
from .records import CHANNEL, LABEL, MARKER, OUTLINE_PIECE, SESSION, MetadataRecord, read_at, read_note
from .writer import SessionWriter, write_session

# A running recorder writes twice a second.
_IN_USE_S = 3.0
_TORN = "downbow.torn"


@contextmanager
def open_for_editing(path: Path) -> Iterator[Session]:
    """The session as it stands once no other edit is running. Others wait until the block ends."""
    if not path.is_file():
        open_session(path)  # This says what is wrong.
    require_writable(path)
    with editing(path):
        yield open_session(path, scan=True)


def trim(session: Session, target: Path, start_s: float, end_s: float) -> None:
    """What lies between these times, counted from the first."""
    if not 0 <= start_s < min(end_s, session.duration_s):
        raise DownbowError(
            f"{session.path} lasts {session.duration_s:.1f} s, so nothing lies from {start_s:g} to {end_s:g} s. "
            "Give --start and --end within it."
        )
    header = replace(session.header, origin="edited")
    if header.started:
        header = replace(header, started=(datetime.fromisoformat(header.started) + timedelta(0, start_s)).isoformat())
    with write_session(target, header) as writer:
        labels = {part: cut_labels(labels, start_s, end_s) for part, labels in session.labels.items()}
        markers = [Marker(m.time_s - start_s, m.text) for m in session.markers if start_s <= m.time_s <= end_s]
        _annotate(writer, labels, markers)
        layouts = _declare_unknown_kinds(session, writer)
        for control in session.controls_on(start_s):
            writer.add(counted_from(start_s, control))
        for message in _announced_before(session, start_s):
            writer.add(replace(message, time_s=0.0))
        for topic, time_s, data in session.raw_between(start_s, end_s):
            writer.add_raw(topic, time_s - start_s, data_counted_from(start_s, layouts[topic], data))


def _announced_before(session: Session, time_s: float) -> Iterator[Message]:
    """The last announcement of each facet, and its flag, which is the first message after it to say 1."""
    last = {x.address: x for x in session.outline if isinstance(x, Message) and x.time_s < time_s}
    for announcement in last.values():
        near = session.entries(["events"], start_s=announcement.time_s, end_s=announcement.time_s + LOST_AFTER_S)
        after = dropwhile(announcement.__ne__, (entry for entry in near if isinstance(entry, Message)))
        yield announcement
        yield from islice((message for message in after if message.args == (1.0,)), 1)


def with_labels(labels: Iterable[Label], spans: Iterable[Label]) -> list[Label]:
    """Each span in turn takes its name in place of what it had, or with an empty name is left unlabelled."""
    new: list[Label] = []
    for span in spans:
        if span.start_s < span.end_s:
            first, last = _overlapping(new, span)
            kept = [piece for old in new[first:last] for piece in _uncovered(old, [span])]
            new[first:last] = sorted([span, *kept], key=_start_s)
    kept = [piece for old in labels for piece in _uncovered(old, new[slice(*_overlapping(new, old))])]
    return sorted([*(label for label in new if label.name), *kept], key=_start_s)


def _start_s(label: Label) -> float:
    return label.start_s


def _overlapping(in_order: list[Label], span: Label) -> tuple[int, int]:
    first = bisect_right(in_order, span.start_s, key=lambda label: label.end_s)
    return first, bisect_left(in_order, span.end_s, first, key=_start_s)


def _uncovered(label: Label, spans: list[Label]) -> list[Label]:
    starts_s, ends_s = [label.start_s, *(x.end_s for x in spans)], [*(x.start_s for x in spans), label.end_s]
    return [Label(a_s, b_s, label.name) for a_s, b_s in zip(starts_s, ends_s, strict=True) if a_s < b_s]


def rewrite(session: Session, target: Path) -> None:
    """Write the session's header, labels and markers as they now stand, with its messages untouched.

    A new file leaves damage out. The session's own file is replaced only if all of it could be read.
    """
    in_place = target.exists() and target.samefile(session.path)
    if in_place:
        _require_whole(session)
        require_writable(corrections_path(target))
        if not session.index.closed and abs(time.time() - target.stat().st_mtime) < _IN_USE_S:
            raise DownbowError(f"{target} seems still to be recording. Stop the recording, and try again.")
    with write_session(target, replace(session.header, origin="edited")) as writer:
        _annotate(writer, session.labels, session.markers)
        for note in session.index.notes:
            if note.name not in (SESSION, CHANNEL, LABEL, MARKER):
                writer.copy_note(note)
        if in_place and session.index.sealed:
            _copy_blocks(session, writer)
        else:
            _declare_unknown_kinds(session, writer)
            for message in session.raw_between():
                writer.add_raw(*message)
        if in_place:
            _keep_torn_end(session, writer)
            _require_whole(session)
            if session.replaced or target.stat().st_size != session.index.size:
                raise DownbowError(f"{target} changed while it was being edited, and is left as it is. Try again.")
    if in_place:  # They are part of it now.
        corrections_path(session.path).unlink(missing_ok=True)


def _require_whole(session: Session) -> None:
    if session.damage:
        raise DownbowError(
            f"{session.path} is damaged, so it is left as it is. "
            "Make a sound copy with `downbow sessions repair`, and edit that."
        )


def _layout(session: Session, topic: str) -> Layout:
    kind = KINDS.get(split_topic(topic)[1])
    return kind.codec.layout if kind else session.index.layouts[topic]


def _declare_unknown_kinds(session: Session, writer: SessionWriter) -> dict[str, Layout]:
    """Returns the layout of every topic."""
    layouts = {topic: _layout(session, topic) for topic in session.index.topics.values()}
    for topic, layout in layouts.items():
        if split_topic(topic)[1] not in KINDS:
            writer.declare(topic, layout)
    return layouts


def _copy_blocks(session: Session, writer: SessionWriter) -> None:
    """Without unpacking them. Each piece of the outline keeps its place, for a file that is later cut."""
    for channel_id, topic in session.index.topics.items():
        writer.declare(topic, _layout(session, topic), channel_id)
    pieces = [offset for name, offset in reversed(session.index.outline) if name == OUTLINE_PIECE]
    with session.open_file() as file:
        for chunk, block in session.blocks():
            while pieces and pieces[-1] < chunk.offset:
                writer.copy_note(read_note(file, pieces.pop())[0])
            writer.copy_block(block)
        while pieces:
            writer.copy_note(read_note(file, pieces.pop())[0])


def _keep_torn_end(session: Session, writer: SessionWriter) -> None:
    """The write that a crash broke off cannot be read, but an edit throws no byte away."""
    if size := session.index.torn_bytes:
        with session.open_file() as file:
            torn = read_at(file, session.index.size - size, size)
        writer.copy_note(MetadataRecord(_TORN, {"base64": base64.b64encode(torn).decode()}, 0, None))


def _annotate(writer: SessionWriter, labels: Mapping[str, Iterable[Label]], markers: Iterable[Marker]) -> None:
    for part, its_labels in labels.items():
        for label in its_labels:
            writer.label(part, label)
    for marker in markers:
        writer.mark(marker)
