"""OSC over UDP, in the form that every receiver takes: unbundled, with finite float32 numbers."""

import math
import time
from collections.abc import Sequence
from fnmatch import fnmatchcase
from functools import lru_cache
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field, model_validator
from pythonosc.parsing.osc_types import write_float, write_int, write_string

from ...streams.errors import DownbowError
from ...streams.signals import Event, Message, Trigger
from .udp import UdpSender, UdpTable

FLOAT32_MAX = 3.4028234e38

Argument = bool | int | float | str


def _check_pattern(pattern: str) -> str:
    if not pattern.startswith(("/", "*")):
        raise ValueError(f"an address begins with a slash, as in '/{pattern}'")
    return pattern


Patterns = list[Annotated[str, AfterValidator(_check_pattern)]]


class OscTable(UdpTable):
    protocol: Literal["osc"] = "osc"
    only: Patterns = Field(default=["*"])
    skip: Patterns = Field(default=[])
    strings: bool = True
    release_s: float | None = Field(default=None, ge=0, le=10)
    lights: bool = False
    """Its cues work lights, so the flash limit applies."""

    @model_validator(mode="before")
    @classmethod
    def _sends_only_cues_to_lights(cls, table: Any) -> Any:
        """Recognition messages would get round the flash limit."""
        return {"only": [], **table} if isinstance(table, dict) and table.get("lights") else table

    def open(self, name: str) -> "OscOutput":
        return OscOutput(name, self)

    def passes(self, address: str) -> bool:
        return any(matches(address, pattern) for pattern in self.only) and not any(
            matches(address, pattern) for pattern in self.skip
        )


def matches(address: str, pattern: str) -> bool:
    """A pattern stands for the addresses that it matches, and for all that lie beneath them."""
    return fnmatchcase(address, pattern) or fnmatchcase(address, f"{pattern.rstrip('/')}/*")


def parse_destination(text: str) -> OscTable:
    """The output for `--osc HOST:PORT`."""
    host, _, port = text.strip().rpartition(":")
    try:
        table = OscTable(host=host.strip("[]") or "127.0.0.1", port=int(port))
    except ValueError:
        raise DownbowError(f"--osc takes HOST:PORT, as in 127.0.0.1:9000, and not {text!r}.") from None
    table.look_up()
    return table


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
    def __init__(self, name: str, table: OscTable) -> None:
        self._table, self._sender = table, UdpSender(name, table)
        self._passes = lru_cache(maxsize=4096)(table.passes)
        self._releases_s: dict[str, float] = {}

    def send(self, events: Sequence[Event]) -> None:
        table = self._table
        if self._releases_s:
            self._release(time.monotonic())
        for event in events:
            if self._passes(event.address) and (table.strings or not any(isinstance(x, str) for x in event.args)):
                self._sender.transmit(datagram(event))
                if table.release_s is not None and isinstance(event.signal, Trigger):
                    self._releases_s.setdefault(event.address, time.monotonic() + table.release_s)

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
