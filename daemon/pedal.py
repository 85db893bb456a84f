"""A MIDI pedal, or any other MIDI controller, as the operator's switches."""

import threading
import time
from typing import Annotated, Self

from pydantic import Field, StrictInt, field_validator, model_validator

from ..drivers.inbox import Inbox
from .midi_port import MidiDeviceTable, MidiPort
from .orders import Order, Switch, parse_order, submit
from .outputs.midi import CONTROLLER, NOTE_OFF, NOTE_ON, PROGRAM
from .tables import Table

SevenBits = Annotated[StrictInt, Field(ge=0, le=127)]
MidiChannel = Annotated[StrictInt, Field(ge=1, le=16)]
# A foot switch's contacts bounce for a few milliseconds, and no foot presses twice in this time.
_BOUNCE_S = 0.08


class ButtonTable(Table):
    note: SevenBits | None = None
    controller: SevenBits | None = None
    program: SevenBits | None = None
    channel: MidiChannel | None = None
    does: str
    """Words as on the command line: "panic", "arm toggle", "scene next"."""
    momentary: bool = False
    """Letting go puts the switch back."""

    @field_validator("does")
    @classmethod
    def _is_an_order(cls, words: str) -> str:
        _order(words)
        return words

    @model_validator(mode="after")
    def _is_one_button(self) -> Self:
        if [self.note, self.controller, self.program].count(None) != 2:
            raise ValueError("needs just one of `note`, `controller` and `program`")
        order = self.order
        if self.momentary and (self.program is not None or not isinstance(order, Switch) or order.on is None):
            raise ValueError('`momentary` needs a note or a controller that works a switch, as in does = "hold"')
        return self

    @property
    def order(self) -> Order:
        return _order(self.does)


def _order(words: str) -> Order:
    verb, *rest = words.split() or [""]
    return parse_order(verb.lower(), rest)


class PedalTable(MidiDeviceTable):
    buttons: list[ButtonTable] = Field(min_length=1, max_length=512)


class Pedal:
    """Listens until closed. A pedal that is absent or unplugged is reported and looked for again."""

    def __init__(self, table: PedalTable, inbox: Inbox) -> None:
        self.table, self._inbox = table, inbox
        self._port = MidiPort("pedal", table, "MidiIn")
        self._values: dict[int, int] = {}
        self._settled_s: dict[int, float] = {}
        self._closed = threading.Event()
        self._thread = threading.Thread(target=self._run, name="pedal", daemon=True)
        self._thread.start()

    def close(self) -> None:
        self._closed.set()
        self._thread.join(2.0)

    def _run(self) -> None:
        while True:
            self._port.keep_open(lambda: self._port.client.set_callback(lambda got, _: self._hear(got[0])))
            if self._closed.wait(0.25):
                self._port.close()
                return

    def _hear(self, packet: list[int]) -> None:
        status, number, value = [*packet, 127, 127][:3]
        kind, channel = status & 0xF0, (status & 0x0F) + 1
        if kind != CONTROLLER:
            value = 127 if value and kind != NOTE_OFF else 0
        for index, button in enumerate(self.table.buttons):
            wanted = {NOTE_ON: button.note, NOTE_OFF: button.note, CONTROLLER: button.controller}
            if number == (wanted | {PROGRAM: button.program}).get(kind) and button.channel in (None, channel):
                self._move(index, button, value)

    def _move(self, index: int, button: ButtonTable, value: int) -> None:
        before, now_s, order = self._values.get(index, 0), time.monotonic(), button.order
        self._values[index] = value
        if button.momentary and isinstance(order, Switch):
            if (value >= 64) != (before >= 64):
                submit(self._inbox, Switch(order.name, order.on == (value >= 64)))
        # Some switches send 127 at each press and nothing between, and a half-damper pedal sends a whole ramp.
        elif value >= 64 and (before < 64 or before == value == 127) and now_s >= self._settled_s.get(index, 0.0):
            self._settled_s[index] = now_s + _BOUNCE_S
            submit(self._inbox, order)
