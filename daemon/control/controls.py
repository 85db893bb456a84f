"""The control port and the pedal of a show, live or in a rehearsal with its rig."""

from ...drivers.inbox import Inbox
from ..config.show import Show
from .pedal import Pedal
from .port import ControlPort


class Controls:
    def __init__(self, inbox: Inbox) -> None:
        self._inbox, self._names = inbox, dict[str, list[str]]()
        self._port: ControlPort | None = None
        self._pedal: Pedal | None = None

    def release(self, show: Show | None) -> None:
        """Close what this show does not ask for, so that its port is free for a sensor."""
        if self._port and self._port.config != (show and show.control):
            self._port.close()
            self._port = None
        if self._pedal and self._pedal.config != (show and show.pedal):
            self._pedal.close()
            self._pedal = None

    def open(self, show: Show) -> None:
        self._names = {"scene": show.scenes.order, "fire": [cue.name for cue in show.cues if cue.name]}
        if show.pedal and not self._pedal:
            self._pedal = Pedal(show.pedal, self._inbox)
        if show.control and not self._port:
            self._port = ControlPort(show.control, self._inbox, lambda verb: self._names.get(verb, ()))

    def close(self) -> None:
        self.release(None)
