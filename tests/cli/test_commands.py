import json
import re
import subprocess
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from sensor_bench import unused_udp_port
from stage_kit import DOWNBOW, Armband, Receiver, detache, downbow, write_show

from downbow.daemon.config.show import load_show
from downbow.daemon.system import service
from downbow.streams.errors import DownbowError
from downbow.streams.samples import DepthFrame
from downbow.streams.session import open_session, read_takes, write_take
from downbow.streams.takes import Label

ROOT = Path(__file__).resolve().parents[2]


@pytest.fixture
def session(tmp_path):
    write_take(tmp_path / "take.mcap", detache().take(["imu"]))
    return tmp_path / "take.mcap"


def test_replay_starts_each_session_afresh_and_writes_its_events(session, tmp_path):
    (tmp_path / "twin.mcap").write_bytes(session.read_bytes())
    assert "violin  detache" in downbow("replay", tmp_path, "--events", tmp_path / "events")
    first, second = ((tmp_path / f"events/{stem}.jsonl").read_text() for stem in ("take", "twin"))
    lines = [json.loads(line) for line in first.splitlines()]
    assert first == second
    assert (lines[0]["address"], lines[0]["args"][0]) == ("/violin/articulation", "rest")
    assert [line["t"] for line in lines] == sorted(line["t"] for line in lines)


def test_replay_reaches_a_rig_only_when_told_to_and_at_the_pace_asked(session, tmp_path):
    with Receiver() as rig:
        show, *_ = write_show(tmp_path, rig.port)
        downbow("replay", session, "--show", show)
        assert rig.messages == []
        start_s = time.monotonic()
        downbow("replay", session, "--show", show, "--rig", "--speed", "10", "--events", tmp_path)
        assert time.monotonic() - start_s > 0.59
    written = [json.loads(line)["address"] for line in (tmp_path / "take.jsonl").read_text().splitlines()]
    assert [at for at, _ in rig.messages if not at.startswith("/downbow/")][: len(written)] == written


@pytest.mark.parametrize(
    ("options", "message"),
    [(["--rig"], "--show"), (["--speed", "0"], "--speed"), (["--as-sent"], "no sent events"), (["gone.mcap"], "gone")],
)
def test_a_bad_replay_writes_nothing(session, tmp_path, options, message):
    with pytest.raises(DownbowError, match=message):
        downbow("replay", session, "--events", tmp_path / "events", *options)
    assert not (tmp_path / "events").exists()


def test_the_demo_sends_strokes_and_never_imports_tensorflow():
    with Receiver() as rig:
        command = [DOWNBOW[0], "-X", "importtime", *DOWNBOW[1:], "demo", "--osc", f"127.0.0.1:{rig.port}"]
        with subprocess.Popen([*command, "--seconds", "3.5"], stdout=-1, stderr=-1, text=True) as demo:
            output, imports = demo.communicate(timeout=120)
    assert demo.returncode == 0
    assert "violin  played      detache" in output and "piano   played      scale, balanced" in output
    assert rig.values("/piano/angle/elbow") and rig.values("/piano/technique")[-1] == "rest"
    assert rig.values("/violin/down") and rig.values("/violin/up") and rig.values("/downbow/heartbeat")
    assert rig.values("/violin/onset") and rig.values("/violin/pitch") and any(rig.values("/violin/level"))
    assert rig.values("/violin/articulation")[-1] == "rest"
    assert not re.search(r"\| +(tensorflow|keras)$", imports, re.MULTILINE)


def test_record_makes_a_labelled_take_before_there_is_a_model_and_sends_nothing(tmp_path):
    with Receiver() as rig:
        show, imu_port, _ = write_show(tmp_path, rig.port, part="model = 'not-yet'")
        path = tmp_path / "one.mcap"
        options = ["-o", path, "--seconds", "1.5", "--label", "détaché", "--performer", "ada"]
        with Armband(imu_port):
            subprocess.run([*DOWNBOW, "record", show, *options], check=True, timeout=120)
        assert rig.messages == []
        downbow("replay", path, "--as-sent", "--osc", f"127.0.0.1:{rig.port}", "--speed", "10")
        rig.wait_for("/downbow/replay", 0)
    played = [address for address, _ in rig.messages if not address.startswith("/downbow/")]
    assert played == [event.address for event in open_session(path).events()]
    (take,) = read_takes(path)
    assert (take.performer, take.labels) == ("ada", (Label(0, open_session(path).duration_s, "détaché"),))
    downbow("replay", path, "--events", tmp_path)
    assert len((tmp_path / "one.jsonl").read_text().splitlines()) == len(played)


