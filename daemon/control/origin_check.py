"""Who may use a web server of ours: never another website, and another computer only with the token."""

import re
import socket
from collections.abc import Mapping

from ..config.servers import parse_ip

_HOST = re.compile(r"(?:\[([0-9a-f:.]+)\]|([\w.-]+))(?::\d{1,5})?")


def foreign(headers: Mapping[str, str], bind: str) -> str | None:
    """Why a request is, or could be, another website's. None if it is not."""
    name, own = _host_name(headers), socket.gethostname().lower()
    # A website can point its own name at this computer, and the browser then takes us for that site.
    if not (_is_fixed(name) or name in (bind.lower(), own, f"{own.partition('.')[0]}.local")):
        return "Open this by the computer's address, or as localhost."
    origin = headers.get("Origin")
    if origin is not None and origin.lower() not in (f"{x}://{headers['Host'].lower()}" for x in ("http", "https")):
        return "Another website may not use this."
    followed_link = headers.get("Sec-Fetch-Dest") == "document"
    if headers.get("Sec-Fetch-Site", "none") not in ("none", "same-origin") and not followed_link:
        return "Another website may not use this."
    return None


def is_local(headers: Mapping[str, str], peer: str, own: str) -> bool:
    """Whether a browser on this computer asks, by a name that nobody on the network can claim, and not by a proxy."""
    address = parse_ip(peer)
    here = address is not None and (address.is_loopback or address == parse_ip(own))
    return here and _is_fixed(_host_name(headers)) and not any(x in headers for x in ("Forwarded", "X-Forwarded-For"))


def _host_name(headers: Mapping[str, str]) -> str:
    host = _HOST.fullmatch(headers.get("Host", "").lower())
    return (host[1] or host[2]) if host else ""


def _is_fixed(name: str) -> bool:
    return name == "localhost" or parse_ip(name) is not None
