"""Cues from a show file, on events that the test makes up and a clock that it moves."""

import random

import pytest
from cue_kit import most_flashes_in_a_second
from event_kit import event_at
from hypothesis import given
from hypothesis import strategies as st
from pythonosc.osc_message import OscMessage

from downbow.daemon.config.show import load_show
from downbow.daemon.cues.cue_engine import CueEngine
from downbow.daemon.cues.flashes import FlashLimit
from downbow.daemon.cues.log import LENGTH
from downbow.daemon.cues.sheet import make_sheet
from downbow.daemon.outputs.midi_port import MidiPort
from downbow.daemon.outputs.registry import open_output
from downbow.daemon.outputs.udp import UdpSender
from downbow.recognition.core import Part
from downbow.recognition.model import load_model
from downbow.streams.errors import DownbowError
from downbow.streams.signals import Event, announcement

HEAD = """
[parts.violin]
imu = { driver = "myo" }
[parts.piano]
camera = { driver = "opencv" }
[outputs.max]
port = 9000
[outputs.desk]
port = 9002
lights = true
[outputs.dmx]
protocol = "sACN"
[outputs.synth]
protocol = "midi"
device = "synth"
[scenes]
order = ["calm", "storm"]
"""
SIGNALS = {name: Part(load_model(None, name)).signals for name in ("violin", "piano")}
STEP_S = 0.02


def sheet_of(folder, *cues, more=""):
    (folder / "show.toml").write_text(f"cues = [{', '.join(f'{{ {cue} }}' for cue in cues)}]\n{HEAD}{more}", "utf-8")
    show = load_show(folder / "show.toml")
    return show, make_sheet(show, SIGNALS)


class CueBench:
    """An armed cue engine, with a violinist at rest."""

    def __init__(self, folder, *cues, more="", armed=True):
        show, self.sheet = sheet_of(folder, *cues, more=more)
        self.outputs = {name: open_output(name, table) for name, table in show.outputs.items()}
        self.outputs["synth"].close()
        self.osc, self.midi, self.frames, self.now_s = [], [], [], 0.0
        self.outputs["max"].put = self.outputs["desk"].put = self._take_osc
        self.outputs["synth"].put = lambda data: self.midi.append(tuple(data))
        self.alive = {("violin", "imu"): True, ("piano", "camera"): True}
        self._playing = None
        self.cue_engine = CueEngine()
        self.cue_engine.load(self.sheet, self.outputs)
        self.play("rest")
        self.cue_engine.switch("arm", armed)

    def _take_osc(self, data):
        self.osc.append((OscMessage(data).address, *OscMessage(data).params))

    def step(self, *events):
        self.now_s = round(self.now_s + STEP_S, 6)
        self.cue_engine.step(self.now_s, None, events, self.alive)
        self.frames.append((self.now_s, bytes(self.outputs["dmx"].levels)))

    def hear(self, address, value=1.0, seconds=STEP_S):
        for _ in range(round(seconds / STEP_S)):
            self.step(event_at(0.0, address if address[0] == "/" else f"/violin/{address}", (value,)))

    def play(self, name, confidence=0.9, seconds=STEP_S):
        facet, before, self._playing = SIGNALS["violin"][0], self._playing, name
        event = Event(0.0, "violin", facet, (name, confidence))
        announced = [] if name == before else announcement(event, [before] if before else facet.classes)
        shares = [Event(0.0, "violin", facet.probability(x), (confidence * (x == name),)) for x in facet.classes]
        self.step(*announced, *shares)
        self.wait(seconds - STEP_S)

    def wait(self, seconds):
        for _ in range(round(seconds / STEP_S)):
            self.step()

    def level(self, channel=1):
        return self.outputs["dmx"].levels[channel - 1]

    def flashes(self, *channels):
        return most_flashes_in_a_second(
            *zip(*((t, max(x[c - 1] for c in channels) / 255) for t, x in self.frames), strict=True)
        )

    def reasons(self):
        return [entry.why for entry in self.cue_engine.log.last()]


@pytest.fixture
def desk(tmp_path, monkeypatch):
    monkeypatch.setattr(UdpSender, "transmit", lambda *_: None)
    monkeypatch.setattr(MidiPort, "keep_open", lambda *_: None)
    return lambda *cues, **settings: CueBench(tmp_path, *cues, **settings)


