"""Cues from the running daemon to real receivers, and the operator's ways of working it."""

import os
import re
import signal
import socket
import struct
import subprocess
import threading
import time
from contextlib import contextmanager
from pathlib import Path

import pytest
from cue_kit import ArtnetReceiver, SacnReceiver, Synth, cue, jack_server, most_flashes_in_a_second
from sensor_bench import eventually, unused_udp_port
from stage_kit import DOWNBOW, Armband, Daemon, Receiver, detache, downbow, write_show

from downbow.daemon.config.outputs import MidiConfig, SacnConfig
from downbow.daemon.config.parts import load_parts
from downbow.daemon.config.servers import ControlConfig
from downbow.daemon.config.show import load_show
from downbow.daemon.cues.log import CueLog
from downbow.daemon.cues.sheet import sheet_for
from downbow.daemon.outputs.midi_port import MidiPort
from downbow.daemon.outputs.registry import open_output
from downbow.daemon.runtime.engine import Engine
from downbow.daemon.runtime.recording import RecordingPlan
from downbow.daemon.system.crash_state import CrashState, State
from downbow.daemon.system.instance_lock import state_file
from downbow.drivers.inbox import Inbox
from downbow.streams.errors import DownbowError
from downbow.streams.orders import Order
from downbow.streams.session import open_session, write_take

ROOT = Path(__file__).resolve().parents[2]
SPARK = '[[cues]]\non = "violin.down"\nto = "rig"\naddress = "/spark"\n'
SCENES = '[scenes]\norder = ["calm", "storm"]\n'


def universes(artnet, sacn):
    return (
        f'[outputs.artnet]\nprotocol = "artnet"\nport = {artnet.port}\nuniverse = 259\n'
        f'[outputs.sacn]\nprotocol = "sacn"\nport = {sacn.port}\nuniverse = 300\npriority = 120\n'
    )


@contextmanager
def looping(session, show):
    with subprocess.Popen([*DOWNBOW, "replay", session, "--show", show, "--rig", "--loop", "--quiet"]) as replay:
        try:
            yield
        finally:
            replay.terminate()


def test_a_show_is_worked_from_the_command_line_and_leaves_the_lights_dark(tmp_path):
    with Receiver() as rig, ArtnetReceiver(259) as artnet, SacnReceiver() as sacn:
        more = f"{universes(artnet, sacn)}[outputs.dead]\nport = {unused_udp_port()}\n[record]\n{SCENES}{SPARK}"
        more += cue(on="violin.down", to="dead", address="/x") + cue(name="go", on="hand", to="rig", address="/go")
        for to in ("artnet", "sacn"):
            more += cue(on="violin.down", to=to, channel=1) + cue(on="panic", to=to, channel=512, level=90)
            more += cue(on="scene", scene="storm", to=to, channel=[2, 3], level=[200, 7], fade_s=0.3)
        with Daemon(tmp_path, rig.port, more=more) as daemon, Armband(daemon.imu_port):

            def order(*words):
                return downbow(*words, "--show", daemon.show).strip()

            rig.wait_for("/violin/down")
            assert "withheld: not armed" in order("status")
            with pytest.raises(DownbowError, match="withheld: not armed"):
                order("fire", "go")
            assert rig.values("/spark") == [] and not any(sacn.levels(1))
            assert order("arm") == "armed, recording, scene 1: calm"
            rig.wait_for("/spark", 1.0)
            eventually(lambda: 255 in artnet.levels(1) and 255 in sacn.levels(1))
            order("fire", "go")
            rig.wait_for("/go")
            with pytest.raises(DownbowError, match="Did you mean 'storm'"):
                order("scene", "strom")
            daemon.control("scene", 2.0)
            rig.wait_for("/downbow/state/scene", 2)
            for universe in (artnet, sacn):
                universe.becomes(2, 200)
                assert universe.levels(3)[-1] == 7
            good = daemon.show.read_text()
            daemon.show.write_text(f'{good}[[cues]]\non = "half-typed')
            assert "PANIC" in order("panic")
            for universe in (artnet, sacn):
                universe.becomes(512, 90)
                assert sum(universe.frames[-1][1]) == 90
            order("panic", "toggle")
            sacn.becomes(2, 200)

            daemon.show.write_text(good.replace("[200, 7]", "[100, 7]"))
            daemon.process.send_signal(signal.SIGHUP)
            sacn.becomes(2, 100)
            assert daemon.stop() == 0
        for universe in (artnet, sacn):
            universe.becomes(2, 0)
        eventually(lambda: sacn.messages[-1].option_StreamTerminated)
    assert {(x.universe, x.priority, x.sourceName) for x in sacn.messages} == {(300, 120, "Downbow sacn")}
    assert [x.sequence for x in sacn.messages] == [count % 256 for count in range(len(sacn.messages))]
    with pytest.raises(DownbowError, match="No show answers"):
        order("status")

    for how in ([], ["--as-sent"]):
        told = downbow("replay", *daemon.recordings(), "--show", daemon.show, "--rig", "--speed", "max", *how)
        assert all(words in told for words in ("fired: down bow", "fired: scene storm", "fired: panic"))


