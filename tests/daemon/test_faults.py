"""A show goes on when a part, a cue, an output or the recorder fails, and says what has failed."""

import os
import threading
from dataclasses import replace
from types import SimpleNamespace

import pytest
from cue_kit import cue
from duo_kit import SHOW, Duo
from stage_kit import detache, write_show

from downbow.daemon.config.parts import make_core
from downbow.daemon.config.show import load_show
from downbow.daemon.control.requests import submit, submit_and_ask
from downbow.daemon.cues.sheet import sheet_for
from downbow.daemon.runtime.engine import Change
from downbow.daemon.system import daemon
from downbow.recognition.part import PartRecogniser
from downbow.rehearsal.readings import Rerecognised
from downbow.streams.errors import DownbowError
from downbow.streams.orders import Order
from downbow.streams.session import open_session
from downbow.streams.session.writer import SessionWriter


@pytest.fixture
def duo(tmp_path):
    return Duo(tmp_path)


def fail(*_):
    raise RuntimeError("broken")


def break_second(monkeypatch, method, when=lambda *_: True):
    works = getattr(PartRecogniser, method)

    def broken(self, *args):
        name = args[0] if method == "__init__" else self._name
        return fail() if name == "second" and when(*args) else works(self, *args)

    monkeypatch.setattr(PartRecogniser, method, broken)


def renew(duo, *names, without=""):
    parts = {name: part for name, part in duo.parts.items() if name != without}
    duo.engine.change(Change(parts, make_core({name: parts[name] for name in names}), [duo], duo.plan))


@pytest.mark.parametrize("methods", [["opening"], ["sense"], ["advance"], ["sense", "__init__"]])
def test_a_part_that_keeps_failing_stops_nobody_and_comes_back_when_it_can(duo, monkeypatch, methods):
    for method in methods:
        break_second(monkeypatch, method)
    duo.play_until(5)
    assert duo.values("/first/articulation")[-1] == "detache" and duo.values("/downbow/failed/second")[-1] == 1
    assert set(duo.values("/second/articulation")) == {"rest"}
    monkeypatch.undo()
    duo.play_until(10)
    assert duo.values("/second/articulation")[-1] == "detache" and duo.status()["troubles"] == []


def test_a_failed_part_leaves_no_probability_up(duo, monkeypatch):
    duo.play_until(4)
    assert duo.values("/second/probability/detache")[-1] > 0.5
    break_second(monkeypatch, "sense")
    duo.play_until(4.1)
    for kind in ("probability", "is"):
        assert [duo.values(f"/second/{kind}/{name}")[-1] for name in ("detache", "rest")] == [0, 1]


def test_a_new_part_that_fails_to_open_does_not_end_the_reload(duo, monkeypatch):
    duo.play_until(3)
    break_second(monkeypatch, "opening")
    renew(duo, "second")
    duo.play_until(4)
    assert duo.values("/first/articulation")[-1] == "detache" and duo.values("/downbow/failed/second")[-1] == 1


def test_the_replacement_of_a_failed_part_is_heard_at_once(duo, monkeypatch):
    duo.play_until(3)
    break_second(monkeypatch, "sense")
    duo.play_until(3.1)
    monkeypatch.undo()
    renew(duo, "second")
    duo.play_until(3.3)
    assert duo.values("/downbow/sensor/second/imu")[-1] == 1


@pytest.mark.parametrize("renewed", [[], ["first"]])
def test_a_part_that_leaves_the_show_is_left_at_rest_and_out_of_the_next_recording(duo, renewed):
    duo.engine.obey(Order("record", True))
    duo.play_until(4)
    assert duo.values("/second/energy")[-1] > 0
    renew(duo, *renewed, without="second")
    duo.play_until(5)
    duo.engine.close()
    assert (duo.values("/second/articulation")[-1], duo.values("/second/energy")[-1]) == ("rest", 0)
    assert {x.address.split("/")[1] for x in open_session(duo.engine.recorder.newest.path).events()} == {"first"}


@pytest.mark.parametrize("switch", ["hold", "panic"])
@pytest.mark.parametrize("renewed", [["second"], ["first", "second"]])
def test_a_part_that_is_renewed_in_a_hold_stays_silent_until_it_ends(duo, switch, renewed):
    duo.play_until(2)
    duo.engine.obey(Order(switch, True))
    renew(duo, *renewed)
    duo.events.clear()
    duo.play_until(5)
    assert not duo.values("/second/down") and "detache" not in duo.values("/second/articulation")
    duo.engine.obey(Order(switch, False))
    duo.play_until(8)
    assert duo.values("/second/articulation")[-1] == "detache"


def test_a_night_on_which_a_part_failed_replays_as_it_was_sent(duo, monkeypatch):
    break_second(monkeypatch, "sense", lambda sample, _: 3 < sample.time_s < 3.1)
    duo.engine.obey(Order("record", True))
    duo.play_until(6)
    duo.engine.close()
    session = open_session(duo.engine.recorder.newest.path)
    again = [x.message for moment in Rerecognised(duo.parts).moments(session, 0) for x in moment.events]
    assert duo.values("/second/articulation")[:4] == ["rest", "detache", "rest", "rest"]
    assert [x for x in again if x.time_s > 0.1] == [x for x in session.events() if x.time_s > 0.1]


