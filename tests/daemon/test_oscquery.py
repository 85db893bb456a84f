"""OSCQuery, through python-oscquery and as Chataigne and ossia score speak it. mDNS stays in a private network."""

import asyncio
import json
import signal
import socket
import subprocess
from contextlib import closing, contextmanager
from http.client import HTTPConnection

import aiohttp
import pytest
from event_kit import event_at
from pythonosc.osc_message import OscMessage
from pythonoscquery.osc_query_client import OSCQueryClient
from sensor_bench import TwoComputers, eventually
from stage_kit import Armband, Daemon, Receiver, downbow, packet, send
from zeroconf import ServiceInfo

from downbow.cli.record import for_recording
from downbow.daemon.config.parts import load_parts, make_core
from downbow.daemon.config.show import load_show
from downbow.daemon.control.oscquery.addresses import Method, address_space
from downbow.daemon.control.oscquery.mdns import SERVICE
from downbow.daemon.control.oscquery.server import MOST_SUBSCRIBERS, OscQuery
from downbow.daemon.cues.sheet import sheet_for
from downbow.simulator import demo_performances
from downbow.simulator.piano import demo_performances as piano_performances
from downbow.streams.errors import DownbowError

DUO = """
parts.violin.imu = { driver = "osc", preset = "ngimu" }
parts.piano = { camera.driver = "opencv", audio.driver = "sounddevice" }
outputs.rig.port = 9000
control.port = 9001
scenes.order = ["dawn", "dusk"]
cues = [{ name = "spark", on = "violin.down", to = "rig", address = "/spark" }]
"""
SENT = {"/violin/articulation": ("legato", 0.75), "/downbow/state/scene": (2,)}


def unused_tcp_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def get(port, path, **headers):
    with closing(HTTPConnection("127.0.0.1", port, timeout=30)) as link:
        link.request("GET", path, headers={name.replace("_", "-"): value for name, value in headers.items()})
        reply = link.getresponse()
        assert not reply.getheader("Access-Control-Allow-Origin")
        return json.loads(reply.read()) if reply.status == 200 else reply.status


@contextmanager
def websockets(port):
    """Yields a way to open links, and a way to run what they await."""

    async def open_session():
        return aiohttp.ClientSession()

    with asyncio.Runner() as runner:

        def wait(awaitable):
            return runner.run(asyncio.wait_for(awaitable, 30))

        session = wait(open_session())
        try:
            yield lambda **options: wait(session.ws_connect(f"http://127.0.0.1:{port}/", **options)), wait
        finally:
            wait(session.close())


def listen(address, command="LISTEN"):
    return json.dumps({"COMMAND": command, "DATA": address})


@pytest.fixture
def duo(tmp_path):
    (tmp_path / "show.toml").write_text(f"{DUO}oscquery.port = {unused_tcp_port()}")
    show = load_show(tmp_path / "show.toml")
    loaded = load_parts(show)
    return show, loaded, address_space(loaded, sheet_for(show, loaded), True)


@pytest.fixture
def server(duo):
    show, _, space = duo
    with closing(OscQuery(show.oscquery, space, show.control, SENT)) as server:
        yield server


def test_all_that_a_duo_sends_is_described_with_its_types_and_ranges(duo):
    _, loaded, space = duo
    core, sent = make_core(loaded), set()
    for take in (next(demo_performances()).take(["imu"]), next(piano_performances()).take()):
        for item in take.inputs():
            if item.time_s > 8:
                break
            for event in core.push(item):
                method = space[event.address]
                assert method.tags == "".join("s" if isinstance(value, str) else "f" for value in event.args)
                for value, allowed in zip(event.args, method.ranges, strict=True):
                    assert value in allowed["VALS"] if "VALS" in allowed else allowed["MIN"] <= value <= allowed["MAX"]
                sent.add(event.address)
    assert sent == {address for address in space if not address.startswith("/downbow/")}


