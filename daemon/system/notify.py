"""systemd's notification protocol: one datagram for each change of state. Anywhere else, it does nothing."""

import os
import socket
import time
from contextlib import suppress


class Notifier:
    def __init__(self) -> None:
        # Taken out of the environment, so that no driver's child process can speak for the service.
        address = os.environ.pop("NOTIFY_SOCKET", "")
        watchdog_us, pid = os.environ.pop("WATCHDOG_USEC", ""), os.environ.pop("WATCHDOG_PID", "")
        watched = watchdog_us.isdecimal() and pid in ("", str(os.getpid()))
        # Twice as often as systemd advises, because the loop calls between other work.
        self._feed_every_s = int(watchdog_us) / 4e6 if watched else None
        self._fed_s = -float("inf")
        self._address = "\0" + address[1:] if address.startswith("@") else address
        self._socket = None
        if address and hasattr(socket, "AF_UNIX"):
            self._socket = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
            self._socket.setblocking(False)

    def ready(self, status: str) -> None:
        self._send(f"READY=1\nSTATUS={' '.join(status.split())}")

    def reloading(self) -> None:
        self._send(f"RELOADING=1\nMONOTONIC_USEC={time.monotonic_ns() // 1000}")

    def stopping(self) -> None:
        self._send("STOPPING=1")

    def feed_watchdog(self, now_s: float) -> None:
        if self._feed_every_s is not None and now_s - self._fed_s >= self._feed_every_s:
            self._fed_s = now_s
            self._send("WATCHDOG=1")

    def _send(self, message: str) -> None:
        if self._socket:
            with suppress(OSError):  # If systemd is not listening, its own timeouts deal with that.
                self._socket.sendto(message.encode(errors="replace"), self._address)
