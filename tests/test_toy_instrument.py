"""A new instrument and its front end, each one file and one registration, reach every place that shows a signal."""

import json
import threading
from contextlib import closing
from urllib.request import urlopen

import numpy as np
import pytest
from console_kit import browser_page, unused_tcp_port
from cue_kit import cue
from playwright.sync_api import expect
from sensor_bench import eventually
from stage_kit import Receiver, downbow
from toy_instrument import DRUM

from downbow.console.live_console import LiveConsole
from downbow.daemon.config.show import load_show
from downbow.daemon.runtime.running_show import RunningShow
from downbow.recognition.instruments import INSTRUMENTS
from downbow.streams.orders import Order
from downbow.streams.samples import AudioBlock
from downbow.streams.session import write_take
from downbow.streams.takes import Take

CUES = (
    cue(on="kit.hit", to="rig", address="/flash")
    + cue(enter="kit.dynamic.loud", to="rig", address="/storm")
    + cue(follow="kit.loudness", to="rig", address="/dimmer")
)


def drumming():
    """Loud for two seconds and silent for one."""
    for count in range(1, 76):
        pcm = np.full(640, 16384 if count <= 50 else 0, np.int16)
        yield AudioBlock("kit", 0.04 * count, 0.04 * count, pcm)


@pytest.fixture
def show(tmp_path, monkeypatch):
    monkeypatch.setitem(INSTRUMENTS, "drum", DRUM)
    write_take(tmp_path / "drum.mcap", Take("drum", "", "kit", frozenset({"audio"}), (), drumming, instrument="drum"))
    with Receiver() as rig:
        (tmp_path / "show.toml").write_text(
            '[parts.kit]\ninstrument = "drum"\naudio = { driver = "session", path = "drum.mcap", loop = true }\n'
            f"[outputs.rig]\nport = {rig.port}\n[console]\nport = {unused_tcp_port()}\n"
            f"[oscquery]\nport = {unused_tcp_port()}\n[record]\n{CUES}"
        )
        yield tmp_path / "show.toml", rig


def test_its_signals_reach_osc_cues_oscquery_the_console_and_the_report(show, tmp_path):
    (path, rig), done = show, threading.Event()
    with closing(RunningShow(load_show(path), path=path)) as running:
        running.attach(live := LiveConsole(running))
        running.engine.obey(Order("arm", True))
        (engine := threading.Thread(target=running.run, args=(done.is_set,))).start()
        try:
            for address, value in {"/kit/hit": 0.5, "/kit/loudness": 0.5, "/kit/dynamic": "loud"}.items():
                rig.wait_for(address, value)
            eventually(lambda: rig.values("/flash") and rig.values("/storm") and 0.5 in rig.values("/dimmer"))

            with urlopen(f"http://127.0.0.1:{running.show.oscquery.port}/kit") as reply:
                listed = json.load(reply)["CONTENTS"]
            assert (listed["hit"]["DESCRIPTION"], listed["loudness"]["RANGE"]) == ("Hit", [{"MIN": 0, "MAX": 1}])
            assert list(listed["dynamic"]["CONTENTS"]["is"]["CONTENTS"]) == ["soft", "loud", "rest"]

            with browser_page(live.console.url) as page:
                card = page.locator('[data-part="kit"]')
                expect(card.locator(".facet h3")).to_have_text("dynamicloud")
                expect(card.locator(".readings")).to_have_text("hit 0.50loudness 0.50")
        finally:
            done.set()
            engine.join()

    recording = running.engine.recorder.newest.path
    for how in ([], ["--again"]):
        downbow("report", recording, "-o", tmp_path / "report.html", *how)
        report = (tmp_path / "report.html").read_text(encoding="utf-8")
        assert all(
            x in report for x in ("<span>dynamic</span>", "<span>hit</span>", "<span>loudness<", "</b>loud</td>")
        )