def test_an_output_that_fails_keeps_nothing_from_the_others(duo):
    duo.engine.rig.outputs = [SimpleNamespace(send=fail, close=fail), duo]
    duo.engine.rig.tap = fail
    duo.play_until(3)
    assert duo.values("/first/down") and len(duo.status()["troubles"]) == 2
    duo.engine.close()
    assert duo.values("/first/articulation")[-1] == "rest"


def test_a_cue_that_fails_does_not_stop_a_panic(duo):
    cues = cue(name="bad", on="panic", to="rig", address="/bad") + cue(on="panic", to="rig", address="/dark")
    duo.path.write_text(SHOW + cues)
    put = duo.put
    duo.put = lambda packet: fail() if packet.startswith(b"/bad") else put(packet)
    duo.engine.rig.cues.load(sheet_for(load_show(duo.path), duo.parts), {"rig": duo})
    submit(duo.inbox, Order("panic", True))
    duo.play_until(0.5)
    assert duo.cued == ["/dark"] and "cue bad: It failed (RuntimeError" in duo.status()["troubles"][0]
    assert "withheld: it failed" in str(duo.engine.rig.cues.log.last()[0])


def test_an_order_that_fails_is_answered(duo, monkeypatch):
    monkeypatch.setattr(duo.engine.rig.cues, "go_to", fail)
    outcome = submit_and_ask(duo.inbox, Order("scene", "next"))
    duo.engine.step()
    with pytest.raises(DownbowError, match="broken"):
        outcome.result(0)


def test_a_slow_disk_refuses_the_operator_aloud_but_lets_a_reload_go_on_recording(duo, monkeypatch):
    woken = threading.Event()
    monkeypatch.setattr(SessionWriter, "finish", lambda _: woken.wait(30))
    duo.engine.obey(Order("record", True))
    for _ in range(3):
        renew(duo, "second")
    assert duo.engine.recorder.active
    duo.engine.obey(Order("record", False))
    with pytest.raises(DownbowError, match="still closing"):
        duo.engine.obey(Order("record", True))
    woken.set()
    duo.engine.close()


def test_a_recording_that_fails_in_any_way_says_so(duo, monkeypatch):
    monkeypatch.setattr(SessionWriter, "add", fail)
    duo.engine.obey(Order("record", True))
    assert duo.engine.recorder.newest.wait(30)
    assert "broken" in duo.engine.recorder.newest.failure


def test_a_recording_begun_while_samples_wait_holds_them_all(duo):
    duo.play_until(2)
    waiting = list(duo.queue_until(2.4))
    duo.now_s = 2.4
    submit(duo.inbox, Order("record", True))
    for _ in waiting:
        duo.engine.step()
    duo.engine.close()
    session = open_session(duo.engine.recorder.newest.path)
    assert session.count("/first/imu") + session.count("/second/imu") == len(waiting)


def test_a_stall_of_the_whole_process_is_reported_although_no_sample_waited(duo):
    duo.play_until(2)
    duo.samples = [sample for sample in duo.samples if sample.arrival_s > 3]
    duo.play_until(3.1)
    assert duo.values("/downbow/behind")[-1] == 1


def test_a_full_lane_of_pictures_does_not_make_the_armband_seem_lost(duo):
    duo.play_until(3)
    duo.events.clear()
    frame, steps = next(detache().depth_frames((53, 64))), 0
    for steps, sample in enumerate(duo.queue_until(5), 1):
        if steps % 4 == 1:
            picture = replace(frame, part="first", time_s=sample.time_s, arrival_s=sample.arrival_s)
            duo.inbox.put(picture, ("first", "depth"), 8)
    duo.now_s = 5.0
    for _ in range(steps + 8):
        duo.engine.step()
    assert set(duo.values("/downbow/sensor/first/imu")) == {1}


def test_an_engine_that_stays_behind_keeps_enough_pictures_to_know_that_the_camera_is_there(duo):
    seen = []
    duo.engine.rig.tap = lambda item, _: seen.append(item)
    frames = [replace(x, part="first") for x in detache(2.0).depth_frames((53, 64))]
    for frame in frames:
        duo.inbox.put(frame, ("first", "depth"))
    for frame in frames:
        duo.now_s = frame.arrival_s + 0.15
        duo.engine.step()
    assert 6 <= sum(item in frames for item in seen) <= 12


def test_no_child_process_can_speak_to_systemd(tmp_path, monkeypatch):
    monkeypatch.setenv("STATE_DIRECTORY", str(tmp_path))
    monkeypatch.setenv("NOTIFY_SOCKET", str(tmp_path / "notify"))
    monkeypatch.setattr(daemon, "RunningShow", fail)
    with pytest.raises(RuntimeError):
        daemon.run_show(write_show(tmp_path, 9)[0], None, None)
    assert "NOTIFY_SOCKET" not in os.environ
