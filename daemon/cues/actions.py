"""What a cue does to its output. An `amount` runs from 0 to 1, and the cue's `range` turns it into a value."""

from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from typing import Protocol

from ..config.cues import VALUE, WHOLE_VALUE
from ..outputs.dmx import DmxOutput
from ..outputs.midi import CONTROLLER, NOTE_OFF, NOTE_ON, MidiOutput
from ..outputs.osc import Argument, OscOutput, message
from ..outputs.output import Output
from .flashes import FlashLimit
from .lights import Mixer
from .sheet import Cue


class Action(Protocol):
    shows_state: bool
    """It is a level that can be put back at any time, and not a message that marks a moment."""
    undoes: bool
    """`end` takes back what `start` did."""

    def start(self, amount: float, now_s: float, quietly: bool) -> bool:
        """False if the flash limit forbids it. A quiet start sends no message, but its end does."""
        ...

    def follow(self, amount: float, now_s: float) -> None: ...

    def end(self, now_s: float) -> None: ...

    def clear(self) -> None:
        """End what a run that crashed may have left on."""


@dataclass(frozen=True)
class SharedState:
    """What the actions of a show share."""

    flashes: FlashLimit
    mixer: Mixer
    holders: Counter[Hashable] = field(default_factory=Counter)
    """How many cues hold each note, controller and address. The last to let go releases it."""


def make_action(cue: Cue, output: Output, shared: SharedState) -> Action:
    config = cue.config
    if isinstance(output, DmxOutput):
        return _Light(cue, output, shared.mixer)
    if isinstance(output, MidiOutput):
        return _midi(cue, output, shared)
    assert isinstance(output, OscOutput) and config.address
    address, args = config.address, config.args
    if args is None:
        args = [VALUE if config.follow or config.range else 1.0]

    def packet(values: Sequence[Argument], amount: float) -> bytes:
        value = _within(config.range or (0.0, 1.0), amount)
        return message(address, [value if x == VALUE else round(value) if x == WHOLE_VALUE else x for x in values])

    release = config.release if config.release is not None else bool(config.follow or config.length_s)
    if release is True:  # The same message with a 0 for its last number, or the bottom of the range for its value.
        last = max((at for at, x in enumerate(args) if not isinstance(x, str)), default=None)
        zeroed = [type(x)(0) if at == last else x for at, x in enumerate(args)]
        release = args if VALUE in args or WHOLE_VALUE in args else zeroed
    darkens = bool(args) and not any(args)
    ending = None if release is False else packet(release, 0.0)
    return _Message(cue, shared, (config.to, address), output.put, lambda amount: packet(args, amount), ending, darkens)


def _midi(cue: Cue, output: MidiOutput, shared: SharedState) -> Action:
    config, channel = cue.config, max(cue.config.channel, default=1) - 1
    span = config.range or ((0, 127) if config.follow else None)
    if config.note is not None:
        opening, fixed, least = bytes([NOTE_ON | channel, config.note]), config.velocity, 1
        ending = bytes([NOTE_OFF | channel, config.note, 0])
    else:
        opening, fixed, least = bytes([CONTROLLER | channel, config.controller or 0]), config.value, 0
        rest = config.release[0] if isinstance(config.release, list) else span[0] if span else 0
        ending = None if config.release is False else opening + bytes([round(rest)])

    def packet(amount: float) -> bytes:
        return opening + bytes([max(least, round(_within(span, amount))) if span else fixed])

    return _Message(cue, shared, (config.to, opening), output.put, packet, ending, darkens=not (span or fixed))


def _within(span: Sequence[float], amount: float) -> float:
    return span[0] + (span[1] - span[0]) * amount


@dataclass
class _Message:
    """An OSC message, a note or a controller, and the message that takes it back."""

    cue: Cue
    shared: SharedState
    key: Hashable
    put: Callable[[bytes], None]
    packet: Callable[[float], bytes]
    ending: bytes | None
    darkens: bool
    shows_state: bool = False
    undoes: bool = False
    _holding: bool = False
    _sent: bytes = b""

    def __post_init__(self) -> None:
        self.undoes = self.ending is not None

    def start(self, amount: float, now_s: float, quietly: bool) -> bool:
        if not quietly:
            if self.cue.lights and not self._flash(now_s):
                return False
            if self.cue.config.note is not None and self.ending and self.shared.holders[self.key]:
                self.put(self.ending)  # Some instruments count note-ons, and need as many note-offs.
            self.put(self.packet(amount))
        self._hold()
        return True

    def follow(self, amount: float, now_s: float) -> None:
        if self.cue.lights:
            amount = self.shared.flashes.limit(self.key, amount, now_s)
        if (packet := self.packet(amount)) != self._sent:
            self._sent = packet
            self.put(packet)
        self._hold()

    def end(self, now_s: float) -> None:
        self._sent = b""
        if self._holding:
            self._holding = False
            self.shared.holders[self.key] -= 1
            self.clear()
            if self.cue.lights and not self.shared.holders[self.key]:
                self.shared.flashes.limit(self.key, 0.0, now_s)

    def clear(self) -> None:
        if self.ending and not self.shared.holders[self.key]:
            self.put(self.ending)

    def _hold(self) -> None:
        if self.undoes and not self._holding:
            self._holding = True
            self.shared.holders[self.key] += 1

    def _flash(self, now_s: float) -> bool:
        """What a desk makes of a message is unknown, so each one counts as a whole flash, unless it is a 0."""
        flashes = self.shared.flashes
        # The operator's own cues come once, and to lose one would leave the desk in the wrong look.
        allowed = self.darkens or flashes.flash(self.key, now_s, force=self.cue.kind in ("panic", "scene"))
        if self.darkens or not self.undoes:
            flashes.limit(self.key, 0.0, now_s)
        return allowed


class _Light:
    shows_state = undoes = True

    def __init__(self, cue: Cue, output: DmxOutput, mixer: Mixer) -> None:
        self._config = config = cue.config
        self._mixer, self._momentary = mixer, cue.kind != "panic" and cue.length_s is not None
        levels = config.level * len(config.channel) if len(config.level) == 1 else config.level
        self._glow = mixer.glow(config.to, output, dict(zip(config.channel, levels, strict=True)))

    def start(self, amount: float, now_s: float, quietly: bool) -> bool:
        """A light that lasts comes up as soon as the limit lets it. A flash that would be late does not come."""
        if self._momentary and not self._mixer.allows(self._glow, now_s):
            return False
        self._mixer.fade(
            self._glow, _within(self._config.range or (255, 255), amount) / 255, self._config.fade_s, now_s
        )
        return True

    def follow(self, amount: float, now_s: float) -> None:
        self._mixer.fade(self._glow, _within(self._config.range or (0, 255), amount) / 255, 0.0, now_s)

    def end(self, now_s: float) -> None:
        config = self._config
        self._mixer.fade(self._glow, 0.0, config.fade_s if config.fade_out_s is None else config.fade_out_s, now_s)

    def clear(self) -> None:
        """Every frame has all the levels, so the first one does this."""