SPARK = 'on = "violin.down", to = "max", address = "/spark"'
TREMOLO = 'enter = "violin.tremolo"'
HELD = (
    f'{TREMOLO}, to = "dmx", channel = 1, scene = "calm"',
    f'{TREMOLO}, to = "synth", note = 60, scene = "calm"',
    f'{TREMOLO}, to = "synth", controller = 64, channel = 2, scene = "calm"',
    f'{TREMOLO}, to = "max", address = "/wind", args = [3, 0.5], release = true, scene = "calm"',
    'follow = "violin.energy", to = "max", address = "/gain", range = [-60, 0], scene = "calm"',
)


def test_a_cue_fires_only_while_armed_and_the_log_says_why(desk):
    desk = desk(SPARK, armed=False)
    desk.hear("down", seconds=0.06)
    desk.cue_engine.switch("arm", True)
    desk.hear("up")
    desk.hear("down", 0.4)
    desk.cue_engine.switch("hold", True)
    desk.hear("down")
    assert desk.osc == [("/spark", 1.0)]
    assert [str(entry).split("down)  ")[1] for entry in desk.cue_engine.log.last()] == [
        "withheld: not armed (3 times)",
        "fired: down bow, strength 0.40",
        "withheld: on hold",
    ]


def test_the_log_is_bounded(desk):
    desk = desk(SPARK)
    desk.hear("down", seconds=STEP_S * (LENGTH + 50))
    assert (len(desk.osc), len(desk.reasons())) == (LENGTH + 50, LENGTH)


def test_strength_class_and_cooldown_choose_among_strokes(desk):
    desk = desk(
        'on = "violin.stroke", during = "Violin.Martelé", min_strength = 0.3, min_confidence = 0.6, cooldown_s = 1,'
        'to = "max", address = "/hit", args = ["x", 2, true, "$int"], range = [0, 100]'
    )
    desk.hear("down")
    desk.play("martele", 0.5)
    desk.hear("down")
    desk.play("martele", 0.7)
    for strength in (0.2, 0.5, 0.6):
        desk.hear("up", strength)
    desk.wait(1)
    desk.hear("down", 0.7)
    assert repr(desk.osc) == repr([("/hit", "x", 2, True, 50), ("/hit", "x", 2, True, 70)])
    assert desk.reasons()[:3] == ["not during Violin.Martelé", "confidence under 0.6", "weaker than 0.3"]
    assert desk.reasons()[4] == "within its cooldown of 1 s"


def test_a_class_must_be_held_with_confidence_and_then_fires_once(desk):
    desk = desk(f'{TREMOLO}, hold_s = 0.5, min_confidence = 0.8, to = "max", address = "/in"')
    for confidence, seconds in ((0.9, 0.4), (0.7, 2.0)):
        desk.play("tremolo", confidence, seconds)
        desk.play("legato")
    assert desk.reasons() == ["it did not last 0.5 s", "confidence under 0.8"]
    desk.play("tremolo", 0.7, 1.0)
    desk.play("tremolo", 0.9, 0.5)
    assert desk.osc == []
    desk.wait(3)
    assert desk.osc == [("/in", 1.0)]


@pytest.mark.parametrize("cause", ["playing", "hold", "lost sensor"])
def test_only_the_player_can_fire_a_cue_on_leaving(desk, cause):
    desk = desk('leave = "/violin/is/tremolo", to = "max", address = "/out"')
    desk.play("tremolo")
    desk.cue_engine.switch("hold", cause == "hold")
    desk.alive = {("violin", "imu"): cause != "lost sensor"}
    desk.play("rest", seconds=1)
    assert desk.osc == [("/out", 1.0)] * (cause == "playing")


def test_a_threshold_does_not_chatter(desk):
    desk = desk('on = "violin.energy", above = 0.6, to = "synth", note = 60')
    for value in (0.1, 0.61, 0.59, 0.62, 0.58, 0.5, 0.7):
        desk.hear("energy", value)
    assert desk.midi == [(0x90, 60, 100), (0x80, 60, 0), (0x90, 60, 100)]


def test_the_zero_of_a_lost_armband_passes_no_threshold(desk):
    desk = desk('on = "violin.energy", below = 0.1, to = "max", address = "/quiet"')
    desk.alive = {("violin", "imu"): True, ("violin", "depth"): True}
    desk.hear("energy", 0.5)
    desk.alive = {("violin", "imu"): False, ("violin", "depth"): True}
    desk.hear("energy", 0.0)
    assert desk.osc == []


