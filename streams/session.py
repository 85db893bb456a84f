"""Reading session files, and takes in and out of them."""

import json
import logging
import math
import os
import re
import struct
from bisect import bisect_left
from collections.abc import Collection, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import filterfalse, islice
from operator import itemgetter
from pathlib import Path
from typing import BinaryIO, cast

import zstandard
from mcap.exceptions import McapError

from .ahead import ahead
from .axes import Axis, forearm_first
from .errors import DownbowError
from .samples import SENSORS, Control, Event, ImuSample, Input, Sensor
from .session_codec import DECODERS, FORMAT, Entry, Header, Marker, PartInfo, inflate_depth, split_topic
from .session_container import MAGIC, Index, read_chunk, read_index, read_metadata
from .session_corrections import Corrections, read_corrections
from .session_writer import OUTLINE, OUTLINE_PIECE, write_session
from .takes import Label, Take

INPUT_KINDS = (*SENSORS, "ticks", "controls")
_PROBABILITY = re.compile(rb'/probability/[^"]*", "args"')
_NOTES = ("downbow.session", "downbow.label", "downbow.marker")
# Messages read at a time: about a third of a second of depth and IMU.
_AHEAD = 32
_MEND = "Copy or import it again, or keep what is left with `downbow sessions repair`."
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Session:
    """What a file says about itself. Its messages stay on disk until they are iterated."""

    path: Path
    header: Header
    labels: dict[str, list[Label]]
    markers: list[Marker]
    index: Index

    @property
    def duration_s(self) -> float:
        return self.index.duration_s

    def sensors(self, part: str) -> frozenset[Sensor]:
        return frozenset(name for name in SENSORS if f"/{part}/{name}" in self.index.topics.values())

    @property
    def has_events(self) -> bool:
        return "/events" in self.index.topics.values()

    def entries(
        self,
        kinds: Collection[str] = tuple(DECODERS),
        part: str | None = None,
        start_s: float | None = None,
        end_s: float | None = None,
        read_ahead: bool = False,
    ) -> Iterator[Entry]:
        """Messages of these kinds in the order written. Nothing else is decoded, and `start_s` is a seek.

        With `read_ahead`, another thread reads and inflates depth, for a caller that has work to do on each frame.
        """
        decoders = {}
        for topic in self.index.topics.values():
            owner, kind = split_topic(topic)
            if kind in kinds and (part is None or owner in ("", part)):
                decoders[topic] = partial(DECODERS[kind], owner)
        # The index is rounded to nanoseconds.
        first_s, last_s = (start_s or 0.0) - 1e-9, math.inf if end_s is None else end_s + 1e-9
        chunks = self.index.chunks if decoders else []
        depths = {topic for topic in decoders if read_ahead and topic.endswith("/depth")}

        def messages() -> Iterator[tuple[tuple[int, float], str, tuple[memoryview | bytes, ...]]]:
            for chunk in islice(chunks, bisect_left(chunks, first_s, key=lambda chunk: chunk[1]), None):
                with self._reporting_damage(chunk):
                    for topic, time_s, data in self.raw_messages(chunk):
                        if time_s > last_s:
                            return
                        if time_s >= first_s and topic in decoders:
                            yield chunk, topic, (data, inflate_depth(data)) if topic in depths else (data,)

        for chunk, topic, pieces in ahead(messages(), _AHEAD) if depths else messages():
            try:
                entry = decoders[topic](*pieces)
            except Exception:  # Entering the context for every message would cost more than decoding most of them.
                with self._reporting_damage(chunk):
                    raise
            yield entry

    @cached_property
    def outline(self) -> list[Control | Event]:
        """The controls, and the events that announced a name, in order. No chunk is read for them."""
        whole, pieces = ([at for name, at in self.index.metadata if name == x] for x in (OUTLINE, OUTLINE_PIECE))
        with self._open() as file, _reporting_damage(self.path):
            lines = [line for at in whole or pieces for line in read_metadata(file, at)["lines"].encode().splitlines()]
            return [DECODERS[kind.decode()]("", data) for kind, data in (line.split(b" ", 1) for line in lines)]

    @cached_property
    def controls(self) -> list[Control]:
        return [entry for entry in self.outline if isinstance(entry, Control)]

    def controls_on(self, time_s: float) -> list[Control]:
        """The switches that were on just before this time, as if they had been thrown at it."""
        last = {control.name: control for control in self.controls if control.time_s < time_s}
        return [replace(control, time_s=time_s) for control in last.values() if control.on]

    def raw_messages(self, chunk: tuple[int, float]) -> Iterator[tuple[str, float, memoryview]]:
        """The topic, time and data of each message in one of `index.chunks`."""
        with self._open() as file, self._reporting_damage(chunk):
            for channel, time_ns, data in read_chunk(file, chunk[0]):
                yield self.index.topics[channel], time_ns / 1e9, data

    def count(self, topic: str) -> int:
        return sum(message[0] == topic for chunk in self.index.chunks for message in self.raw_messages(chunk))

    def _open(self) -> BinaryIO:
        if os.fstat((file := self.path.open("rb")).fileno()).st_ino != self.index.inode:
            file.close()
            raise DownbowError(f"{self.path} was replaced while it was being read. Run the command again.")
        return file

    def _reporting_damage(self, chunk: tuple[int, float]) -> AbstractContextManager[None]:
        return _reporting_damage(self.path, f" near {chunk[1]:.1f} s")

    def inputs(
        self,
        part: str | None = None,
        kinds: Collection[str] = INPUT_KINDS,
        start_s: float | None = None,
        read_ahead: bool = False,
    ) -> Iterator[Input]:
        """As the core takes them: an IMU's x lies along the forearm, whereas `entries` keeps the logged axes."""
        items = cast(Iterator[Input], self.entries(kinds, part, start_s, read_ahead=read_ahead))
        axes: dict[str, Axis] = {name: info.forearm for name, info in self.header.parts.items() if info.forearm != "x"}
        return (_turned(item, axes) for item in items) if axes else items

    def events(self, probabilities: bool = True) -> Iterator[Event]:
        """What was sent while this was recorded. Most of that is probabilities, which can be left unparsed."""
        for chunk in self.index.chunks if self.has_events else ():
            lines = self.event_lines(chunk)
            wanted = lines if probabilities else filterfalse(_PROBABILITY.search, lines)
            with self._reporting_damage(chunk):  # A chunk's events are parsed at once in a third of the time.
                for each in json.loads(b"[%b]" % b",".join(wanted)):
                    yield Event(each["t"], each["address"], tuple(each["args"]))

    def event_lines(self, chunk: tuple[int, float]) -> list[memoryview]:
        """One chunk's events, as the lines of an events file."""
        return [data for topic, _, data in self.raw_messages(chunk) if topic == "/events"]


