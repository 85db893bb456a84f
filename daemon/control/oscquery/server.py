"""The OSCQuery server. It only tells: clients send their orders to the control port, whose number it gives them.

The engine's thread calls `stream`, and everything else happens on a thread of the server's own.
"""

import asyncio
import json
import logging
import socket
import threading
from collections.abc import Sequence
from contextlib import AsyncExitStack, suppress
from ipaddress import ip_address
from typing import Any

from aiohttp import WSMsgType, web

from ....drivers.throttle import ThrottledLog
from ....streams.errors import DownbowError
from ....streams.signals import Event
from ...config.servers import ControlConfig, OscQueryConfig
from ...outputs.osc import message
from ..origin_check import foreign, is_local
from ..tcp import listen_tcp
from .addresses import READ, Space, Values, describe
from .mdns import advertised
from .subscriber import Subscriber, parse_command

log = logging.getLogger(__name__)
MOST_SUBSCRIBERS = 16
_RETRY_S = 0.5
# About a second of everything that a duo sends. With more, a stall would lie unnoticed in the system's buffer.
_SEND_BUFFER_BYTES = 16 << 10
_EXTENSIONS = ("ACCESS", "VALUE", "RANGE", "DESCRIPTION", "UNIT", "LISTEN", "PATH_CHANGED")
_ATTRIBUTES = ("FULL_PATH", "CONTENTS", "TYPE", "ACCESS", "VALUE", "RANGE", "DESCRIPTION", "UNIT")
_DIRECT_ONLY = "Connect to the computer's address or to localhost, and not by a name, a proxy or another website."
_HEADERS = {
    "Cache-Control": "no-store",
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Resource-Policy": "same-origin",
}