def test_a_value_is_followed_through_range_curve_and_smoothing(desk):
    desk = desk(
        'follow = "violin.rate", input = [2, 10], range = [20, 120], curve = 2, to = "synth", controller = 7',
        'follow = "violin.rate", input = [0, 6], smooth_s = 0.5, to = "dmx", channel = [1, 2], level = [200, 100]',
    )
    desk.hear("rate", 6.0, seconds=0.52)
    assert desk.midi == [(0xB0, 7, 45)]
    assert (desk.level(1), desk.level(2)) == (126, 63)  # 1 - 1/e of the way


def test_a_joint_that_goes_out_of_view_lets_its_light_go(desk):
    desk = desk('follow = "piano.angle.wrist", to = "dmx", channel = 1')
    desk.hear("/piano/angle/wrist", 180.0)
    assert desk.level() == 255
    desk.wait(0.6)
    assert desk.level() == 0


def test_lights_fade_and_the_highest_cue_takes_a_channel(desk):
    desk = desk(
        'on = "scene", to = "dmx", channel = 1, level = 40',
        f'{TREMOLO}, to = "dmx", channel = 1, level = 200, fade_s = 1, fade_out_s = 2',
    )
    levels = []
    for name, seconds in (("tremolo", 0.52), ("tremolo", 1), ("rest", 1.02), ("rest", 2)):
        desk.play(name, seconds=seconds)
        levels.append(desk.level())
    assert levels == [100, 200, 100, 40]


@pytest.mark.parametrize("ending", ["rest", "scene", "sensor", "arm", "hold", "panic", "exit", "reload"])
def test_nothing_is_left_stuck(desk, ending):
    desk = desk(*HELD)
    desk.play("tremolo")
    desk.hear("energy", 1.0)
    assert desk.level() == 255
    if ending == "rest":
        desk.play("rest")
        desk.hear("energy", 0.0)
    elif ending == "scene":
        desk.cue_engine.go_to("next")
    elif ending == "sensor":
        desk.alive = {}
        desk.step()
    elif ending == "exit":
        desk.cue_engine.close()
    elif ending == "reload":
        desk.cue_engine.load(type(desk.sheet)(), desk.outputs)
    else:
        desk.cue_engine.switch(ending, ending != "arm")
    assert desk.level() == 0
    assert desk.midi == [(0x90, 60, 100), (0xB1, 64, 127), (0x80, 60, 0), (0xB1, 64, 0)]
    assert sorted(desk.osc) == [("/gain", -60), ("/gain", 0), ("/wind", 3, 0), ("/wind", 3, 0.5)]


def test_a_reload_in_a_panic_keeps_its_look_and_does_not_repeat_its_message(desk):
    desk = desk('on = "panic", to = "max", address = "/go"', 'on = "panic", to = "dmx", channel = 1')
    desk.cue_engine.switch("panic", True)
    desk.cue_engine.load(desk.sheet, desk.outputs)
    assert (desk.osc, desk.level()) == ([("/go", 1.0)], 255)
    desk.cue_engine.switch("panic", False)
    desk.cue_engine.switch("panic", True)
    assert len(desk.osc) == 2


def test_a_note_that_two_cues_hold_ends_with_the_last(desk):
    desk = desk(f'{TREMOLO}, to = "synth", note = 60', 'on = "violin.down", to = "synth", note = 60')
    desk.play("tremolo")
    desk.hear("down")
    desk.wait(1)
    assert [message[0] for message in desk.midi] == [0x90, 0x80, 0x90]
    desk.play("rest")
    assert desk.midi[-1] == (0x80, 60, 0)


def test_arming_in_mid_phrase_brings_up_its_light_but_sends_nothing_late(desk):
    desk = desk(*HELD, armed=False)
    desk.play("tremolo", seconds=1)
    desk.cue_engine.switch("arm", True)
    desk.wait(0.1)
    assert (desk.level(), desk.midi, desk.osc) == (255, [], [])


def test_scenes_go_by_name_number_and_step_and_open_once(desk):
    desk = desk(
        'on = "scene", scene = "storm", to = "max", address = "/cue/5/start", args = []', f'{SPARK}, scene = "calm"'
    )
    visited = []
    for which in ("previous", "Storm", "next", "2"):
        desk.cue_engine.go_to(which)
        visited.append(desk.cue_engine.scene)
    desk.cue_engine.switch("arm", False)
    desk.cue_engine.switch("arm", True)
    desk.hear("down")
    assert (visited, desk.osc) == (["calm", "storm", "storm", "storm"], [("/cue/5/start",)])
    with pytest.raises(DownbowError, match="Did you mean 'storm'"):
        desk.cue_engine.go_to("strom")


