import json
import math
from contextlib import closing, contextmanager

import pytest
from event_kit import event_at
from hypothesis import given, settings
from hypothesis import strategies as st
from pythonosc.osc_message import OscMessage
from rehearsal_kit import write_concert
from sensor_bench import unused_udp_port
from stage_kit import Receiver, downbow, write_show

from downbow.daemon.config.show import load_show
from downbow.daemon.outputs.announced import Announced
from downbow.daemon.outputs.osc import OscOutput
from downbow.daemon.outputs.registry import open_output
from downbow.drivers.inbox import Inbox
from downbow.rehearsal.marking import Marking
from downbow.rehearsal.model_choice import ModelChoice, parts_for
from downbow.rehearsal.readings import AsSent, Rerecognised
from downbow.rehearsal.replay_outputs import ReplayOutputs
from downbow.rehearsal.transport import Excerpt, Transport
from downbow.streams.errors import DownbowError
from downbow.streams.orders import Order
from downbow.streams.session import open_session
from downbow.streams.session.codec import Marker
from downbow.streams.signals import Message

CUES = """
[scenes]
order = ["calm", "storm"]
[safety]
flashes_per_s = 50
[outputs.dmx]
protocol = "artnet"
port = %d
[[cues]]
enter = "violin.legato"
to = "dmx"
channel = 1
fade_out_s = 30
[[cues]]
on = "scene"
scene = "storm"
to = "dmx"
channel = 2
[[cues]]
enter = "violin.detache"
to = "rig"
address = "/note"
release = true
[[cues]]
leave = "violin.legato"
to = "rig"
address = "/left"
[[cues]]
on = "violin.down"
to = "rig"
address = "/rare"
cooldown_s = 100
[[cues]]
on = "scene"
scene = "calm"
to = "rig"
address = "/calm"
"""


class Heard(OscOutput):
    """What a receiver would have got, with no wait for the network."""

    def __init__(self):
        self.messages, self.state = [], {}

    def send(self, events):
        self.messages += events
        self.state |= {event.address: event.args[0] for event in events}

    def put(self, packet):
        message = OscMessage(packet)
        self.send([Message(math.nan, message.address, tuple(message.params))])

    def flags(self):
        return {address.rpartition("/")[2] for address, on in self.state.items() if "/is/" in address and on}

    def since(self, count, *addresses):
        return [event for event in self.messages[count:] if event.address in addresses]


@pytest.fixture(scope="module")
def concert(tmp_path_factory):
    folder = tmp_path_factory.mktemp("concert")
    show, *_ = write_show(folder, unused_udp_port(), more=CUES % unused_udp_port())
    session, models, show = open_session(write_concert(folder / "concert.mcap")), ModelChoice([], None), load_show(show)
    return session, show, models.sheet_for(show), {"fresh": Rerecognised(parts_for(session, models)), "sent": AsSent()}


class Bench:
    """A transport on a clock that the test turns."""

    def __init__(self, session, reading, sheet, dmx, passage):
        self.now_s, self.rig, self.levels = 0.0, Heard(), dmx.levels
        self.outputs = ReplayOutputs({"rig": self.rig, "dmx": dmx}, sheet)
        self.cues = self.outputs.rig.cues
        self.outputs.begin(session, [])
        self.transport = Transport(Marking(session), reading, self.outputs, Inbox(), passage, 1.0, lambda: self.now_s)

    def play(self, seconds):
        until_s = self.now_s + seconds
        while not self.transport.done and self.now_s + (wait_s := self.transport.step()) <= until_s:
            self.now_s += wait_s and wait_s + 1e-9
        self.now_s = until_s


@contextmanager
def bench_for(concert, reading, *passage):
    session, show, sheet, readings = concert
    with closing(open_output("dmx", show.outputs["dmx"])) as dmx:
        yield Bench(session, readings[reading], sheet, dmx, Excerpt(*passage))


either = pytest.mark.parametrize("reading", ["fresh", "sent"])


