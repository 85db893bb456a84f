"""The console's listening socket, and the server that is started when someone first knocks."""

import logging
import select
import socket
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from ...drivers.throttle import ThrottledLog
from ...streams.errors import DownbowError
from ..tcp import listen_tcp
from .guard import address_of
from .process import ChildProcess
from .table import ConsoleTable

log = logging.getLogger(__name__)
_POLL_S, _RETRY_S = 0.5, 1.0


class Door:
    """A busy port is reported and tried again. A server that dies is started again at the next connection."""

    def __init__(self, table: ConsoleTable, any_port: bool, hear: Callable[[list[Any]], None]) -> None:
        self._table, self._hear = table, hear
        self._log = ThrottledLog(log, every_s=60.0)
        self._server: ChildProcess | None = None
        self._closed, self._starting = threading.Event(), threading.Lock()
        self.listener = self._open(any_port)
        address = address_of(table.bind)
        host = table.bind if address is None or not address.is_unspecified else "localhost"
        port = self.listener.getsockname()[1] if self.listener else table.port
        self.url = f"http://{f'[{host}]' if ':' in host else host}:{port}/"
        threading.Thread(target=self._run, name="console door", daemon=True).start()

    def send(self, *message: Any) -> None:
        if server := self._server:
            server.send(*message)

    def close(self) -> None:
        with self._starting:
            self._closed.set()
            if server := self._server:
                server.end()
            if self.listener:
                with suppress(OSError):  # This wakes the waiting thread, which would otherwise keep the port.
                    self.listener.shutdown(socket.SHUT_RDWR)
                self.listener.close()

    def _open(self, any_port: bool = False) -> socket.socket | None:
        for port in (self._table.port, 0):
            try:
                return listen_tcp(self._table.bind, port)
            except DownbowError as error:
                if not (any_port and port):
                    self._log.log(logging.ERROR, "port", "console: %s", error)
                    return None

    def _run(self) -> None:
        while not self._closed.is_set():
            try:
                if self.listener is None:
                    self._closed.wait(_RETRY_S)
                    with self._starting:
                        self.listener = None if self._closed.is_set() else self._open()
                    if self.listener:
                        log.info("console: %s", self.url)
                elif select.select([self.listener], [], [], _POLL_S)[0]:
                    self._serve(self.listener)
            except (OSError, ValueError) as error:
                if not self._closed.wait(_RETRY_S):
                    self._log.warning("start", "console: its server cannot start (%s)", error)

    def _serve(self, listener: socket.socket) -> None:
        with self._starting:
            if self._closed.is_set():
                return
            if sys.platform == "win32":
                server = ChildProcess("server")
                handle = listener.share(server.pid).hex()
            else:
                server, handle = ChildProcess("server", [listener.fileno()]), listener.fileno()
            server.send(handle, self._table.bind, self._table.token)
            self._server = server
        for message in server.messages():
            if not self._closed.is_set():
                self._hear(message)
        self._server = None
        server.end()
        self._hear(["watched", False])
        if not self._closed.is_set():
            self._log.warning("crash", "console: its server stopped, and will be started again. The show goes on.")
            self._closed.wait(_RETRY_S)
