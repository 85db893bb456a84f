"""Sending UDP without ever waiting: what OSC, Art-Net and sACN have in common."""

import logging
import re
import socket
import threading
from typing import Annotated, Any

from pydantic import AfterValidator

from ...drivers.throttle import ThrottledLog
from ...streams.errors import DownbowError
from ..tables import Port, Table

log = logging.getLogger(__name__)
_LOOK_UP_AGAIN_S = {"found": 30.0, "missing": 2.0}


def _check_host(host: str) -> str:
    if not re.fullmatch(r"[\w.-]{1,253}|[\da-fA-F]*:[\da-fA-F]*:[\w:.%]*", host):
        raise ValueError(f"{host!r} is neither an address nor a computer's name; write it without a port or a scheme")
    return host


class UdpTable(Table):
    host: Annotated[str, AfterValidator(_check_host)] = "127.0.0.1"
    port: Port
    broadcast: bool = False

    @property
    def destination(self) -> str:
        return self.host

    @property
    def where(self) -> str:
        return f"{self.destination}:{self.port}"

    def look_up(self, flags: int = 0) -> tuple[socket.AddressFamily, Any]:
        """This can wait on the network. IPv4 comes first, since most receivers listen on nothing else."""
        try:
            found = socket.getaddrinfo(self.destination, self.port, type=socket.SOCK_DGRAM, flags=flags)
        except (OSError, UnicodeError) as error:
            raise DownbowError(
                f"Cannot find {self.destination!r} ({error}). Check the name, or give the computer's address."
            ) from error
        family, *_, address = min(found, key=lambda entry: entry[0] != socket.AF_INET)
        return family, address

    def open_socket(self, family: socket.AddressFamily) -> socket.socket:
        sender = socket.socket(family, socket.SOCK_DGRAM)
        sender.setblocking(False)
        sender.setsockopt(socket.SOL_SOCKET, socket.SO_BROADCAST, self.broadcast)
        return sender

    def why_unsendable(self, error: OSError) -> str:
        remedy = "Check the cable, and that this computer has an address on that network."
        if isinstance(error, PermissionError):
            remedy = "For a broadcast address, set `broadcast = true`; otherwise check the firewall."
        return f"Cannot send to {self.destination} port {self.port} ({error.strerror}). {remedy}"


class UdpSender:
    """The socket is not connected, so a receiver that comes and goes changes nothing here."""

    def __init__(self, name: str, table: UdpTable) -> None:
        self._name, self._table = name, table
        self._log = ThrottledLog(log)
        self._sockets: dict[socket.AddressFamily, socket.socket] = {}
        self._route: tuple[socket.AddressFamily, Any] | None = None
        self._closed = threading.Event()
        try:
            self._route = table.look_up(socket.AI_NUMERICHOST)
        except DownbowError:
            answered = threading.Event()
            threading.Thread(target=self._follow_name, args=(answered,), name=f"{name} look-up", daemon=True).start()
            answered.wait(0.2)  # Time enough for a local answer, so that the opening messages are not lost.

    def transmit(self, packet: bytes) -> None:
        if self._route is None:
            return
        family, address = self._route
        try:
            if family not in self._sockets:
                self._sockets[family] = self._table.open_socket(family)
            self._sockets[family].sendto(packet, address)
        except OSError as error:
            self._log.warning("send", "output %s: %s", self._name, self._table.why_unsendable(error))

    def close(self) -> None:
        self._closed.set()
        for sender in self._sockets.values():
            sender.close()

    def _follow_name(self, answered: threading.Event) -> None:
        reminders, wait_s = ThrottledLog(log, every_s=60.0), 0.0
        while not self._closed.wait(wait_s):
            try:
                self._route, wait_s = self._table.look_up(), _LOOK_UP_AGAIN_S["found"]
            except DownbowError as error:
                reminders.warning("name", "output %s: %s", self._name, error)
                wait_s = _LOOK_UP_AGAIN_S["missing"]
            answered.set()