def test_an_independent_client_browses_the_show(server):
    client = OSCQueryClient(ServiceInfo(SERVICE, f"x.{SERVICE}", server.config.port, parsed_addresses=["127.0.0.1"]))
    host = client.get_host_info()
    assert (host.name, host.osc_ip, host.osc_port, host.osc_transport) == ("Downbow", "127.0.0.1", 9001, "UDP")
    assert [node.full_path for node in client.query_node("/").contents] == ["/violin", "/piano", "/downbow"]
    assert client.query_node("/violin/articulation").value == ["legato", 0.75]
    assert client.query_node("/piano/posture/is/rest").value == [1.0]
    assert client.query_node("/downbow/scene").value == ["dusk"]
    assert client.query_node("/cello") is None


def test_attributes_are_answered_as_the_proposal_says(server, duo):
    port = server.config.port
    assert get(port, "/violin/speed?RANGE") == {"RANGE": [{"MIN": -1, "MAX": 1}]}
    assert get(port, "/piano/angle/neck?UNIT") == {"UNIT": ["angle.degree"]}
    assert get(port, "/downbow/fire?RANGE") == {"RANGE": [{"VALS": ["spark"]}]}
    assert get(port, "/downbow/arm?TYPE&VALUE&ACCESS") == {"TYPE": "T", "VALUE": [False], "ACCESS": 3}
    assert [get(port, path) for path in ("/downbow/fire?VALUE", "/violin?VALUE", "/violin?COLOUR")] == [204, 204, 400]
    # ossia score asks in both ways, and leaves the port out of Host.
    assert get(port, "/?HOST_INFO=1", Host="127.0.0.1") == get(port, "/violin?HOST_INFO")
    server.change(duo[2] | {"/violin/is/%D1%8F": Method("я")}, None)
    assert eventually(lambda: get(port, "/violin/is/%D1%8F?DESCRIPTION") == {"DESCRIPTION": "я"})
    assert get(port, "/violin/is/%25D1%258F?DESCRIPTION") == {"DESCRIPTION": "я"}


def test_neighbours_have_different_descriptions_since_chataigne_names_them_so(server):
    folders = [get(server.config.port, "/")]
    for folder in folders:
        nodes = folder["CONTENTS"].values()
        assert len({node["DESCRIPTION"] for node in nodes}) == len(nodes)
        folders += [node for node in nodes if "CONTENTS" in node]
    assert len(folders) > 10


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "https://example.org"},
        {"Origin": "null"},
        {"Host": "example.org"},
        {"Host": socket.gethostname() + ".local"},
        {"X_Forwarded_For": "192.0.2.1"},
        {"Sec_Fetch_Site": "cross-site"},
    ],
)
def test_another_website_can_neither_browse_nor_listen(server, headers):
    assert get(server.config.port, "/", **headers) == 403
    with websockets(server.config.port) as (connect, _), pytest.raises(aiohttp.WSServerHandshakeError, match="403"):
        connect(headers={name.replace("_", "-"): value for name, value in headers.items()})


def test_a_stalled_listener_is_cut_off_and_their_number_is_limited(server):
    with websockets(server.config.port) as (connect, wait):
        links = [connect() for _ in range(MOST_SUBSCRIBERS)]
        with pytest.raises(aiohttp.WSServerHandshakeError, match="503"):
            connect()
        wait(links[0].send_str(listen("/violin/energy")))

        def has_room():
            server.stream([event_at(0.0, "/violin/energy", (0.5,))] * 500)
            return get(server.config.port, "/", Upgrade="websocket") != 503

        eventually(has_room)


def test_a_running_show_streams_what_is_asked_for_and_is_worked_only_through_the_control_port(tmp_path):
    port = unused_tcp_port()
    with (
        Receiver() as rig,
        Daemon(tmp_path, rig.port, more=f"[oscquery]\nport = {port}") as daemon,
        Armband(daemon.imu_port),
        websockets(port) as (connect, wait),
    ):

        def hear():
            heard = OscMessage(wait(link.receive_bytes()))
            return heard.address, heard.params[0]

        rig.wait_for("/downbow/heartbeat")
        link = connect()
        for text in ("[" * 5000, '{"COMMAND": 1}', listen("/nowhere"), listen("/violin/down")):
            wait(link.send_str(text))
        address, strength = hear()
        assert address == "/violin/down" and rig.wait_for(address, strength)

        wait(link.send_bytes(packet("/downbow/arm", 1)))
        wait(link.send_str(listen("/violin/down", "IGNORE")))
        wait(link.send_str(listen("/downbow/arm")))
        eventually(lambda: hear() == ("/downbow/arm", False))
        assert hear() == ("/downbow/arm", False) and get(port, "/downbow/heartbeat")["VALUE"][0] > 0
        send(get(port, "/?HOST_INFO")["OSC_PORT"], packet("/downbow/arm", 1))
        eventually(lambda: hear() == ("/downbow/arm", True))

        daemon.show.write_text(daemon.show.read_text().replace("parts.violin", "parts.viola"))
        daemon.process.send_signal(signal.SIGHUP)
        eventually(lambda: wait(link.receive()).data == '{"COMMAND": "PATH_CHANGED", "DATA": "/"}')
        assert list(get(port, "/")["CONTENTS"]) == ["viola", "downbow"]
        assert "TCP port" in downbow("check", daemon.show, exit_code=1).partition("FAIL  oscquery")[2]
        assert daemon.stop() == 0


