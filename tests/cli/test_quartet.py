"""Four string players with a microphone each, one of them also with an armband, through the commands and pages."""

import heapq
import json
import re
import threading
from contextlib import closing
from pathlib import Path
from urllib.request import urlopen

import pytest
from console_kit import browser_page, unused_tcp_port
from cue_kit import cue
from playwright.sync_api import expect
from stage_kit import Receiver, downbow

from downbow.cli.bench.timing import time_show
from downbow.cli.sound_check import sound_check
from downbow.cli.sound_check.files import check_cues
from downbow.console.live_console import LiveConsole
from downbow.daemon.config.show import load_show
from downbow.daemon.runtime.running_show import RunningShow
from downbow.simulator import Passage, Player, perform
from downbow.streams.errors import DownbowError
from downbow.streams.session import open_session, write_take
from downbow.streams.session.codec import Header, PartInfo, time_of
from downbow.streams.session.writer import write_session

PARTS = {
    "first": ("violin", "detache", ["imu", "audio"]),
    "second": ("violin", "ready", ["audio"]),
    "viola": ("viola", "legato", ["audio"]),
    "cello": ("cello", "pizzicato", ["audio"]),
}
CUES = (
    cue(on="first.onset", to="rig", address="/note")
    + cue(enter="cello.pizzicato", to="rig", address="/plucked")
    + cue(follow="viola.level", to="rig", address="/level")
    + cue(follow="viola.pitch", to="rig", address="/pitch")
)


@pytest.fixture(scope="module")
def takes():
    return {
        name: perform([Passage(activity, 6.0, dynamics=0.7)], Player(instrument=instrument)).take(sensors, part=name)
        for name, (instrument, activity, sensors) in PARTS.items()
    }


@pytest.fixture(scope="module")
def parts(takes, tmp_path_factory):
    folder, text = tmp_path_factory.mktemp("quartet"), ""
    for name, take in takes.items():
        write_take(path := folder / f"{name}.mcap", take)
        text += f'[parts.{name}]\ninstrument = "{take.instrument}"\n'
        text += "".join(f"{x} = {{ driver = 'session', path = '{path}', loop = true }}\n" for x in take.sensors)
    return text


def write_show(folder, text):
    (folder / "show.toml").write_text(text)
    return folder / "show.toml"


def test_the_sound_check_says_who_is_heard_and_asks_only_the_armband_for_a_calibration(parts, tmp_path):
    found = {x.subject: f"{x.verdict}: {x.detail}" for x in sound_check(load_show(write_show(tmp_path, parts)), 3)}
    assert re.fullmatch(r"pass: .*pizzicato.*, at [A-G].*\d", found["cello heard"])
    assert found["second heard"].startswith("note: no violin is heard")
    assert found["viola level"].startswith("pass")
    assert [subject for subject in found if "calibration" in subject] == ["first calibration"]


def test_a_microphone_has_nothing_to_calibrate(parts, tmp_path):
    with pytest.raises(DownbowError, match="cello has nothing to calibrate"):
        downbow("calibrate", write_show(tmp_path, parts), "--part", "cello")


def test_a_cue_on_a_bow_change_is_refused_for_a_part_that_is_only_heard(parts, tmp_path):
    show = write_show(tmp_path, f"{parts}[outputs.rig]\nport = 9\n{cue(on='viola.down', to='rig', address='/x')}")
    with pytest.raises(DownbowError, match="needs another sensor"):
        RunningShow(load_show(show))


def test_two_string_players_on_one_input_are_warned_of(tmp_path):
    quartet = (Path(__file__).parents[2] / "examples/quartet.toml").read_text().replace("channel = 4", "channel = 3")
    (warning,) = load_show(write_show(tmp_path, quartet)).warnings()
    assert warning.startswith("viola and cello have one microphone")


def test_it_is_timed(parts, tmp_path):
    delays = time_show(load_show(write_show(tmp_path, parts)), 1.0).delays
    assert [x.part for x in delays if x.sensor == "audio" and x.median_ms] == list(PARTS)


