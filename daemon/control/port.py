"""The control port: an operator's orders, arriving as OSC."""

import logging
import re
import socket
import threading
import time
from contextlib import suppress
from functools import lru_cache
from typing import Any

from ...drivers.inbox import Inbox
from ...drivers.osc_packets import MAX_PACKET_BYTES, MalformedOscError, arguments, listen, messages
from ...drivers.throttle import Allowance, ThrottledLog
from ...streams.errors import DownbowError
from ...streams.orders import VERBS
from ..config.servers import ControlConfig
from ..outputs.osc import message
from .osc_buttons import Names, OscButtons
from .requests import Ask, submit

log = logging.getLogger(__name__)
_ORDER_ADDRESS = re.compile(f"/downbow/({'|'.join(VERBS)})(?:/(.{{1,1000}}))?")
_MOST_LOG_LINES = 100
_POLL_S = 0.1
_RETRY_S = 0.5


class ControlPort:
    """Listens until closed. A port that is busy or breaks is reported and tried again."""

    def __init__(self, config: ControlConfig, inbox: Inbox, names: Names) -> None:
        self.config, self._inbox, self._buttons = config, inbox, OscButtons(names)
        self._log = ThrottledLog(log)
        self._marks = Allowance(per_s=5, burst=100)  # Faster than any hand.
        self._answers = Allowance(per_s=20, burst=100)
        self._is_allowed = lru_cache(maxsize=256)(config.allows)
        self._closed = threading.Event()
        self._thread = threading.Thread(target=self._run, args=(self._open(),), name="control", daemon=True)
        self._thread.start()

    def close(self) -> None:
        self._closed.set()
        self._thread.join(2.0)

    def _open(self) -> socket.socket | None:
        try:
            listener = listen(self.config.bind, self.config.port)
        except DownbowError as error:
            self._log.log(logging.ERROR, "port", "control: %s Until then, hold and panic cannot be heard.", error)
            return None
        listener.settimeout(_POLL_S)
        self._log.info("open", "control: listening on %s UDP port %d", self.config.bind, self.config.port)
        return listener

    def _run(self, listener: socket.socket | None) -> None:
        while True:
            if listener:
                with listener:
                    self._serve(listener)
            if self._closed.wait(_RETRY_S):
                return
            listener = self._open()

    def _serve(self, listener: socket.socket) -> None:
        while not self._closed.is_set():
            try:
                packet, sender = listener.recvfrom(MAX_PACKET_BYTES)
                if not self._is_allowed(sender[0]):
                    self._log.warning("sender", "control: %s is ignored. To obey it, add it to `allow`.", sender[0])
                    continue
                for address, raw in messages(packet):
                    self._obey(address, raw, listener, sender)
            except (TimeoutError, ConnectionResetError):  # Windows reports here that an answer found nobody.
                continue
            except MalformedOscError as error:
                self._log.warning("malformed", "control: a packet is not valid OSC: %s", error)
            except OSError as error:
                self._log.warning("broken", "control: the port failed (%s); opening it again", error)
                return

    def _obey(self, address: str, raw: bytes, listener: socket.socket, sender: Any) -> None:
        if address == "/downbow/status":
            self._ask(raw, listener, sender)
            return
        if not (found := _ORDER_ADDRESS.fullmatch(address)):
            known = ", ".join(f"/downbow/{verb}" for verb in VERBS)
            self._log.warning("address", "control: %.80r is not one of %s", address, known)
            return
        values = arguments(raw)
        try:
            order = self._buttons.order(found[1], found[2] or "", values)
        except ValueError as error:
            self._log.warning("value", "control: /downbow/%s", error)
            return
        if order and order.verb == "mark" and not self._marks.take(time.monotonic()):
            self._log.warning("marks", "control: markers come faster than 5 a second, and some are left out")
        elif order:
            submit(self._inbox, order)

    def _ask(self, raw: bytes, listener: socket.socket, sender: Any) -> None:
        def reply(address: str, text: str) -> None:
            with suppress(OSError):
                listener.sendto(message(address, [text]), sender)

        values, lines = arguments(raw), 0
        with suppress(ValueError, OverflowError, IndexError):
            lines = max(0, min(int(float(str(values[0]))), _MOST_LOG_LINES))
        if self._answers.take(time.monotonic()):
            submit(self._inbox, Ask(lines, reply))
