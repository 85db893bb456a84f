"""Opening a TCP port to listen on."""

import socket

from ...streams.errors import DownbowError


def listen_tcp(bind: str, port: int) -> socket.socket:
    try:
        return socket.create_server((bind, port), family=socket.AF_INET6 if ":" in bind else socket.AF_INET)
    except (OSError, ValueError, TypeError) as error:
        why = str(getattr(error, "strerror", None) or error).partition(" (while")[0]
        raise DownbowError(
            f"Cannot listen on {bind} TCP port {port}: {why}. "
            "Close the program that has the port or choose another, and check that `bind` is this computer's address."
        ) from error
