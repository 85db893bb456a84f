"""Reading session files, and takes in and out of them."""

import json
import logging
import math
import os
import re
from bisect import bisect_left
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from itertools import filterfalse, islice
from operator import itemgetter
from pathlib import Path
from typing import BinaryIO, cast

from ..ahead import ahead
from ..axes import ImuAxis, forearm_first
from ..encodings import inflate_depth
from ..errors import DownbowError
from ..orders import Order
from ..samples import SENSORS, ImuSample, Input, Sensor
from ..signals import Message
from ..takes import Label, Take
from .codec import DECODERS, INPUT_KINDS, Header, Marker, PartInfo, SessionEntry, encode, split_topic
from .corrections import Corrections, read_corrections
from .description import describe
from .index import Index, read_index
from .records import (
    MAGIC,
    OUTLINE,
    OUTLINE_PIECE,
    UNREADABLE,
    Chunk,
    messages_in,
    read_at,
    read_block,
    read_chunk,
    read_note,
)
from .salvage import readable_messages
from .writer import write_session

_PROBABILITY = re.compile(rb'/probability/[^"]*", "args"')
# Messages read at a time: about a third of a second of depth and IMU.
_AHEAD = 32
_MAX_WARNINGS = 20
# The index is rounded to nanoseconds.
_ROUNDING_S = 1e-9
_UNDECODABLE = (*UNREADABLE, LookupError, TypeError, AttributeError)
_MEND = "Copy or import it again, or keep what is left with `downbow sessions repair`."
_WHERE_FROM = "Sessions come from `downbow import` and `downbow record`."
log = logging.getLogger(__name__)

RawMessage = tuple[str, float, memoryview]


