"""The show file's `[oscquery]` table."""

from ipaddress import IPv4Address
from typing import Annotated

from pydantic import AfterValidator, Field, IPvAnyAddress

from ...streams.names import clean_name
from ..tables import Port, Table


def _check_name(text: str) -> str:
    # A name in mDNS is one label of 63 bytes, and a second show of the same name gets a number added.
    if not 0 < len((name := clean_name(text)).encode()) <= 56 or "." in name:
        raise ValueError("a name takes 1 to 56 letters, and no full stop")
    return name


class OscQueryTable(Table):
    port: Port = 9002
    bind: Annotated[IPvAnyAddress, Field(default=IPv4Address("127.0.0.1"))]
    name: Annotated[str, AfterValidator(_check_name)] = "Downbow"
    advertise: bool = False
    """By mDNS, on the network of `bind`."""
