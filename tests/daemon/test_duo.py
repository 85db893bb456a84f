"""A pianist beside the violinist: in the show file, live, recorded, replayed, checked and reported."""

import json
import re
import subprocess
import sys
from html.parser import HTMLParser

import numpy as np
import pytest
from stage_kit import Armband, Daemon, Receiver, detache, downbow

from downbow.cli.sound_check import sound_check
from downbow.cli.sound_check.camera import bow_arm_in_view, pianist_in_view
from downbow.cli.sound_check.microphone import check_microphone
from downbow.daemon.config.show import load_show
from downbow.recognition.instruments import INSTRUMENTS
from downbow.simulator import piano
from downbow.streams.errors import DownbowError
from downbow.streams.orders import Order
from downbow.streams.samples import AudioBlock, Landmarks, Tick
from downbow.streams.session import open_session, write_take
from downbow.streams.session.codec import Header, Marker, PartInfo
from downbow.streams.session.writer import write_session
from downbow.streams.signals import Message
from downbow.streams.takes import Label

PIANO = """[parts.piano]
camera = { driver = "session", path = "piano.mcap", loop = true }
audio = { driver = "session", path = "piano.mcap", loop = true }
"""


@pytest.fixture
def folder(tmp_path):
    write_take(tmp_path / "piano.mcap", piano.perform([piano.Passage("chord", 5.0, None, 2.2, 0.7)]).take())
    return tmp_path


def test_a_duo_plays_live_and_its_recording_replays_exactly(folder):
    with Receiver() as rig, Daemon(folder, rig.port, more=f"[record]\n{PIANO}") as daemon, Armband(daemon.imu_port):
        rig.wait_for("/downbow/sensor/piano/camera", 1)
        rig.wait_for("/downbow/sensor/piano/audio", 1)
        rig.wait_for("/piano/technique", "chord")
        rig.wait_for("/piano/angle/elbow")
        rig.wait_for("/violin/down")
        assert daemon.stop() == 0
    (path,) = daemon.recordings()
    session = open_session(path)
    assert [part.instrument for part in session.header.parts.values()] == ["violin", "piano"]
    assert (rig.values("/piano/technique")[-1], session.sensors("piano")) == ("rest", {"camera", "audio"})
    shown = downbow(
        "replay",
        path,
        "--events",
        folder,
        "--model",
        INSTRUMENTS["violin"].starter,
        "--model",
        INSTRUMENTS["piano"].starter,
    )
    assert "piano technique  chord" in shown
    replayed = map(json.loads, (folder / f"{path.stem}.jsonl").read_text().splitlines())
    assert [Message(each["t"], each["address"], tuple(each["args"])) for each in replayed] == list(session.events())
    downbow("report", path)
    assert "as it was recognised and sent at the time" in path.with_suffix(".html").read_text()


def test_a_model_for_the_other_instrument_is_refused(folder):
    with pytest.raises(DownbowError, match=r"is for the violin\. Choose a model for the piano"):
        downbow("replay", folder / "piano.mcap", "--model", INSTRUMENTS["violin"].starter)


def test_the_sound_check_looks_at_the_pianist_and_listens_to_the_piano(folder):

    (folder / "show.toml").write_text(PIANO)
    found = {finding.subject: finding for finding in sound_check(load_show(folder / "show.toml"), 1.0)}
    assert [found[f"piano {subject}"].verdict for subject in ("model", "in view", "level")] == ["pass"] * 3
    assert "piano calibration" not in found


def test_the_sound_check_names_an_empty_stool_a_muted_input_and_clipping():

    nobody = Landmarks("piano", 0, 0, np.full((33, 4), np.nan, "f4"), np.full((21, 3), np.nan, "f4"))
    assert pianist_in_view("piano", [nobody] * 9).verdict == bow_arm_in_view("viola", [nobody] * 9).verdict == "FAIL"
    for value, words in [(0, "nothing but silence"), (30, "gain up"), (-32768, "clipped")]:
        block = AudioBlock("piano", 0, 0, np.full(640, value, np.int16))
        assert words in next(check_microphone("piano", "piano", [block], None)).detail


