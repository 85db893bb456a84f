"""One DMX universe over Art-Net 4 or sACN (ANSI E1.31).

The packets are made here because the Python libraries for them bring a thread or an event loop with a frame clock
of its own, which a panic would have to wait for. Nothing is broadcast or multicast unless the show file says so.
"""

import socket
import struct
import time
import uuid
from collections.abc import Sequence
from functools import cache

from ...drivers.throttle import Allowance
from ...streams.signals import Event
from ..config.outputs import CHANNELS, ArtnetConfig, DmxConfig, SacnConfig
from .udp import UdpSender

# A DMX line carries 44 full frames a second, and both standards ask senders not to go faster.
_FRAMES_PER_S = 44
# E1.31: a look is sent three times, and then every 0.8 to 1 s. Art-Net asks for the same keep-alive.
_REPEATS, _REPEAT_S, _KEEP_ALIVE_S = 3, 0.05, 0.8


def _artnet_packet(config: ArtnetConfig, levels: bytes, count: int) -> bytes:
    sequence = count % 255 + 1  # 0 would switch the receiver's reordering off.
    return (
        b"Art-Net\0\x00\x50\x00\x0e"  # ArtDmx, protocol 14
        + struct.pack("<BBH", sequence, 0, config.universe)
        + struct.pack(">H", CHANNELS)
        + levels
    )


def _sacn_packet(config: SacnConfig, name: str, levels: bytes, count: int, last: bool) -> bytes:
    source, terminated = f"Downbow {name}".encode()[:63].decode(errors="ignore").encode(), 0x40 * last
    data = _layer(struct.pack(">BBHHHB", 2, 0xA1, 0, 1, 1 + CHANNELS, 0) + levels)
    framing = struct.pack(">I64sBHBBH", 2, source, config.priority, 0, count % 256, terminated, config.universe)
    return b"\x00\x10\x00\x00ASC-E1.17\0\0\0" + _layer(struct.pack(">I", 4) + _cid(name) + _layer(framing + data))


def _layer(body: bytes) -> bytes:
    return struct.pack(">H", 0x7000 | len(body) + 2) + body


@cache
def _cid(name: str) -> bytes:
    """The same after a crash, so that a receiver does not merge the new look with the dead source's."""
    return uuid.uuid5(uuid.NAMESPACE_DNS, f"{name}.downbow.{socket.gethostname()}").bytes


class DmxOutput:
    """Cues write `levels`. Frames go out from `send`, which the engine calls at least every 25 ms."""

    def __init__(self, name: str, config: DmxConfig) -> None:
        self.levels = bytearray(CHANNELS)
        self._name, self._config, self._sender = name, config, UdpSender(name, config)
        self._sent, self._sent_s, self._count, self._repeats = b"", 0.0, 0, 0
        self._frames = Allowance(_FRAMES_PER_S, burst=2)

    def send(self, events: Sequence[Event]) -> None:
        now_s, due_s = time.perf_counter(), self._sent_s + (_REPEAT_S if self._repeats < _REPEATS else _KEEP_ALIVE_S)
        if (self.levels != self._sent or now_s >= due_s) and self._frames.take(now_s):
            self.flush()

    def flush(self, last: bool = False) -> None:
        """Send a frame now."""
        self._repeats = self._repeats + 1 if self.levels == self._sent else 1
        self._sent, self._sent_s = bytes(self.levels), time.perf_counter()
        if isinstance(self._config, ArtnetConfig):
            self._sender.transmit(_artnet_packet(self._config, self._sent, self._count))
        else:
            self._sender.transmit(_sacn_packet(self._config, self._name, self._sent, self._count, last))
        self._count += 1

    def close(self) -> None:
        """Receivers hold the last look, and ignore the levels in sACN's closing packets, so darkness goes first."""
        self.levels[:] = bytes(CHANNELS)
        for last in [False] * _REPEATS + [True] * _REPEATS:
            self.flush(last)
        self._sender.close()
