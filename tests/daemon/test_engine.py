"""The engine on a clock that the test moves."""

import errno
import logging
import os
import shutil
import threading
from dataclasses import replace

import pytest
from sensor_bench import eventually
from stage_kit import detache

from downbow.daemon.config.parts import loaded_part
from downbow.daemon.runtime import recording
from downbow.daemon.runtime.engine import Engine
from downbow.daemon.runtime.recording import RecordingPlan
from downbow.daemon.system.logs import background_log
from downbow.drivers.inbox import Inbox
from downbow.recognition.calibration import Calibration
from downbow.recognition.model import load_model
from downbow.streams.orders import Order
from downbow.streams.session import open_session
from downbow.streams.session.writer import SessionWriter


class Bench:
    def __init__(self, folder):
        self.now_s, self.events, self.inbox = 0.0, [], Inbox()
        self.samples = list(detache().imu_samples())
        loaded = {"violin": loaded_part(load_model(None), Calibration(), ["imu"], "ada")}
        self.engine = Engine(loaded, [self], lambda: self.now_s, self.inbox, RecordingPlan(folder))

    def send(self, events):
        self.events += events

    def close(self):
        pass

    def play_until(self, end_s, stalled=False):
        while self.samples and self.samples[0].arrival_s < end_s:
            self.now_s = end_s if stalled else self.samples[0].arrival_s
            self.inbox.put(self.samples.pop(0))
            self.engine.step()

    def wait(self, seconds):
        for _ in range(round(seconds / 0.03)):
            self.now_s += 0.03
            self.engine.step()

    def sent(self, *addresses, after_s=-1.0):
        return [event for event in self.events if event.address in addresses and event.time_s > after_s]

    def recognised(self):
        return [event for event in self.events if event.address.startswith("/violin/")]


@pytest.fixture
def bench(tmp_path):
    return Bench(tmp_path)


@pytest.fixture(scope="module")
def undisturbed():
    bench = Bench(None)
    bench.play_until(6)
    assert len(bench.sent("/violin/down")) > 4
    return bench.recognised()


def test_starting_and_stopping_a_recording_changes_no_output(bench, undisturbed):
    for end_s, on in ((2, True), (4, False), (6, False)):
        bench.play_until(end_s)
        bench.engine.obey(Order("record", on))
    assert bench.recognised() == undisturbed
    assert bench.engine.recorder.newest.wait(30)
    inputs = list(open_session(bench.engine.recorder.newest.path).inputs())
    assert (inputs[0].time_s, inputs[-1].time_s) == pytest.approx((0, 2), abs=0.1)


def test_a_recording_begun_during_a_hold_knows_of_it(bench):
    bench.play_until(1)
    bench.engine.obey(Order("hold", True))
    bench.engine.obey(Order("record", True))
    bench.engine.close()
    assert next(open_session(bench.engine.recorder.newest.path).inputs()) == Order("hold", True, 0.0)


@pytest.mark.parametrize("fault", ["full", "nearly full", "hung"])
def test_a_bad_disk_stops_only_the_recording(bench, undisturbed, monkeypatch, caplog, fault):
    bench.engine.obey(Order("record", True))
    bench.play_until(2)
    taking = bench.engine.recorder.newest
    eventually(lambda: taking.path and taking.path.stat().st_size > 5000)
    flush, woken = SessionWriter.flush, threading.Event()

    def refuse(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    if fault == "nearly full":
        usage = shutil.disk_usage(taking.path)
        monkeypatch.setattr(shutil, "disk_usage", lambda _: usage._replace(free=1 << 20))
    elif fault == "full":
        monkeypatch.setattr(SessionWriter, "flush", refuse)
    else:
        hung = threading.Event()
        monkeypatch.setattr(recording, "MAX_BACKLOG_BYTES", 100_000)
        monkeypatch.setattr(SessionWriter, "flush", lambda writer: (hung.set(), woken.wait(), flush(writer)))
        assert hung.wait(30)
    bench.play_until(5)
    eventually(lambda: taking.failure)
    bench.play_until(6)
    woken.set()
    assert bench.recognised() == undisturbed
    assert bench.sent("/downbow/state/record")[-1].args == (0,)
    assert taking.wait(30)
    assert {"full": "No space", "nearly full": "MB free", "hung": "too slow"}[fault] in caplog.text
    assert open_session(taking.path).duration_s > 0.5


@pytest.mark.parametrize("name", ["hold", "panic"])
def test_hold_and_panic_silence_the_player_but_not_the_heartbeat(bench, name):
    bench.play_until(3)
    bench.engine.obey(Order(name, True))
    assert bench.sent("/violin/articulation")[-1].args[0] == "rest"
    bench.play_until(4.6)
    assert bench.sent("/violin/down", "/violin/up", "/violin/articulation", after_s=3) == []
    assert len(bench.sent("/downbow/heartbeat", after_s=3.1)) == 3
    bench.engine.obey(Order(name, False))
    bench.play_until(6)
    assert bench.sent("/violin/down", after_s=4.6)


def test_a_lost_sensor_is_reported_within_0_6_s_and_the_player_rests(bench):
    bench.play_until(3)
    last_s = bench.now_s
    bench.wait(0.6)
    lost = [event for event in bench.sent("/downbow/sensor/violin/imu", after_s=1) if event.args == (0,)]
    assert lost[0].time_s - last_s <= 0.6
    assert bench.sent("/violin/articulation")[-1].args[0] == "rest"


def test_what_waited_through_a_stall_is_not_sent_in_a_burst(bench):
    bench.play_until(2)
    before = len(bench.sent("/violin/down", "/violin/up")), len(bench.sent("/downbow/heartbeat"))
    bench.play_until(5, stalled=True)
    assert len(bench.sent("/violin/down", "/violin/up")) - before[0] <= 1
    assert len(bench.sent("/downbow/heartbeat")) - before[1] == 1


def test_samples_of_a_part_that_has_left_the_show_are_ignored(bench):
    bench.samples = [replace(sample, part="viola") for sample in bench.samples]
    bench.play_until(2)
    assert bench.sent("/violin/energy", "/viola/energy") == []
    assert bench.sent("/downbow/heartbeat")


def test_the_journal_gets_priorities_and_no_flood(capfd, monkeypatch):
    monkeypatch.setenv("JOURNAL_STREAM", f"{os.fstat(2).st_dev}:{os.fstat(2).st_ino}")
    with background_log():
        logging.getLogger("downbow.any").error("two\nlines")
        for count in range(5000):
            logging.getLogger("downbow.any").warning("line %d", count)
    lines = capfd.readouterr().err.splitlines()
    assert lines[:3] == ["<3>two", "<3>lines", "<4>line 0"]
    assert len(lines) < 300
