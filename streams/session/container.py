"""Writing the MCAP file of a session: chunks of messages with their indexes, notes, and a summary.

The Writer of the `mcap` package holds an object for every chunk, which adds up over a concert, so the layout is done
here. Notes stand outside the chunks, and each is written again some sectors later: no single fault can take both.
"""

import json
import struct
import zlib
from collections import Counter, defaultdict, deque
from dataclasses import asdict
from typing import BinaryIO

import zstandard
from mcap import records
from mcap.opcode import Opcode

from ..encodings import Layout
from .records import (
    CHANNEL,
    CHUNK_HEAD,
    COPY,
    MAGIC,
    MESSAGE_HEAD,
    MESSAGE_INDEX_HEAD,
    PADDING,
    PRECEDING_CRC,
    RECORD,
    SECTOR_BYTES,
    encode_note,
    encode_seal,
    encoded,
)

CHUNK_BYTES = 4 << 20
# Depth frames are compressed already. A chunk that would shrink by less than this is quicker to read as it is.
_WORTH_PACKING = 0.97
_COPY_DISTANCE = 2 * SECTOR_BYTES
# Against damage of any length, the lasting notes are written once more each time that the file has grown eightfold.
_FIRST_REPEAT_BYTES, _REPEAT_GROWTH = 64 << 10, 8
_INDEX_ENTRY = struct.Struct("<QQ")
_MESSAGE_FIELDS_BYTES = MESSAGE_HEAD.size - RECORD.size


