"""The real server on loopback, with a host that stands still."""

import json
import socket
import threading
from contextlib import ExitStack, closing
from http.client import HTTPConnection

import aiohttp
import numpy as np
import psutil
import pytest
from console_kit import Client, RefusedError, port_of, unused_tcp_port
from event_kit import event_at
from sensor_bench import TwoComputers, eventually

from downbow.console.clients import MOST_CLIENTS
from downbow.console.console import Console
from downbow.console.server import CONNECTIONS_PER_PEER, MAX_MESSAGE_BYTES
from downbow.console.view import View
from downbow.daemon.config.servers import ConsoleConfig
from downbow.daemon.runtime.rig import Rig
from downbow.streams.errors import DownbowError
from downbow.streams.orders import Order
from downbow.streams.samples import DepthFrame, ImuSample

TOKEN = "correct-horse-battery"
# Anyone on the network could answer to this name, so it counts as elsewhere.
BY_NAME = {"Host": f"{socket.gethostname().partition('.')[0]}.local"}
UPGRADE = {
    "Connection": "Upgrade",
    "Upgrade": "websocket",
    "Sec-WebSocket-Version": "13",
    "Sec-WebSocket-Key": "AAAAAAAAAAAAAAAAAAAAAA==",
}


def still():
    return View("replay", "take.mcap", {}, Rig([]))


class Host(Console):
    def __init__(self, port=None, **table):
        self.orders, self.go_on = [], threading.Event()
        verbs = {"echo": dict, "slow": lambda _: self.go_on.wait(60), "refuse": self.refuse, "break": lambda _: 1 / 0}
        super().__init__(ConsoleConfig(port=port or unused_tcp_port(), **table), still, verbs, order=self.orders.append)
        self.port = port_of(self.url)

    def refuse(self, args):
        raise DownbowError("Not like that.")


@pytest.fixture(scope="module")
def shared_host():
    with closing(Host(token=TOKEN)) as host:
        yield host


@pytest.fixture
def host(shared_host):
    eventually(lambda: not shared_host.watched)
    shared_host.orders.clear()
    return shared_host


def get(port, path, headers=None, method="GET"):
    with closing(HTTPConnection("127.0.0.1", port, timeout=60)) as connection:
        connection.request(method, path, headers=headers or {})
        response = connection.getresponse()
        response.text = response.read().decode() if response.status != 101 else ""
        return response


def servers():
    return {x for x in psutil.Process().children() if "downbow.console.server_launcher" in x.cmdline()}


def test_the_page_is_served_whole_from_here_and_cannot_be_framed(host):
    page = get(host.port, "/")
    policy = page.headers["Content-Security-Policy"]
    assert page.status == 200 and "default-src 'none'" in policy and "frame-ancestors 'none'" in policy
    assert "//" not in page.text and "Access-Control-Allow-Origin" not in page.headers
    assert get(host.port, "/main.js").headers["Content-Type"].startswith("text/javascript")
    assert [get(host.port, path).status for path in ("/../server.py", "/%2e%2e/table.py", "/socket")] == [404, 404, 400]
    assert get(host.port, "/", method="POST").status == 405


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "http://other.test"},
        {"Origin": "null"},
        {"Origin": "http://127.0.0.1:1"},
        {"Host": "rebound.test", "Origin": "http://rebound.test"},
        {"Host": "localhost.rebound.test"},
        {"Host": "127.0.0.1@rebound.test"},
        {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "script"},
        {"Sec-Fetch-Site": "same-site", "Sec-Fetch-Dest": "iframe"},
    ],
)
def test_another_website_gets_nothing_even_with_the_token(host, headers):
    headers = {**headers, **UPGRADE, "Authorization": f"Bearer {TOKEN}"}
    assert {get(host.port, path, headers).status for path in ("/", "/main.js", "/admission", "/socket")} == {403}


