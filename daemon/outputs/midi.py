"""MIDI notes and controllers. A thread does the sending, since a port can block."""

import threading
import time
from collections import deque
from collections.abc import Sequence

from ...streams.signals import Event
from ..config.outputs import MidiConfig
from .midi_port import MidiPort

NOTE_OFF, NOTE_ON, CONTROLLER, PROGRAM = 0x80, 0x90, 0xB0, 0xC0
# A note that has waited this long for a slow port would land off the beat.
_LATE_S = 0.15
# Over a second of a MIDI cable's traffic.
_BACKLOG = 2048


class MidiOutput:
    def __init__(self, name: str, config: MidiConfig) -> None:
        self._port = MidiPort(f"output {name}", config, "MidiOut")
        self._backlog: deque[tuple[float, bytes]] = deque()
        # The newest note-off or controller value that could not be sent, for each note and controller.
        self._owed: dict[bytes, bytes] = {}
        self._wake, self._tried, self._closing = threading.Event(), threading.Event(), False
        self._thread = threading.Thread(target=self._run, name=f"{name} MIDI", daemon=True)
        self._thread.start()
        self._tried.wait(0.5)  # So that the opening cues are not lost.

    def send(self, events: Sequence[Event]) -> None:
        """Only cues go out as MIDI."""

    def put(self, packet: bytes) -> None:
        self._backlog.append((time.monotonic(), packet))
        if len(self._backlog) > _BACKLOG and (oldest := self._next()):
            self._owe(oldest[1])
        self._wake.set()

    def close(self) -> None:
        """This does not wait for the port. The process does, briefly, as it exits."""
        self._closing = True
        self._wake.set()
        threading.Thread(target=self._thread.join, args=(1.0,), name="MIDI closing", daemon=False).start()

    def _next(self) -> tuple[float, bytes] | None:
        try:
            return self._backlog.popleft()
        except IndexError:
            return None

    def _owe(self, packet: bytes) -> None:
        if packet[0] & 0xF0 != NOTE_ON:
            self._owed[packet[:2]] = packet

    def _run(self) -> None:
        while not (self._closing and not self._backlog):
            self._port.keep_open(self._wake.set)
            self._tried.set()
            self._wake.wait(0.25)
            self._wake.clear()
            self._drain()
        time.sleep(0.05)  # JACK sends on its next cycle.
        self._port.close()

    def _drain(self) -> None:
        while True:
            if self._port.client and self._owed:
                self._transmit(self._owed.pop(min(self._owed.copy())))
            elif (waiting := self._next()) is None:
                return
            elif self._port.client and time.monotonic() - waiting[0] <= _LATE_S:
                self._transmit(waiting[1])
            else:
                self._owe(waiting[1])

    def _transmit(self, packet: bytes) -> None:
        try:
            self._port.client.send_message(packet)
        except Exception as error:  # Whatever the port does, this thread must live to open it again.
            self._owe(packet)
            self._port.fail(error)
