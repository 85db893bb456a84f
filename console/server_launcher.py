"""Keeps the console's server running in a child process. Both ends are here.

The child opens the port itself. It loads the web server and numpy only when the first connection arrives, so a console
that nobody opens takes little memory. For that reason this module's own imports must stay small.
"""

import logging
import select
import socket
import threading
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from ..daemon.control.tcp import listen_tcp
from ..drivers.throttle import ThrottledLog
from ..streams.errors import DownbowError
from ..streams.launcher import ChildProcess, Parent

if TYPE_CHECKING:
    from ..daemon.config.servers import ConsoleConfig

log = logging.getLogger(__name__)
_RETRY_S, _START_WITHIN_S = 1.0, 10.0


class ServerLauncher:
    """A busy port is reported and tried again. A server that dies is started again."""

    def __init__(self, table: "ConsoleConfig", any_port: bool, receive: Callable[[list[Any]], None]) -> None:
        self._table, self._port, self._any_port, self._receive = table, table.port, any_port, receive
        self._log = ThrottledLog(log, every_s=60.0)
        self._child: ChildProcess | None = None
        self._listening = self._serving = False
        self._port_tried, self._closed, self._starting = threading.Event(), threading.Event(), threading.Lock()
        threading.Thread(target=self._run, name="console launcher", daemon=True).start()

    @property
    def listening(self) -> bool:
        """Waits until the port has been tried for the first time, as `url` does."""
        self._port_tried.wait(_START_WITHIN_S)
        return self._listening

    @property
    def url(self) -> str:
        self._port_tried.wait(_START_WITHIN_S)
        host = self._table.bind if self._table.bind.strip("0.:") else "localhost"  # 0.0.0.0 and :: mean any address.
        return f"http://{f'[{host}]' if ':' in host else host}:{self._port}/"

    def send(self, *message: Any) -> None:
        if self._serving and (child := self._child):
            child.send(*message)

    def close(self) -> None:
        with self._starting:
            self._closed.set()
            if self._child:
                self._child.kill()

    def _run(self) -> None:
        while True:
            try:
                with self._starting:
                    if self._closed.is_set():
                        return
                    settings = self._table.bind, self._port, self._any_port, self._table.token
                    self._child = child = ChildProcess(__name__, *settings, close_within_s=0.0)
                why = self._follow(child)
            except OSError as error:
                why = str(error)
            if not self._closed.is_set():
                self._log.warning("crash", "console: its server stopped (%s), and will be started again.", why)
            self._port_tried.set()
            self._closed.wait(_RETRY_S)

    def _follow(self, child: ChildProcess) -> str:
        """Pass on the child's messages until it ends, and return why it did."""
        for message in child.messages():
            match message:
                case ["busy", why]:
                    self._log.log(logging.ERROR, "port", "console: %s", why)
                case ["listening", port]:
                    self._port, self._listening = port, True
                    self._port_tried.set()
                    log.info("console: %s", self.url)
                case _ if not self._closed.is_set():
                    self._serving = True
                    self._receive(message)
            self._port_tried.set()
        self._listening = self._serving = False
        self._receive(["watched", False])
        why = child.last_words()
        child.kill()
        return why


def serve(parent: Parent, bind: str, port: int, any_port: bool, token: str | None) -> None:
    listener: socket.socket | None = None
    while listener is None:
        try:
            listener = listen_tcp(bind, port)
        except DownbowError as error:
            if any_port and port:
                port = 0
            else:
                parent.send("busy", str(error))
                parent.gone.wait(_RETRY_S)
    parent.send("listening", listener.getsockname()[1])
    select.select([listener], [], [])
    from .server import run_server

    run_server(parent, listener, bind, token)
