"""The console's web server, in its own process. It serves the page, and one WebSocket that carries all the rest."""

import asyncio
import hmac
import logging
import socket
import sys
import time
from collections import defaultdict
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path

from aiohttp import web

from ..daemon.control.origin_check import foreign, is_local
from ..drivers.throttle import Allowance
from ..streams import wire
from ..streams.launcher import Parent
from ..streams.samples import Input
from .clients import MOST_CLIENTS, Clients
from .displays import Displays

MAX_MESSAGE_BYTES = 1 << 16
# Each computer has its own share, so that one cannot lock the others out. A browser opens six for a page.
CONNECTIONS_PER_PEER, MOST_PEERS = 48, 16
_REQUEST_WITHIN_S = 15.0
_TYPES = {".html": "text/html", ".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
        "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"
    ),
    "X-Frame-Options": "DENY",
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-store",
}


class WebServer:
    def __init__(self, bind: str, token: str | None, clients: Clients) -> None:
        self._bind, self._token, self._clients = bind, token, clients
        static = Path(__file__).with_name("static")
        self._files = {f"/{x.name}": (x.read_bytes(), _TYPES[x.suffix]) for x in static.iterdir() if x.suffix in _TYPES}
        self._files["/"] = self._files["/index.html"]
        self._guesses = lru_cache(maxsize=1024)(lambda peer: Allowance(per_s=2, burst=20))
        self._admitted: set[object] = set()

    async def run(self, listener: socket.socket) -> None:
        loop, http = asyncio.get_running_loop(), web.Server(self._handle, access_log=None)
        peers: dict[str, list[socket.socket]] = defaultdict(list)
        listener.setblocking(False)
        while True:
            try:
                connection, (peer, *_) = await loop.sock_accept(listener)
                for name in list(peers):
                    peers[name] = [each for each in peers[name] if each.fileno() >= 0]
                    if not peers[name]:
                        del peers[name]
                crowded = peer not in peers and len(peers) >= MOST_PEERS and peer != connection.getsockname()[0]
                if crowded or len(peers[peer]) >= CONNECTIONS_PER_PEER:
                    connection.close()
                    continue
                peers[peer].append(connection)
                transport, _ = await loop.connect_accepted_socket(http, connection)
                loop.call_later(_REQUEST_WITHIN_S, self._drop_unless_admitted, transport)
            except OSError:  # It was reset while it waited.
                await asyncio.sleep(0.01)

    def _drop_unless_admitted(self, transport: asyncio.Transport) -> None:
        if transport not in self._admitted:
            transport.abort()

    async def _handle(self, request: web.BaseRequest) -> web.StreamResponse:
        if why := foreign(request.headers, self._bind):
            return _text(403, why)
        if request.method not in ("GET", "HEAD"):
            return _text(405, "Only GET is served.")
        if request.path in self._files:  # They are the same for everyone, and say nothing about the show.
            body, kind = self._files[request.path]
            response = web.Response(body=body, content_type=kind, charset="utf-8", headers=_HEADERS)
            response.force_close()
            return response
        if request.path not in ("/socket", "/admission"):
            return _text(404, "There is no such page.")
        if refusal := self._refusal(request):
            return _text(*refusal)
        if request.path == "/admission":  # A browser does not say why a WebSocket was refused, so the page asks here.
            return _text(200, "Come in.")
        return await self._admit(request)

    def _refusal(self, request: web.BaseRequest) -> tuple[int, str] | None:
        peer, own = request.remote or "", request.get_extra_info("sockname", [""])[0]
        if not is_local(request.headers, peer, own):
            if self._token is None:
                return 403, "This console serves only its own computer. Give [console] a `token` in the show file."
            # A page cannot set a WebSocket's headers, except for its list of protocols.
            offered = request.headers.get("Sec-WebSocket-Protocol", "").partition("token.")[2]
            given = offered or request.headers.get("Authorization", "").removeprefix("Bearer ")
            if not given:
                return 401, "This console needs its token, which is in the show file under [console]."
            if not self._guesses(peer).take(time.monotonic()):
                return 429, "Too many tries. Wait a moment."
            if not hmac.compare_digest(given.encode(errors="replace"), self._token.encode()):
                return 401, "That is not the token. It is in the show file under [console]."
        return (503, f"{MOST_CLIENTS} consoles are open already. Close one.") if self._clients.full else None

    async def _admit(self, request: web.BaseRequest) -> web.StreamResponse:
        link = web.WebSocketResponse(protocols=["downbow"], compress=False, max_msg_size=MAX_MESSAGE_BYTES)
        if not (transport := request.transport) or not link.can_prepare(request):
            return _text(400, "This is a WebSocket.")
        await link.prepare(request)
        self._admitted.add(transport)
        try:
            await self._clients.serve(link)
        finally:
            self._admitted.remove(transport)
            transport.abort()  # A polite close would wait for a console that has stalled.
        return link


def _text(status: int, text: str) -> web.Response:
    response = web.Response(status=status, text=text, headers=_HEADERS)
    response.force_close()
    return response


def _follow_daemon(parent: Parent, clients: Clients, call: Callable[..., object]) -> None:
    """Drawing happens on this thread, so that an order never waits for it."""
    displays, clearings, tensor_parts = Displays(), 0, set[str]()
    for message in parent.messages(Input):
        match message:
            case ["frame", cleared, topics, *seen]:
                if cleared != clearings:
                    topics, displays, clearings = dict.fromkeys(displays.topics) | topics, Displays(), cleared
                if "show" in topics:
                    tensor_parts = {part["name"] for part in topics["show"]["parts"] if part["tensor"]}
                topics |= displays.draw(*seen, tensor_parts=tensor_parts)
                call(clients.publish, {topic: wire.encode([topic, data]) for topic, data in topics.items()})
            case ["reply", ticket, result, error]:
                call(clients.reply, *ticket, result, error)


def run_server(parent: Parent, listener: socket.socket, bind: str, token: str | None) -> None:
    logging.getLogger("aiohttp").setLevel(logging.CRITICAL)  # It would print a traceback for every bad request.
    sys.setswitchinterval(0.001)
    loop, clients = asyncio.new_event_loop(), Clients(parent.send)
    following = loop.run_in_executor(None, _follow_daemon, parent, clients, loop.call_soon_threadsafe)
    loop.run_until_complete(asyncio.gather(following, loop.create_task(WebServer(bind, token, clients).run(listener))))
