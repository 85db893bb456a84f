"""The MCAP container of a session: chunks of messages, metadata records and an index.

Records come from the `mcap` package. Its Writer holds an object for every chunk, which adds up over a concert, and its
readers cannot seek in a file that was never closed, so the layout is done here. Channels and metadata stand outside the
chunks: a file without an index is indexed by stepping over its records.
"""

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
from mcap.reader import SeekingReader

MAGIC = b"\x89MCAP0\r\n"
CHUNK_BYTES = 4 << 20
# Twice a full chunk with the largest frame that a session takes. Anything longer is damage.
MAX_RECORD_BYTES = 80 << 20
_RECORD = struct.Struct("<BQ")
_MESSAGE = struct.Struct("<BQHIQQ")
_CHUNK_TIMES = struct.Struct("<QQ")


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
        length = _MESSAGE.size - _RECORD.size + len(data)
        self._chunk += _MESSAGE.pack(Opcode.MESSAGE, length, channel.id, 0, time_ns, time_ns)
        self._chunk += data
        if len(self._chunk) >= CHUNK_BYTES:
            self.flush()

    def flush(self) -> None:
        """Hand everything so far to the operating system."""
        if self._chunk:
            plain, self._chunk = self._chunk, bytearray()
            packed = self._compressor.compress(plain)
            start_ns, end_ns, offset = self._chunk_start_ns, self._end_ns, self._file.tell()
            chunk = records.Chunk("zstd", packed, end_ns, start_ns, zlib.crc32(plain), len(plain))
            length = self._file.write(_encoded(chunk))
            index = records.ChunkIndex(length, offset, "zstd", len(packed), end_ns, 0, {}, start_ns, len(plain))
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
    topics: dict[int, str] = field(default_factory=dict)
    metadata: list[records.Metadata] = field(default_factory=list)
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
    if not 0 < length <= MAX_RECORD_BYTES or (crc and crc != zlib.crc32(file.read(length))):
        raise ValueError("its index fails its checksum")
    file.seek(0)
    summary = SeekingReader(file, record_size_limit=MAX_RECORD_BYTES).get_summary()
    assert summary is not None
    return Index(
        closed=True,
        topics={number: channel.topic for number, channel in summary.channels.items()},
        metadata=[records.Metadata.read(_record_at(file, entry.offset)) for entry in summary.metadata_indexes],
        chunks=[(entry.chunk_start_offset, entry.message_end_time / 1e9) for entry in summary.chunk_indexes],
    )


def _scan(file: BinaryIO, size: int) -> Index:
    index, offset = Index(closed=False), len(MAGIC)
    while offset + _RECORD.size <= size:
        file.seek(offset)
        opcode, length = _RECORD.unpack(file.read(_RECORD.size))
        end = offset + _RECORD.size + length
        if opcode in (0, Opcode.DATA_END) or end > size:  # A power cut can leave zeros after the last record.
            break
        if opcode == Opcode.CHUNK:
            index.chunks.append((offset, _CHUNK_TIMES.unpack(file.read(_CHUNK_TIMES.size))[1] / 1e9))
        elif opcode == Opcode.METADATA:
            index.metadata.append(records.Metadata.read(_record_at(file, offset)))
        elif opcode == Opcode.CHANNEL:
            channel = records.Channel.read(_record_at(file, offset))
            index.topics[channel.id] = channel.topic
        offset = end
    return index


def _record_at(file: BinaryIO, offset: int) -> ReadDataStream:
    file.seek(offset)
    _, length = _RECORD.unpack(file.read(_RECORD.size))
    if length > MAX_RECORD_BYTES:
        raise ValueError(f"a record claims {length} bytes")
    return ReadDataStream(BytesIO(file.read(length)))


def read_chunk(file: BinaryIO, offset: int) -> Iterator[tuple[int, int, memoryview]]:
    """The channel, the log time in nanoseconds and the data of each message in one chunk."""
    chunk = records.Chunk.read(_record_at(file, offset))
    plain = memoryview(inflate(chunk.data) if chunk.compression else chunk.data)
    if chunk.uncompressed_crc and zlib.crc32(plain) != chunk.uncompressed_crc:
        raise ValueError("a chunk fails its checksum")
    position = 0
    while position < len(plain):
        opcode, length = _RECORD.unpack_from(plain, position)
        end = position + _RECORD.size + length
        if opcode == Opcode.MESSAGE:
            _, _, channel, _, time_ns, _ = _MESSAGE.unpack_from(plain, position)
            yield channel, time_ns, plain[position + _MESSAGE.size : end]
        position = end


def inflate(packed: bytes | memoryview) -> bytes:
    if zstandard.frame_content_size(packed) > MAX_RECORD_BYTES:
        raise ValueError("compressed data claims an impossible size")
    return zstandard.decompress(packed, MAX_RECORD_BYTES)
