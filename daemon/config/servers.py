"""The tables of the ports that a show listens on: `[console]`, `[control]` and `[oscquery]`."""

import re
from ipaddress import IPv4Address, IPv6Address, ip_address
from typing import Annotated

from pydantic import AfterValidator, Field, IPvAnyAddress, IPvAnyNetwork

from ...streams.names import clean_name
from .base import Config, Port

MAKE_TOKEN = 'python -c "import secrets; print(secrets.token_urlsafe(16))"'


def _check_token(token: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9_-]{12,128}", token):
        raise ValueError(f"takes 12 to 128 letters, digits, '-' and '_'. To make one, run: {MAKE_TOKEN}")
    return token


class ConsoleConfig(Config):
    port: Port = 8765
    bind: str = Field(default="127.0.0.1", min_length=1)
    # Left out of dumps, because a show's settings are stored in its recordings, which get passed around.
    token: Annotated[str, AfterValidator(_check_token)] | None = Field(default=None, exclude=True, repr=False)


def parse_ip(text: str) -> IPv4Address | IPv6Address | None:
    try:
        address = ip_address(text.partition("%")[0])
    except ValueError:
        return None
    return (isinstance(address, IPv6Address) and address.ipv4_mapped) or address


class ControlConfig(Config):
    port: Port = 9001
    bind: str = Field("127.0.0.1", min_length=1)
    allow: list[IPvAnyNetwork] = Field(default=[], max_length=256)
    """The other computers that are obeyed."""

    def allows(self, host: str) -> bool:
        sender = parse_ip(host)
        return sender is not None and (sender.is_loopback or host == self.bind or any(sender in x for x in self.allow))


def _check_name(text: str) -> str:
    # A name in mDNS is one label of 63 bytes, and a second show of the same name gets a number added.
    if not 0 < len((name := clean_name(text)).encode()) <= 56 or "." in name:
        raise ValueError("a name takes 1 to 56 letters, and no full stop")
    return name


class OscQueryConfig(Config):
    port: Port = 9002
    bind: Annotated[IPvAnyAddress, Field(default=IPv4Address("127.0.0.1"))]
    name: Annotated[str, AfterValidator(_check_name)] = "Downbow"
    advertise: bool = False
    """By mDNS, on the network of `bind`."""
