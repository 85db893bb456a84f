"""A session's header, labels and markers, from its notes. A lost header or channel is rebuilt from the messages."""

import json
import math
import re
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, BinaryIO

from ..errors import DownbowError
from ..kinds import STREAMS
from ..takes import Label
from ..undeclared import instrument_of
from .codec import FORMAT, KINDS, Header, Marker, PartInfo, guess_kind, split_topic
from .index import Index
from .records import CHANNEL, LABEL, MARKER, SESSION, MetadataRecord
from .salvage import readable_messages

# The only release that did not store its version.
_FIRST_VERSION = "0.1.0"
_MALFORMED = (ValueError, LookupError, TypeError, AttributeError, RecursionError)
_EVENT_PART = re.compile(rb'"address": "/([^/"]+)/')


@dataclass
class Description:
    header: Header
    labels: dict[str, list[Label]]
    markers: list[Marker] = field(default_factory=list)
    losses: list[str] = field(default_factory=list)
    """A sentence for each thing that damage took."""


def describe(path: Path, file: BinaryIO, index: Index) -> Description | None:
    """None for a file that shows no sign of being a session. Channels that were lost are added to the index."""
    stored = next((note for note in index.notes if note.name == SESSION), None)
    if not stored and not index.holes:
        return None
    header, losses = _header(path, stored, index) if stored else None, []
    if header and index.closed and stored and stored.number is None:
        # This header has no checksum, but the summary has.
        header = header if _header_from(index).parts.keys() <= header.parts.keys() else None
    if not index.closed and _restore_channels(file, index, header):
        losses.append("The names of some streams are lost, and were guessed from their contents.")
    if header is None:
        if not stored and not any(split_topic(topic)[1] in KINDS for topic in index.topics.values()):
            return None
        header = _header_from(index)
        losses.append("Its header is lost, with the performers, the calibration and the date.")
    found, notes_lost = Description(header, {part: [] for part in header.parts}, losses=losses), index.notes_lost
    for note in index.notes:
        try:
            if note.name == LABEL:
                values = json.loads(note.values["json"])
                end_s = index.duration_s if values["end_s"] is None else values["end_s"]
                found.labels[values["part"]].append(Label(_time(values["start_s"]), _time(end_s), values["name"]))
            elif note.name == MARKER:
                values = json.loads(note.values["json"])
                found.markers.append(Marker(_time(values["time_s"]), values["text"]))
        except _MALFORMED:
            notes_lost = True
    if notes_lost:
        losses.append("Labels or markers may be lost.")
    return found


def _time(value: Any) -> float:
    if not math.isfinite(value):
        raise ValueError(value)
    return value


def _header(path: Path, note: MetadataRecord, index: Index) -> Header | None:
    try:
        values = json.loads(note.values["json"])
        if (number := values.pop("format")) > FORMAT:
            raise DownbowError(f"{path} has session format {number}, and this Downbow reads {FORMAT}. Upgrade Downbow.")
        parts = {name: PartInfo(**part) for name, part in values["parts"].items()}
        if "version" not in values:  # That release stored `violin` in a pianist's lessons, but the sensors always tell.
            by_sensors = _header_from(index).parts
            parts = {name: replace(x, instrument=by_sensors.get(name, x).instrument) for name, x in parts.items()}
        return Header(**{"version": _FIRST_VERSION, **values, "parts": parts})
    except _MALFORMED as error:
        if note.number is None:
            return None
        # It passed its checksum, so this is no damage.
        raise DownbowError(f"{path} has a header that this Downbow cannot read ({error}). Upgrade Downbow.") from error


def _header_from(index: Index) -> Header:
    kinds: dict[str, list[str]] = {}
    for part, kind in map(split_topic, index.topics.values()):
        if part:
            kinds.setdefault(part, []).append(kind)
    parts = {part: PartInfo(instrument=instrument_of(its_kinds)) for part, its_kinds in kinds.items()}
    # It may be a concert, so it must not pass for an import that can be made again.
    return Header(parts, "recorded", version="unknown")


def _restore_channels(file: BinaryIO, index: Index, header: Header | None) -> bool:
    """Name the channels whose records are lost or altered. Returns whether there were any."""
    checked = {int(note.values["id"]) for note in index.notes if note.name == CHANNEL}
    doubtful = [x for x, topic in index.topics.items() if x not in checked and not _plausible(topic, index, header)]
    for channel in doubtful:
        del index.topics[channel]
    if not index.notes_lost and header and (checked or not doubtful):
        return False
    kinds, event_parts = {}, set()
    for chunk in index.chunks:
        for channel, _, data in readable_messages(file, chunk.offset):
            if channel not in index.topics and channel not in kinds:
                kinds[channel] = guess_kind(data)
            if header is None and (match := _EVENT_PART.search(data[:80])):
                event_parts.add(match[1].decode(errors="replace"))
    lost = {channel: kind for channel, kind in sorted(kinds.items()) if kind}
    event_parts.discard("downbow")
    for channel, kind in lost.items():
        if kind not in STREAMS:
            index.topics[channel] = f"/{kind}"
            continue
        instrument = instrument_of([kind])
        if header:
            parts = [name for name, info in header.parts.items() if info.instrument == instrument]
            # A string player may have any sensor.
            parts += [name for name, info in header.parts.items() if info.instrument != "piano"]
        else:
            parts = list(event_parts) if len(event_parts) == 1 else [instrument]
            parts += [f"{instrument}_{number}" for number in range(2, len(lost) + 1)]
        if free := [topic for part in parts if (topic := f"/{part}/{kind}") not in index.topics.values()]:
            index.topics[channel] = free[0]
    return bool(lost)


def _plausible(topic: str, index: Index, header: Header | None) -> bool:
    """Whether a channel record, which has no checksum, agrees with itself and with the header."""
    part, kind = split_topic(topic)
    if kind not in KINDS or (kind in STREAMS) != bool(part) or not topic.startswith("/"):
        return False
    known_part = not part or header is None or part in header.parts
    return known_part and index.layouts[topic].encoding in (KINDS[kind].codec.layout.encoding, f"downbow.{kind}")