def test_a_crash_keeps_scene_and_arming_and_a_clean_stop_does_not(tmp_path):
    with Receiver() as rig:
        daemon = Daemon(tmp_path, rig.port, more=SCENES + cue(on="scene", scene="storm", to="rig", address="/go"))
        with daemon:
            rig.wait_for("/downbow/heartbeat")
            daemon.control("arm")
            daemon.control("scene", "storm")
            eventually(lambda: any("storm" in path.read_text() for path in tmp_path.glob("state/*.json")))
        states = []
        for _ in range(2):
            with daemon:
                eventually(lambda: "running" in daemon.log())
                states.append(downbow("status", "--port", daemon.control_port, "--lines", 0).strip())
                assert daemon.stop() == 0
    assert states == ["armed, scene 2: storm", "disarmed, scene 1: calm"]
    assert rig.values("/go") == [1.0]


def test_a_show_that_is_running_cannot_be_started_again_or_have_its_rig_borrowed(tmp_path):
    write_take(tmp_path / "take.mcap", detache().take(["imu"]))
    with Receiver() as rig, Daemon(tmp_path, rig.port) as daemon:
        rig.wait_for("/downbow/heartbeat")
        environment = os.environ | {"STATE_DIRECTORY": str(tmp_path / "state")}
        for command in (
            ["run"],
            ["replay", tmp_path / "take.mcap", "--rig", "--show"],
            ["demo", "--rig", "--show"],
            ["record", "--rig"],
        ):
            second = subprocess.run(
                [*DOWNBOW, *command, daemon.show], env=environment, capture_output=True, timeout=120
            )
            assert second.returncode == 1 and b"is already running" in second.stderr
        assert rig.values("/violin/articulation") == ["rest"]


@pytest.mark.parametrize("fault", [None, "long ago", "damaged"])
def test_only_a_recent_crash_is_resumed(tmp_path, monkeypatch, fault):
    monkeypatch.setenv("STATE_DIRECTORY", str(tmp_path))
    first, state = CrashState(tmp_path / "show.toml"), State("storm", ("arm", "panic"))
    first.keep(state)
    (path,) = eventually(lambda: list(tmp_path.glob("*.json")))
    stored = path.read_bytes()
    first.forget()
    path.write_bytes(stored[:-9] if fault == "damaged" else stored)
    if fault == "long ago":
        os.utime(path, (time.time() - 31,) * 2)
    second = CrashState(tmp_path / "show.toml")
    assert second.recall(30.0) == (None if fault else state)
    second.forget()
    assert not path.exists()


def test_the_state_that_the_release_left_in_a_crash_is_resumed(tmp_path, monkeypatch):
    monkeypatch.setenv("STATE_DIRECTORY", str(tmp_path))
    state_file(tmp_path / "show.toml", ".json").write_text('{"format": 1, "scene": "storm", "switches": ["arm"]}')
    assert CrashState(tmp_path / "show.toml").recall(30.0) == State("storm", ("arm",), recording=None)


