"""What can be saved from the damaged chunks of Downbow 0.1.0, whose imports hold minutes in one chunk."""

import zlib
from contextlib import suppress
from typing import BinaryIO

import zstandard
from mcap.opcode import Opcode

from ..encodings import MAX_RECORD_BYTES
from .records import (
    CHUNK_HEAD,
    MESSAGE_HEAD,
    RECORD,
    SECTOR_BYTES,
    UNREADABLE,
    messages_in,
    read_at,
    read_chunk,
)

_PACKED_DATA_AT = CHUNK_HEAD.size + len("zstd") + 8
_STEP_BYTES = 512
# Packed data never has a run of zeros like this, but zstd may take one for data.
_ZEROS = bytes(64)


def readable_messages(file: BinaryIO, offset: int) -> list[tuple[int, int, memoryview]]:
    """As `messages_in` for the chunk at this offset, up to its damage. Nothing if the damage cannot be located."""
    with suppress(*UNREADABLE):
        return list(messages_in(read_chunk(file, offset)))
    head = read_at(file, offset, _PACKED_DATA_AT + len(zstandard.FRAME_HEADER))
    if head[_PACKED_DATA_AT:] != zstandard.FRAME_HEADER:
        return []
    plain, complete = _unpack_until_damage(file, offset + _PACKED_DATA_AT)
    if complete:  # Either only the head is damaged, or some value is wrong and nothing says which.
        return list(messages_in(memoryview(plain))) if zlib.crc32(plain) == CHUNK_HEAD.unpack_from(head)[5] else []
    # zstd passes on a block that it did not pack as it comes, so the last sector may be wrong.
    return _well_formed(memoryview(plain)[:-SECTOR_BYTES])


def _unpack_until_damage(file: BinaryIO, offset: int) -> tuple[bytes, bool]:
    """zstd gives out a block of 128 KB only when it has decoded all of it. Also returns whether it reached the end."""
    stream, plain = zstandard.ZstdDecompressor().decompressobj(), bytearray()
    with suppress(zstandard.ZstdError):
        while not stream.eof and len(plain) < MAX_RECORD_BYTES:
            packed = read_at(file, offset, _STEP_BYTES + len(_ZEROS))
            sound, zeros, _ = packed.partition(_ZEROS)
            plain += stream.decompress(sound[:_STEP_BYTES])
            if zeros or not packed:
                break
            offset += _STEP_BYTES
    return bytes(plain), stream.eof


def _well_formed(plain: memoryview) -> list[tuple[int, int, memoryview]]:
    """The whole messages, or none if any is malformed: the damage then began earlier than it seemed."""
    found, position, last_ns = [], 0, 0
    while position + MESSAGE_HEAD.size <= len(plain):
        opcode, length, channel, sequence, time_ns, publish_ns = MESSAGE_HEAD.unpack_from(plain, position)
        if opcode != Opcode.MESSAGE or sequence or not last_ns <= time_ns == publish_ns:
            return []
        start, position, last_ns = position + MESSAGE_HEAD.size, position + RECORD.size + length, time_ns
        if position <= len(plain):
            found.append((channel, time_ns, plain[start:position]))
    return found
