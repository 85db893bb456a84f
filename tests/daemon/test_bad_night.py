"""A duo's engine when a part fails, the processor is busy, a player is taught, or the operator is in a hurry."""

import json
from dataclasses import replace
from itertools import islice

import pytest
from cue_kit import cue
from rehearsal_kit import write_concert
from stage_kit import detache, downbow

from downbow.daemon.config.parts import load_parts, loaded_part, make_core
from downbow.daemon.config.show import load_show
from downbow.daemon.control.requests import Ask, submit
from downbow.daemon.cues.sheet import sheet_for
from downbow.daemon.outputs.osc import OscOutput
from downbow.daemon.runtime.engine import Change, Engine
from downbow.daemon.runtime.recording import RecordingPlan
from downbow.drivers.inbox import Inbox
from downbow.recognition.calibration import Calibration
from downbow.streams.orders import Order
from downbow.streams.samples import DepthFrame
from downbow.streams.session import open_session
from downbow.streams.session.codec import Header, PartInfo
from downbow.streams.session.writer import write_session
from downbow.streams.signals import Message

SHOW = """
[parts.first]
imu = { driver = "osc", port = 8000, preset = "ngimu" }
[parts.second]
imu = { driver = "osc", port = 8001, preset = "ngimu" }
[outputs.rig]
port = 9
"""
CUES = cue(name="bell", on="hand", to="rig", address="/bell") + cue(leave="second.detache", to="rig", address="/left")


class Duo(OscOutput):
    """Both play détaché, on a clock that the test moves. It is also the engine's one output."""

    def __init__(self, folder):
        self.now_s, self.events, self.cued, self.inbox = 0.0, [], [], Inbox()
        self.samples = [replace(x, part=part) for x in detache(12.0).imu_samples() for part in ("first", "second")]
        self.path = folder / "show.toml"
        self.path.write_text(SHOW + CUES)
        show = load_show(self.path)
        self.parts, self.plan = load_parts(show), RecordingPlan(folder)
        self.engine = Engine(self.parts, [self], lambda: self.now_s, self.inbox, self.plan)
        self.engine.rig.cues.load(sheet_for(show, self.parts), {"rig": self})
        self.engine.obey(Order("arm", True))

    def send(self, events):
        self.events += events

    def put(self, packet):
        self.cued.append(packet.partition(b"\0")[0].decode())

    def close(self):
        pass

    def queue_until(self, end_s):
        while self.samples and self.samples[0].arrival_s < end_s:
            sample = self.samples.pop(0)
            self.inbox.put(sample, (sample.part, "imu"), 10_000)
            yield sample

    def play_until(self, end_s):
        for sample in self.queue_until(end_s):
            self.now_s = max(self.now_s, sample.arrival_s)
            self.engine.step()

    def of(self, part):
        return [event.message for event in self.events if event.part == part]

    def values(self, address):
        return [event.args[0] for event in self.events if event.address == address]

    def status(self):
        replies = []
        submit(self.inbox, Ask(0, lambda _, text: replies.append(json.loads(text))))
        self.engine.step()
        return replies[0]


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
