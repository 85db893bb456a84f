"""A MIDI pedal, or any other MIDI controller, as the operator's switches."""

import math
import threading
import time
from collections.abc import Sequence

from ...drivers.inbox import Inbox
from ...streams.orders import Order
from ..config.pedal import ButtonConfig, PedalConfig
from ..outputs.midi import CONTROLLER, NOTE_OFF, NOTE_ON, PROGRAM
from ..outputs.midi_port import MidiPort
from .foot_switch import FULL, FootSwitch
from .requests import submit

_POLL_S, _SETTLE_POLL_S = 0.25, 0.01


def _value_in(button: ButtonConfig, packet: Sequence[int]) -> int | None:
    """How far this button is pressed, from 0 to 127, if the message is about it."""
    status, number, value = [*packet, FULL, FULL][:3]
    kind, channel = status & 0xF0, (status & 0x0F) + 1
    wanted = {NOTE_ON: button.note, NOTE_OFF: button.note, CONTROLLER: button.controller, PROGRAM: button.program}
    if number != wanted.get(kind) or button.channel not in (None, channel):
        return None
    if kind != CONTROLLER:
        value = FULL if value and kind != NOTE_OFF else 0
    return FULL - value if button.invert else value


def _orders_for(button: ButtonConfig, presses: Sequence[bool]) -> list[Order]:
    """False is a release."""
    if button.momentary:
        return [Order(button.order.verb, button.order.value == pressed) for pressed in presses]
    return [button.order for pressed in presses if pressed]


class PedalButtons:
    """MIDI messages in, orders out. It reads no clock."""

    def __init__(self, buttons: Sequence[ButtonConfig]) -> None:
        self._buttons = [(button, FootSwitch()) for button in buttons]

    @property
    def releasing(self) -> bool:
        return any(switch.releasing for _, switch in self._buttons)

    def hear(self, packet: Sequence[int], now_s: float) -> list[Order]:
        orders = self.settle(now_s)
        for button, switch in self._buttons:
            if (value := _value_in(button, packet)) is not None:
                orders += _orders_for(button, switch.move(value, now_s))
        return orders

    def settle(self, now_s: float) -> list[Order]:
        return [order for button, switch in self._buttons for order in _orders_for(button, switch.settle(now_s))]

    def unplug(self, now_s: float) -> list[Order]:
        """No release will come, so every button is let go. Only a person may end a panic or arm the show."""
        orders = []
        for index, (button, switch) in enumerate(self._buttons):
            if button.order in (Order("panic", True), Order("arm", False)) and not switch.releasing:
                self._buttons[index] = button, FootSwitch()
            else:
                orders += _orders_for(button, switch.move(0, now_s))
        return orders


class Pedal:
    """Listens until closed. A pedal that is absent or unplugged is reported and looked for again."""

    def __init__(self, config: PedalConfig, inbox: Inbox) -> None:
        self.config, self._inbox = config, inbox
        self._port, self._buttons = MidiPort("pedal", config, "MidiIn"), PedalButtons(config.buttons)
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
            self._port.keep_open(self._listen)
            if not self._port.client:
                self._let_go()
            with self._changed:
                if not self._closed:
                    self._changed.wait(_SETTLE_POLL_S if self._buttons.releasing else _POLL_S)
                self._submit(self._buttons.settle(time.monotonic()))
        self._port.close()
        self._let_go()  # After a reload, the next pedal would not know that a foot is down.
        self._submit(self._buttons.settle(math.inf))

    def _listen(self) -> None:
        self._let_go()  # A pedal can go and come back, under another port number, between two looks.
        self._port.client.set_callback(lambda got, _: self._hear(got[0]))

    def _let_go(self) -> None:
        with self._changed:
            self._submit(self._buttons.unplug(time.monotonic()))

    def _hear(self, packet: list[int]) -> None:
        """On rtmidi's thread, so that a press never waits for a look at the ports."""
        with self._changed:
            self._submit(self._buttons.hear(packet, time.monotonic()))
            self._changed.notify()

    def _submit(self, orders: list[Order]) -> None:
        for order in orders:
            submit(self._inbox, order)
