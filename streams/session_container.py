"""The MCAP container of a session: chunks of messages, metadata records and an index.

Records come from the `mcap` package. Its Writer holds an object for every chunk, which adds up over a concert, and its
readers copy each chunk twice and cannot seek in a file that was never closed, so the layout is done here. Channels and
metadata stand outside the chunks: a file without an index is indexed by stepping over its records.
"""

import os
import struct
import zlib
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from io import BytesIO
from typing import BinaryIO

import zstandard
from mcap import records
from mcap.data_stream import ReadDataStream, RecordBuilder
from mcap.opcode import Opcode

MAGIC = b"\x89MCAP0\r\n"
CHUNK_BYTES = 4 << 20
# Twice a full chunk with the largest frame that a session takes. Anything longer is damage.
MAX_RECORD_BYTES = 80 << 20
_RECORD = struct.Struct("<BQ")
_MESSAGE = struct.Struct("<HIQQ")
_MESSAGE_HEAD = struct.Struct("<BQH4xQ8x")
_CHUNK_TIMES = struct.Struct("<QQ")
_CHUNK = struct.Struct("<QQQII")
_CHUNK_INDEX = struct.Struct("<QQQ")
# Depth frames are compressed already. A chunk that would shrink by less than this is quicker to read as it is.
_WORTH_PACKING = 0.97


def _encoded(*items: records.McapRecord) -> bytes:
    builder = RecordBuilder()
    for item in items:
        item.write(builder)
    return builder.end()


class ContainerWriter:
    def __init__(self, file: BinaryIO, encoding_of: Callable[[str], str]) -> None:
        self._file, self._encoding_of = file, encoding_of
        self._compressor = zstandard.ZstdCompressor(level=1)
        self._channels: dict[str, records.Channel] = {}
        self._counts: Counter[int] = Counter()
        self._chunk = bytearray()
        self._chunk_start_ns = self._end_ns = 0
        self._chunk_index, self._metadata_index = bytearray(), bytearray()
        self._chunk_count = self._metadata_count = 0
        file.write(MAGIC + _encoded(records.Header(profile="", library="downbow")))

    def add_metadata(self, name: str, values: dict[str, str]) -> None:
        offset = self._file.tell()
        length = self._file.write(_encoded(records.Metadata(name=name, metadata=values)))
        self._metadata_index += _encoded(records.MetadataIndex(offset=offset, length=length, name=name))
        self._metadata_count += 1

    def add_message(self, topic: str, time_s: float, data: bytes | memoryview) -> None:
        """Log times never fall, so a reader that sorts by time also keeps the order of writing."""
        channel = self._channels.get(topic)
        if channel is None:
            channel = records.Channel(len(self._channels) + 1, topic, self._encoding_of(topic), {}, schema_id=0)
            self._channels[topic] = channel
            self._file.write(_encoded(channel))
        self._end_ns = time_ns = max(self._end_ns, round(time_s * 1e9))
        if not self._chunk:
            self._chunk_start_ns = time_ns
        self._counts[channel.id] += 1
        self._chunk += _RECORD.pack(Opcode.MESSAGE, _MESSAGE.size + len(data))
        self._chunk += _MESSAGE.pack(channel.id, 0, time_ns, time_ns)
        self._chunk += data
        if len(self._chunk) >= CHUNK_BYTES:
            self.flush()

    def flush(self) -> None:
        """Hand everything so far to the operating system."""
        if self._chunk:
            plain, self._chunk = self._chunk, bytearray()
            packed, method = self._compressor.compress(plain), "zstd"
            if len(packed) > _WORTH_PACKING * len(plain):
                packed, method = bytes(plain), ""
            start_ns, end_ns, offset = self._chunk_start_ns, self._end_ns, self._file.tell()
            chunk = records.Chunk(method, packed, end_ns, start_ns, zlib.crc32(plain), len(plain))
            length = self._file.write(_encoded(chunk))
            index = records.ChunkIndex(length, offset, method, len(packed), end_ns, 0, {}, start_ns, len(plain))
            self._chunk_index += _encoded(index)
            self._chunk_count += 1
        self._file.flush()

    def finish(self) -> None:
        self.flush()
        self._file.write(_encoded(records.DataEnd(data_section_crc=0)))
        statistics = records.Statistics(
            attachment_count=0,
            channel_count=len(self._channels),
            channel_message_counts=self._counts,
            chunk_count=self._chunk_count,
            message_count=self._counts.total(),
            metadata_count=self._metadata_count,
            message_start_time=0,
            message_end_time=self._end_ns,
            schema_count=0,
        )
        summary = _encoded(*self._channels.values(), statistics) + self._chunk_index + self._metadata_index
        footer = _encoded(records.Footer(self._file.tell(), 0, 0))[:-4]
        self._file.write(summary + footer + struct.pack("<I", zlib.crc32(summary + footer)) + MAGIC)
        self._file.flush()


