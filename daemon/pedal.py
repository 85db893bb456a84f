"""A MIDI pedal, or any other MIDI controller, as the operator's switches."""

import threading
import time
from collections.abc import Sequence
from typing import Annotated, Self

from pydantic import Field, StrictInt, field_validator, model_validator

from ..drivers.inbox import Inbox
from ..streams.orders import SWITCHES, Order
from .foot_switch import FULL, FootSwitch
from .midi_port import MidiDeviceTable, MidiPort
from .orders import parse_order, submit
from .outputs.midi import CONTROLLER, NOTE_OFF, NOTE_ON, PROGRAM
from .tables import Table

SevenBits = Annotated[StrictInt, Field(ge=0, le=127)]
MidiChannel = Annotated[StrictInt, Field(ge=1, le=16)]
_POLL_S, _SETTLE_POLL_S = 0.25, 0.01


class ButtonTable(Table):
    note: SevenBits | None = None
    controller: SevenBits | None = None
    program: SevenBits | None = None
    channel: MidiChannel | None = None
    does: str
    """Words as on the command line: "panic", "arm toggle", "scene next"."""
    momentary: bool = False
    """Letting go puts the switch back."""
    invert: bool = False
    """For a pedal that is wired in reverse, and sends 0 when it is pressed."""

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
        if self.momentary and (self.program is not None or order.verb not in SWITCHES or order.value is None):
            raise ValueError('`momentary` needs a note or a controller that works a switch, as in does = "hold"')
        if self.invert and self.program is not None:
            raise ValueError("`invert` needs a note or a controller, since a program change has no release")
        return self

    @property
    def order(self) -> Order:
        return _order(self.does)

    def value_in(self, packet: Sequence[int]) -> int | None:
        """How far this button is pressed, from 0 to 127, if the message is about it."""
        status, number, value = [*packet, FULL, FULL][:3]
        kind, channel = status & 0xF0, (status & 0x0F) + 1
        wanted = {NOTE_ON: self.note, NOTE_OFF: self.note, CONTROLLER: self.controller, PROGRAM: self.program}
        if number != wanted.get(kind) or self.channel not in (None, channel):
            return None
        if kind != CONTROLLER:
            value = FULL if value and kind != NOTE_OFF else 0
        return FULL - value if self.invert else value

    def orders_for(self, presses: Sequence[bool]) -> list[Order]:
        """False is a release."""
        if self.momentary:
            return [Order(self.order.verb, self.order.value == pressed) for pressed in presses]
        return [self.order for pressed in presses if pressed]


def _order(words: str) -> Order:
    verb, *rest = words.split() or [""]
    return parse_order(verb.lower(), rest)


class PedalTable(MidiDeviceTable):
    buttons: list[ButtonTable] = Field(min_length=1, max_length=512)


class PedalButtons:
    """MIDI messages in, orders out. It reads no clock."""

    def __init__(self, buttons: Sequence[ButtonTable]) -> None:
        self._buttons = [(button, FootSwitch()) for button in buttons]

    @property
    def releasing(self) -> bool:
        return any(switch.releasing for _, switch in self._buttons)

    def hear(self, packet: Sequence[int], now_s: float) -> list[Order]:
        orders = self.settle(now_s)
        for button, switch in self._buttons:
            if (value := button.value_in(packet)) is not None:
                orders += button.orders_for(switch.move(value, now_s))
        return orders

    def settle(self, now_s: float) -> list[Order]:
        return [order for button, switch in self._buttons for order in button.orders_for(switch.settle(now_s))]


class Pedal:
    """Listens until closed. A pedal that is absent or unplugged is reported and looked for again."""

    def __init__(self, table: PedalTable, inbox: Inbox) -> None:
        self.table, self._inbox = table, inbox
        self._port, self._buttons = MidiPort("pedal", table, "MidiIn"), PedalButtons(table.buttons)
        self._changed, self._closed = threading.Condition(), False
        self._thread = threading.Thread(target=self._run, name="pedal", daemon=True)
        self._thread.start()

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify()
        self._thread.join(2.0)

    def _run(self) -> None:
        while not self._closed:
            self._port.keep_open(lambda: self._port.client.set_callback(lambda got, _: self._hear(got[0])))
            with self._changed:
                if not self._closed:
                    self._changed.wait(_SETTLE_POLL_S if self._buttons.releasing else _POLL_S)
                self._submit(self._buttons.settle(time.monotonic()))
        self._port.close()

    def _hear(self, packet: list[int]) -> None:
        """On rtmidi's thread, so that a press never waits for a look at the ports."""
        with self._changed:
            self._submit(self._buttons.hear(packet, time.monotonic()))
            self._changed.notify()

    def _submit(self, orders: list[Order]) -> None:
        for order in orders:
            submit(self._inbox, order)