def test_another_computer_is_obeyed_only_if_it_is_allowed():
    control = ControlConfig(allow=["192.0.2.0/28"])
    senders = ("127.0.0.1", "::1", "192.0.2.7", "::ffff:192.0.2.7", "192.0.2.99", "fe80::1%eth0")
    assert list(map(control.allows, senders)) == [True, True, True, True, False, False]


def test_replay_fires_the_same_cues_each_time_and_only_with_rig(tmp_path):
    write_take(tmp_path / "take.mcap", detache().take(["imu"]))
    with Receiver() as rig:
        show, *_ = write_show(tmp_path, rig.port, more=f'{SCENES}{SPARK}scene = "storm"\ncooldown_s = 1\n')
        replay = "replay", tmp_path / "take.mcap", "--show", show, "--speed", "max"
        assert "cue" not in downbow(*replay).split("\n", 1)[1] and rig.messages == []
        assert "fired" not in downbow(*replay, "--rig")
        first, second = (downbow(*replay, "--rig", "--scene", "storm") for _ in range(2))
    assert first == second and "withheld: within its cooldown" in first
    assert len(rig.values("/spark")) == 2 * first.count("fired") >= 6


def test_a_replay_to_the_rig_obeys_the_control_port_and_the_pedal_and_keeps_the_show_from_starting(tmp_path, program):
    rtmidi = pytest.importorskip("rtmidi")
    write_take(tmp_path / "take.mcap", detache().take(["imu"]))
    more = SCENES + SPARK + cue(on="panic", to="rig", address="/dark")
    more += '[pedal]\ndevice = "Foot"\njack = true\nbuttons = [{ note = 2, does = "panic off" }]\n'
    with jack_server(program("jackd")), Receiver() as rig:
        show, *_ = write_show(tmp_path, rig.port, more=more)
        foot = rtmidi.MidiOut(rtmidi.API_UNIX_JACK, "Foot")
        foot.open_virtual_port("out")
        with looping(tmp_path / "take.mcap", show):

            def order(*words):
                return downbow(*words, "--show", show).strip()

            rig.wait_for("/spark")
            assert "fired: down bow" in order("status")
            assert order("scene", "next") == "REPLAY, armed, scene 2: storm"
            with pytest.raises(DownbowError, match="Did you mean 'calm'"):
                order("scene", "clam")
            assert order("scene", "calm") == "REPLAY, armed, scene 1: calm"
            assert "PANIC" in order("panic")
            rig.wait_for("/dark")
            since = len(rig.messages)
            refused = subprocess.run([*DOWNBOW, "run", show], capture_output=True, timeout=120)
            assert refused.returncode == 1 and b"in use with --rig" in refused.stderr
            assert len(rig.values("/dark")) == 1 and not any(at == "/spark" for at, *_ in rig.messages[since:])
            foot.send_message((0x90, 2, 1))
            rig.wait_for("/spark", since=since)
        foot.delete()


def test_a_replay_with_no_cues_can_still_be_silenced(tmp_path):
    write_take(tmp_path / "take.mcap", detache().take(["imu"]))
    with Receiver() as rig:
        show, *_ = write_show(tmp_path, rig.port)
        with looping(tmp_path / "take.mcap", show):
            rig.wait_for("/violin/down")
            assert downbow("hold", "--show", show).strip() == "REPLAY, disarmed, on hold"
            rig.wait_for("/downbow/state/hold", 1)
            assert rig.values("/violin/articulation")[-1] == "rest"


