"""The control port: an operator's switches and markers, arriving as OSC."""

import logging
import math
import socket
import threading
from dataclasses import dataclass
from typing import Literal, get_args

from ..drivers.inbox import Inbox
from ..drivers.osc_packets import MAX_PACKET_BYTES, Argument, MalformedOscError, arguments, listen, messages
from ..drivers.throttle import Allowance, ThrottledLog
from ..streams.errors import DownbowError
from ..streams.names import clean_name
from .clock import Clock
from .show import ControlTable

log = logging.getLogger(__name__)
SwitchName = Literal["arm", "hold", "panic", "record"]
_SWITCHES: dict[str, SwitchName] = {f"/downbow/{name}": name for name in get_args(SwitchName)}
_WORDS = {"1": True, "on": True, "true": True, "0": False, "off": False, "false": False}
_MAX_MARK_CHARACTERS = 500
# Each address has its own lane in the inbox, which keeps the newest, so no flood of one can hide another.
_LANE_LIMIT = 16
_POLL_S = 0.1
_RETRY_S = 0.5


@dataclass(frozen=True, slots=True)
class Switch:
    name: SwitchName
    on: bool


@dataclass(frozen=True, slots=True)
class Mark:
    text: str


class ControlPort:
    """Listens until closed. A port that is busy or breaks is reported and tried again."""

    def __init__(self, table: ControlTable, clock: Clock, inbox: Inbox) -> None:
        self.table = table
        self._clock, self._inbox = clock, inbox
        self._log = ThrottledLog(log)
        self._marks = Allowance(per_s=5, burst=100)  # Faster than any hand.
        self._closed = threading.Event()
        self._thread = threading.Thread(target=self._run, args=(self._open(),), name="control", daemon=True)
        self._thread.start()

    def close(self) -> None:
        self._closed.set()
        self._thread.join(2.0)

    def _open(self) -> socket.socket | None:
        try:
            listener = listen(self.table.bind, self.table.port)
        except DownbowError as error:
            self._log.log(logging.ERROR, "port", "control: %s Until then, hold and panic cannot be heard.", error)
            return None
        listener.settimeout(_POLL_S)
        self._log.info("open", "control: listening on %s UDP port %d", self.table.bind, self.table.port)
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
                for address, raw in messages(listener.recv(MAX_PACKET_BYTES)):
                    self._obey(address, raw)
            except TimeoutError:
                continue
            except MalformedOscError as error:
                self._log.warning("malformed", "control: a packet is not valid OSC: %s", error)
            except OSError as error:
                self._log.warning("broken", "control: the port failed (%s); opening it again", error)
                return

    def _obey(self, address: str, raw: bytes) -> None:
        if name := _SWITCHES.get(address):
            values = arguments(raw)
            if (on := _position(values[0]) if values else True) is None:
                self._log.warning("value", "control: %s takes 1 or 0, and not %.40r", address, values[0])
            else:
                self._inbox.put(Switch(name, on), address, _LANE_LIMIT)
        elif address == "/downbow/mark":
            if self._marks.take(self._clock()):
                words = (f"{value:g}" if isinstance(value, float) else str(value) for value in arguments(raw))
                self._inbox.put(Mark(clean_name(" ".join(words)[:_MAX_MARK_CHARACTERS])), address)
            else:
                self._log.warning("marks", "control: markers come faster than 5 a second, and some are left out")
        elif address == "/downbow/scene":
            self._log.warning("scene", "control: /downbow/scene is not acted on: this version has no scenes")
        else:
            known = ", ".join(_SWITCHES)
            self._log.warning("address", "control: %.80r is not one of %s, /downbow/mark", address, known)


def _position(value: Argument) -> bool | None:
    if isinstance(value, str):
        return _WORDS.get(value.strip().lower())
    return value >= 0.5 if isinstance(value, int | float) and math.isfinite(value) else None