def test_a_busy_port_is_tried_again(duo, caplog):
    show, _, space = duo
    with socket.create_server(("127.0.0.1", show.oscquery.port)):
        server = OscQuery(show.oscquery, space, None, {})
    with closing(server), caplog.at_level("INFO"):
        assert "Cannot listen" in caplog.text
        eventually(lambda: "listening" in caplog.text)
        assert "OSC_PORT" not in get(show.oscquery.port, "/?HOST_INFO")


def test_a_take_that_is_recorded_without_rig_is_streamed_to_nobody(duo):
    show = duo[0]
    assert [for_recording(show, None, "", rig).oscquery for rig in (False, True)] == [None, show.oscquery]


def test_a_name_that_mdns_cannot_carry_is_refused(tmp_path):
    (tmp_path / "show.toml").write_text(f'{DUO}oscquery.name = "a.b"')
    with pytest.raises(DownbowError, match=r"oscquery\.name: .*no full stop"):
        load_show(tmp_path / "show.toml")


# For each line of input: the servers that mDNS has found, and the stage's name or why it would not say.
LAPTOP = """
import socket, sys, urllib.request
from pythonoscquery.osc_query_browser import OSCQueryBrowser
browser = OSCQueryBrowser()
for _ in sys.stdin:
    try:
        answer = urllib.request.urlopen(sys.argv[1], timeout=20).status
    except OSError as error:
        answer = getattr(error, "code", "closed")
    found = filter(None, browser.get_discovered_oscquery())
    print(answer, *(f"{x.get_name()}@{x.parsed_addresses()[0]}" for x in found), flush=True)
"""


def test_another_computer_needs_to_be_allowed_and_finds_the_show_only_if_it_is_advertised(tmp_path):
    if not TwoComputers.possible():
        pytest.skip("needs iproute2 and the right to make network and time namespaces")
    show, log, stage = tmp_path / "show.toml", tmp_path / "log", TwoComputers.STAGE

    def ask():
        print(file=laptop.stdin, flush=True)
        return laptop.stdout.readline().split()

    def reload(more):
        show.write_text(f'parts.violin.imu = {{ driver = "osc", preset = "ngimu" }}\n{more}')
        daemon.send_signal(signal.SIGHUP)

    with closing(TwoComputers()) as network, log.open("w") as errors:
        show.write_text('parts.violin.imu = { driver = "osc", preset = "ngimu" }\n[oscquery]')
        daemon = network.start(stage, "-m", "downbow.cli", "run", show, stderr=errors)
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        laptop = network.start(TwoComputers.LAPTOP, "-c", LAPTOP, f"http://{stage}:9002/", **pipes)
        eventually(lambda: "running" in log.read_text())
        assert ask() == ["closed"]
        reload(f'oscquery.bind = "{stage}"')
        assert eventually(lambda: (answer := ask()) != ["closed"] and answer) == ["403"]
        reload(f'oscquery.bind = "{stage}"\ncontrol.allow = ["{TwoComputers.LAPTOP}"]')
        assert eventually(lambda: (answer := ask()) != ["403"] and answer) == ["200"]
        reload('oscquery = { bind = "0.0.0.0", advertise = true, name = "Quartet" }')
        eventually(lambda: ask() == ["403", f"Quartet@{stage}"])
        daemon.terminate()
        assert daemon.wait(30) == 0
        eventually(lambda: ask() == ["closed"])
    assert "Traceback" not in log.read_text()