@dataclass(frozen=True)
class Session:
    """What a file says about itself. Its messages stay on disk until they are iterated.

    Reading steps over damage. Each piece is logged as a warning when it is first met, and kept in `damage`.
    """

    path: Path
    header: Header
    labels: dict[str, list[Label]]
    markers: list[Marker]
    index: Index
    damage: dict[int | str, str] = field(default_factory=dict, compare=False)
    """A sentence for each piece of damage that has been met so far."""

    @property
    def duration_s(self) -> float:
        return self.index.duration_s

    def sensors(self, part: str) -> frozenset[Sensor]:
        return frozenset(name for name in SENSORS if f"/{part}/{name}" in self.index.topics.values())

    @property
    def has_events(self) -> bool:
        return "/events" in self.index.topics.values()

    @property
    def replaced(self) -> bool:
        """Whether another file has taken its name since it was opened."""
        return self._differs(self.path.stat())

    def entries(
        self,
        kinds: Collection[str] = tuple(DECODERS),
        part: str | None = None,
        start_s: float | None = None,
        end_s: float | None = None,
        read_ahead: bool = False,
    ) -> Iterator[SessionEntry]:
        """Messages of these kinds in the order written. Nothing else is decoded, and `start_s` is a seek.

        With `read_ahead`, another thread reads and inflates depth, for a caller that has work to do on each frame.
        """
        decoders = {}
        for topic in self.index.topics.values():
            owner, kind = split_topic(topic)
            if kind in kinds and (part is None or owner in ("", part)):
                decoders[topic] = partial(DECODERS[kind], owner)
        depths = {topic for topic in decoders if read_ahead and topic.endswith("/depth")}

        def messages() -> Iterator[tuple[str, float, tuple[memoryview | bytes, ...]]]:
            for topic, time_s, data in self.raw_between(start_s, end_s) if decoders else ():
                if topic in depths:
                    with self._decoding(time_s):
                        yield topic, time_s, (data, inflate_depth(data))
                elif topic in decoders:
                    yield topic, time_s, (data,)

        for topic, time_s, pieces in ahead(messages(), _AHEAD) if depths else messages():
            try:
                entry = decoders[topic](*pieces)
            except Exception:  # Entering the context for every message would cost more than decoding most of them.
                with self._decoding(time_s):
                    raise
            yield entry

    @cached_property
    def outline(self) -> list[Order | Message]:
        """The controls, and the events that announced a name, in order. No chunk is read for them."""
        with self.open_file() as file:
            whole = [offset for name, offset in self.index.outline if name == OUTLINE]
            if whole:
                with suppress(*_UNDECODABLE):
                    return _read_outline(file, whole[0])
                self.report_damage(OUTLINE, "Its list of controls and announcements was read from a copy.")
            outline = []
            for name, offset in (read_index(file, scan=True) if whole else self.index).outline:
                try:
                    outline += _read_outline(file, offset) if name == OUTLINE_PIECE else []
                except _UNDECODABLE:
                    self.report_damage(OUTLINE_PIECE, "A seek may miss some controls and announcements.")
            return outline

    @cached_property
    def controls(self) -> list[Order]:
        return [entry for entry in self.outline if isinstance(entry, Order)]

    def controls_on(self, time_s: float) -> list[Order]:
        """The switches that were on just before this time, as if they had been thrown at it."""
        last = {control.verb: control for control in self.controls if control.time_s < time_s}
        return [replace(control, time_s=time_s) for control in last.values() if control.value is True]

    def raw_between(self, start_s: float | None = None, end_s: float | None = None) -> Iterator[RawMessage]:
        """The topic, time and data of the messages of every kind, known or not. `start_s` is a seek."""
        first_s, last_s = (start_s or 0.0) - _ROUNDING_S, math.inf if end_s is None else end_s + _ROUNDING_S
        chunks = self.index.chunks
        for chunk in islice(chunks, bisect_left(chunks, first_s, key=lambda chunk: chunk.end_s), None):
            if chunk.start_s > last_s:
                return
            messages = self.raw_messages(chunk)
            if first_s <= chunk.start_s and chunk.end_s <= last_s:
                yield from messages
            else:
                yield from (message for message in messages if first_s <= message[1] <= last_s)

    def raw_messages(self, chunk: Chunk) -> list[RawMessage]:
        """The topic, time and data of each message that can be read in one of `index.chunks`."""
        topics = self.index.topics
        with self.open_file() as file:
            with suppress(*UNREADABLE, KeyError):
                plain = read_chunk(file, chunk.offset)
                return [(topics[channel], time_ns / 1e9, data) for channel, time_ns, data in messages_in(plain)]
            readable = readable_messages(file, chunk.offset)
        saved = [(topics[channel], time_ns / 1e9, data) for channel, time_ns, data in readable if channel in topics]
        lost_from_s = saved[-1][1] + _ROUNDING_S if saved else chunk.start_s - _ROUNDING_S / 2
        self.report_stretch(chunk._replace(start_s=min(max(lost_from_s, 0.0), chunk.end_s)))
        # A lost "hold off" would otherwise silence the rest of a replay.
        first = bisect_left(self.outline, lost_from_s, key=lambda entry: entry.time_s)
        last = bisect_left(self.outline, chunk.end_s + _ROUNDING_S / 2, key=lambda entry: entry.time_s)
        restored = [(entry.time_s, *encode(entry)) for entry in self.outline[first:last]]
        return saved + [(x, time_s, memoryview(data)) for time_s, x, data in restored if x in topics.values()]

    def blocks(self) -> Iterator[tuple[Chunk, bytes]]:
        """Each sound chunk of a sealed file with its message indexes, checked but not unpacked."""
        with self.open_file() as file:
            for chunk in self.index.chunks:
                try:
                    block = read_block(file, chunk)
                except UNREADABLE:
                    self.raw_messages(chunk)  # If messages are lost, this reports them first.
                    self.report_damage(chunk.offset, f"An index near {chunk.end_s:.1f} s is wrong. No message is lost.")
                else:
                    yield chunk, block

    def count(self, topic: str) -> int:
        return sum(message[0] == topic for chunk in self.index.chunks for message in self.raw_messages(chunk))

    def open_file(self) -> BinaryIO:
        if self._differs(os.fstat((file := self.path.open("rb")).fileno())):
            file.close()
            raise DownbowError(f"{self.path} was replaced while it was being read. Run the command again.")
        return file

    def report_stretch(self, chunk: Chunk) -> None:
        start, end = f"{min(chunk.start_s, chunk.end_s):.1f}", f"{chunk.end_s:.1f}"
        where = f"near {end} s" if start == end else f"from {start} to {end} s"
        self.report_damage(chunk.offset, f"What cannot be read {where} is left out.")

    def report_damage(self, place: int | str, sentence: str) -> None:
        if place in self.damage:
            return
        self.damage[place] = sentence
        if len(self.damage) <= _MAX_WARNINGS:
            log.warning("%s is damaged. %s", self.path, sentence)
        elif len(self.damage) == _MAX_WARNINGS + 1:
            log.warning("%s is damaged in more places. `downbow sessions inspect` lists them.", self.path)

    def _differs(self, status: os.stat_result) -> bool:
        # The system may give a new file the inode of one that is gone.
        return status.st_ino != self.index.inode or (self.index.closed and status.st_size != self.index.size)

    @contextmanager
    def _decoding(self, time_s: float) -> Iterator[None]:
        """A message that passes its checksum and cannot be decoded was written wrongly."""
        try:
            yield
        except _UNDECODABLE as error:
            raise DownbowError(
                f"{self.path} has a malformed message near {time_s:.1f} s ({error}). Record or import it again."
            ) from error

    def inputs(
        self,
        part: str | None = None,
        kinds: Collection[str] = INPUT_KINDS,
        start_s: float | None = None,
        read_ahead: bool = False,
    ) -> Iterator[Input]:
        """As the core takes them: an IMU's x lies along the forearm, whereas `entries` keeps the logged axes."""
        items = cast(Iterator[Input], self.entries(kinds, part, start_s, read_ahead=read_ahead))
        axes: dict[str, ImuAxis] = {
            name: info.forearm for name, info in self.header.parts.items() if info.forearm != "x"
        }
        return (_turned(item, axes) for item in items) if axes else items

    def events(self, probabilities: bool = True) -> Iterator[Message]:
        """What was sent while this was recorded. Most of that is probabilities, which can be left unparsed."""
        for chunk in self.index.chunks if self.has_events else ():
            lines = self.event_lines(chunk)
            wanted = lines if probabilities else filterfalse(_PROBABILITY.search, lines)
            with self._decoding(chunk.end_s):  # A chunk's events are parsed at once in a third of the time.
                for each in json.loads(b"[%b]" % b",".join(wanted)):
                    yield Message(each["t"], each["address"], tuple(each["args"]))

    def event_lines(self, chunk: Chunk) -> list[memoryview]:
        """One chunk's events, as the lines of an events file."""
        return [data for topic, _, data in self.raw_messages(chunk) if topic == "/events"]