class OscQuery:
    """A port that is busy is reported and tried again."""

    def __init__(self, config: OscQueryConfig, space: Space, control: ControlConfig | None, values: Values) -> None:
        self.config = config
        self._space, self._control, self._values = space, control, values
        self._subscribers: set[Subscriber] = set()
        self._wanted: dict[str, list[tuple[Subscriber, str]]] = {}
        """By an event's address, who is streamed it and under which address. It is replaced, never changed."""
        self._log = ThrottledLog(log)
        self._loop, self._closed = asyncio.new_event_loop(), asyncio.Event()
        self._thread = threading.Thread(target=self._run, args=(self._open(),), name="oscquery", daemon=True)
        self._thread.start()

    def stream(self, events: Sequence[Event]) -> None:
        if self._wanted and (wanted := [event for event in events if event.address in self._wanted]):
            self._soon(self._share, wanted)

    def change(self, space: Space, control: ControlConfig | None) -> None:
        self._soon(self._change, space, control)

    def close(self) -> None:
        self._soon(self._closed.set)
        self._thread.join(2.0)

    def _soon(self, *call: Any) -> None:
        with suppress(RuntimeError):  # The loop has ended.
            self._loop.call_soon_threadsafe(*call)

    def _open(self) -> socket.socket | None:
        try:
            port = listen_tcp(str(self.config.bind), self.config.port)
        except DownbowError as error:
            self._log.log(logging.ERROR, "port", "oscquery: %s", error)
            return None
        port.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, _SEND_BUFFER_BYTES)
        log.info("oscquery: listening on %s TCP port %d", self.config.bind, self.config.port)
        return port

    def _run(self, port: socket.socket | None) -> None:
        with asyncio.Runner(loop_factory=lambda: self._loop) as runner:
            runner.run(self._serve(port))

    async def _serve(self, port: socket.socket | None) -> None:
        while port is None:
            await asyncio.sleep(_RETRY_S)
            if self._closed.is_set():
                return
            port = self._open()
        quiet = logging.Logger("oscquery requests", logging.CRITICAL)  # Anyone could fill the log with bad requests.
        runner = web.ServerRunner(web.Server(self._answer, logger=quiet, access_log=None), shutdown_timeout=0.1)
        await runner.setup()
        async with AsyncExitStack() as stack:
            stack.push_async_callback(runner.cleanup)
            await web.SockSite(runner, port).start()
            if self.config.advertise:
                try:
                    await stack.enter_async_context(advertised(self.config))
                except DownbowError as error:
                    log.error("oscquery: not advertised. %s", error)
            await self._closed.wait()
            for subscriber in self._subscribers:
                subscriber.transport.close()

    def _admits(self, transport: asyncio.BaseTransport) -> bool:
        """Clients cannot send a token, so another computer must be one that the control port obeys."""
        peer, own = transport.get_extra_info("peername")[0], transport.get_extra_info("sockname")[0]
        return peer == own or ip_address(peer).is_loopback or bool(self._control and self._control.allows(peer))

    async def _answer(self, request: web.BaseRequest) -> web.StreamResponse:
        if request.transport is None or not self._admits(request.transport):
            self._log.warning("sender", "oscquery: %s is refused. Add it to `allow` in [control].", request.remote)
            return _reply(403, text="This computer is not in the show's control.allow.")
        # With no token to tell them apart, every client is held to the console's rules for this computer.
        peer = request.remote or ""
        if foreign(request.headers, str(self.config.bind)) or not is_local(request.headers, peer, own=peer):
            self._log.warning("foreign", "oscquery: a request is refused. %s", _DIRECT_ONLY)
            return _reply(403, text=_DIRECT_ONLY)
        if request.method not in ("GET", "HEAD"):
            return _reply(405, text="This server only tells. Send orders as OSC to the control port.")
        if request.headers.get("Upgrade", "").lower() == "websocket":
            return await self._listen(request, request.transport)
        if "HOST_INFO" in request.query:
            return _json(self._host_info())
        # A class in another script has percent signs in its very address, which some clients encode again.
        paths = request.rel_url.raw_path, request.path
        node = next(filter(None, (describe(self._space, self._values, path) for path in paths)), None)
        if node is None:
            return _reply(404, text="The show has no such address.")
        if not request.query:
            return _json(node)
        if not all(name in _ATTRIBUTES for name in request.query):
            return _reply(400, text=f"Ask for HOST_INFO, or one of {', '.join(_ATTRIBUTES)}.")
        if "VALUE" in request.query and not node["ACCESS"] & READ:
            return _reply(204)
        return _json({name: node[name] for name in request.query if name in node})

    def _host_info(self) -> dict[str, Any]:
        info: dict[str, Any] = {"NAME": self.config.name, "EXTENSIONS": dict.fromkeys(_EXTENSIONS, True)}
        if self._control:
            info |= {"OSC_PORT": self._control.port, "OSC_TRANSPORT": "UDP"}
            if self._control.bind not in (str(self.config.bind), "0.0.0.0", "::"):
                info["OSC_IP"] = self._control.bind
        return info

    async def _listen(self, request: web.BaseRequest, transport: asyncio.Transport) -> web.StreamResponse:
        if len(self._subscribers) >= MOST_SUBSCRIBERS:
            return _reply(503, text=f"{MOST_SUBSCRIBERS} clients are listening already.")
        link = web.WebSocketResponse(compress=False, max_msg_size=64 << 10, writer_limit=1024)
        await link.prepare(request)
        transport.set_write_buffer_limits(0)
        self._subscribers.add(subscriber := Subscriber(link, transport))
        delivery = asyncio.create_task(subscriber.deliver())
        try:
            async for received in link:
                if received.type == WSMsgType.BINARY:
                    self._log.warning("order", "oscquery: OSC over the WebSocket is ignored; use the control port")
                elif received.type == WSMsgType.TEXT:
                    self._obey(subscriber, *parse_command(received.data))
        finally:
            delivery.cancel()
            self._subscribers.discard(subscriber)
            self._route()
        return link

    def _obey(self, subscriber: Subscriber, command: str, address: str) -> None:
        if command in ("LISTEN", "IGNORE") and address in self._space:
            (subscriber.addresses.add if command == "LISTEN" else subscriber.addresses.discard)(address)
            self._route()

    def _route(self) -> None:
        wanted: dict[str, list[tuple[Subscriber, str]]] = {}
        for subscriber in self._subscribers:
            for address in subscriber.addresses & self._space.keys():
                wanted.setdefault(self._space[address].shows or address, []).append((subscriber, address))
        self._wanted = wanted

    def _share(self, events: Sequence[Event]) -> None:
        now_s = self._loop.time()
        for event in events:
            for subscriber, address in self._wanted.get(event.address, ()):
                subscriber.put(message(address, self._space[address].value(event.args)), now_s)

    def _change(self, space: Space, control: ControlConfig | None) -> None:
        changed, self._space, self._control = space != self._space, space, control
        self._route()
        for subscriber in self._subscribers:
            if not self._admits(subscriber.transport):
                subscriber.transport.abort()
            elif changed:
                subscriber.put(json.dumps({"COMMAND": "PATH_CHANGED", "DATA": "/"}), self._loop.time())


def _reply(status: int, text: str | None = None) -> web.Response:
    return web.Response(status=status, text=text, headers=_HEADERS)


def _json(content: dict[str, Any]) -> web.Response:
    return web.json_response(content, headers=_HEADERS)
