"""The `[[cues]]`, `[scenes]` and `[safety]` tables, as far as each can be checked alone."""

import math
import re
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, PlainValidator, StrictInt, field_validator, model_validator

from ...streams.names import clean_name
from .base import Config, SevenBits
from .outputs import CHANNELS, FLOAT32_MAX

Kind = Literal["trigger", "enter", "leave", "threshold", "follow", "scene", "panic", "hand"]
# These stand in `args` for the value that a cue follows, or the strength or confidence with which it fired.
VALUE, WHOLE_VALUE = "$value", "$int"
_PLAYED = {"during", "min_confidence", "cooldown_s"}
_SHAPED = {"input", "range", "curve"}
_TIMED = {"length_s", "fade_s"}
_KEYS_OF: dict[Kind, set[str]] = {
    "trigger": _PLAYED | _SHAPED | _TIMED | {"min_strength"},
    "enter": _PLAYED | _SHAPED | _TIMED | {"hold_s"},
    "leave": _PLAYED | _TIMED | {"hold_s"},
    "threshold": _PLAYED | _SHAPED | _TIMED | {"hold_s", "above", "below", "hysteresis"},
    "follow": _PLAYED | _SHAPED | {"smooth_s"},
    "scene": _TIMED,
    "panic": _TIMED,
    "hand": _TIMED | {"cooldown_s"},
}


def _listed(value: Any) -> Any:
    return value if isinstance(value, list) else [value]


def _check_name(name: str) -> str:
    if not 0 < len(name := clean_name(name)) <= 64:
        raise ValueError("a name takes 1 to 64 characters")
    return name


def _check_address(address: str) -> str:
    if not re.fullmatch(r"/[!-~]{1,500}", address):
        raise ValueError("an OSC address begins with a slash, and has no spaces or accents; put values in `args`")
    return address


def _check_args(values: Any) -> Any:
    if len(values := _listed(values)) > 64:
        raise ValueError("takes at most 64 arguments")
    for value in values:
        if isinstance(value, str):
            if re.fullmatch(r"\$[A-Za-z]+", value) and value not in (VALUE, WHOLE_VALUE):
                raise ValueError(f"{value!r} is not known. Use {VALUE!r} or {WHOLE_VALUE!r}")
            fits = len(value) <= 1000
        elif isinstance(value, int):
            fits = -(2**31) <= value < 2**31
        else:
            fits = isinstance(value, float) and math.isfinite(value) and abs(value) <= FLOAT32_MAX
        if not fits:
            raise ValueError(f"takes 32-bit numbers, true, false and short texts, and not {repr(value)[:60]}")
    return values


def _check_span(values: list[float]) -> list[float]:
    if len(values) != 2 or values[0] == values[1] or max(map(abs, values)) > 1e9:
        raise ValueError("needs two different numbers, as in [0.0, 1.0]")
    return values


Name = Annotated[str, AfterValidator(_check_name)]
Seconds = Annotated[float, Field(ge=0, le=3600)]
Share = Annotated[float, Field(ge=0, le=1)]
Span = Annotated[list[float], AfterValidator(_check_span)]


class CueConfig(Config):
    name: Name | None = None
    scene: Annotated[list[Name], BeforeValidator(_listed)] = Field(default=[])

    on: str | None = None
    enter: str | None = None
    leave: str | None = None
    follow: str | None = None
    above: float | None = None
    below: float | None = None
    hysteresis: Annotated[float, Field(ge=0)] | None = None
    during: str | None = None
    min_confidence: Share = 0.0
    min_strength: Share = 0.0
    hold_s: Seconds = 0.0
    cooldown_s: Seconds = 0.0

    input: Span | None = None
    range: Span | None = None
    curve: float = Field(default=1.0, ge=0.05, le=20)
    smooth_s: Seconds = 0.0

    to: str
    length_s: Annotated[float, Field(gt=0, le=3600)] | None = None
    address: Annotated[str, AfterValidator(_check_address)] | None = None
    args: Annotated[Any, PlainValidator(_check_args)] = None
    release: Annotated[Any, PlainValidator(lambda x: x if isinstance(x, bool) else _check_args(x))] = None
    channel: Annotated[list[Annotated[StrictInt, Field(ge=1, le=CHANNELS)]], BeforeValidator(_listed)] = Field(
        default=[], min_length=1, max_length=CHANNELS
    )
    level: Annotated[list[Annotated[StrictInt, Field(ge=0, le=255)]], BeforeValidator(_listed)] = Field(
        default=[255], min_length=1
    )
    fade_s: Seconds = 0.0
    fade_out_s: Seconds | None = None
    note: SevenBits | None = None
    velocity: StrictInt = Field(default=100, ge=1, le=127)
    controller: SevenBits | None = None
    value: SevenBits = 127

    @model_validator(mode="after")
    def _has_one_trigger(self) -> Self:
        if [self.on, self.enter, self.leave, self.follow].count(None) != 3:
            raise ValueError('needs just one of `on`, `enter`, `leave` and `follow`, as in on = "violin.down"')
        if self.above is not None and self.below is not None:
            raise ValueError("takes `above` or `below`; write a cue for each")
        for key in sorted(self.model_fields_set & set().union(*_KEYS_OF.values()) - _KEYS_OF[self.kind]):
            raise ValueError(f"`{key}` does nothing in a cue with {self.key} = {self.source!r}; remove it")
        return self

    @property
    def key(self) -> str:
        """The key that says when it fires."""
        return next(key for key in ("on", "enter", "leave", "follow") if getattr(self, key) is not None)

    @property
    def source(self) -> str:
        return getattr(self, self.key)

    @property
    def kind(self) -> Kind:
        for kind in ("enter", "leave", "follow", "scene", "panic", "hand"):
            if kind == self.key or (kind in ("scene", "panic", "hand") and kind == (self.on or "").lower()):
                return kind
        return "trigger" if self.above is None and self.below is None else "threshold"


class ScenesConfig(Config):
    order: list[Name] = Field(default=[], max_length=1000)

    @field_validator("order")
    @classmethod
    def _are_distinct(cls, names: list[str]) -> list[str]:
        seen = {"next", "previous"}
        for name in names:
            if name.casefold() in seen or name.isdecimal():
                raise ValueError(f"{name!r} is there twice, or is a number, `next` or `previous`; rename it")
            seen.add(name.casefold())
        return names


class SafetyConfig(Config):
    flashes_per_s: StrictInt = Field(default=3, ge=1, le=50)
    resume_within_s: Seconds = 30.0