def _turned(item: Input, axes: dict[str, ImuAxis]) -> Input:
    if not isinstance(item, ImuSample) or item.part not in axes:
        return item
    pick = itemgetter(*forearm_first(axes[item.part]))
    return ImuSample(item.part, item.time_s, item.arrival_s, pick(item.accel_g), pick(item.gyro_dps))


def open_session(path: Path, salvage: bool = False, scan: bool = False) -> Session:
    """With `salvage`, any file that has lost its end is read as far as it goes, and not only a recording.

    With `scan` or `salvage`, every record outside the chunks is checked, and not only those that are needed.
    """
    if not path.is_file():
        hint = f"Name the sessions in it, as in {path / '*.mcap'}." if path.is_dir() else "Check the path."
        raise DownbowError(f"{path} is {'a folder' if path.is_dir() else 'not there'}. {hint}")
    with path.open("rb") as file:
        index = read_index(file, scan or salvage)
        if not (found := describe(path, file, index)):
            raise DownbowError(f"{path} is {_why_no_session(file, index)}. {_WHERE_FROM}")
    session = Session(path, found.header, found.labels, found.markers, index)
    recorded = found.header.origin == "recorded"
    if index.ending == "cut" and not recorded and not salvage:
        raise DownbowError(f"{path} is truncated: it breaks off after {session.duration_s:.1f} s. {_MEND}")
    if index.ending == "damaged" or (index.ending == "zeros" and not recorded):
        session.report_damage("end", f"Its end cannot be read. Reading the {session.duration_s:.1f} s that it holds.")
    elif index.ending == "zeros":
        why = "was never closed, and its end is damaged: it is zeros, as after a power cut"
        log.warning("%s %s. Reading the %.1f s that it holds.", path, why, session.duration_s)
    elif not index.closed and not salvage:
        log.warning("%s was never closed, or is truncated. Reading the %.1f s that it holds.", path, session.duration_s)
    for hole in index.holes:
        session.report_stretch(hole)
    for loss in found.losses:
        session.report_damage(loss, loss)
    if corrections := read_corrections(path, session.header, None if salvage or session.damage else session.duration_s):
        corrections = corrections.continued(Corrections(session.labels, session.markers, session.duration_s))
        header = replace(session.header, origin="edited")
        return replace(session, header=header, labels=corrections.labels, markers=corrections.markers)
    return session


