"""The open consoles. Each gets the newest of every topic, and no more until it has said that it has them.

So a slow one sees fewer frames and never old ones, and a stalled one costs nothing.
"""

import asyncio
import itertools
import json
import time
from collections import deque
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

from aiohttp import WSMsgType, web

from ..drivers.throttle import Allowance
from ..streams import wire

MOST_CLIENTS = 16
SILENT_S = 20.0
# An order that was stuck in the network for this long would land on the wrong moment.
LATE_S = 3.0
_ASKS_PER_S, _ASKS_AT_ONCE = 30, 100
_MESSAGES_PER_S, _MESSAGES_AT_ONCE = 200, 1000
_PANICS = ({"verb": "panic"}, {"verb": "panic", "values": []}, {"verb": "panic", "values": [1]})


class _Client:
    def __init__(self, topics: Mapping[str, bytes]) -> None:
        self.unsent = set(topics)
        self.replies: deque[bytes] = deque(maxlen=_ASKS_AT_ONCE)
        self.news, self.ready = asyncio.Event(), asyncio.Event()
        self.asks = Allowance(_ASKS_PER_S, _ASKS_AT_ONCE)
        self.messages = Allowance(_MESSAGES_PER_S, _MESSAGES_AT_ONCE)


class Clients:
    """Everything here runs on the event loop."""

    def __init__(self, tell_host: Callable[..., None]) -> None:
        self._tell_host, self._numbers = tell_host, itertools.count()
        self._clients: dict[int, _Client] = {}
        self._topics: dict[str, bytes] = {}

    @property
    def full(self) -> bool:
        return len(self._clients) >= MOST_CLIENTS

    def publish(self, topics: Mapping[str, bytes]) -> None:
        self._topics |= topics
        for client in self._clients.values():
            client.unsent |= topics.keys()
            client.news.set()

    def reply(self, number: int, request: int, result: Any, error: str | None) -> None:
        if client := self._clients.get(number):
            client.replies.append(wire.encode(["reply", {"id": request, "result": result, "error": error}]))
            client.news.set()

    async def serve(self, socket: web.WebSocketResponse) -> None:
        """Until the console closes, floods or falls silent."""
        if not self._clients:
            self._topics = {}  # They date from when the last one closed.
            self._tell_host("watched", True)
        number = next(self._numbers)
        client = self._clients[number] = _Client(self._topics)
        sender = asyncio.create_task(self._send(client, socket))
        try:
            with suppress(TimeoutError):
                while (message := await socket.receive(SILENT_S)).type == WSMsgType.TEXT:
                    if not client.messages.take(time.monotonic()):
                        break
                    if message.data == "more":
                        client.ready.set()
                    elif not self._ask(number, message.data):
                        break
        finally:
            sender.cancel()
            del self._clients[number]
            if not self._clients:
                self._tell_host("watched", False)

    async def _send(self, client: _Client, socket: web.WebSocketResponse) -> None:
        with suppress(ConnectionError):
            while await client.news.wait():
                client.news.clear()
                client.ready.clear()
                news = [data for topic, data in self._topics.items() if topic in client.unsent]
                frame = b"".join([wire.encode(["time", time.monotonic()]), *news, *client.replies])
                client.unsent.clear()
                client.replies.clear()
                await socket.send_bytes(frame)
                await client.ready.wait()

    def _ask(self, number: int, text: str) -> bool:
        """Whether it was a request at all."""
        now_s = time.monotonic()
        try:
            ask = json.loads(text)
            request, verb, args = int(ask["id"]), str(ask["verb"]), dict(ask["args"])
            late, passed_on = now_s - float(ask.get("seen", now_s)) > LATE_S, json.dumps(args)
        except (ValueError, KeyError, TypeError, OverflowError, RecursionError):
            return False
        panic = verb == "order" and args in _PANICS
        if not panic and not self._clients[number].asks.take(now_s):
            self.reply(number, request, None, "That is faster than any hand, so it was left out.")
        elif not panic and late and verb == "order":
            self.reply(number, request, None, "That arrived too late, so it was not obeyed. Check the network.")
        else:
            self._tell_host("ask", [number, request], verb, passed_on)
        return True
