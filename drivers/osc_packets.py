"""Receiving OSC from anyone.

python-osc's parser recurses into bundles without limit, pads a truncated float with zeros, logs every unknown type and
decodes arguments before the address can be looked at. This one is strict, and a stray packet costs little.
Timetags are ignored: everything takes effect on arrival.
"""

import socket
import struct
from contextlib import suppress

from ..streams.errors import DownbowError

MAX_PACKET_BYTES = 65535
# Real senders nest two bundles at most, and put a few dozen messages in one packet.
MAX_NESTING = 8
MAX_ELEMENTS = 1024
MAX_ARGUMENTS = 256
# Room for a few thousand packets, in case this thread is kept waiting. The system may grant less.
RECEIVE_BUFFER_BYTES = 4 << 20

_BUNDLE = b"#bundle\0"
_FIXED = {
    tag: struct.Struct(f">{code}")
    for tag, code in zip("ifhdtcrm", ["i", "f", "q", "d", "Q", "I", "I", "4s"], strict=True)
}
_CONSTANTS = {"T": True, "F": False, "N": None, "I": True}

OscArgument = int | float | str | bytes | None


class MalformedOscError(ValueError):
    pass


def listen(bind: str, port: int) -> socket.socket:
    listener = None
    try:
        listener = socket.socket(socket.AF_INET6 if ":" in bind else socket.AF_INET, socket.SOCK_DGRAM)
        with suppress(OSError):
            listener.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, RECEIVE_BUFFER_BYTES)
        listener.bind((bind, port))
    except (OSError, ValueError, TypeError) as error:
        if listener:
            listener.close()
        raise DownbowError(
            f"Cannot listen on {bind} UDP port {port}: {getattr(error, 'strerror', None) or error}. "
            "Close the program that has the port or choose another, and check that `bind` is this computer's address."
        ) from error
    return listener


def messages(packet: bytes) -> list[tuple[str, bytes]]:
    """Each message's address and its still undecoded arguments, in order."""
    if not packet.startswith(_BUNDLE):
        return [_message(packet)]
    found = []
    ends, at = [len(packet)], 16
    for _ in range(MAX_ELEMENTS + 1):
        while at == ends[-1]:
            ends.pop()
            if not ends:
                return found
        start = at + 4
        end = start + int.from_bytes(packet[at:start], "big")
        if end > ends[-1]:
            raise MalformedOscError("a bundle is cut short")
        if packet.startswith(_BUNDLE, start, end):
            ends.append(end)
            at = start + 16
            if len(ends) > MAX_NESTING:
                raise MalformedOscError(f"bundles are nested more than {MAX_NESTING} deep")
        else:
            found.append(_message(packet[start:end]))
            at = end
    raise MalformedOscError(f"a bundle has more than {MAX_ELEMENTS} elements")


def arguments(raw: bytes) -> tuple[OscArgument, ...]:
    """Decode what `messages` left undecoded. Arrays are flattened."""
    if not raw:
        return ()
    if not raw.startswith(b","):
        raise MalformedOscError("the type tags are missing")
    tags, at = _string(raw, 0)
    count = len(tags) - 1
    if count > MAX_ARGUMENTS:
        raise MalformedOscError(f"a message has more than {MAX_ARGUMENTS} arguments")
    try:
        if tags.count("f") == count:
            return struct.unpack_from(f">{count}f", raw, at)
        values: list[OscArgument] = []
        for tag in tags[1:]:
            if tag in _FIXED:
                values += _FIXED[tag].unpack_from(raw, at)
                at += _FIXED[tag].size
            elif tag in _CONSTANTS:
                values.append(_CONSTANTS[tag])
            elif tag in "sS":
                text, at = _string(raw, at)
                values.append(text)
            elif tag == "b":
                (size,) = struct.unpack_from(">I", raw, at)
                values += struct.unpack_from(f"{size}s", raw, at + 4)
                at += 4 + size + -size % 4
            elif tag not in "[]":
                raise MalformedOscError(f"the type tag {tag!r} is unknown")
    except struct.error:
        raise MalformedOscError("the arguments are cut short") from None
    return tuple(values)


def _message(data: bytes) -> tuple[str, bytes]:
    if not data.startswith(b"/"):
        raise MalformedOscError("it does not begin with an address")
    address, at = _string(data, 0)
    return address, data[at:]


def _string(data: bytes, at: int) -> tuple[str, int]:
    end = data.find(0, at)
    if end < 0:
        raise MalformedOscError("a string has no end")
    try:
        return data[at:end].decode(), (end | 3) + 1
    except UnicodeDecodeError:
        raise MalformedOscError("a string is not UTF-8") from None