@either
def test_a_seek_leaves_nothing_of_the_old_place_and_sends_nothing_of_the_way(concert, reading):
    with bench_for(concert, reading) as bench:
        rig, transport = bench.rig, bench.transport
        bench.play(6)
        assert (rig.flags(), rig.state["/note"]) == ({"detache"}, 1)
        count = len(rig.messages)
        transport.seek(16)
        bench.play(0.1)
        assert (rig.flags(), rig.state["/note"], bench.levels[0]) == ({"legato"}, 0, 255)
        assert all(event.time_s >= 15.99 for event in rig.since(count, "/violin/down", "/violin/up"))
        assert len(rig.since(count, "/violin/energy")) <= 8
        count = len(rig.messages)
        transport.seek(6)
        bench.play(0.1)
        assert (rig.flags(), bench.levels[0], rig.since(count, "/left", "/note")) == ({"detache"}, 0, [])


@either
def test_a_seek_takes_up_the_scene_and_the_hold_of_the_new_place(concert, reading):
    with bench_for(concert, reading, 25.0) as bench:
        rig = bench.rig
        bench.play(0.5)
        assert (bench.cues.scene, bench.levels[1], rig.state["/downbow/state/hold"]) == ("storm", 255, 1)
        assert rig.flags() == {"rest"} and not rig.since(0, "/calm", "/violin/down", "/violin/up", "/rare")
        bench.transport.seek(5)
        bench.play(1.5)
        assert (bench.levels[1], rig.state["/downbow/state/hold"], len(rig.since(0, "/calm"))) == (0, 0, 1)
        assert rig.since(0, "/rare")


def test_a_scenes_marker_may_be_typed_in_any_case(concert):
    with bench_for(concert, "sent") as bench:
        bench.outputs.cut(5.0)
        bench.outputs.arrive([Marker(2.0, "Scene:Storm")])
        assert bench.cues.scene == "storm"


@either
def test_a_pause_rests_the_rig_and_going_on_loses_and_repeats_nothing(concert, reading):
    def strokes(pause):
        with bench_for(concert, reading, 12.0) as bench:
            rig = bench.rig
            bench.play(3)
            if pause:
                bench.transport.pause(True)
                bench.play(100)
                cue_engine = bench.cues  # Fades run in real time, which this clock is not.
                cue_engine.step(cue_engine.now_s + 100, None, [], bench.outputs.rig.health.alive)
                bench.play(0)
                assert (rig.flags(), rig.state["/violin/energy"], bench.levels[0]) == ({"rest"}, 0, 0)
                assert (rig.state["/violin/probability/legato"], rig.since(0, "/left")) == (0, [])
                bench.transport.pause(False)
            bench.play(0.1)
            assert (rig.flags(), bench.levels[0]) == ({"legato"}, 255)
            bench.play(4)
            return rig.since(0, "/violin/down", "/violin/up")

    assert strokes(pause=True) == strokes(pause=False) != []


