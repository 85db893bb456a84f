"""A duo's engine when a part fails, the processor is busy, a player is taught, or the operator is in a hurry."""

from dataclasses import replace
from itertools import islice

import pytest
from duo_kit import Duo
from rehearsal_kit import write_concert
from stage_kit import detache, downbow

from downbow.daemon.config.parts import loaded_part, make_core
from downbow.daemon.control.requests import submit
from downbow.daemon.runtime.engine import Change
from downbow.recognition.calibration import Calibration
from downbow.streams.orders import Order
from downbow.streams.samples import DepthFrame
from downbow.streams.session import open_session
from downbow.streams.session.codec import Header, PartInfo
from downbow.streams.session.writer import write_session
from downbow.streams.signals import Message


@pytest.fixture
def duo(tmp_path):
    return Duo(tmp_path)


@pytest.fixture(scope="module")
def undisturbed(tmp_path_factory):
    duo = Duo(tmp_path_factory.mktemp("duo"))
    duo.play_until(11)
    assert duo.values("/first/articulation") == ["rest", "detache"]
    return duo.of("first")


def test_a_panic_is_obeyed_before_any_waiting_sample(duo):
    duo.play_until(3)
    waiting = list(duo.queue_until(11))
    submit(duo.inbox, Order("panic", True))
    duo.engine.step()
    assert duo.values("/first/articulation")[-1] == "rest" and duo.values("/downbow/state/panic")[-1] == 1
    assert duo.inbox.get(0) is waiting[1]


def test_a_flood_of_orders_does_not_starve_the_samples(duo):
    for _ in duo.queue_until(1):
        submit(duo.inbox, Order("hold", False))
        duo.engine.step()
    assert duo.inbox.get(0) is None


def test_a_part_that_fails_is_reported_and_restarted_alone(duo, undisturbed, caplog):
    duo.play_until(4)
    broken = next(at for at, sample in enumerate(duo.samples) if sample.part == "second")
    duo.samples[broken] = replace(duo.samples[broken], gyro_dps=None)
    duo.play_until(4.5)
    assert duo.values("/second/articulation")[-1] == "rest" and duo.values("/second/energy")[-1] == 0
    assert duo.values("/downbow/failed/second")[-1] == 1 and set(duo.values("/downbow/failed/first")) == {0}
    assert "second: Its recognition failed (TypeError" in duo.engine.rig.status()["troubles"][0]
    duo.play_until(11)
    assert duo.values("/second/articulation")[-1] == "detache" and duo.values("/downbow/failed/second")[-1] == 0
    assert (duo.of("first"), duo.cued) == (undisturbed, [])
    assert "Traceback" in caplog.text


def test_calibrating_one_player_resets_nobody_else(duo, undisturbed):
    duo.play_until(4)
    model = duo.parts["second"].part.model
    changed = {"second": loaded_part(model, Calibration(gyro_bias_dps=(1, 0, 0)), ["imu"], "")}
    duo.engine.change(Change(duo.parts | changed, make_core(changed), [duo], duo.plan))
    assert duo.values("/second/articulation")[-1] == "rest"
    duo.play_until(11)
    assert duo.values("/second/articulation")[-1] == "detache"
    assert (duo.of("first"), duo.cued) == (undisturbed, [])


def test_an_engine_that_is_behind_says_so_at_once_and_blames_no_sensor(duo, caplog):
    duo.play_until(3)
    duo.events.clear()
    waiting = list(duo.queue_until(5))
    duo.now_s = 5.0
    duo.engine.step()
    assert duo.values("/downbow/behind") == [1] and "Recognition is behind" in caplog.text
    for _ in waiting[1:]:
        duo.now_s += 0.0001
        duo.engine.step()
    assert "behind" in duo.status()["troubles"][0]
    duo.play_until(8)
    assert set(duo.values("/downbow/sensor/first/imu")) == set(duo.values("/downbow/sensor/second/imu")) == {1}
    assert duo.values("/downbow/behind")[-1] == 0 and duo.status()["troubles"] == []
    assert len(duo.values("/first/down")) >= 3


def test_an_engine_that_is_behind_keeps_only_the_newest_picture(duo):
    frames, seen = list(detache().depth_frames((53, 64)))[:6], []
    duo.engine.rig.tap = lambda item, _: seen.append(item)
    for frame in frames:
        duo.inbox.put(replace(frame, part="first"), ("first", "depth"))
    duo.now_s = 0.5
    for _ in frames:
        duo.engine.step()
    assert [item.time_s for item in seen if isinstance(item, DepthFrame)] == [frames[-1].time_s]
    assert duo.inbox.dropped["first", "depth"] == 5


def test_a_recording_begun_in_mid_phrase_knows_what_is_being_played(duo, tmp_path):
    duo.play_until(4)
    duo.engine.obey(Order("record", True))
    duo.play_until(8)
    duo.engine.close()
    path = duo.engine.recorder.newest.path
    first = next(message for message in open_session(path).events() if message.address == "/first/articulation")
    assert (first.time_s, first.args[0]) == (0, "detache")
    downbow("report", path, "-o", tmp_path / "report.html")
    assert "detache</td><td>0:04.0</td><td>100%" in (tmp_path / "report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("how", [[], ["--as-sent"]])
def test_a_cue_fired_by_hand_is_recorded_and_replayed(duo, how):
    duo.engine.obey(Order("record", True))
    duo.play_until(2)
    for order in (Order("fire", "1"), Order("arm", False), Order("fire", "bell"), Order("arm", True)):
        submit(duo.inbox, order)
    duo.play_until(3)
    duo.engine.close()
    told = downbow("replay", duo.engine.recorder.newest.path, "--show", duo.path, "--rig", "--speed", "max", *how)
    assert duo.cued == ["/bell"]
    assert [line.split()[0] for line in told.splitlines() if "cue bell  fired: by hand" in line] == [
        f"{duo.engine.rig.cues.log.last()[0].time_s:.2f}"
    ]


def test_the_report_of_an_old_recording_begun_in_mid_phrase_counts_its_opening(tmp_path):
    with write_session(tmp_path / "old.mcap", Header({"violin": PartInfo()}, "recorded")) as writer:
        for sample in detache().imu_samples():
            writer.add(sample)
            if sample.arrival_s < 4.5 <= sample.arrival_s + 0.02:
                for name, args in {"articulation": ("legato", 1.0), "is/detache": (0.0,), "is/legato": (1.0,)}.items():
                    writer.add(Message(4.5, f"/violin/{name}", args))
    downbow("report", tmp_path / "old.mcap")
    assert "detache</td><td>0:04.5</td><td>75%" in (tmp_path / "old.html").read_text(encoding="utf-8")


def test_a_stretch_trimmed_from_mid_phrase_knows_what_is_being_played(tmp_path):
    downbow("sessions", "trim", write_concert(tmp_path / "a.mcap"), "-o", tmp_path / "cut.mcap", "--start", 15)
    opening = [(x.time_s, x.address, x.args[0]) for x in islice(open_session(tmp_path / "cut.mcap").events(), 2)]
    assert opening == [(0, "/violin/articulation", "legato"), (0, "/violin/is/legato", 1)]
