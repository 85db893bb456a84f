import json
import socket
import subprocess
import sys
import time
from dataclasses import replace

import pytest

from downbow.cli.bench import stand_ins, timing
from downbow.cli.bench.timing import Delays, Timing, starter_show, time_show
from downbow.cli.bench.verdict import advice, in_words, verdict
from downbow.daemon.config.show import load_show
from downbow.recognition.core import Core

SHOW = """
[parts.first]
imu = {{ driver = "osc", port = {port}, preset = "ngimu" }}
[parts.piano]
camera = {{ driver = "opencv" }}
audio = {{ driver = "sounddevice" }}

[outputs.max]
port = {port}
[outputs.dimmers]
protocol = "artnet"
port = {port}
[outputs.wash]
protocol = "sacn"
port = {port}
[outputs.synth]
protocol = "midi"
device = "no such device"

[record]

[[cues]]
on = "first.down"
to = "dimmers"
channel = 1
[[cues]]
on = "first.up"
to = "synth"
note = 60
"""
QUICK = Timing(4.0, [Delays("violin", "imu", 200, 0, 0.3, 1.2, 2.0)], 0.04, 0.05, 300.0, False, None)


def bench(*arguments):
    command = [sys.executable, "-m", "downbow.cli", "bench", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=200)


@pytest.fixture
def rig():
    with socket.socket(type=socket.SOCK_DGRAM) as listener:
        listener.bind(("127.0.0.1", 0))
        listener.setblocking(False)
        yield listener


@pytest.fixture
def show(tmp_path, rig):
    (tmp_path / "show.toml").write_text(SHOW.format(port=rig.getsockname()[1]))
    return tmp_path / "show.toml"


def test_without_a_show_the_starter_is_timed_in_plain_words():
    done = bench("--seconds", 1)
    assert done.stderr == ""
    assert all(words in done.stdout for words in ("starter model", "violin armband", "violin depth", "of one core"))
    assert done.returncode == ("Too slow" in done.stdout)


def test_a_show_is_timed_part_by_part_and_its_rig_and_folder_are_left_alone(show, rig):
    done = bench(show, "--seconds", 1, "--json")
    result = json.loads(done.stdout)
    streams = [(each["part"], each["sensor"]) for each in result["delays"]]
    assert streams == [("first", "imu"), ("piano", "camera"), ("piano", "audio")]
    assert all(each["samples"] and 0 < each["median_ms"] <= each["longest_ms"] for each in result["delays"])
    assert result["recording"] and result["messages_per_s"] > 0 and done.stderr == ""
    assert result["headroom"] == pytest.approx(1 / result["engine_load"], abs=0.1)
    assert list(show.parent.iterdir()) == [show]
    with pytest.raises(BlockingIOError):
        rig.recv(999)


def test_the_shows_cues_fire_into_the_stand_ins(show, monkeypatch):
    notes = []
    monkeypatch.setattr(stand_ins._NoMidi, "put", lambda _, packet: notes.append(packet))
    time_show(load_show(show), 2.0)
    assert any(packet[1] == 60 for packet in notes)


def test_a_stand_in_for_multicast_or_broadcast_is_addressed_to_this_computer(show, monkeypatch):
    text = show.read_text().replace('"sacn"', '"sacn"\nmulticast_from = "127.0.0.1"')
    show.write_text(text.replace('"artnet"', '"artnet"\nhost = "127.255.255.255"\nbroadcast = true'))
    opened = []
    monkeypatch.setattr(stand_ins, "open_output", lambda name, table: opened.append(table))  # Nothing can be sent.
    with stand_ins.stand_ins(load_show(show)):
        assert [(table.destination, table.broadcast) for table in opened] == [("127.0.0.1", False)] * 3


def test_a_computer_that_cannot_keep_up_is_told_so(monkeypatch):
    push = Core.push
    monkeypatch.setattr(Core, "push", lambda core, item: time.sleep(0.04) or push(core, item))
    monkeypatch.setattr(timing, "WARM_UP_S", 0.5)
    result = time_show(starter_show(), 1.0)
    assert verdict(result) == "too slow"
    assert result.delays[0].median_ms > 100 and result.delays[1].dropped
    assert "dropped" in "".join(in_words(result))


@pytest.mark.parametrize(
    ("load", "delays", "expected", "remedy"),
    [
        (0.04, {}, "comfortable", ""),
        (0.04, {"p99_ms": 20.0}, "tight", "Close other programs"),
        (0.7, {}, "tight", "another computer"),
        (0.97, {}, "too slow", "another computer"),
        (0.0, {"median_ms": None, "p99_ms": None, "longest_ms": None}, "too slow", "Close other programs"),
    ],
)
def test_the_verdict_comes_with_a_remedy_that_fits_its_cause(load, delays, expected, remedy):
    result = replace(QUICK, engine_load=load, delays=[replace(QUICK.delays[0], **delays)])
    assert verdict(result) == expected
    assert remedy in advice(result) and bool(remedy) == bool(advice(result))
    assert list(in_words(result))[-1].lower().startswith(expected)


def test_a_missing_show_file_is_named_without_a_traceback(tmp_path):
    done = bench(tmp_path / "none.toml")
    assert done.returncode == 1 and "none.toml is not there" in done.stderr and "Traceback" not in done.stderr
