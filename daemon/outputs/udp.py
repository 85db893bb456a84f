"""Sending UDP without ever waiting: what OSC, Art-Net and sACN have in common."""

import logging
import socket
import threading
from typing import Any

from ...drivers.throttle import ThrottledLog
from ...streams.errors import DownbowError
from ..config.outputs import SacnConfig, UdpConfig

log = logging.getLogger(__name__)
_LOOK_UP_AGAIN_S = {"found": 30.0, "missing": 2.0}


def look_up(config: UdpConfig, flags: int = 0) -> tuple[socket.AddressFamily, Any]:
    """This can wait on the network. IPv4 comes first, since most receivers listen on nothing else."""
    try:
        found = socket.getaddrinfo(config.destination, config.port, type=socket.SOCK_DGRAM, flags=flags)
    except (OSError, UnicodeError) as error:
        raise DownbowError(
            f"Cannot find {config.destination!r} ({error}). Check the name, or give the computer's address."
        ) from error
    family, *_, address = min(found, key=lambda entry: entry[0] != socket.AF_INET)
    return family, address


def open_socket(config: UdpConfig, family: socket.AddressFamily) -> socket.socket:
    sender = socket.socket(family, socket.SOCK_DGRAM)
    try:
        sender.setblocking(False)
        sender.setsockopt(socket.SOL_SOCKET, socket.SO_BROADCAST, config.broadcast)
        if isinstance(config, SacnConfig) and config.multicast_from:
            sender.setsockopt(socket.IPPROTO_IP, socket.IP_MULTICAST_IF, config.multicast_from.packed)
    except OSError:
        sender.close()
        raise
    return sender


def why_unsendable(config: UdpConfig, error: OSError) -> str:
    remedy = "Check the cable, and that this computer has an address on that network."
    if isinstance(error, PermissionError):
        remedy = "For a broadcast address, set `broadcast = true`; otherwise check the firewall."
    return f"Cannot send to {config.destination} port {config.port} ({error.strerror}). {remedy}"


class UdpSender:
    """The socket is not connected, so a receiver that comes and goes changes nothing here."""

    def __init__(self, name: str, config: UdpConfig) -> None:
        self._name, self._config = name, config
        self._log = ThrottledLog(log)
        self._sockets: dict[socket.AddressFamily, socket.socket] = {}
        self._route: tuple[socket.AddressFamily, Any] | None = None
        self._closed = threading.Event()
        try:
            self._route = look_up(config, socket.AI_NUMERICHOST)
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
                self._sockets[family] = open_socket(self._config, family)
            self._sockets[family].sendto(packet, address)
        except OSError as error:
            self._log.warning("send", "output %s: %s", self._name, why_unsendable(self._config, error))

    def close(self) -> None:
        self._closed.set()
        for sender in self._sockets.values():
            sender.close()

    def _follow_name(self, answered: threading.Event) -> None:
        reminders, wait_s = ThrottledLog(log, every_s=60.0), 0.0
        while not self._closed.wait(wait_s):
            try:
                self._route, wait_s = look_up(self._config), _LOOK_UP_AGAIN_S["found"]
            except DownbowError as error:
                reminders.warning("name", "output %s: %s", self._name, error)
                wait_s = _LOOK_UP_AGAIN_S["missing"]
            answered.set()