@pytest.mark.parametrize("armed", [True, False])
def test_panic_cuts_to_the_chosen_look_and_the_scene_returns_after_it(desk, armed):
    desk = desk(
        'on = "scene", to = "dmx", channel = 1, fade_out_s = 10',
        'on = "panic", to = "dmx", channel = 2, level = 180',
        'on = "panic", to = "desk", address = "/house"',
        armed=armed,
    )
    desk.cue_engine.switch("panic", True)
    assert (desk.level(1), desk.level(2), desk.osc) == (0, 180, [("/house", 1.0)])
    assert not desk.cue_engine.fire("1").fired
    desk.cue_engine.switch("panic", False)
    assert (desk.level(1), desk.level(2)) == (255 * armed, 0)


def test_a_crash_is_resumed_with_its_lights_and_without_its_messages(desk):
    opening = ('on = "scene", to = "max", address = "/go"', 'on = "scene", to = "dmx", channel = 2, fade_s = 60')
    desk = desk(*opening, *(cue.replace("calm", "storm") for cue in HELD[:2]), armed=False)
    desk.cue_engine.resume("storm", ["arm"])
    desk.wait(1)
    desk.play("tremolo", seconds=3)
    assert (desk.level(1), desk.level(2), desk.osc, desk.midi) == (255, 255, [], [(0x80, 60, 0)])
    desk.play("rest")
    desk.play("tremolo")
    assert desk.midi[-1] == (0x90, 60, 100)


@pytest.mark.parametrize("flashes_per_s", [3, 12])
def test_tremolo_makes_no_strobe_even_on_lamps_that_take_turns(desk, flashes_per_s):
    desk = desk(
        'on = "violin.down", to = "dmx", channel = 1, length_s = 0.04',
        'on = "violin.up", to = "dmx", channel = 2, length_s = 0.04',
        more=f"[safety]\nflashes_per_s = {flashes_per_s}",
    )
    for way in ["down", "up"] * 30:
        desk.hear(way)
        desk.wait(0.08)
    assert desk.flashes(1, 2) == 3 if flashes_per_s == 3 else desk.flashes(1, 2) >= 10
    assert ("over 3 flashes a second" in desk.reasons()) == (flashes_per_s == 3)
    assert desk.level(1) == desk.level(2) == 0


def test_the_limit_covers_a_desk_but_not_sound_nor_a_message_that_darkens(desk):
    desk = desk(
        SPARK,
        'on = "violin.down", to = "desk", address = "/bump"',
        'on = "violin.up", to = "desk", address = "/bump", args = 0',
    )
    for way in ["down", "up"] * 10:
        desk.hear(way)
    assert [desk.osc.count(x) for x in (("/spark", 1), ("/bump", 1), ("/bump", 0))] == [10, 3, 10]


def test_a_desk_gets_its_scene_at_once_and_a_lasting_look_as_soon_as_the_limit_allows(desk):
    desk = desk(
        'on = "violin.down", to = "desk", address = "/bump"',
        f'{TREMOLO}, to = "desk", address = "/shimmer", release = true',
        'on = "scene", scene = "storm", to = "desk", address = "/storm"',
    )
    desk.hear("down", seconds=0.2)
    desk.play("tremolo")
    desk.cue_engine.go_to("storm")
    assert desk.osc[3:] == [("/storm", 1)]
    desk.hear("down", seconds=1.2)
    assert desk.osc.count(("/shimmer", 1)) == 1


@given(st.integers(0, 10**6), st.sampled_from([0.01, 0.05, 0.2]))
def test_no_levels_whatever_flash_more_than_three_times_a_second(seed, pace_s):
    chance, limit, now_s, shown = random.Random(seed), FlashLimit(), 0.0, []
    for _ in range(300):
        now_s += chance.uniform(0, pace_s)
        asked = chance.choice([0.0, 1.0, chance.random()])
        shown.append((now_s, limit.limit("lamp", asked, now_s)))
        assert shown[-1][1] <= asked
    assert 1 <= most_flashes_in_a_second(*zip(*shown, strict=True)) <= 3


def test_a_fast_replay_is_limited_in_real_time():
    limit = FlashLimit(real_clock=lambda: 0.0)
    assert sum(limit.limit("lamp", second % 2, second) for second in range(100)) == 3