def test_a_recording_replays_with_the_cues_that_fired_live_and_a_lost_armband_fires_none(tmp_path):
    more = f"{SPARK}cooldown_s = 1\n" + cue(on="violin.energy", above=0.2, hold_s=0.1, to="rig", address="/loud")
    more += "".join(cue(**{way: "violin.detache"}, to="rig", address=f"/{way}") for way in ("enter", "leave"))
    with Receiver() as rig:
        path, *_ = write_show(tmp_path, rig.port, more=more)
        show, now_s, inbox, entries = load_show(path), 0.0, Inbox(), []
        loaded, output = load_parts(show), open_output("rig", show.outputs["rig"])
        engine = Engine(loaded, [output], lambda: now_s, inbox, RecordingPlan(tmp_path))
        engine.rig.cues.log = CueLog(entries.append)
        engine.rig.cues.load(sheet_for(show, loaded), {"rig": output})
        engine.obey(Order("record", True))
        engine.obey(Order("arm", True))
        for sample in detache().imu_samples():
            now_s = sample.arrival_s
            inbox.put(sample)
            engine.step()
        for _ in range(30):
            now_s += 0.03
            engine.step()
        engine.close()
        told = downbow("replay", engine.recorder.newest.path, "--show", path, "--rig", "--speed", "max")
    assert [line for line in told.splitlines() if " cue " in line] == list(map(str, entries))
    assert entries[-1].why == "violin has no sensor" and rig.values("/enter") and not rig.values("/leave")


def test_a_real_tremolo_on_a_dimmer_is_no_strobe_at_any_replay_speed(tmp_path, shared_data):
    (tmp_path / "takes.csv").write_text(f"performer,imu\np1,{next(shared_data.glob('bowing/**/p1-tremolo*'))}\n")
    downbow("import", tmp_path / "takes.csv", "-o", tmp_path)
    (take,) = tmp_path.glob("*.mcap")
    with SacnReceiver() as sacn:
        more = f'[outputs.sacn]\nprotocol = "sacn"\nport = {sacn.port}\n'
        show, *_ = write_show(tmp_path, unused_udp_port(), more=more + cue(follow="violin.speed", to="sacn", channel=1))
        downbow("replay", take, "--show", show, "--rig", "--speed", open_session(take).duration_s / 4)
    levels = [level / 255 for level in sacn.levels(1)]
    # Half a flash allows for this receiver's own delays on a busy machine. The benchmark has no such slack.
    assert 1 <= most_flashes_in_a_second([time_s for time_s, _ in sacn.frames], levels) <= 3.5
    assert levels[-1] == 0


@pytest.mark.skipif(not hasattr(socket, "SO_BINDTODEVICE"), reason="needs multicast on Linux's loopback")
def test_sacn_multicasts_only_from_the_address_that_is_named():
    assert SacnConfig(protocol="sacn").destination == "127.0.0.1"
    with socket.socket(type=socket.SOCK_DGRAM) as node:
        node.bind(("239.255.1.44", 0))
        group = struct.pack("4s4s", socket.inet_aton("239.255.1.44"), socket.inet_aton("127.0.0.1"))
        node.setsockopt(socket.IPPROTO_IP, socket.IP_ADD_MEMBERSHIP, group)
        node.settimeout(10)
        table = SacnConfig(protocol="sacn", universe=300, port=node.getsockname()[1], multicast_from="127.0.0.1")
        open_output("stage", table).close()
        packet, (sender, _) = node.recvfrom(999)
    assert (len(packet), sender) == (638, "127.0.0.1")


