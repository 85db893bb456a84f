import socket
import time

import numpy as np
import pytest
from event_kit import event_at
from pythonosc.osc_message import OscMessage
from stage_kit import Receiver

from downbow.daemon.config.outputs import OscConfig
from downbow.daemon.config.show import load_show
from downbow.daemon.outputs.health import DOWNBOW, HEARTBEAT
from downbow.daemon.outputs.osc import datagram, parse_destination
from downbow.daemon.outputs.registry import open_output
from downbow.streams.errors import DownbowError
from downbow.streams.signals import Event, Message

SHOW = """
[parts.violin]
instrument = "violin"
model = "models/ada"
imu = { driver = "osc", port = 8000, preset = "ngimu" }
depth = { driver = "kinect" }

[outputs.max]
protocol = "osc"
host = "127.0.0.1"
port = 9000

[control]
port = 9001

[console]
port = 8765

[record]
folder = "sessions"

[[cues]]
on = "violin.down"
to = "max"
address = "/spark"
"""


def load(tmp_path, text):
    (tmp_path / "show.toml").write_bytes(text.encode())
    return load_show(tmp_path / "show.toml")


def test_paths_are_relative_to_the_show(tmp_path):
    show = load(tmp_path, "\ufeff" + SHOW.replace("\n", "\r\n"))
    assert show.parts["violin"].model == tmp_path / "models/ada"
    assert (show.record.folder, show.record.start) == (tmp_path / "sessions", True)
    assert show.control.bind == "127.0.0.1"
    assert (show.console.bind, show.console.port, show.warnings()) == ("127.0.0.1", 8765, [])


@pytest.mark.parametrize(("path", "message"), [("~no-such-user/a.mcap", "no home folder"), (r"new\take", "escape")])
def test_a_sensors_path_is_checked_like_any_other(tmp_path, path, message):
    with pytest.raises(DownbowError, match=message):
        load(tmp_path, SHOW.replace('driver = "kinect"', f'driver = "session", path = "{path}"'))


def test_a_bare_show_listens_for_no_control_and_records_nothing(tmp_path):
    show = load(tmp_path, SHOW.split("[outputs")[0])
    assert (show.control, show.record.start, show.outputs) == (None, False, {})


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("port = 8000", "prot = 8000", r"parts\.violin\.imu\.prot: unknown key\. Did you mean 'port'\?$"),
        ("[outputs.max]", "[output.max]", r"output: unknown key\. Did you mean 'outputs'"),
        ("host =", "Host =", r"outputs\.max\.Host: .*Did you mean 'host'"),
        ("port = 9001", "prt = 9001", r"control\.prt: .*Did you mean 'port'"),
        ('"kinect"', '"Kinect2"', r"parts\.violin\.depth: unknown driver 'Kinect2'\. Did you mean 'kinect'"),
        ('"ngimu"', '"ngium"', r"imu\.preset: .*Did you mean 'ngimu'"),
        ("port = 9000", 'port = "9000"', r"outputs\.max\.port: needs a whole number"),
        ("port = 9000", "port = 90000", r"outputs\.max\.port: must be less than"),
        ("port = 9000", "", r"outputs\.max\.port: missing"),
        ('"127.0.0.1"', '"127.0.0.1:9000"', r"outputs\.max\.host: .*without a port"),
        ("port = 9001", "port = 8000", r"control and parts\.violin\.imu both need UDP port 8000"),
        ("parts.violin", 'parts."first violin"', "try 'first_violin'"),
        ("parts.violin", "parts.downbow", "kept for the daemon"),
        ('= "violin"', '= "piano"', "a piano takes `camera` or `audio`, and not `imu`"),
        ('"models/ada"', r'"models\name"', r"parts\.violin\.model: a backslash"),
        ('"sessions"', "“sessions”", "line 20.*straight"),
        ("\n[parts", "format = 2\nnovelty = 1\n[parts", r"format: .*upgrade Downbow\.$"),
        ("\n[parts", "a = " + "[" * 5000 + "\n[parts", "nested too deeply"),
        ("\n[parts", "a." * 200_000 + "a = 1\n[parts", "nested too deeply"),
        (SHOW, "", "parts: missing"),
    ],
    ids=lambda value: value[:24],
)
def test_a_fault_names_its_key_and_a_remedy(tmp_path, old, new, message):
    with pytest.raises(DownbowError, match=rf"show\.toml.*{message}"):
        load(tmp_path, SHOW.replace(old, new))