@pytest.mark.parametrize(("option", "parts"), [("--piano", ["violin", "piano"]), ("--no-violin", ["piano"])])
def test_init_writes_a_pianist(tmp_path, option, parts):
    downbow("init", tmp_path, option)
    show = load_show(tmp_path / "show.toml")
    assert (list(show.parts), list(show.parts["piano"].sensors)) == (parts, ["camera", "audio"])


def test_the_base_install_runs_a_piano_session_and_names_the_extra_for_the_rest(folder):
    def without_the_extra(*arguments):
        absent = "cv2", "mediapipe", "av", "sounddevice", "pyaudio", "cv2_enumerate_cameras"
        code = f"import sys; sys.modules.update(dict.fromkeys({absent})); from downbow.cli.main import main; main()"
        return subprocess.run([sys.executable, "-c", code, *arguments], cwd=folder, capture_output=True, text=True)

    assert without_the_extra("report", "piano.mcap").returncode == 0
    (folder / "takes.csv").write_text("performer,video\nada,piano.mcap\n")
    assert '"downbow[piano]"' in without_the_extra("import", "takes.csv", "-o", "out").stderr
    devices = without_the_extra("devices").stdout
    assert (devices.count('"downbow[piano]"'), devices.count('"downbow[audio]"')) == (1, 1)


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.titles, self.words = set(), [], ""
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags |= {tag, *dict(attributes)}
        self.titles += filter(None, [dict(attributes).get("title")])

    def handle_data(self, data):
        self.words += f"{data}|"


def test_a_report_shows_what_was_sent_and_keeps_users_text_as_text(tmp_path):
    evil = '"><script src="x">é</script>'
    frame = next(piano.perform([piano.Passage("scale", 1.0)]).landmarks())
    parts = {"violin": PartInfo(evil), "piano": PartInfo("Bo", instrument="piano")}
    with write_session(tmp_path / "night.mcap", Header(parts, "recorded")) as writer:
        writer.mark(Marker(2.0, evil))
        writer.label("piano", Label(0, 1, evil))
        for entry in [
            next(iter(detache().imu_samples())),
            frame,
            Message(0.1, "/violin/articulation", (evil, 1.0)),
            Message(1.0, "/violin/down", (0.5,)),
            Message(1.0, "/piano/technique", ("scale", 1.0)),
            Message(1.0, "/piano/posture", ("balanced", 1.0)),
            Message(2.0, "/piano/angle/elbow", (104.2,)),
            Message(7.0, "/piano/posture", ("strained", 1.0)),
            Order("hold", True, 8.0),
            Message(9.0, "/piano/technique", ("rest", 1.0)),
            Message(9.0, "/piano/posture", ("rest", 1.0)),
            Tick(70.0),
        ]:
            writer.add(entry)
    downbow("report", tmp_path / "night.mcap")
    page = Page(tmp_path / "night.html")
    assert page.tags.isdisjoint(["script", "src", "href", "link", "img"])
    assert {"scale, 0:01.0 to 0:09.0", f"{evil}, 0:00.1 to 1:10.0", "on, 0:08.0 to 1:10.0"} <= set(page.titles)
    assert "no signal, 0:00.0 to 1:10.0" in page.titles
    for row in ("scale|75%|25%", "strained|0:02.0|25%", "down|1|up|0", "elbow|104°|104°|104°"):
        assert row in page.words
    assert not re.search(r"url\(|@import", page.words)


def test_a_report_replaces_only_a_report(folder):
    for _ in range(2):
        downbow("report", folder / "piano.mcap", "-o", folder / "page.html")
    assert any(title.startswith("chord, ") for title in Page(folder / "page.html").titles)
    with pytest.raises(DownbowError, match="is not a report"):
        downbow("report", folder / "piano.mcap", "-o", folder / "piano.mcap")
