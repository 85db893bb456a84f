"""OSC over UDP, in the form that every receiver takes: unbundled, with finite float32 numbers."""

import math
import time
from collections.abc import Sequence
from functools import lru_cache

from pythonosc.parsing.osc_types import write_float, write_int, write_string

from ...streams.errors import DownbowError
from ...streams.signals import Event, Message, Trigger
from ..config.outputs import FLOAT32_MAX, OscConfig
from .udp import UdpSender, look_up

Argument = bool | int | float | str


def parse_destination(text: str) -> OscConfig:
    """The output for `--osc HOST:PORT`."""
    host, _, port = text.strip().rpartition(":")
    try:
        config = OscConfig(host=host.strip("[]") or "127.0.0.1", port=int(port))
    except ValueError:
        raise DownbowError(f"--osc takes HOST:PORT, as in 127.0.0.1:9000, and not {text!r}.") from None
    look_up(config)
    return config


def datagram(event: Event | Message) -> bytes:
    return message(event.address, [value if isinstance(value, str) else float(value) for value in event.args])


def message(address: str, args: Sequence[Argument]) -> bytes:
    """Each argument keeps its type, since a desk may tell 1 from 1.0."""
    tags, data = ",", b""
    for value in args:
        if isinstance(value, float):
            finite = 0.0 if math.isnan(value) else max(-FLOAT32_MAX, min(value, FLOAT32_MAX))
            tags, data = tags + "f", data + write_float(finite)
        elif isinstance(value, str):
            tags, data = tags + "s", data + write_string(value.replace("\0", ""))
        elif isinstance(value, bool):
            tags += "FT"[value]
        else:
            tags, data = tags + "i", data + write_int(max(-(2**31), min(value, 2**31 - 1)))
    return _opening(address, tags) + data


@lru_cache(maxsize=4096)
def _opening(address: str, tags: str) -> bytes:
    return write_string(address) + write_string(tags)


class OscOutput:
    def __init__(self, name: str, config: OscConfig) -> None:
        self._config, self._sender = config, UdpSender(name, config)
        self._passes = lru_cache(maxsize=4096)(config.passes)
        self._releases_s: dict[str, float] = {}

    def send(self, events: Sequence[Event]) -> None:
        config = self._config
        if self._releases_s:
            self._release(time.monotonic())
        for event in events:
            if self._passes(event.address) and (config.strings or not any(isinstance(x, str) for x in event.args)):
                self._sender.transmit(datagram(event))
                if config.release_s is not None and isinstance(event.signal, Trigger):
                    self._releases_s.setdefault(event.address, time.monotonic() + config.release_s)

    def put(self, packet: bytes) -> None:
        """A cue's message, which no filter stops."""
        self._sender.transmit(packet)

    def close(self) -> None:
        self._release(math.inf)
        self._sender.close()

    def _release(self, now_s: float) -> None:
        for address in [address for address, due_s in self._releases_s.items() if due_s <= now_s]:
            del self._releases_s[address]
            self._sender.transmit(message(address, [0.0]))