def test_its_own_page_and_a_link_to_it_are_let_in(host):
    for name in ("127.0.0.1", "localhost", "[::1]"):
        own = {"Host": f"{name}:{host.port}", "Origin": f"http://{name}:{host.port}", **UPGRADE}
        assert get(host.port, "/socket", own).status == 101
    assert get(host.port, "/", {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"}).status == 200


def test_from_elsewhere_it_takes_the_token_and_guessing_is_slowed(host):
    with Client(host.port, headers=BY_NAME, protocols=["downbow", f"token.{TOKEN}"]) as client:
        assert client.wait("show")["title"] == "take.mcap"
    for elsewhere in (BY_NAME, {"X-Forwarded-For": "192.0.2.1"}):
        assert get(host.port, "/socket", elsewhere | UPGRADE).status == 401
    guesses = [get(host.port, "/admission", BY_NAME | {"Authorization": f"Bearer é{n}"}).status for n in range(60)]
    assert guesses[0] == 401 and set(guesses) == {401, 429}
    assert get(host.port, "/admission").status == 200


def test_another_computer_is_refused_without_a_token_and_served_with_it():
    if not TwoComputers.possible():
        pytest.skip("needs network namespaces")
    serve = (
        "import sys; from downbow.console.console import Console, ConsoleConfig;"
        "[Console(ConsoleConfig(bind='0.0.0.0', port=x, token=y), None).url "
        f"for x, y in ((81, None), (82, '{TOKEN}'))];"
        "print(flush=True); sys.stdin.read()"
    )
    knock = (
        "from http.client import HTTPConnection as C\n"
        f"for port, token in ((81, ''), (81, '{TOKEN}'), (82, ''), (82, '{TOKEN}')):\n"
        f" c = C('{TwoComputers.STAGE}', port)\n"
        " c.request('GET', '/admission', headers={'Host': 'localhost', 'Authorization': token})\n"
        " print(c.getresponse().status)"
    )
    with closing(TwoComputers()) as network:
        network.start(network.STAGE, "-c", serve, stdin=-1, stdout=-1).stdout.readline()
        statuses = [network.start(x, "-c", knock, stdout=-1).stdout.read() for x in (network.LAPTOP, network.STAGE)]
    assert [each.split() for each in statuses] == [[b"403", b"403", b"401", b"200"], [b"200"] * 4]


def test_what_is_seen_is_shown_and_a_class_announced_before_anyone_watched_is_too(host):
    host.see(None, [event_at(0.0, "/violin/articulation", ("tremolo", 0.9))])
    host.publish("timeline", {"lane": np.arange(3, dtype=np.float32)})
    with Client(host.port) as client:
        assert client.wait("state")["values"]["/violin/articulation"] == ["tremolo", 0.9]
        assert client.wait("timeline")["lane"].tolist() == [0, 1, 2]
        host.see(DepthFrame("violin", 1.0, 1.0, np.full((424, 512), 2000, np.uint16)), [])
        host.see(ImuSample("violin", 1.0, 1.0, (0, 0, 1), (7, 8, 9)), [event_at(1.0, "/violin/down", (0.5,))])
        depth = client.wait("depth/violin")
        assert depth["steps"].shape == (212, 256) and int(depth["steps"][0, 0]) * depth["step_mm"] == 2000
        assert client.wait("imu/violin")["rows"].tolist() == [[0, 0, 0, 1, 7, 8, 9]]
        host.clear()
        eventually(lambda: client.topics["depth/violin"] is None and not client.topics["state"]["values"])


def test_a_stalled_console_holds_up_no_other_and_then_gets_the_newest_and_not_a_backlog(host):
    with Client(host.port) as stalled, Client(host.port) as other:
        stalled.wait("state")
        stalled.stalled = True
        for count in range(25):
            host.publish("big", {"count": count, "ballast": np.zeros(2 << 20, np.uint8)})
            other.wait("big", lambda big, count=count: big["count"] == count)
        before, stalled.stalled = stalled.frames, False
        stalled.wait("big", lambda big: big["count"] == 24)
        assert stalled.frames - before < 20
    host.publish("big", None)


def test_bad_requests_are_answered_and_panic_does_not_wait_for_a_slow_one(host):
    with Client(host.port) as client:
        assert client.ask("echo", {"a": [1, "<b>"]}) == {"a": [1, "<b>"]}
        for verb, args, why in [
            ("refuse", {}, "Not like that"),
            ("break", {}, "division"),
            ("teach", {}, "cannot be done here"),
            ("order", {"verb": "amr"}, "Did you mean 'arm'"),
            ("order", {"verb": "arm", "values": [10**400]}, "too large"),
            ("order", {"verb": "fire", "values": {}}, "values"),
        ]:
            with pytest.raises(RefusedError, match=why):
                client.ask(verb, args)
        client.send(json.dumps({"id": -1, "verb": "slow", "args": {}}))
        client.order("panic", 1)
        host.go_on.set()
    assert host.orders == [Order("panic", True)]


def test_a_late_or_flooding_order_is_left_out_but_never_a_panic(host):
    with Client(host.port) as client:
        long_ago = client.wait("time") - 10
        with pytest.raises(RefusedError, match="too late"):
            client.order("fire", "pyro", seen=long_ago)
        for _ in range(400):
            client.send(json.dumps({"id": -1, "verb": "order", "args": {"verb": "hold"}}))
        client.order("panic", 1, seen=long_ago)
    assert host.orders[-1] == Order("panic", True) and 50 < len(host.orders) < 400


@pytest.mark.parametrize("text", ["{", "[]", '{"id": 1e999}', "[" * 50_000, "x" * (MAX_MESSAGE_BYTES + 1)], ids=len)
def test_a_message_that_is_no_request_ends_only_that_connection(host, text):
    with Client(host.port) as other, Client(host.port) as client:
        client.send(text)
        eventually(lambda: client.closed)
        assert other.ask("echo") == {}


def test_consoles_and_idle_connections_are_limited_without_ending_those_that_are_open(host):
    with ExitStack() as stack:
        clients = [stack.enter_context(Client(host.port)) for _ in range(MOST_CLIENTS)]
        with pytest.raises(aiohttp.WSServerHandshakeError, match="503"), Client(host.port):
            pass
        address = "127.0.0.1", host.port
        idle = [stack.enter_context(socket.create_connection(address, 10)) for _ in range(CONNECTIONS_PER_PEER)]
        assert idle[-1].recv(1) == b""
        assert clients[0].ask("echo") == {}


def test_it_waits_for_a_busy_port_loads_no_server_until_asked_and_replaces_one_that_dies(caplog):
    before = servers()
    with socket.create_server(("127.0.0.1", 0)) as squatter:
        port = squatter.getsockname()[1]
        with closing(Console(ConsoleConfig(port=port), still, any_port=True)) as spare:
            assert spare.listening and port_of(spare.url) != port
        host = Host(port)
        assert f"Cannot listen on 127.0.0.1 TCP port {port}" in caplog.text
    with closing(host):
        eventually(lambda: host.listening)
        (first,) = servers() - before
        assert not any("numpy" in each.path for each in first.memory_maps())
        assert get(port, "/admission", BY_NAME).status == 403
        first.kill()
        eventually(lambda: "its server stopped (signal 9)" in caplog.text and host.listening)
        with Client(port) as client:
            client.wait("show")
    assert servers() == before
    socket.create_server(("127.0.0.1", port)).close()


def test_an_engine_that_stands_still_is_told_from_one_that_runs():
    port, now_s = unused_tcp_port(), [0.0]
    with (
        closing(Console(ConsoleConfig(port=port), still, clock=lambda: now_s[0])) as console,
        Client(port_of(console.url)) as client,
    ):
        assert client.wait("state")["idle_s"] == 0
        now_s[0] = 5.0
        client.wait("state", lambda state: state["idle_s"] == 5)
        console.see(ImuSample("violin", 4.9, 4.998, (0, 0, 1), (0, 0, 0)), [event_at(4.9, "/violin/energy", (0.0,))])
        client.wait("state", lambda state: state["idle_s"] == 0)
        assert client.wait("latency")["p99_ms"] == pytest.approx(2)
