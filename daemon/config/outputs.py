"""The `[outputs.NAME]` tables, one class for each protocol."""

import re
from fnmatch import fnmatchcase
from ipaddress import IPv4Address
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, StrictInt, model_validator

from .base import Config, Port

CHANNELS = 512
"""In a DMX universe."""
FLOAT32_MAX = 3.4028234e38


def _check_host(host: str) -> str:
    if not re.fullmatch(r"[\w.-]{1,253}|[\da-fA-F]*:[\da-fA-F]*:[\w:.%]*", host):
        raise ValueError(f"{host!r} is neither an address nor a computer's name; write it without a port or a scheme")
    return host


class UdpConfig(Config):
    host: Annotated[str, AfterValidator(_check_host)] = "127.0.0.1"
    port: Port
    broadcast: bool = False

    @property
    def destination(self) -> str:
        return self.host

    @property
    def where(self) -> str:
        return f"{self.destination}:{self.port}"


def _check_pattern(pattern: str) -> str:
    if not pattern.startswith(("/", "*")):
        raise ValueError(f"an address begins with a slash, as in '/{pattern}'")
    return pattern


Patterns = list[Annotated[str, AfterValidator(_check_pattern)]]


class OscConfig(UdpConfig):
    protocol: Literal["osc"] = "osc"
    only: Patterns = Field(default=["*"])
    skip: Patterns = Field(default=[])
    strings: bool = True
    release_s: float | None = Field(default=None, ge=0, le=10)
    lights: bool = False
    """Its cues work lights, so the flash limit applies."""

    @model_validator(mode="before")
    @classmethod
    def _sends_only_cues_to_lights(cls, table: Any) -> Any:
        """Recognition messages would get round the flash limit."""
        return {"only": [], **table} if isinstance(table, dict) and table.get("lights") else table

    def passes(self, address: str) -> bool:
        return any(matches(address, pattern) for pattern in self.only) and not any(
            matches(address, pattern) for pattern in self.skip
        )


def matches(address: str, pattern: str) -> bool:
    """A pattern stands for the addresses that it matches, and for all that lie beneath them."""
    return fnmatchcase(address, pattern) or fnmatchcase(address, f"{pattern.rstrip('/')}/*")


class ArtnetConfig(UdpConfig):
    protocol: Literal["artnet"]
    port: Port = 6454
    universe: StrictInt = Field(default=0, ge=0, le=32767)


class SacnConfig(UdpConfig):
    protocol: Literal["sacn"]
    port: Port = 5568
    universe: StrictInt = Field(default=1, ge=1, le=63999)
    priority: StrictInt = Field(default=100, ge=0, le=200)
    multicast_from: IPv4Address | None = None
    """This computer's address on the lighting network. Naming it keeps the show off the venue's Wi-Fi."""

    @model_validator(mode="after")
    def _has_one_destination(self) -> Self:
        if self.multicast_from and "host" in self.model_fields_set:
            raise ValueError("takes `host` for one receiver or `multicast_from` for all; remove one of them")
        return self

    @property
    def destination(self) -> str:
        return f"239.255.{self.universe >> 8}.{self.universe & 255}" if self.multicast_from else self.host


DmxConfig = ArtnetConfig | SacnConfig


class MidiDeviceConfig(Config):
    device: str = Field(min_length=1, max_length=200)
    """The port's name, or a part of it."""
    virtual: bool = False
    """Make a port of this name for other programs to connect to."""
    jack: bool = False

    @property
    def where(self) -> str:
        return f"MIDI {self.device}"


class MidiConfig(MidiDeviceConfig):
    protocol: Literal["midi"]
    lights: bool = False
    """Its cues work lights, so the flash limit applies."""


def _with_a_protocol(table: Any) -> Any:
    if not isinstance(table, dict):
        return table
    return table | {"protocol": re.sub(r"[- ]", "", str(table.get("protocol", "osc")).lower())}


# To add a protocol, join its table to this type and list its output in outputs/registry.py.
OutputConfig = Annotated[
    OscConfig | ArtnetConfig | SacnConfig | MidiConfig,
    Field(discriminator="protocol"),
    BeforeValidator(_with_a_protocol),
]
