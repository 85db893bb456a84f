"""Messages between processes, and to the console's page: JSON that may hold arrays and dataclasses.

A message is two little-endian 32-bit lengths, its JSON, and the bytes of its arrays. numpy is imported only for an
array, so that an armband's child process stays small.
"""

import json
import struct
from dataclasses import fields, is_dataclass
from typing import IO, Any, get_args

_LENGTHS = struct.Struct("<II")
# No name that a user gives can hold a NUL, so these cannot be mistaken for keys of theirs.
_ARRAY, _KIND = "\0array", "\0kind"
Packet = tuple[bytes, bytes]
"""A message that is not yet decoded: its JSON, and the bytes of its arrays."""


def encode(message: Any) -> bytes:
    blobs: list[bytes] = []

    def describe(value: Any) -> Any:
        if is_dataclass(value):
            return {_KIND: type(value).__name__, "fields": [getattr(value, x.name) for x in fields(value)]}
        import numpy as np

        if isinstance(value, np.ndarray):
            at = sum(map(len, blobs))
            blobs.append(np.ascontiguousarray(value).tobytes())  # Far quicker than tobytes on a strided view.
            return {_ARRAY: value.dtype.name, "shape": value.shape, "at": at, "bytes": value.nbytes}
        if isinstance(value, np.generic):
            return value.item()
        raise TypeError(f"a {type(value).__name__} cannot be sent")

    text = json.dumps(message, default=describe, separators=(",", ":")).encode()
    return b"".join([_LENGTHS.pack(len(text), sum(map(len, blobs))), text, *blobs])


def read(pipe: IO[bytes], kinds: Any = None) -> Any:
    """The next message, or None once the other end has gone."""
    return (packet := read_packet(pipe)) and decode(packet, kinds)


def read_packet(pipe: IO[bytes]) -> Packet | None:
    if len(opening := pipe.read(_LENGTHS.size)) < _LENGTHS.size:
        return None
    lengths = _LENGTHS.unpack(opening)
    text, blob = (pipe.read(length) for length in lengths)
    return (text, blob) if (len(text), len(blob)) == lengths else None


def decode(packet: Packet, kinds: Any = None) -> Any:
    """`kinds` is the dataclass that the message may hold, or a union of several. No other class is ever built."""
    text, blob = packet

    def revive(table: dict[str, Any]) -> Any:
        if _ARRAY in table:
            import numpy as np

            data = memoryview(blob)[table["at"] :][: table["bytes"]]
            return np.frombuffer(data, table[_ARRAY]).reshape(table["shape"])
        if _KIND in table:
            (kind,) = (kind for kind in get_args(kinds) or [kinds] if kind.__name__ == table[_KIND])
            return kind(*(tuple(x) if isinstance(x, list) else x for x in table["fields"]))
        return table

    return json.loads(text, object_hook=revive)
