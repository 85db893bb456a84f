"""Finding a session's chunks and notes: from its summary, or by stepping over its records and around any damage."""

import json
import os
import re
import struct
import zlib
from bisect import bisect_left
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import BinaryIO, Literal

from mcap.opcode import Opcode

from ..encodings import Layout
from .records import (
    CHANNEL,
    COPY,
    LABEL,
    MAGIC,
    MARKER,
    MESSAGE_INDEX_HEAD,
    OUTLINE,
    OUTLINE_PIECE,
    PADDING,
    PRECEDING_CRC,
    RECORD,
    SEAL,
    UNREADABLE,
    Chunk,
    MetadataRecord,
    read_at,
    read_body,
    read_chunk_head,
    read_exactly,
    read_note,
    read_seal,
    text_at,
)
from .salvage import readable_messages

_FOOTER = struct.Struct("<QQI8s")
_CHUNK_INDEX = struct.Struct("<QQQ")
# Ten times the summary of a recording of 24 hours.
_MAX_SUMMARY_BYTES = 320 << 20
# How a note, a packed or plain chunk, and a channel begin. After damage, reading goes on at the next of these.
_RECORD_START = re.compile(
    rb"[\x0c\x80].{4}\0{4}.\0{3}downbow\."
    rb"|\x06.{4}\0{4}.{28}(?:\x04\0{3}zstd|\0{4}.{4}\0{4}\x05)"
    rb"|\x04.{2}\0{6}.{6}\0{2}/",
    re.DOTALL,
)
_SEARCH_BYTES, _SEARCH_OVERLAP = 64 << 10, 64
# A file that neither begins nor ends as MCAP is searched this far, so that a film is soon refused.
_UNRECOGNISED_BYTES = 16 << 20
# The most that one unfinished write leaves: a full chunk, with a last frame.
_MAX_TORN_BYTES = 8 << 20
_NANOSECOND = 1e-9


@dataclass
class Index:
    inode: int
    """The offsets are those of this file, and not of one that takes its place."""
    size: int
    ending: Literal["closed", "cut", "zeros", "damaged"] = "closed"
    """A crash leaves a file cut, and a power cut can leave zeros after its last record."""
    topics: dict[int, str] = field(default_factory=dict)
    layouts: dict[str, Layout] = field(default_factory=dict)
    chunks: list[Chunk] = field(default_factory=list)
    notes: list[MetadataRecord] = field(default_factory=list)
    """In the order written, and without those of the outline, which are read when they are wanted."""
    outline: list[tuple[str, int]] = field(default_factory=list)
    """The name and offset of each note of the outline."""
    holes: list[Chunk] = field(default_factory=list)
    """The stretches that a scan could not read as records."""
    notes_lost: bool = False
    sealed: bool = False
    """Whether a scan found a seal before every chunk."""
    torn_bytes: int = 0
    """What an unfinished last write left."""

    @property
    def closed(self) -> bool:
        return self.ending == "closed"

    @property
    def duration_s(self) -> float:
        return self.chunks[-1].end_s if self.chunks else 0.0


def read_index(file: BinaryIO, scan: bool) -> Index:
    """With `scan`, every record is visited even if the summary is sound."""
    status = os.fstat(file.fileno())
    index = Index(status.st_ino, status.st_size)
    listed = _read_summary(file, index)
    if listed is None or scan or not _read_notes(file, index, listed):
        _Scan(file, index, listed).run()
    for note in index.notes:
        if note.name == CHANNEL:
            topic = index.topics[int(note.values["id"])] = note.values["topic"]
            index.layouts[topic] = Layout(**json.loads(note.values["layout"]))
    return index


def _read_summary(file: BinaryIO, index: Index) -> list[tuple[str, int]] | None:
    """Fill in the chunks and channels. Return the name and offset of each note, or None without a sound summary."""
    if index.size < len(MAGIC) + _FOOTER.size:
        return None
    start, _, crc, magic = _FOOTER.unpack(read_at(file, index.size - _FOOTER.size, _FOOTER.size))
    length = index.size - len(MAGIC) - 4 - start
    if magic != MAGIC or not start or not 0 < length <= _MAX_SUMMARY_BYTES:
        return None
    summary, position, listed = read_at(file, start, length), 0, []
    if zlib.crc32(summary) != crc:
        return None
    while position < length:
        opcode, size = RECORD.unpack_from(summary, position)
        body, position = position + RECORD.size, position + RECORD.size + size
        if opcode == Opcode.CHUNK_INDEX:
            start_ns, end_ns, offset = _CHUNK_INDEX.unpack_from(summary, body)
            index.chunks.append(Chunk(offset, end_ns / 1e9, start_ns / 1e9))
        elif opcode == Opcode.METADATA_INDEX:
            listed.append((text_at(summary, body + 16)[0], struct.unpack_from("<Q", summary, body)[0]))
        elif opcode == Opcode.CHANNEL:
            _add_channel(index, summary[body:position])
    return listed