def _why_no_session(file: BinaryIO, index: Index) -> str:
    if read_at(file, 0, len(MAGIC)) != MAGIC:
        return "not a session file" if index.size else "empty"
    return "an MCAP file from another program" if index.closed else "truncated, or from another program"


def _read_outline(file: BinaryIO, offset: int) -> list[Order | Message]:
    lines = (line.split(" ", 1) for line in read_note(file, offset)[0].values["lines"].splitlines())
    entries = [DECODERS[kind]("", data.encode()) for kind, data in lines if kind in DECODERS]
    return cast(list[Order | Message], entries)


def read_takes(path: Path) -> list[Take]:
    """One take for each part that has samples."""
    session = open_session(path)
    takes = [
        Take(
            name=path.stem,
            performer=info.performer,
            part=part,
            sensors=session.sensors(part),
            labels=tuple(session.labels[part]),
            inputs=partial(session.inputs, part),
            calibration=info.calibration,
            simulated=session.header.simulated,
            instrument=info.instrument,
        )
        for part, info in session.header.parts.items()
        if session.sensors(part)
    ]
    if not takes:
        raise DownbowError(f"{path} holds no samples. Run `downbow check` on the show file, then record again.")
    return takes


def write_take(path: Path, take: Take) -> None:
    calibration = None if take.calibration is None else dict(take.calibration)
    info = PartInfo(take.performer, calibration, instrument=take.instrument)
    header = Header({take.part: info}, simulated=take.simulated)
    with write_session(path, header) as writer:
        for label in take.labels:
            writer.label(take.part, label)
        for item in take.inputs():
            writer.add(item)


def find_sessions(paths: Iterable[Path]) -> list[Path]:
    """Files as given, folders as the sessions in them, and patterns expanded, which a Windows shell leaves to us."""
    found = []
    for path in paths:
        if path.is_dir() or (not path.exists() and "*" in path.name):
            matches = sorted(path.glob("*.mcap") if path.is_dir() else path.parent.glob(path.name))
            if not matches:
                raise DownbowError(f"{path} has no sessions. They come from `downbow import` and `downbow record`.")
            found += matches
        else:
            found.append(path)
    return found


def require_distinct_stems(paths: Iterable[Path]) -> None:
    """For output that is named after each session."""
    seen: dict[str, Path] = {}
    for path in paths:
        if (other := seen.setdefault(path.stem.casefold(), path)) != path:
            raise DownbowError(
                f"{other} and {path} have one name, so one's output would replace the other's. Rename one."
            )
