"""One WebSocket client, which is streamed the addresses that it asks for."""

import asyncio
import json
from collections import deque
from contextlib import suppress

from aiohttp import web

# Further behind than this, a client is cut off, so that it never gets stale bow changes in a burst.
_MOST_BEHIND_S = 1.0


class Subscriber:
    def __init__(self, socket: web.WebSocketResponse, transport: asyncio.Transport) -> None:
        self.addresses: set[str] = set()
        self.transport, self._socket = transport, socket
        self._waiting: deque[tuple[float, bytes | str]] = deque()
        self._wake = asyncio.Event()

    def put(self, packet: bytes | str, now_s: float) -> None:
        if self._waiting and now_s - self._waiting[0][0] > _MOST_BEHIND_S:
            self.transport.abort()
        else:
            self._waiting.append((now_s, packet))
            self._wake.set()

    async def deliver(self) -> None:
        with suppress(ConnectionError):
            while await self._wake.wait():
                self._wake.clear()
                while self._waiting:
                    _, packet = self._waiting.popleft()
                    await (
                        self._socket.send_str(packet) if isinstance(packet, str) else self._socket.send_bytes(packet)
                    )


def parse_command(text: str) -> tuple[str, str]:
    """The command and its address, or two empty strings."""
    with suppress(ValueError, RecursionError):
        match json.loads(text):
            case {"COMMAND": str(command), "DATA": str(address)}:
                return command, address
    return "", ""
