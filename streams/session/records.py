"""The records of a session's MCAP file, and how each one is checked when it is read.

The `mcap` package encodes the standard records. Its readers stop at the first damage and cannot seek in a file that was
never closed, so reading is done here. MCAP has a checksum for a chunk's messages and for the summary, and Downbow adds
one for everything else that matters: a note carries its own, and a seal stands before each chunk.
"""

import errno
import struct
import zlib
from collections.abc import Iterator
from typing import BinaryIO, NamedTuple

import zstandard
from mcap import records
from mcap.data_stream import RecordBuilder
from mcap.opcode import Opcode

from ..encodings import MAX_RECORD_BYTES, inflate

MAGIC = b"\x89MCAP0\r\n"
SECTOR_BYTES = 4096
# MCAP leaves the opcodes from 0x80 to applications, and other readers step over them.
COPY, PADDING, SEAL = 0x80, 0x81, 0x82
RECORD = struct.Struct("<BQ")
# After the opcode and length: the channel, a sequence number, the log time and the publish time.
MESSAGE_HEAD = struct.Struct("<BQHIQQ")
# After the opcode and length: the first and last log time, the plain size and checksum, the method name's length.
CHUNK_HEAD = struct.Struct("<BQQQQII")
# After the opcode and length: the channel, and the length of its entries.
MESSAGE_INDEX_HEAD = struct.Struct("<BQHI")
# After the opcode and length: the size and checksum of the block, which is a chunk with its message indexes.
_SEAL = struct.Struct("<BQQI")
SEAL_BYTES = _SEAL.size + 4
_MESSAGE_FIELDS = struct.Struct("<BQH4xQ8x")
_UINT32 = struct.Struct("<I")
_CRC_DIGITS = 8
# What reading bytes that are not the expected record can raise.
UNREADABLE = (EOFError, ValueError, struct.error, zstandard.ZstdError)

SESSION, CHANNEL, LABEL, MARKER = "downbow.session", "downbow.channel", "downbow.label", "downbow.marker"
# Controls and announcements are repeated outside the chunks, so that the state at any time is known without reading up
# to it: in pieces as they come, for a file that is never closed, and whole at the end.
OUTLINE, OUTLINE_PIECE = "downbow.outline", "downbow.outline.piece"
# The key of a note's checksum of the header, schema and channel records just before it.
PRECEDING_CRC = "preceding_crc"
# The notes of files that have no checksums in their notes, with the one key of each.
_UNCHECKED_NOTES = {SESSION: "json", LABEL: "json", MARKER: "json", OUTLINE: "lines", OUTLINE_PIECE: "lines"}


class Chunk(NamedTuple):
    offset: int
    end_s: float
    start_s: float


class MetadataRecord(NamedTuple):
    """A metadata record."""

    name: str
    values: dict[str, str]
    offset: int
    number: int | None
    """Its place among the file's notes, which its copies share. None in a file from Downbow 0.1.0."""


def encoded(*items: records.McapRecord) -> bytes:
    builder = RecordBuilder()
    for item in items:
        item.write(builder)
    return builder.end()


def read_at(file: BinaryIO, offset: int, size: int) -> bytes:
    """A sector that the disk cannot read comes back as zeros, and is then damage like any other."""
    try:
        file.seek(offset)
        return file.read(size)
    except OSError as error:
        if error.errno != errno.EIO:
            raise
    end = min(offset + size, file.seek(0, 2))
    middle = (offset + end) // 2 // SECTOR_BYTES * SECTOR_BYTES
    if middle <= offset:
        middle = offset // SECTOR_BYTES * SECTOR_BYTES + SECTOR_BYTES
    if middle >= end:
        return bytes(max(end - offset, 0))
    return read_at(file, offset, middle - offset) + read_at(file, middle, end - middle)


def read_exactly(file: BinaryIO, offset: int, size: int) -> bytes:
    if offset < 0 or size > MAX_RECORD_BYTES:
        raise ValueError(f"no record has {size} bytes at {offset}")
    if len(data := read_at(file, offset, size)) < size:
        raise EOFError
    return data


def read_body(file: BinaryIO, offset: int) -> bytes:
    _, length = RECORD.unpack(read_exactly(file, offset, RECORD.size))
    return read_exactly(file, offset + RECORD.size, length)


def text_at(body: bytes, position: int) -> tuple[str, int]:
    """A string that follows its length, and the position after it."""
    end = position + _UINT32.size + _UINT32.unpack_from(body, position)[0]
    if end > len(body):
        raise ValueError("a string is longer than its record")
    return body[position + _UINT32.size : end].decode(), end