def _turned(item: Input, axes: dict[str, Axis]) -> Input:
    if not isinstance(item, ImuSample) or item.part not in axes:
        return item
    pick = itemgetter(*forearm_first(axes[item.part]))
    return ImuSample(item.part, item.time_s, item.arrival_s, pick(item.accel_g), pick(item.gyro_dps))


def open_session(path: Path, salvage: bool = False) -> Session:
    """With `salvage`, any file that has lost its end is read as far as it goes, and not only a recording."""
    if not path.is_file():
        hint = f"Name the sessions in it, as in {path / '*.mcap'}." if path.is_dir() else "Check the path."
        raise DownbowError(f"{path} is {'a folder' if path.is_dir() else 'not there'}. {hint}")
    with path.open("rb") as file, _reporting_damage(path):
        if file.read(len(MAGIC)) != MAGIC:
            what = "not a session file" if file.tell() else "empty"
            raise DownbowError(f"{path} is {what}. Sessions come from `downbow import` and `downbow record`.")
        index = read_index(file, trust_summary=not salvage)
        session = _described(path, file, index)
    if not index.closed and not salvage:
        if session.header.origin != "recorded":
            raise DownbowError(f"{path} is truncated: it breaks off after {session.duration_s:.1f} s. {_MEND}")
        log.warning("%s was never closed, or is truncated. Reading the %.1f s that it holds.", path, session.duration_s)
    if corrections := read_corrections(path, session.header, None if salvage else session.duration_s):
        corrections = corrections.continued(Corrections(session.labels, session.markers, session.duration_s))
        header = replace(session.header, origin="edited")
        return replace(session, header=header, labels=corrections.labels, markers=corrections.markers)
    return session


def _described(path: Path, file: BinaryIO, index: Index) -> Session:
    notes = [(name, json.loads(read_metadata(file, at)["json"])) for name, at in index.metadata if name in _NOTES]
    values = next((values for name, values in notes if name == "downbow.session"), None)
    if values is None:
        why = "an MCAP file from another program" if index.closed else "truncated, or from another program"
        raise DownbowError(f"{path} is {why}. Sessions come from `downbow import` and `downbow record`.")
    if (version := values.pop("format")) > FORMAT:
        raise DownbowError(f"{path} has session format {version}, and this Downbow reads {FORMAT}. Upgrade Downbow.")
    header = Header(**{**values, "parts": {name: PartInfo(**part) for name, part in values["parts"].items()}})
    labels: dict[str, list[Label]] = {part: [] for part in header.parts}
    for name, values in notes:
        if name == "downbow.label":
            end_s = index.duration_s if values["end_s"] is None else values["end_s"]
            labels[values["part"]].append(Label(values["start_s"], end_s, values["name"]))
    return Session(
        path, header, labels, [Marker(**values) for name, values in notes if name == "downbow.marker"], index
    )


@contextmanager
def _reporting_damage(path: Path, where: str = "") -> Iterator[None]:
    try:
        yield
    except (McapError, zstandard.ZstdError, struct.error, ValueError, LookupError, TypeError, AttributeError) as error:
        raise DownbowError(f"{path} is damaged{where} ({error}). {_MEND}") from error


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
