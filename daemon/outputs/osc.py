"""OSC over UDP, in the form that every receiver takes: unbundled, with finite float32 numbers."""

import logging
import math
import re
import socket
import threading
import time
from collections.abc import Sequence
from fnmatch import fnmatchcase
from functools import lru_cache
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field, ValidationError
from pythonosc.parsing.osc_types import write_float, write_string

from ...drivers.throttle import ThrottledLog
from ...streams.errors import DownbowError
from ...streams.samples import Event
from ..tables import Port, Table

log = logging.getLogger(__name__)
_FLOAT32_MAX = 3.4028234e38
_LOOK_UP_AGAIN_S = {"found": 30.0, "missing": 2.0}
_TRIGGER = re.compile(r"/[^/]+/(down|up)")


def _check_pattern(pattern: str) -> str:
    if not pattern.startswith(("/", "*")):
        raise ValueError(f"an address begins with a slash, as in '/{pattern}'")
    return pattern


def _check_host(host: str) -> str:
    if not re.fullmatch(r"[\w.-]{1,253}|[\da-fA-F]*:[\da-fA-F]*:[\w:.%]*", host):
        raise ValueError(f"{host!r} is neither an address nor a computer's name; write it without a port or a scheme")
    return host


Patterns = list[Annotated[str, AfterValidator(_check_pattern)]]


class OscTable(Table):
    protocol: Literal["osc"] = "osc"
    host: Annotated[str, AfterValidator(_check_host)] = "127.0.0.1"
    port: Port
    only: Patterns = Field(default=["*"], min_length=1)
    skip: Patterns = Field(default=[])
    strings: bool = True
    release_s: float | None = Field(default=None, ge=0, le=10)
    broadcast: bool = False

    def open(self, name: str) -> "OscOutput":
        return OscOutput(name, self)

    def passes(self, address: str) -> bool:
        return any(matches(address, pattern) for pattern in self.only) and not any(
            matches(address, pattern) for pattern in self.skip
        )

    def look_up(self, flags: int = 0) -> tuple[socket.AddressFamily, Any]:
        """This can wait on the network. IPv4 comes first, since most receivers listen on nothing else."""
        try:
            found = socket.getaddrinfo(self.host, self.port, type=socket.SOCK_DGRAM, flags=flags)
        except (OSError, UnicodeError) as error:
            raise DownbowError(
                f"Cannot find {self.host!r} ({error}). Check the name, or give the computer's address."
            ) from error
        family, *_, address = min(found, key=lambda entry: entry[0] != socket.AF_INET)
        return family, address


def matches(address: str, pattern: str) -> bool:
    """A pattern stands for the addresses that it matches, and for all that lie beneath them."""
    return fnmatchcase(address, pattern) or fnmatchcase(address, f"{pattern.rstrip('/')}/*")


def parse_destination(text: str) -> OscTable:
    """The output for `--osc HOST:PORT`."""
    host, _, port = text.strip().rpartition(":")
    try:
        table = OscTable(host=host.strip("[]") or "127.0.0.1", port=int(port))
    except (ValueError, ValidationError):
        raise DownbowError(f"--osc takes HOST:PORT, as in 127.0.0.1:9000, and not {text!r}.") from None
    table.look_up()
    return table


def datagram(event: Event) -> bytes:
    tags, data = ",", b""
    for value in event.args:
        if isinstance(value, str):
            tags, data = tags + "s", data + write_string(value.replace("\0", ""))
        else:
            finite = 0.0 if math.isnan(value) else max(-_FLOAT32_MAX, min(float(value), _FLOAT32_MAX))
            tags, data = tags + "f", data + write_float(finite)
    return _opening(event.address, tags) + data


@lru_cache(maxsize=4096)
def _opening(address: str, tags: str) -> bytes:
    return write_string(address) + write_string(tags)


class OscOutput:
    """The socket is not connected, so a receiver that comes and goes changes nothing here."""

    def __init__(self, name: str, table: OscTable) -> None:
        self._name, self._table = name, table
        self._passes = lru_cache(maxsize=4096)(table.passes)
        self._log = ThrottledLog(log)
        self._sockets: dict[socket.AddressFamily, socket.socket] = {}
        self._route: tuple[socket.AddressFamily, Any] | None = None
        self._releases_s: dict[str, float] = {}
        self._closed = threading.Event()
        try:
            self._route = table.look_up(socket.AI_NUMERICHOST)
        except DownbowError:
            answered = threading.Event()
            threading.Thread(target=self._follow_name, args=(answered,), name=f"{name} look-up", daemon=True).start()
            answered.wait(0.2)  # Time enough for a local answer, so that the opening messages are not lost.

    def send(self, events: Sequence[Event]) -> None:
        table = self._table
        if self._releases_s:
            self._release(time.monotonic())
        for event in events:
            if self._passes(event.address) and (table.strings or not any(isinstance(x, str) for x in event.args)):
                self._transmit(event)
                if table.release_s is not None and _TRIGGER.fullmatch(event.address):
                    self._releases_s.setdefault(event.address, time.monotonic() + table.release_s)

    def close(self) -> None:
        self._release(math.inf)
        self._closed.set()
        for sender in self._sockets.values():
            sender.close()

    def _release(self, now_s: float) -> None:
        for address in [address for address, due_s in self._releases_s.items() if due_s <= now_s]:
            del self._releases_s[address]
            self._transmit(Event(0.0, address, (0.0,)))

    def _transmit(self, event: Event) -> None:
        if self._route is None:
            return
        family, address = self._route
        try:
            if family not in self._sockets:
                self._sockets[family] = open_sender(family, self._table.broadcast)
            self._sockets[family].sendto(datagram(event), address)
        except OSError as error:
            self._log.warning("send", "output %s: %s", self._name, why_unsendable(self._table, error))

    def _follow_name(self, answered: threading.Event) -> None:
        reminders, wait_s = ThrottledLog(log, every_s=60.0), 0.0
        while not self._closed.wait(wait_s):
            try:
                self._route, wait_s = self._table.look_up(), _LOOK_UP_AGAIN_S["found"]
            except DownbowError as error:
                reminders.warning("name", "output %s: %s", self._name, error)
                wait_s = _LOOK_UP_AGAIN_S["missing"]
            answered.set()


def open_sender(family: socket.AddressFamily, broadcast: bool) -> socket.socket:
    sender = socket.socket(family, socket.SOCK_DGRAM)
    sender.setblocking(False)
    sender.setsockopt(socket.SOL_SOCKET, socket.SO_BROADCAST, broadcast)
    return sender


def why_unsendable(table: OscTable, error: OSError) -> str:
    remedy = "Check the cable, and that this computer has an address on that network."
    if isinstance(error, PermissionError):
        remedy = "For a broadcast address, set `broadcast = true`; otherwise check the firewall."
    return f"Cannot send to {table.host} port {table.port} ({error.strerror}). {remedy}"