@pytest.mark.parametrize(
    ("cue", "message"),
    [
        (SPARK.replace("down", "dwon"), r"\.on: .*Did you mean 'violin\.down'"),
        (SPARK.replace("violin", "viola"), r"\.on: .*Did you mean 'violin\.down'"),
        (SPARK.replace("down", "tremolo"), r"\.on: .*is a class\. Use it with `enter`"),
        (SPARK.replace("down", "energy"), r"\.on: .*is a value.*`above`"),
        (SPARK.replace("max", "mxa"), r"\.to: .*Did you mean 'max'"),
        (SPARK.replace("address", "adress"), r"\.adress: unknown key\. Did you mean 'address'"),
        (SPARK.replace("/spark", "/spark 1"), r"\.address: .*no spaces"),
        (SPARK.replace("max", "dmx"), r"\.address: 'dmx' is sent DMX"),
        (f'{SPARK}, scene = "strom"', r"\.scene: .*Did you mean 'storm'"),
        (f'{SPARK}, during = "violin.tremelo"', r"\.during: .*Did you mean 'violin\.tremolo'"),
        (f"{SPARK}, cooldown = 1", r"\.cooldown: .*Did you mean 'cooldown_s'"),
        (f"{SPARK}, hold_s = 1", r": `hold_s` does nothing"),
        (f"{SPARK}, min_confidence = 80", r"\.min_confidence: must be less than or equal to 1"),
        (f"{SPARK}, args = [nan]", r"\.args: takes 32-bit numbers"),
        (f'{SPARK}, args = ["$val"]', r"\.args: .*Use '\$value'"),
        (f"{SPARK}, {TREMOLO}", r": needs just one of"),
        (f'{TREMOLO}, to = "dmx", channel = 513', r"\.channel\[0\]: must be less than or equal to 512"),
        (f'{TREMOLO}, to = "dmx", channel = [1, 2, 3], level = [1, 2]', r"\.level: .*each of the 3"),
        (f'{TREMOLO}, to = "synth"', r"\.note: missing"),
        (f'{TREMOLO}, to = "synth", note = 1, channel = 17', r"\.channel: .*1 to 16"),
        ('follow = "violin.energy", to = "dmx", channel = 1, range = [0, 1]', r"\.range: .*\[0, 255\]"),
        ('follow = "violin.energy", to = "max", address = "/x", args = [1]', r"\.args: the value has no place"),
    ],
    ids=lambda value: value[-24:],
)
def test_a_mistake_is_reported_with_its_key_and_a_suggestion(tmp_path, cue, message):
    with pytest.raises(DownbowError, match=rf"cues\[1\]{message}"):
        sheet_of(tmp_path, SPARK, cue)


@pytest.mark.parametrize(
    ("more", "message"),
    [
        ('[outputs.x]\nprotocol = "artent"', r"outputs\.x: unknown protocol 'artent'\. Did you mean 'artnet'"),
        ('[outputs.x]\nprotocol = "Art-Net"\nunivers = 1', r"outputs\.x\.univers: .*Did you mean 'universe'"),
        ('[outputs.x]\nprotocol = "sacn"', "outputs.dmx and outputs.x would fight"),
        ('[pedal]\ndevice = "x"\nbuttons = [{ note = 1, does = "panik" }]', r"buttons\[0\]\.does: .*mean 'panic'"),
        ('[pedal]\ndevice = "x"\nbuttons = [{ note = 1, does = "scene strom" }]', r"\[0\]\.does: .*mean 'storm'"),
        ('[control]\nallow = ["desk"]', r"control\.allow\[0\]: "),
    ],
)
def test_so_is_one_in_an_output_or_a_pedal(tmp_path, more, message):
    with pytest.raises(DownbowError, match=message):
        sheet_of(tmp_path, more=more)


def test_firing_by_hand_does_not_put_out_what_the_player_holds(desk):
    desk = desk(f'{TREMOLO}, to = "dmx", channel = 1')
    desk.play("tremolo", seconds=0.5)
    desk.cue_engine.fire("1")
    desk.wait(2)
    assert desk.level() == 255
    desk.play("rest")
    assert desk.level() == 0


def test_the_panic_look_stays_even_if_it_was_just_being_tried_by_hand(desk):
    desk = desk('on = "panic", to = "dmx", channel = 1')
    desk.cue_engine.fire("1")
    desk.wait(0.5)
    desk.cue_engine.switch("panic", True)
    desk.wait(2)
    assert desk.level() == 255