class ContainerWriter:
    def __init__(self, file: BinaryIO, library: str) -> None:
        self._file = file
        self._compressor = zstandard.ZstdCompressor(level=1)
        self.channel_ids: dict[str, int] = {}
        self._schemas: dict[Layout, records.Schema] = {}
        self._channels: list[records.Channel] = []
        self._counts: Counter[int] = Counter()
        self._chunk = bytearray()
        self._message_indexes: dict[int, bytearray] = defaultdict(bytearray)
        self._start_ns = self._chunk_start_ns = self._end_ns = 0
        self._chunk_index, self._metadata_index = bytearray(), bytearray()
        self._chunk_count = self._note_count = 0
        self._due_copies: deque[tuple[int, bytes]] = deque()
        self._lasting_copies: list[bytes] = []
        self._repeat_at = _FIRST_REPEAT_BYTES
        self._unchecked = b""
        file.write(MAGIC)
        self._write_unchecked(records.Header(profile="", library=library))

    def add_note(self, name: str, values: dict[str, str], lasting: bool = True, copied: bool = True) -> None:
        """A note that is not `lasting` describes only its own moment, and gets one copy at most."""
        if self._unchecked:
            values, self._unchecked = values | {PRECEDING_CRC: f"{zlib.crc32(self._unchecked):08x}"}, b""
        record, offset = encode_note(name, values, self._note_count), self._file.tell()
        self._file.write(record)
        self._metadata_index += encoded(records.MetadataIndex(offset=offset, length=len(record), name=name))
        self._note_count += 1
        if copied:
            copy = bytes([COPY]) + record[1:]
            self._due_copies.append((offset + len(record) + _COPY_DISTANCE, copy))
            if lasting:
                self._lasting_copies.append(copy)

    def add_channel(self, topic: str, layout: Layout, channel_id: int | None = None) -> None:
        if layout.schema and layout not in self._schemas:
            data, schema_id = layout.schema.encode(), len(self._schemas) + 1
            self._schemas[layout] = records.Schema(schema_id, data, layout.schema_encoding, layout.schema_name)
            self._write_unchecked(self._schemas[layout])
        channel_id = self.channel_ids[topic] = channel_id or max(self.channel_ids.values(), default=0) + 1
        schema_id = self._schemas[layout].id if layout.schema else 0
        self._channels.append(records.Channel(channel_id, topic, layout.encoding, {}, schema_id))
        self._write_unchecked(self._channels[-1])
        self.add_note(CHANNEL, {"id": str(channel_id), "topic": topic, "layout": json.dumps(asdict(layout))})

    def add_message(self, topic: str, time_s: float, data: bytes | memoryview) -> None:
        """Log times never fall, so a reader that sorts by time also keeps the order of writing."""
        channel_id, chunk = self.channel_ids[topic], self._chunk
        self._end_ns = time_ns = max(self._end_ns, round(time_s * 1e9))
        if not chunk:
            self._chunk_start_ns = time_ns
        self._message_indexes[channel_id] += _INDEX_ENTRY.pack(time_ns, len(chunk))
        chunk += MESSAGE_HEAD.pack(Opcode.MESSAGE, _MESSAGE_FIELDS_BYTES + len(data), channel_id, 0, time_ns, time_ns)
        chunk += data
        if len(chunk) >= CHUNK_BYTES:
            self.flush()

    def add_block(self, block: bytes) -> None:
        """A chunk with its message indexes, as `read_block` gives it from a file with the same channels."""
        _, length, start_ns, self._end_ns, plain_bytes, _, method_length = CHUNK_HEAD.unpack_from(block)
        self._file.write(encode_seal(block))
        offset, index_offsets = self._file.tell(), {}
        self._file.write(block)
        position = length = RECORD.size + length
        while position < len(block):
            _, _, channel_id, entries_bytes = MESSAGE_INDEX_HEAD.unpack_from(block, position)
            index_offsets[channel_id] = offset + position
            self._counts[channel_id] += entries_bytes // _INDEX_ENTRY.size
            position += MESSAGE_INDEX_HEAD.size + entries_bytes
        method_end = CHUNK_HEAD.size + method_length
        index = records.ChunkIndex(
            chunk_length=length,
            chunk_start_offset=offset,
            compression=block[CHUNK_HEAD.size : method_end].decode(),
            compressed_size=length - method_end - 8,
            message_end_time=self._end_ns,
            message_index_length=len(block) - length,
            message_index_offsets=index_offsets,
            message_start_time=start_ns,
            uncompressed_size=plain_bytes,
        )
        self._chunk_index += encoded(index)
        if not self._chunk_count:
            self._start_ns = start_ns
        self._chunk_count += 1
        self._write_copies()

    def flush(self) -> None:
        """Hand everything so far to the operating system."""
        if self._chunk:
            plain, self._chunk = self._chunk, bytearray()
            packed, method = self._compressor.compress(plain), "zstd"
            if len(packed) > _WORTH_PACKING * len(plain):
                packed, method = bytes(plain), ""
            chunk = records.Chunk(method, packed, self._end_ns, self._chunk_start_ns, zlib.crc32(plain), len(plain))
            block = [encoded(chunk)]
            for channel_id, entries in self._message_indexes.items():
                length = MESSAGE_INDEX_HEAD.size - RECORD.size + len(entries)
                block += [MESSAGE_INDEX_HEAD.pack(Opcode.MESSAGE_INDEX, length, channel_id, len(entries)), entries]
            self._message_indexes.clear()
            self.add_block(b"".join(block))
        self._file.flush()

    def finish(self) -> None:
        self.flush()
        if self._due_copies and (short := self._due_copies[-1][0] - self._file.tell()) > 0:
            self._file.write(RECORD.pack(PADDING, short) + bytes(short))
        self._file.writelines(dict.fromkeys([*(copy for _, copy in self._due_copies), *self._lasting_copies]))
        self._file.write(encoded(records.DataEnd(data_section_crc=0)))
        self._write_summary()
        self._file.flush()

    def _write_unchecked(self, record: records.McapRecord) -> None:
        """MCAP gives this record no checksum, so the next note will carry one."""
        self._file.write(data := encoded(record))
        self._unchecked += data

    def _write_copies(self) -> None:
        while self._due_copies and self._due_copies[0][0] <= self._file.tell():
            self._file.write(self._due_copies.popleft()[1])
        if self._file.tell() >= self._repeat_at:
            self._file.writelines(self._lasting_copies)
            self._repeat_at = _REPEAT_GROWTH * self._file.tell()

    def _write_summary(self) -> None:
        statistics = records.Statistics(
            attachment_count=0,
            channel_count=len(self._channels),
            channel_message_counts=self._counts,
            chunk_count=self._chunk_count,
            message_count=self._counts.total(),
            metadata_count=self._note_count,
            message_start_time=self._start_ns,
            message_end_time=self._end_ns,
            schema_count=len(self._schemas),
        )
        groups = {
            Opcode.SCHEMA: encoded(*self._schemas.values()),
            Opcode.CHANNEL: encoded(*self._channels),
            Opcode.STATISTICS: encoded(statistics),
            Opcode.CHUNK_INDEX: self._chunk_index,
            Opcode.METADATA_INDEX: self._metadata_index,
        }
        start, summary, offsets = self._file.tell(), bytearray(), []
        for opcode, group in groups.items():
            if group:
                offsets.append(records.SummaryOffset(opcode, start + len(summary), len(group)))
                summary += group
        summary += encoded(*offsets, records.Footer(start, start + len(summary), 0))[:-4]
        self._file.write(summary + struct.pack("<I", zlib.crc32(summary)) + MAGIC)