def encode_note(name: str, values: dict[str, str], number: int) -> bytes:
    """The checksum is the last value, and covers all that is before it but the opcode."""
    metadata = values | {"number": str(number), "crc": "0" * _CRC_DIGITS}
    record = encoded(records.Metadata(name=name, metadata=metadata))[:-_CRC_DIGITS]
    return record + b"%08x" % zlib.crc32(record[1:])


def read_note(file: BinaryIO, offset: int) -> tuple[MetadataRecord, int]:
    """The note or copy of a note at this offset, and the offset after it."""
    body, values = read_body(file, offset), {}
    name, position = text_at(body, 0)
    position += _UINT32.size
    while position < len(body):
        key, position = text_at(body, position)
        values[key], position = text_at(body, position)
    end = offset + RECORD.size + len(body)
    if list(values) == [_UNCHECKED_NOTES.get(name)] and not any("\0" in text for text in values.values()):
        return MetadataRecord(name, values, offset, None), end
    crc = zlib.crc32(struct.pack("<Q", len(body)) + body[:-_CRC_DIGITS])
    if values.pop("crc", "") != f"{crc:08x}":
        raise ValueError("a note fails its checksum")
    return MetadataRecord(name, values, offset, int(values.pop("number"))), end


def encode_seal(block: bytes) -> bytes:
    """The second checksum covers the seal and the chunk's times, so a scan can trust them without reading the rest."""
    seal = _SEAL.pack(SEAL, SEAL_BYTES - RECORD.size, len(block), zlib.crc32(block))
    return seal + _UINT32.pack(zlib.crc32(seal + block[: CHUNK_HEAD.size]))


def read_seal(file: BinaryIO, offset: int) -> tuple[Chunk, int]:
    """The chunk after the seal at this offset, and the offset after its block."""
    data = read_exactly(file, offset, SEAL_BYTES + CHUNK_HEAD.size)
    if zlib.crc32(data[: _SEAL.size] + data[SEAL_BYTES:]) != _UINT32.unpack_from(data, _SEAL.size)[0]:
        raise ValueError("a seal fails its checksum")
    _, _, start_ns, end_ns, *_ = CHUNK_HEAD.unpack_from(data, SEAL_BYTES)
    offset += SEAL_BYTES
    return Chunk(offset, end_ns / 1e9, start_ns / 1e9), offset + _SEAL.unpack_from(data)[2]


def read_block(file: BinaryIO, chunk: Chunk) -> bytes:
    """A sealed chunk with its message indexes, checked but not unpacked."""
    seal = read_exactly(file, chunk.offset - SEAL_BYTES, SEAL_BYTES)
    block = read_exactly(file, chunk.offset, _SEAL.unpack_from(seal)[2])
    if encode_seal(block) != seal:
        raise ValueError("a chunk fails its seal")
    return block


def read_chunk_head(file: BinaryIO, offset: int) -> tuple[Chunk, int]:
    """The chunk at this offset, and the offset after it. It states its length twice, and the two must agree."""
    head = read_exactly(file, offset, CHUNK_HEAD.size + len("zstd") + 8)
    _, length, start_ns, end_ns, _, _, method_length = CHUNK_HEAD.unpack_from(head)
    position = CHUNK_HEAD.size + method_length
    if RECORD.size + length != position + 8 + struct.unpack_from("<Q", head, position)[0]:
        raise ValueError("a chunk's lengths disagree")
    return Chunk(offset, end_ns / 1e9, start_ns / 1e9), offset + RECORD.size + length


def read_chunk(file: BinaryIO, offset: int) -> memoryview:
    """The message records of the chunk at this offset."""
    _, length, _, _, _, crc, method_length = CHUNK_HEAD.unpack(read_exactly(file, offset, CHUNK_HEAD.size))
    skipped = CHUNK_HEAD.size + method_length + 8  # The method's name and the data's length follow the head.
    if RECORD.size + length <= skipped:
        raise ValueError("a chunk is empty")
    plain = read_exactly(file, offset + skipped, RECORD.size + length - skipped)
    if method_length:
        plain = inflate(plain)
    if zlib.crc32(plain) != crc:
        raise ValueError("a chunk fails its checksum")
    return memoryview(plain)


def messages_in(plain: memoryview) -> Iterator[tuple[int, int, memoryview]]:
    """The channel, the log time in nanoseconds and the data of each message."""
    position, size, message = 0, len(plain), int(Opcode.MESSAGE)
    while position < size:
        opcode, length, channel, time_ns = _MESSAGE_FIELDS.unpack_from(plain, position)
        start, position = position + _MESSAGE_FIELDS.size, position + RECORD.size + length
        if opcode == message:
            yield channel, time_ns, plain[start:position]
