"""The `[pedal]` table."""

from typing import Annotated, Self

from pydantic import Field, StrictInt, field_validator, model_validator

from ...streams.orders import SWITCHES, Order, parse_order
from .base import Config, SevenBits
from .outputs import MidiDeviceConfig

MidiChannel = Annotated[StrictInt, Field(ge=1, le=16)]


class ButtonConfig(Config):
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


def _order(words: str) -> Order:
    verb, *rest = words.split() or [""]
    return parse_order(verb.lower(), rest)


class PedalConfig(MidiDeviceConfig):
    buttons: list[ButtonConfig] = Field(min_length=1, max_length=512)