def _add_channel(index: Index, body: bytes) -> None:
    topic, position = text_at(body, 4)
    encoding, _ = text_at(body, position)
    index.topics[struct.unpack_from("<H", body)[0]], index.layouts[topic] = topic, Layout(encoding)


def _read_notes(file: BinaryIO, index: Index, listed: list[tuple[str, int]]) -> bool:
    """Whether all could be read."""
    index.outline = [(name, offset) for name, offset in listed if name in (OUTLINE, OUTLINE_PIECE)]
    wanted = [at for name, at in listed if name.startswith("downbow.") and name not in (OUTLINE, OUTLINE_PIECE)]
    try:
        index.notes = [read_note(file, offset)[0] for offset in wanted]
    except UNREADABLE:
        return False
    return read_at(file, 0, len(MAGIC)) == MAGIC


class _Scan:
    """Only a record that passes its checks is believed, so a damaged length cannot hide what follows it."""

    def __init__(self, file: BinaryIO, index: Index, listed: list[tuple[str, int]] | None) -> None:
        self._file, self._index, self._listed = file, index, listed
        self._found = Index(index.inode, index.size)
        self._notes: list[MetadataRecord] = []
        self._unsealed: list[int] = []
        self._preceding_crc = 0
        # The offsets at which each hole begins and ends, by the number of chunks before it.
        self._holes: dict[int, tuple[int, int]] = {}
        self._ends_as_mcap = read_at(file, max(index.size - len(MAGIC), 1), len(MAGIC)) == MAGIC

    def run(self) -> None:
        index, found = self._index, self._found
        ending = self._walk()
        self._check_times()
        index.sealed = not self._unsealed
        index.holes = [self._hole(before, *offsets) for before, offsets in self._holes.items()]
        if self._listed is None:
            index.ending = "damaged" if self._ends_as_mcap else ending
            index.topics, index.layouts = found.topics, found.layouts
            # Reading a hole as a chunk gives whatever can be saved from it.
            index.chunks = sorted(found.chunks + index.holes)
        self._gather_notes()

    def _walk(self) -> Literal["cut", "zeros", "damaged"]:
        """Visit every record, and say how the file ends if it has no sound summary."""
        offset, size = len(MAGIC), self._index.size
        if read_at(self._file, 0, len(MAGIC)) != MAGIC:
            offset = self._resume(0, size if self._ends_as_mcap else _UNRECOGNISED_BYTES)
            if offset is None:
                return "damaged"
        while offset < size:
            try:
                if (after := self._visit(offset)) is None:
                    return self._summary_ending(offset)
            except UNREADABLE as error:
                if self._is_torn_block(offset) or (after := self._resume(offset, size)) is None:
                    return self._tail(offset, isinstance(error, EOFError))
            offset = after
        return "cut"

    def _visit(self, offset: int) -> int | None:
        """Take in the record at this offset. Return the offset of the next, or None at the end of the data."""
        file, chunk = self._file, None
        opcode, length = RECORD.unpack(read_exactly(file, offset, RECORD.size))
        end = offset + RECORD.size + length
        if opcode == SEAL:
            chunk, end = read_seal(file, offset)
        elif opcode == Opcode.CHUNK:
            chunk, end = read_chunk_head(file, offset)
        elif opcode in (Opcode.METADATA, COPY):
            self._add_note(read_note(file, offset)[0], opcode == COPY)
        elif opcode == Opcode.MESSAGE_INDEX:
            entries_bytes = MESSAGE_INDEX_HEAD.unpack(read_exactly(file, offset, MESSAGE_INDEX_HEAD.size))[3]
            _require(end == offset + MESSAGE_INDEX_HEAD.size + entries_bytes)
        elif opcode == Opcode.CHANNEL:
            _add_channel(self._found, self._unchecked_body(offset, 4, 3))
        elif opcode == Opcode.SCHEMA:
            self._unchecked_body(offset, 2, 3)
        elif opcode == Opcode.HEADER:
            self._unchecked_body(offset, 0, 2)
        elif opcode == PADDING:
            _require(not any(read_body(file, offset)))
        else:
            _require(opcode == Opcode.DATA_END and length == 4)
            return None
        if end > self._index.size:
            raise EOFError
        if chunk:
            if opcode != SEAL:
                self._unsealed.append(len(self._found.chunks))
            self._found.chunks.append(chunk)
        return end

    def _add_note(self, note: MetadataRecord, is_copy: bool) -> None:
        self._notes.append(note)
        crc, self._preceding_crc = f"{self._preceding_crc:08x}", 0
        if note.values.pop(PRECEDING_CRC, crc) != crc and not is_copy:
            self._add_hole(note.offset - 1, note.offset, len(self._found.chunks))

    def _unchecked_body(self, offset: int, position: int, count: int) -> bytes:
        """The body of a record that must end with this many strings, the first of them at this position."""
        body = read_body(self._file, offset)
        for _ in range(count):
            _, position = text_at(body, position)
        _require(position == len(body))
        self._preceding_crc = zlib.crc32(read_at(self._file, offset, RECORD.size) + body, self._preceding_crc)
        return body

    def _is_torn_block(self, offset: int) -> bool:
        """A sound seal of a block that the file ends in."""
        with suppress(*UNREADABLE):
            return read_seal(self._file, offset)[1] > self._index.size
        return False

    def _resume(self, offset: int, limit: int) -> int | None:
        """Note a hole from this offset to the next sound record, visit that record, and return the offset after it."""
        before = len(self._found.chunks)
        for start in self._record_starts(offset + 1, min(limit, self._index.size)):
            with suppress(*UNREADABLE):
                end = self._visit(start)
                self._add_hole(offset, start, before)
                return end
        return None

    def _record_starts(self, offset: int, limit: int) -> Iterator[int]:
        for start in range(offset, limit, _SEARCH_BYTES):
            window, position = read_at(self._file, start, _SEARCH_BYTES + _SEARCH_OVERLAP), 0
            while (match := _RECORD_START.search(window, position)) and match.start() < _SEARCH_BYTES:
                yield start + match.start()
                position = match.start() + 1

    def _tail(self, offset: int, ran_out: bool) -> Literal["cut", "zeros", "damaged"]:
        """Nothing sound follows this offset."""
        size = self._index.size
        if size - offset <= _MAX_TORN_BYTES and not self._ends_as_mcap:
            zeros = not any(read_at(self._file, offset, size - offset))
            if zeros or (ran_out and not readable_messages(self._file, offset)):
                self._index.torn_bytes = size - offset
                return "zeros" if zeros else "cut"
        self._add_hole(offset, size, len(self._found.chunks))
        return "cut" if ran_out else "damaged"

    def _summary_ending(self, offset: int) -> Literal["cut", "damaged"]:
        """Whether the records after the data run off the end of the file, or into something else."""
        while self._listed is None and offset + RECORD.size <= self._index.size:
            opcode, length = RECORD.unpack(read_at(self._file, offset, RECORD.size))
            offset += RECORD.size + length
            if opcode == Opcode.FOOTER and offset + len(MAGIC) <= self._index.size:
                return "damaged"
            if not Opcode.FOOTER <= opcode <= Opcode.DATA_END or length > _SEARCH_BYTES:
                return "damaged"
        return "cut"

    def _add_hole(self, start: int, end: int, before: int) -> None:
        self._holes[before] = (self._holes.get(before, (start, end))[0], end)

    def _check_times(self) -> None:
        """The times in the head of a chunk without a seal have no checksum. Where they look wrong, read the chunk."""
        chunks = self._found.chunks
        for number in self._unsealed:
            chunk, previous_s = chunks[number], chunks[number - 1].end_s if number else 0.0
            next_s = chunks[number + 1].start_s if number + 1 < len(chunks) else -1.0
            if not previous_s <= chunk.start_s <= chunk.end_s <= next_s:
                times_s = [time_ns / 1e9 for _, time_ns, _ in readable_messages(self._file, chunk.offset)]
                chunks[number] = Chunk(chunk.offset, max(times_s or [previous_s]), min(times_s or [previous_s]))

    def _hole(self, before: int, start: int, end: int) -> Chunk:
        """With the times that lie between its sound neighbours."""
        chunks, listed = self._found.chunks, self._index.chunks
        start_s = chunks[before - 1].end_s + _NANOSECOND if before else 0.0
        if before < len(chunks):
            end_s = chunks[before].start_s - _NANOSECOND
        else:
            saved_s = (time_ns / 1e9 for _, time_ns, _ in readable_messages(self._file, start))
            end_s = max(self._index.duration_s, start_s - _NANOSECOND, *saved_s)
        first = bisect_left(listed, (start,))
        if first < len(listed) and listed[first].offset < end:
            start = listed[first].offset  # So that the same damage is not reported again when that chunk is read.
        return Chunk(start, max(end_s, start_s - _NANOSECOND), start_s)

    def _gather_notes(self) -> None:
        index = self._index
        numbered = {note.number: note for note in reversed(self._notes) if note.number is not None}
        if numbered:
            notes = [numbered[number] for number in sorted(numbered)]
            index.notes_lost = len(numbered) <= max(numbered)
        else:
            notes, offsets = self._notes, {note.offset for note in self._notes}
            lost = (at not in offsets for name, at in self._listed or () if name in (LABEL, MARKER))
            index.notes_lost = bool(index.holes) if self._listed is None else any(lost)
        index.notes = [note for note in notes if note.name not in (OUTLINE, OUTLINE_PIECE)]
        index.outline = [(note.name, note.offset) for note in notes if note.name in (OUTLINE, OUTLINE_PIECE)]


def _require(sound: bool) -> None:
    if not sound:
        raise ValueError("a record is malformed")
