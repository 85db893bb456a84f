import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from downbow import api
from downbow.api import sessions
from downbow.streams.samples import AudioBlock
from downbow.streams.session import Header, Marker, PartInfo
from downbow.streams.session.writer import write_session


def python(code, folder):
    return subprocess.run([sys.executable, "-c", code], cwd=folder, capture_output=True, text=True, check=True)


def test_the_examples_in_the_manual_run(folder, monkeypatch):
    page = (Path(__file__).parents[2] / "docs" / "python.md").read_text(encoding="utf-8")
    monkeypatch.chdir(folder)
    names = {}
    exec("\n".join(re.findall(r"```python\n(.*?)```", page, re.S)), names)
    assert names["figures"]["accuracy"]["fused"] == 1
    assert set(names["model"].accuracy) >= {"detache", "tremolo"}
    assert all(names[x] for x in ("from_sound", "from_readings", "from_session", "after_loss", "taught"))


def test_it_prints_nothing_and_loads_only_what_it_needs(folder):
    done = python(
        """
import sys
from downbow import api
assert "numpy" not in sys.modules
imu = api.load("take.mcap").imu()
assert "ai_edge_litert" not in sys.modules
assert api.recognise(imu=imu[:200]) and api.recognise("duo.mcap")
assert all(getattr(api, name) for name in dir(api))
assert not {"tensorflow", "keras", "cv2", "aiohttp", "mediapipe", "av"} & sys.modules.keys()
""",
        folder,
    )
    assert done.stdout + done.stderr == ""


def test_hiding_the_greeting_of_litert_hides_nothing_else(folder):
    done = python(
        """
import os
from downbow.streams.quiet import without_lines
with without_lines(b"hello"):
    os.write(2, b"before\\nINFO: hello\\nafter\\n")
os.write(2, b"later\\n")
""",
        folder,
    )
    assert done.stderr == "before\nafter\nlater\n"


def test_every_stream_of_a_duo_comes_as_arrays(folder, pianist):
    duo = api.load(str(folder / "duo.mcap"))
    assert duo.sensors("violin") == ["depth", "imu"]
    assert duo.imu().shape[1] == 7
    assert np.array_equal(duo.audio() * 32768, pianist.pcm)
    assert np.array_equal(duo.audio(start_s=1.01, end_s=1.51) * 32768, pianist.pcm[16160:24160])
    assert duo.depth(start_s=1, end_s=2).depth_mm.shape == (30, 106, 128)
    assert np.array_equal(duo.camera().pose, [x.pose for x in pianist.landmarks()], equal_nan=True)
    assert duo.labels("piano") == list(pianist.labels)
    assert duo.markers() == [Marker(1.0, "bar 2")]
    assert duo.events() == [api.Event(0.0, "/violin/down", (0.5,))]
    assert duo.imu(start_s=99).shape == (0, 7)


def test_what_is_absent_or_ambiguous_or_too_large_is_named(folder, monkeypatch):
    duo = api.load(folder / "duo.mcap")
    monkeypatch.setattr(sessions, "MAX_DEPTH_BYTES", 1e6)
    for ask, words in [
        (duo.labels, "labels for violin and piano. Choose"),
        (lambda: duo.imu("piano"), "has no imu. It has: audio, camera"),
        (lambda: duo.imu("violn"), "Did you mean 'violin'"),
        (duo.depth, "with start_s and end_s"),
    ]:
        with pytest.raises(api.DownbowError, match=words):
            ask()


def test_sound_keeps_its_place_after_a_dropout(tmp_path):
    with write_session(tmp_path / "a.mcap", Header({"piano": PartInfo(instrument="piano")})) as writer:
        for end_s in (0.14, 0.181, 1.0):
            writer.add(AudioBlock("piano", end_s, end_s, np.ones(640, np.int16)))
    assert np.flatnonzero(api.load(tmp_path / "a.mcap").audio()).tolist() == [*range(1600, 2880), *range(15360, 16000)]


def test_arrays_are_scored_as_their_session_is(folder, imu):
    labels = [(x.start_s + 1e9, x.end_s + 1e9, x.name) for x in api.load(folder / "take.mcap").labels()]
    imu[:, 0] += 1e9
    for figures in (api.evaluate(api.take(imu=imu, labels=labels)), api.evaluate(folder / "take.mcap")):
        assert [(x["label"], x["predicted"]) for x in figures["takes"]] == [("detache",) * 2, ("tremolo",) * 2]


@pytest.mark.parametrize(
    ("labels", "words"),
    [
        ([(50, 60, "a")], "on their clock"),
        ([(0, 5, "a"), (4, 8, "b")], "overlap"),
        (["a"], "a list of"),
        ("", "a name"),
    ],
)
def test_bad_labels_are_refused(imu, labels, words):
    with pytest.raises(api.DownbowError, match=words):
        api.take(imu=imu, labels=labels)