@either
def test_each_pass_of_a_loop_is_alike_even_in_its_cooldowns(concert, reading):
    with bench_for(concert, reading, 5.0, 8.0, 3) as bench:
        bench.play(60)
    heard = [(x.address, x.args) for x in bench.rig.since(0, "/violin/down", "/violin/up", "/rare")]
    assert heard == heard[: len(heard) // 3] * 3 and heard.count(("/rare", (1,))) == 3
    assert bench.transport.done and bench.rig.flags() == {"rest"}


def test_the_operators_panic_and_scene_outlast_a_loop(concert):
    with bench_for(concert, "sent", 14.0, 16.0, math.inf) as bench:
        bench.play(1)
        for order in (Order("scene", "storm"), Order("panic", True)):
            bench.outputs.obey(order)
        count = len(bench.rig.messages)
        bench.play(5)
        assert (bench.rig.flags(), list(bench.levels[:2])) == ({"rest"}, [0, 0])
        assert all(event.address.startswith("/downbow/") for event in bench.rig.messages[count:])
        bench.outputs.obey(Order("panic", False))
        bench.play(0.1)
        assert (bench.rig.flags(), list(bench.levels[:2])) == ({"legato"}, [255, 255])


places = st.floats(-1, 31)
moves = st.one_of(
    st.tuples(st.just("seek"), places),
    st.tuples(st.just("pause"), st.booleans()),
    st.tuples(st.just("set_speed"), st.floats(0.25, 3)),
    st.tuples(st.just("loop"), st.floats(0, 14), st.floats(14.5, 40)),
    st.just(("end_loop",)),
)


@settings(max_examples=30)
@given(st.lists(st.tuples(moves, st.floats(0, 1)), max_size=8))
def test_after_any_moves_receivers_hold_just_what_was_announced_at_that_place(concert, steps):
    said = [x for x in concert[0].outline if isinstance(x, Message)]
    with bench_for(concert, "sent") as bench:
        transport, rig = bench.transport, bench.rig
        transport.stays = True
        for (move, *values), seconds in steps:
            count, speed = len(rig.messages), transport.playhead.speed
            getattr(transport, move)(*values)
            bench.play(seconds)
            near = {
                [said[0], *(x for x in said if x.time_s <= transport.place_s + d)][-1].args[0] for d in (-0.05, 0.05)
            }
            assert rig.flags() in [set(), *({x} for x in (["rest"] if transport.paused else near))]
            assert len(rig.since(count, "/violin/energy")) <= 55 * seconds * max(speed, transport.playhead.speed) + 4
            assert 0 <= transport.place_s <= concert[0].duration_s
            assert not (transport.paused and rig.state.get("/note"))


def test_a_pianist_is_left_at_rest_too():
    told = Announced()
    told.see(
        [event_at(0, "/piano/technique", ("scale", 0.9)), event_at(0, "/piano/technique/probability/scale", (0.9,))]
    )
    assert {event.address: event.args[0] for event in told.rest(1.0)} == {
        "/piano/technique": "rest",
        "/piano/technique/is/scale": 0,
        "/piano/technique/is/rest": 1,
        "/piano/technique/probability/scale": 0,
    }


def test_a_replay_says_that_it_is_one_first_and_last_and_plays_between_markers(concert, tmp_path):
    passage = "--from", "adagio", "--to", "storm", "--speed", "max"
    with Receiver() as rig:
        downbow("replay", concert[0].path, *passage, "--osc", f"127.0.0.1:{rig.port}", "--events", tmp_path)
        rig.wait_for("/downbow/replay", 0)
    first = next(count for count, (address, _) in enumerate(rig.messages) if address.startswith("/violin/"))
    assert ("/downbow/replay", [1]) in rig.messages[:first] and rig.messages[-1] == ("/downbow/replay", [0])
    assert rig.values("/downbow/replay/time")[0] == 10 and rig.values("/violin/articulation")[-2:] == ["legato", "rest"]
    times_s = [json.loads(line)["t"] for line in (tmp_path / "concert.jsonl").read_text().splitlines()]
    assert (min(times_s), max(times_s)) == pytest.approx((10, 20), abs=0.05)


def test_a_session_that_ends_in_mid_phrase_leaves_the_rig_at_rest(concert, tmp_path):
    with Receiver() as rig:
        show, *_ = write_show(tmp_path, rig.port)
        downbow("sessions", "trim", concert[0].path, "--end", "5", "-o", tmp_path / "cut.mcap")
        downbow("replay", tmp_path / "cut.mcap", "--show", show, "--rig", "--speed", "10")
        rig.wait_for("/downbow/replay", 0)
    assert rig.values("/violin/is/detache")[-2:] == [1, 0] and rig.values("/violin/energy")[-1] == 0


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--from 31", "too little to play"),
        ("--from coda --to adagio", "too little to play"),
        ("--from 3 --to 3.1 --loop", "too little to play"),
        ("--to finale", "nor a marker"),
        ("--loop --speed max", "not max"),
        ("--loop --events x", "one straight pass"),
        ("--paused", "--console"),
        ("--against nothing", "not there"),
        ("--sound", "concert.wav"),
        ("--audio gone.wav", "not there"),
    ],
)
def test_what_cannot_be_played_is_explained(concert, options, message):
    with pytest.raises(DownbowError, match=message):
        downbow("replay", concert[0].path, *options.split())