def test_every_number_leaves_as_a_finite_float32():
    values = (np.float32(0.5), np.int64(3), np.bool_(True), True, 2**40, float("nan"), -1e39, "détaché")
    data = datagram(Message(0.0, "/violin/x", values))
    assert b",fffffffs" in data
    assert OscMessage(data).params == [0.5, 3, 1, 1, 2**40, 0, pytest.approx(-3.4028e38, rel=1e-4), "détaché"]


EVENTS = [
    event_at(0.0, "/violin/down", (0.5,)),
    event_at(0.0, "/violin/articulation", ("legato", 0.5)),
    event_at(0.0, "/violin/is/legato", (1,)),
    event_at(0.0, "/violin/probability/legato", (0.5,)),
    Event(0.0, DOWNBOW, HEARTBEAT, (1.0,)),
]


@pytest.mark.parametrize(
    ("settings", "passed"),
    [
        ({}, [0, 1, 2, 3, 4]),
        ({"host": "localhost"}, [0, 1, 2, 3, 4]),
        ({"only": ["/violin/down", "/violin/is"]}, [0, 2]),
        ({"only": ["/violin/*"], "skip": ["/*/probability"]}, [0, 1, 2]),
        ({"strings": False}, [0, 2, 3, 4]),
    ],
)
def test_an_output_sends_what_its_filters_pass(settings, passed):
    with Receiver() as receiver:
        output = open_output("desk", OscConfig(port=receiver.port, **settings))
        output.send(EVENTS)
        output.close()
    assert [address for address, _ in receiver.messages] == [EVENTS[index].address for index in passed]


def test_a_button_is_released_after_its_time_and_never_left_pressed():
    with Receiver() as receiver:
        output = open_output("desk", OscConfig(port=receiver.port, release_s=0.02))
        output.send(EVENTS[:1])
        time.sleep(0.03)
        output.send([])
        receiver.wait_for("/violin/down", 0.0)
        output.send(EVENTS[:1])
        output.close()
    assert receiver.values("/violin/down") == [0.5, 0.0, 0.5, 0.0]


def test_a_name_that_is_slow_to_resolve_delays_no_event_and_is_found_later(monkeypatch):
    look_up, asked = socket.getaddrinfo, []

    def slow(host, port, type, flags):
        if not flags:
            asked.append(host)
            time.sleep(0.5)
        return look_up(host if flags else "127.0.0.1", port, type=type, flags=flags)

    monkeypatch.setattr(socket, "getaddrinfo", slow)
    with Receiver() as receiver:
        output, sent = open_output("desk", OscConfig(host="desk.invalid", port=receiver.port)), 0
        while not receiver.messages:
            output.send(EVENTS[:1])
            sent += 1
            time.sleep(0.005)
        output.close()
    assert asked == ["desk.invalid"]
    assert len(receiver.messages) < sent


@pytest.mark.parametrize("text", ["localhost", "127.0.0.1:", "127.0.0.1:0", "osc://127.0.0.1:9000"])
def test_a_bad_destination_says_what_is_wanted(text):
    with pytest.raises(DownbowError, match="HOST:PORT"):
        parse_destination(text)


@pytest.mark.parametrize(
    ("name", "keys", "instrument", "meant"),
    [
        ("violin", "", "piano", "violin"),
        ("Viola2", "", "piano", "viola"),
        ("cello", 'imu = { driver = "myo" }', "violin", "cello"),
        ("violin", 'imu = { driver = "myo" }', "violin", None),
        ("violin", 'instrument = "viola"', "viola", None),
        ("bassoon", "", "piano", None),
    ],
)
def test_a_part_that_is_named_for_one_instrument_and_taken_for_another_is_warned_of(
    tmp_path, name, keys, instrument, meant
):
    (tmp_path / "show.toml").write_text(f'[parts.{name}]\naudio = {{ driver = "sounddevice" }}\n{keys}\n')
    show = load_show(tmp_path / "show.toml")
    assert show.parts[name].instrument == instrument
    warning = f'parts.{name} has no `instrument`, so it is taken for a {instrument}. Add instrument = "{meant}" to it.'
    assert [note for note in show.warnings() if "instrument" in note] == ([warning] if meant else [])