def test_a_replay_fires_the_cues_on_sound_and_the_report_shows_it(takes, parts, tmp_path):
    header = Header({name: PartInfo(instrument=instrument) for name, (instrument, *_) in PARTS.items()})
    with write_session(session := tmp_path / "quartet.mcap", header) as writer:
        for item in heapq.merge(*(take.inputs() for take in takes.values()), key=time_of):
            writer.add(item)
    with Receiver() as rig:
        show = write_show(tmp_path, f"{parts}[outputs.rig]\nport = {rig.port}\nonly = ['/cello/is']\n{CUES}")
        downbow("replay", session, "--show", show, "--rig", "--speed", "max")
    assert len(rig.values("/note")) > 5
    assert len(rig.values("/plucked")) == sum(rig.values("/cello/is/pizzicato")) > 0
    assert max(rig.values("/level")) > 0.3 and len(set(rig.values("/pitch"))) > 5
    downbow("report", session)
    report = (tmp_path / "quartet.html").read_text(encoding="utf-8")
    assert re.search(r"<span>pitch<small>C\d to C\d", report)
    assert all(x in report for x in ("<span>onset</span>", "<span>level<small>−60 to 0 dB", "</b>pizzicato</td>"))


def test_oscquery_the_console_and_the_recording_show_what_each_parts_sensors_give(parts, tmp_path):
    duo = re.sub(r"\[parts.(second|cello)]\n.*\n.*\n", "", parts)
    servers = f"[console]\nport = {unused_tcp_port()}\n[oscquery]\nport = {unused_tcp_port()}\n[record]\n"
    path, done = write_show(tmp_path, duo + servers), threading.Event()
    with closing(RunningShow(load_show(path), path=path)) as running:
        running.attach(live := LiveConsole(running))
        (engine := threading.Thread(target=running.run, args=(done.is_set,))).start()
        try:
            with browser_page(live.console.url) as page:
                first, viola = (page.locator(f'[data-part="{name}"]') for name in ("first", "viola"))
                expect(viola.locator(".note b")).to_have_text(re.compile(r"[A-G][#b]?\d"), timeout=30_000)
                expect(viola.locator(".level")).to_have_text(re.compile(r"-\d+ dB"))
                expect(viola.locator(".tools button")).to_have_text(["Teach"])
                expect(first.locator(".tools button")).to_have_text(["Calibrate", "Teach"])
                expect(viola.locator("figcaption")).to_have_text(["Pitch and notes, 5 s"])
                expect(viola).not_to_contain_text(re.compile("speed|martele"))
                expect(first).to_contain_text("speed")
            with urlopen(f"http://127.0.0.1:{running.show.oscquery.port}/viola") as reply:
                listed = json.load(reply)["CONTENTS"].keys()
            assert {"onset", "level", "pitch"} <= listed and not {"down", "speed"} & listed
        finally:
            done.set()
            engine.join()
    recorded = open_session(running.engine.recorder.newest.path)
    assert [part.instrument for part in recorded.header.parts.values()] == ["violin", "viola"]


@pytest.mark.parametrize(
    ("options", "sensors"),
    [
        ([], {"violin": ["audio"]}),
        (["--instrument", "Cello", "--camera"], {"cello": ["camera", "audio"]}),
        (["--imu", "riot"], {"violin": ["imu"]}),
        (["--imu", "myo", "--microphone"], {"violin": ["imu", "audio"]}),
        (["--camera", "--no-microphone", "--piano"], {"violin": ["camera"], "piano": ["audio"]}),
        (["--instrument", "piano"], {"piano": ["camera", "audio"]}),
    ],
)
def test_init_offers_a_microphone_first_and_a_cue_that_the_sensors_can_fire(tmp_path, options, sensors):
    downbow("init", tmp_path, *options)
    text = (tmp_path / "show.toml").read_text()
    example = re.search(r"# \[\[cues]]\n(# .*\n)+", text)[0]
    show = load_show(write_show(tmp_path, text.replace(example, example.replace("# ", ""))))
    assert {name: list(part.sensors) for name, part in show.parts.items()} == sensors
    assert (show.warnings(), check_cues(show).verdict) == ([], "pass")