def test_a_pedal_works_the_show_and_no_note_outlasts_it(tmp_path, program):
    rtmidi = pytest.importorskip("rtmidi")
    more = f"""{SCENES}
        [outputs.synth]
        protocol = "midi"
        device = "synth"
        jack = true
        [pedal]
        device = "Foot"
        jack = true
        buttons = [
            {{ controller = 64, does = "arm toggle" }},
            {{ note = 1, does = "hold", momentary = true }},
            {{ note = 2, channel = 3, does = "panic" }},
            {{ note = 3, does = "panic off" }},
            {{ program = 5, does = "scene next" }},
        ]
    """
    more += cue(on="scene", to="synth", note=60, channel=2) + cue(on="panic", to="synth", controller=7, value=9)
    with (
        jack_server(program("jackd")),
        Receiver() as rig,
        Synth() as synth,
        Daemon(tmp_path, rig.port, more=more) as daemon,
    ):
        eventually(lambda: "pedal: No MIDI port is called 'Foot'" in daemon.log())
        foot = rtmidi.MidiOut(rtmidi.API_UNIX_JACK, "Foot")
        foot.open_virtual_port("out")
        eventually(lambda: "pedal: connected" in daemon.log() and "synth: connected" in daemon.log())
        for packets, state, value in (
            ([(0xB0, 64, 70), (0xB0, 64, 127), (0xB0, 64, 0)], "arm", 1),
            ([(0x90, 2, 9), (0x90, 1, 9)], "hold", 1),
            ([(0x90, 1, 0)], "hold", 0),
            ([(0xC0, 5)], "scene", 2),
            ([(0x92, 2, 1)], "panic", 1),
            ([(0x90, 3, 1)], "panic", 0),
        ):
            since = len(rig.messages)
            for packet in packets:
                foot.send_message(packet)
            rig.wait_for(f"/downbow/state/{state}", value, since=since)
        assert daemon.stop() == 0
        foot.delete()
        note = [(0x91, 60, 100), (0x81, 60, 0)]
        eventually(lambda: len(synth.heard) >= 8)
        assert synth.messages() == [*note, *note, (0xB0, 7, 9), (0xB0, 7, 0), *note]


def test_a_midi_port_that_hangs_delays_nothing_and_then_gets_only_the_endings(monkeypatch):
    woken, sent = threading.Event(), []

    class Hanging:
        def send_message(self, packet):
            sent.append(tuple(packet))
            woken.wait()

    monkeypatch.setattr(MidiPort, "keep_open", lambda port, _: setattr(port, "client", Hanging()))
    output = open_output("synth", MidiConfig(protocol="midi", device="x"))
    output.put(bytes([0xB0, 1, 1]))
    eventually(lambda: sent)
    for _ in range(3000):
        output.put(bytes([0x90, 60, 100]))
        output.put(bytes([0x80, 60, 0]))
    time.sleep(0.2)
    woken.set()
    eventually(lambda: (0x80, 60, 0) in sent)
    output.close()
    assert set(sent) == {(0xB0, 1, 1), (0x80, 60, 0)}


@pytest.mark.parametrize("path", sorted(ROOT.glob("examples/*.toml")), ids=lambda path: path.stem)
def test_an_example_names_only_what_the_starter_recognises(path):
    show = load_show(path)
    assert len(sheet_for(show, load_parts(show)).cues) == path.read_text().count("[[cues]]")


def test_the_demo_fires_cues_into_the_pure_data_example(tmp_path, program):
    port, printed = unused_udp_port(), tmp_path / "pd.log"
    (tmp_path / "cues.pd").write_text((ROOT / "examples/cues.pd").read_text().replace("-b 9000", f"-b {port}"))
    command = [program("pd"), "-nogui", "-noaudio", "-nomidi", "-noprefs", "-stderr", "-send", "pd dsp 0", "cues.pd"]
    with printed.open("w") as log, subprocess.Popen(command, stderr=log, cwd=tmp_path) as pd, SacnReceiver() as sacn:
        show = (ROOT / "examples/pure-data.toml").read_text()
        ports = {"9000": port, "5568": sacn.port, "9001": unused_udp_port()}
        (tmp_path / "show.toml").write_text(re.sub("|".join(ports), lambda found: str(ports[found[0]]), show))
        try:
            subprocess.run([*DOWNBOW, "demo", "--show", tmp_path / "show.toml", "--rig", "--seconds", "6"], check=True)
            eventually(lambda: "spark: " in printed.read_text() and "swell: " in printed.read_text())
        finally:
            pd.kill()
    assert "error" not in printed.read_text()
    assert 255 in sacn.levels(1) and len(set(sacn.levels(2))) > 3 and not any(sacn.frames[-1][1])
