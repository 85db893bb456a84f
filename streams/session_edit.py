"""Trimming, labelling and repairing sessions. Each writes a whole new file, so a fault loses nothing."""

import logging
import time
from collections.abc import Iterable, Mapping
from dataclasses import replace
from datetime import datetime, timedelta
from pathlib import Path

from .errors import DownbowError
from .importers.labels import cut_labels
from .session import Session
from .session_codec import Marker, counted_from
from .session_corrections import corrections_path
from .session_writer import SessionWriter, write_session
from .takes import Label

log = logging.getLogger(__name__)
# A running recorder writes twice a second.
_IN_USE_S = 3.0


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
        for control in session.controls_on(start_s):
            writer.add(counted_from(start_s, control))
        for entry in session.entries(start_s=start_s, end_s=end_s):
            writer.add(counted_from(start_s, entry))


def with_label(labels: Iterable[Label], start_s: float, end_s: float, name: str) -> list[Label]:
    """The span takes this name in place of what it had, or with an empty name is left unlabelled."""
    pieces = [Label(start_s, end_s, name)] if name else []
    for old in labels:
        pieces += [replace(old, end_s=min(old.end_s, start_s)), replace(old, start_s=max(old.start_s, end_s))]
    return sorted((piece for piece in pieces if piece.end_s > piece.start_s), key=lambda label: label.start_s)


def rewrite(session: Session, target: Path, salvage: bool = False) -> None:
    """Write the session's header, labels and markers as they now stand, with its messages untouched.

    With `salvage`, damaged chunks are left out.
    """
    in_place = target.exists() and target.samefile(session.path)
    if in_place and not session.index.closed and abs(time.time() - target.stat().st_mtime) < _IN_USE_S:
        raise DownbowError(f"{target} seems still to be recording. Stop the recording, and try again.")
    header = replace(session.header, origin="edited")
    with write_session(target, header) as writer:
        _annotate(writer, session.labels, session.markers)
        for chunk in session.index.chunks:
            try:
                for message in session.raw_messages(chunk):
                    writer.add_raw(*message)
            except DownbowError:
                if not salvage:
                    raise
                log.warning("%s: a damaged stretch near %.1f s is left out.", session.path, chunk[1])
    if in_place:  # They are part of it now.
        corrections_path(session.path).unlink(missing_ok=True)


def _annotate(writer: SessionWriter, labels: Mapping[str, Iterable[Label]], markers: Iterable[Marker]) -> None:
    for part, its_labels in labels.items():
        for label in its_labels:
            writer.label(part, label)
    for marker in markers:
        writer.mark(marker)