def test_sessions_are_labelled_trimmed_listed_and_inspected(session, tmp_path):
    downbow("sessions", "label", session, "legato", "--start", "2", "--end", "3", "--performer", "bo")
    downbow("sessions", "label", session, "--clear", "--start", "4")
    downbow("sessions", "trim", session, "--start", "1.5", "--end", "5", "-o", tmp_path / "cut.mcap")
    (cut,) = read_takes(tmp_path / "cut.mcap")
    assert cut.labels == (Label(0, 0.5, "detache"), Label(0.5, 1.5, "legato"), Label(1.5, 2.5, "detache"))
    kept = [sample for sample in detache().imu_samples() if 1.5 <= sample.arrival_s <= 5]
    assert [(s.time_s, s.gyro_dps) for s in cut.inputs()] == [(s.time_s - 1.5, s.gyro_dps) for s in kept]
    assert re.search(r"cut\.mcap +3\.5 .* bo +imu +detache, legato", downbow("sessions", "list", tmp_path))
    assert re.search(
        rf"imu +{len(kept)} samples, 50\.\d a second", downbow("sessions", "inspect", tmp_path / "cut.mcap")
    )
    with pytest.raises(DownbowError, match="there already"):
        downbow("sessions", "trim", session, "-o", session)


def test_an_export_imports_again_and_holds_no_formula(tmp_path):
    take = replace(detache(2.0).take(depth_shape=(53, 64)), performer="=1+1")
    write_take(tmp_path / "-a.mcap", take)
    downbow("sessions", "export", tmp_path / "-a.mcap", "-o", tmp_path / "plain")
    assert not re.search(r"(^|,)[-=+@]", (tmp_path / "plain/takes.csv").read_text(), re.MULTILINE)
    downbow("import", tmp_path / "plain/takes.csv", "-o", tmp_path / "again")
    (again,) = read_takes(tmp_path / "again/-a.mcap")
    assert (again.performer, [label.name for label in again.labels]) == ("=1+1", ["rest", "detache"])
    frames = [[item.depth_mm for item in each.inputs() if isinstance(item, DepthFrame)] for each in (take, again)]
    readings = [[item.gyro_dps for item in each.inputs() if hasattr(item, "gyro_dps")] for each in (take, again)]
    assert np.array_equal(*frames) and readings[0] == readings[1]


def test_repair_keeps_what_is_left_of_a_truncated_session(session, tmp_path):
    session.write_bytes(session.read_bytes()[:-40])
    downbow("sessions", "list", tmp_path, exit_code=1)
    downbow("sessions", "repair", session, "-o", tmp_path / "mended.mcap")
    assert list(read_takes(tmp_path / "mended.mcap")[0].inputs()) == list(detache().imu_samples())


@pytest.mark.parametrize("imu", ["ngimu", "riot", "zigsim", "myo", "myo-ble"])
def test_init_writes_a_show_that_loads_and_never_replaces_one(tmp_path, imu):
    downbow("init", tmp_path, "--imu", imu, "--kinect")
    part = load_show(tmp_path / "show.toml").parts["violin"]
    assert imu in (part.imu.driver, getattr(part.imu, "preset", None)) and part.depth.driver == "kinect"
    with pytest.raises(DownbowError, match="there already"):
        downbow("init", tmp_path)
    # Each setting that it suggests is valid too, but for the token, which has to be made up.
    text = (tmp_path / "show.toml").read_text()
    (tmp_path / "show.toml").write_text(re.sub(r"^# (?!imu|token|camera)(\w+ = |\[)", r"\1", text, flags=re.MULTILINE))
    assert load_show(tmp_path / "show.toml").outputs["main"].release_s == 0.1


def test_init_makes_the_folder_that_it_is_given(tmp_path):
    downbow("init", tmp_path / "concert")
    assert list(load_show(tmp_path / "concert/show.toml").parts) == ["violin"]


def test_the_example_shows_load():
    shows = [load_show(path) for path in (ROOT / "examples").glob("*.toml")]
    assert shows and all(show.warnings() == [] for show in shows)


