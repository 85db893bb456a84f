"""A MIDI port through python-rtmidi: found by name, and found again after it was unplugged."""

import logging
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any, Literal

from ...drivers.throttle import ThrottledLog
from ...streams.errors import DownbowError, import_extra
from ..config.outputs import MidiDeviceConfig

log = logging.getLogger(__name__)
Direction = Literal["MidiIn", "MidiOut"]
_LOOK_AGAIN_S = 1.0
# A device that is unplugged and back between two looks would seem never to have gone, and stay unconnected.
_WATCH_S = 0.2
# ALSA prints a line of its own at each attempt on a computer that has no sequencer, so the wait doubles up to this.
_NO_SYSTEM_AGAIN_S = 10.0


class MidiPort:
    """For one thread. `client` is the open rtmidi port, or None."""

    def __init__(self, subject: str, config: MidiDeviceConfig, direction: Direction) -> None:
        self.client: Any = None
        self._subject, self._config, self._direction = subject, config, direction
        self._name, self._due_s, self._system_wait_s = "", 0.0, _LOOK_AGAIN_S
        self._log = ThrottledLog(log, every_s=60.0)

    def keep_open(self, on_opening: Callable[[], None]) -> None:
        """Call this often. A port says nothing when its device goes, so the list of ports is watched."""
        if time.monotonic() < self._due_s:
            return
        self._due_s = time.monotonic() + _LOOK_AGAIN_S
        try:
            if self.client and not self._config.virtual and self._name not in self.client.get_ports():
                log.warning("%s: %s has gone", self._subject, self._name)
                self.close()
            if not self.client:
                self.open()
                on_opening()
                log.info("%s: connected to %s", self._subject, self._name)
            self._due_s = time.monotonic() + _WATCH_S
        except Exception as error:  # rtmidi's errors share no base class with Python's that is narrower.
            self.fail(error)

    def open(self) -> None:
        rtmidi, config = import_extra("rtmidi", "midi"), self._config
        try:
            api = rtmidi.API_UNIX_JACK if config.jack else rtmidi.API_UNSPECIFIED
            self.client = getattr(rtmidi, self._direction)(api, "Downbow")
            self._system_wait_s = _LOOK_AGAIN_S
            if config.virtual:
                self._name = config.device
                self.client.open_virtual_port(config.device)
            else:
                names = self.client.get_ports()
                self._name = _choose(config.device, names)
                self.client.open_port(names.index(self._name), self._subject)
        except (rtmidi.RtMidiError, NotImplementedError) as error:
            self._due_s = time.monotonic() + self._system_wait_s
            self._system_wait_s = min(2 * self._system_wait_s, _NO_SYSTEM_AGAIN_S)
            raise DownbowError(
                f"Cannot open {config.device!r} ({error}). Check that MIDI works, and that no other program has it."
            ) from error

    def fail(self, error: Exception) -> None:
        self._log.warning(str(error), "%s: %s", self._subject, error)  # A new cause is told at once.
        self.close()

    def close(self) -> None:
        client, self.client = self.client, None
        if client:
            with suppress(Exception):
                client.close_port()
                client.delete()


def _choose(wanted: str, names: list[str]) -> str:
    found = [name for name in names if name == wanted] or [x for x in names if wanted.casefold() in x.casefold()]
    if len(found) == 1:
        return found[0]
    if found:
        raise DownbowError(f"{wanted!r} fits several MIDI ports: {', '.join(found)}. Give more of the name.")
    raise DownbowError(f"No MIDI port is called {wanted!r}. Plug it in, or name one of: {', '.join(names) or 'none'}.")