@dataclass
class Index:
    closed: bool
    inode: int
    """The offsets are those of this file, and not of one that takes its place."""
    topics: dict[int, str] = field(default_factory=dict)
    metadata: list[tuple[str, int]] = field(default_factory=list)
    """Each record's name and offset in the file."""
    chunks: list[tuple[int, float]] = field(default_factory=list)
    """Each chunk's offset in the file, and the time in seconds of its last message."""

    @property
    def duration_s(self) -> float:
        return self.chunks[-1][1] if self.chunks else 0.0


def read_index(file: BinaryIO, trust_summary: bool) -> Index:
    size = file.seek(0, 2)
    file.seek(max(size - len(MAGIC), 0))
    if not trust_summary or size <= len(MAGIC) or file.read() != MAGIC:
        return _scan(file, size)
    file.seek(size - len(MAGIC) - 20)
    start, _, crc = struct.unpack("<QQI", file.read(20))
    if not start:
        return _scan(file, size)
    length = size - len(MAGIC) - 4 - start
    file.seek(min(start, size))
    summary = memoryview(file.read(length) if 0 < length <= MAX_RECORD_BYTES else b"")
    if not summary or (crc and crc != zlib.crc32(summary)):
        raise ValueError("its index fails its checksum")
    index = Index(True, os.fstat(file.fileno()).st_ino)
    for opcode, body in _records(summary):
        if opcode == Opcode.CHUNK_INDEX:
            _, end_ns, offset = _CHUNK_INDEX.unpack_from(body)
            index.chunks.append((offset, end_ns / 1e9))
        elif opcode == Opcode.METADATA_INDEX:
            entry = records.MetadataIndex.read(_stream(body))
            index.metadata.append((entry.name, entry.offset))
        elif opcode == Opcode.CHANNEL:
            channel = records.Channel.read(_stream(body))
            index.topics[channel.id] = channel.topic
    return index


def _scan(file: BinaryIO, size: int) -> Index:
    index, offset = Index(False, os.fstat(file.fileno()).st_ino), len(MAGIC)
    while offset + _RECORD.size <= size:
        file.seek(offset)
        opcode, length = _RECORD.unpack(file.read(_RECORD.size))
        end = offset + _RECORD.size + length
        if opcode in (0, Opcode.DATA_END) or end > size:  # A power cut can leave zeros after the last record.
            break
        if opcode == Opcode.CHUNK:
            index.chunks.append((offset, _CHUNK_TIMES.unpack(file.read(_CHUNK_TIMES.size))[1] / 1e9))
        elif opcode == Opcode.METADATA:
            index.metadata.append((records.Metadata.read(_stream(_record_at(file, offset))).name, offset))
        elif opcode == Opcode.CHANNEL:
            channel = records.Channel.read(_stream(_record_at(file, offset)))
            index.topics[channel.id] = channel.topic
        offset = end
    return index


def _record_at(file: BinaryIO, offset: int) -> memoryview:
    file.seek(offset)
    _, length = _RECORD.unpack(file.read(_RECORD.size))
    if length > MAX_RECORD_BYTES:
        raise ValueError(f"a record claims {length} bytes")
    return memoryview(file.read(length))


def _stream(body: memoryview) -> ReadDataStream:
    return ReadDataStream(BytesIO(body))


def _records(data: memoryview) -> Iterator[tuple[int, memoryview]]:
    position = 0
    while position < len(data):
        opcode, length = _RECORD.unpack_from(data, position)
        start, position = position + _RECORD.size, position + _RECORD.size + length
        yield opcode, data[start:position]


def read_metadata(file: BinaryIO, offset: int) -> dict[str, str]:
    return records.Metadata.read(_stream(_record_at(file, offset))).metadata


def read_chunk(file: BinaryIO, offset: int) -> Iterator[tuple[int, int, memoryview]]:
    """The channel, the log time in nanoseconds and the data of each message in one chunk."""
    chunk = _record_at(file, offset)
    *_, crc, method_length = _CHUNK.unpack_from(chunk)
    plain = chunk[_CHUNK.size + method_length + 8 :]  # After the method's name and the data's length.
    if method_length:
        plain = memoryview(inflate(plain))
    if crc and zlib.crc32(plain) != crc:
        raise ValueError("a chunk fails its checksum")
    # A concert has millions of messages, and this takes half the time of going through `_records`.
    position, size, message = 0, len(plain), int(Opcode.MESSAGE)
    while position < size:
        opcode, length, channel, time_ns = _MESSAGE_HEAD.unpack_from(plain, position)
        start, position = position + _MESSAGE_HEAD.size, position + _RECORD.size + length
        if opcode == message:
            yield channel, time_ns, plain[start:position]


def inflate(packed: bytes | memoryview) -> bytes:
    if zstandard.frame_content_size(packed) > MAX_RECORD_BYTES:
        raise ValueError("compressed data claims an impossible size")
    return zstandard.decompress(packed, MAX_RECORD_BYTES)