def findings(show, exit_code):
    report = json.loads(downbow("check", show, "--seconds", "1", "--json", exit_code=exit_code))
    return {finding["subject"]: f"{finding['verdict']}: {finding['detail']}" for finding in report["findings"]}


def test_check_passes_a_sound_show(tmp_path, monkeypatch):
    monkeypatch.setattr("downbow.cli.sound_check.sensors.MAX_JITTER_MS", 500)  # The test machine may be busy.
    write_take(tmp_path / "depth.mcap", detache(2.0).take(["depth"], (106, 128)))
    with Receiver() as rig:
        show, imu_port, _ = write_show(
            tmp_path, rig.port, 'depth = { driver = "session", path = "depth.mcap", loop = true }'
        )
        with Armband(imu_port):
            found = findings(show, exit_code=0)
    for subject in ("violin imu", "violin depth", "violin in view", "violin model", "control port", "output rig"):
        assert found[subject].startswith("pass")


def test_check_gives_a_remedy_for_every_fault_at_once(tmp_path):
    slow = [DepthFrame("violin", n / 5, n / 5, np.full((53, 64), 4000 + n, np.uint16)) for n in range(50)]
    write_take(tmp_path / "wall.mcap", replace(detache().take(), inputs=lambda: iter(slow)))
    part = 'model = "gone"\ncalibration = "gone.json"\ndepth = { driver = "session", path = "wall.mcap" }'
    show, imu_port, control_port = write_show(tmp_path, unused_udp_port(), part, "[record]\nfolder = 'show.toml/no'")
    with Receiver(control_port):
        found = findings(show, exit_code=1)
    for subject, words in {
        "violin model": "not a model",
        "violin calibration": "downbow calibrate",
        "disk": "cannot write",
        "control port": "already running",
        "output rig": "nothing listens",
        "violin imu": f"send /sensors to 127.0.0.1 UDP port {imu_port}",
        "violin depth": "too slow",
        "violin in view": "0% of frames",
    }.items():
        assert found[subject].startswith("FAIL") and words in found[subject]


def test_the_shipped_and_the_installed_unit_pass_systemd_analyze(tmp_path, program):
    folder = tmp_path / "100% of $HOME; it's"
    folder.mkdir()
    show, *_ = write_show(folder, 9000)
    downbow("service", "install", show, "--root", tmp_path, "--user", "daemon")
    for unit in (ROOT / "systemd/downbow.service", tmp_path / service.UNIT):
        verdict = subprocess.run([program("systemd-analyze"), "verify", unit], capture_output=True, text=True)
        assert verdict.returncode == 0 and "downbow" not in verdict.stderr + verdict.stdout
    assert "/100%% of $$HOME; it's/show.toml\"\n" in (tmp_path / service.UNIT).read_text()
    downbow("service", "uninstall", "--root", tmp_path)
    assert not [path for path in (tmp_path / "etc").rglob("*") if path.is_file()]


@pytest.mark.parametrize("console", ["", "[console]"])
def test_a_service_may_write_beside_its_show_only_if_it_has_a_console(tmp_path, console):
    show, *_ = write_show(tmp_path, 9000, more=console)
    downbow("service", "install", show, "--root", tmp_path, "--user", "daemon")
    writable = re.findall(r'"-([^"]*)"', (tmp_path / service.UNIT).read_text())
    assert writable == [str(tmp_path / "sessions"), *[str(tmp_path)] * bool(console)]


def test_no_path_can_add_a_line_to_the_unit(tmp_path):
    with pytest.raises(DownbowError, match="control character"):
        service.service_files(tmp_path / "a\nUser=root", [tmp_path], "ada", set())


def test_no_hardening_line_cuts_off_a_device_or_the_network():
    lines = (ROOT / "systemd/downbow.service").read_text().splitlines()
    settings = dict(line.split("=", 1) for line in lines if re.match(r"\w+=", line))

    harmful = "PrivateNetwork PrivateUsers MemoryDenyWriteExecute RestrictRealtime DeviceAllow DevicePolicy "
    harmful += "PrivateDevices ProtectClock"
    assert set(settings).isdisjoint(harmful.split())
    assert {"AF_UNIX", "AF_NETLINK", "AF_INET"} <= set(settings["RestrictAddressFamilies"].split())
    assert settings["ProtectHome"] == "read-only"
    assert (settings["Type"], settings["Restart"], settings["StartLimitIntervalSec"]) == ("notify", "always", "0")
