"""The daemon in a process of its own."""

import json
import signal
import socket
import subprocess
import time
from contextlib import closing
from dataclasses import replace

import pytest
from sensor_bench import eventually, unused_udp_port
from stage_kit import Armband, Daemon, Receiver, detache, downbow, ngimu_packet, packet, send

from downbow.streams.samples import ImuSample
from downbow.streams.session import open_session, write_take

RECORD = "[record]"
DEPTH = 'depth = { driver = "session", path = "depth.mcap", loop = true }'


def replayed(session, folder):
    downbow("replay", session, "--events", folder)
    lines = map(json.loads, (folder / f"{session.stem}.jsonl").read_text().splitlines())
    return [(line["t"], line["address"], tuple(line["args"])) for line in lines]


def test_replaying_a_recorded_run_gives_the_very_packets_that_the_rig_received(tmp_path):
    write_take(tmp_path / "depth.mcap", detache(2.0).take(["depth"], (106, 128)))
    with Receiver() as rig, Daemon(tmp_path, rig.port, DEPTH, RECORD) as daemon:
        with Armband(daemon.imu_port):
            rig.wait_for("/violin/articulation", "detache")
            daemon.control("mark", "bar", 9)
            daemon.control("hold")
            rig.wait_for("/downbow/state/hold", 1)
            daemon.control("hold", 0)
            rig.next("/violin/down")
        rig.next("/downbow/sensor/violin/imu", 0)
        assert daemon.stop(signal.SIGINT) == 0
    (path,) = daemon.recordings()
    session, again = open_session(path), replayed(path, tmp_path)
    assert [packet(at, *args) for _, at, args in again] == [p for p in rig.packets if not p.startswith(b"/downbow/")]
    assert again == [(event.time_s, event.address, event.args) for event in session.events()]
    assert rig.values("/violin/articulation")[-1] == "rest"
    assert session.index.closed and session.sensors("violin") == {"imu", "depth"}
    assert [marker.text for marker in session.markers] == ["bar 9"]
    assert session.header.settings["outputs"]["rig"]["port"] == rig.port
    assert len(session.header.parts["violin"].model_digest) == 64


def test_a_killed_daemon_loses_under_a_second_and_the_file_replays_as_it_is(tmp_path):
    with Receiver() as rig, Daemon(tmp_path, rig.port, more=RECORD) as daemon, Armband(daemon.imu_port):
        eventually(lambda: len(rig.values("/violin/energy")) > 110)
        daemon.stop(signal.SIGKILL)
    (path,) = daemon.recordings()
    kept = sum(isinstance(item, ImuSample) for item in open_session(path).inputs())
    assert len(rig.values("/violin/energy")) - kept <= 50
    assert [at for _, at, _ in replayed(path, tmp_path)].count("/violin/energy") == kept


def test_it_comes_up_under_systemd_with_no_terminal_and_no_sensor_despite_bad_devices(tmp_path):
    with closing(socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)) as systemd, Receiver() as rig:
        systemd.bind(str(tmp_path / "notify"))
        systemd.settimeout(30)
        bad_devices = f"[outputs.off]\nport = {unused_udp_port()}\n[record]\nfolder = 'show.toml/no'"
        environment = {"NOTIFY_SOCKET": str(tmp_path / "notify"), "WATCHDOG_USEC": "400000"}
        with Daemon(tmp_path, rig.port, DEPTH, bad_devices, **environment) as daemon:
            assert [systemd.recv(999).split(b"\n")[0] for _ in range(3)] == [b"READY=1", b"WATCHDOG=1", b"WATCHDOG=1"]
            rig.wait_for("/downbow/heartbeat")
            assert rig.values("/violin/articulation") == ["rest"]
            rig.wait_for("/downbow/sensor/violin/depth", 0)
            with Armband(daemon.imu_port):
                rig.wait_for("/downbow/sensor/violin/imu", 1)
                rig.wait_for("/violin/down")
            systemd.settimeout(0)
            with pytest.raises(BlockingIOError):
                while systemd.recv(999):
                    pass
            systemd.settimeout(30)
            daemon.process.terminate()
            assert b"STOPPING=1" in iter(lambda: systemd.recv(999), None)
            assert daemon.process.wait(30) == 0
    for words in ("depth.mcap is not there", "has stopped: Not a directory"):
        assert words in daemon.log()


def test_sighup_takes_a_good_show_and_leaves_the_running_one_alone_for_a_bad_one(tmp_path):
    with Receiver() as old, Receiver() as new, Daemon(tmp_path, old.port, more=RECORD) as daemon:
        good = daemon.show.read_text().replace(f"port = {old.port}", f"port = {new.port}")

        def reload(text, logged, times=1):
            daemon.show.write_text(text)
            daemon.process.send_signal(signal.SIGHUP)
            eventually(lambda: daemon.log().count(logged) == times)

        with Armband(daemon.imu_port):
            old.wait_for("/violin/down")
            reload(good.replace("preset", "presett"), "Did you mean 'preset'")
            reload(good.replace("[parts.violin]", "[parts.violin]\nmodel = 'gone'"), "not a model")
            old.next("/violin/down")
            reload(good, "running", times=2)
            new.wait_for("/violin/down")
            assert len(daemon.recordings()) == 1 and daemon.log().count("violin imu: listening") == 1

            daemon.control("panic")
            new.wait_for("/downbow/state/panic", 1)
            reload(good.replace("parts.violin", "parts.first"), "running", times=3)
            eventually(lambda: len(new.values("/first/energy")) > 50)
            assert new.values("/first/down") == []
            daemon.control("panic", 0)
            new.wait_for("/first/down")
            assert daemon.stop() == 0
    for path in daemon.recordings():
        assert replayed(path, tmp_path) == [(e.time_s, e.address, e.args) for e in open_session(path).events()]
    assert len(daemon.recordings()) == 2


def test_sending_and_receiving_both_recover_and_junk_changes_nothing(tmp_path):
    rig_port = unused_udp_port()
    daemon = Daemon(tmp_path, rig_port)
    squatter = Receiver(daemon.control_port).__enter__()
    with daemon:
        eventually(lambda: "hold and panic cannot be heard" in daemon.log())
        squatter.__exit__()
        eventually(lambda: "control: listening" in daemon.log())
        junk = [b"", b"\xff\xfe", b"#bundle\0", b"/downbow/hold\0\0\0,f\0\0", packet("/downbow/hold", "maybe")]
        for on in (1, 0):
            with Receiver(rig_port) as rig:
                for data in junk * 100:
                    send(daemon.control_port, data)
                    send(daemon.imu_port, data)
                assert set(rig.next("/downbow/state/hold")) == {1 - on}
                daemon.control("hold", on)
                rig.wait_for("/downbow/state/hold", on)
            time.sleep(0.1)
    assert len(daemon.log().splitlines()) < 20


def test_pure_data_and_oscdump_receive_the_right_messages(tmp_path, program):
    pd_port, dump_port = unused_udp_port(), unused_udp_port()
    (tmp_path / "rig.pd").write_text(
        f"#N canvas 0 0 300 200 12;\n#X obj 0 0 netreceive -u -b {pd_port} 127.0.0.1;\n#X obj 0 30 oscparse;\n"
        "#X obj 0 60 list trim;\n#X obj 0 90 print osc;\n"
        "#X connect 0 0 1 0;\n#X connect 1 0 2 0;\n#X connect 2 0 3 0;\n"
    )
    commands = {
        pd_port: [program("pd"), "-nogui", "-noaudio", "-nomidi", "-noprefs", "-stderr", "-open", tmp_path / "rig.pd"],
        dump_port: [program("oscdump"), "-L", str(dump_port)],
    }
    clients = []

    def heard(port):
        return (tmp_path / f"{port}.txt").read_text()

    try:
        for port, command in commands.items():
            with (tmp_path / f"{port}.txt").open("w") as file:
                clients.append(subprocess.Popen(command, stdout=file, stderr=file))
            eventually(lambda port=port: send(port, packet("/hello", 1)) or "hello" in heard(port))
        outputs = "".join(f"[outputs.p{port}]\nport = {port}\nskip = ['/*/probability']\n" for port in commands)
        with Receiver() as rig, Daemon(tmp_path, rig.port, more=outputs) as daemon, Armband(daemon.imu_port):
            rig.wait_for("/violin/articulation", "detache")
            eventually(lambda: rig.values("/violin/down") and rig.values("/violin/up"))
            daemon.stop()
        for port in commands:
            eventually(lambda port=port: send(port, packet("/goodbye", 1)) or "goodbye" in heard(port))
    finally:
        for client in clients:
            client.kill()
            client.wait()
    for kind in ("down", "up", "articulation", "is/detache", "energy"):
        sent = [args for at, args in rig.messages if at == f"/violin/{kind}"]
        tags = "sf" if kind == "articulation" else "f"
        for port, opening in (
            (pd_port, f"osc: violin {kind.replace('/', ' ')} "),
            (dump_port, f"/violin/{kind} {tags} "),
        ):
            got = [line.partition(opening)[2].split() for line in heard(port).splitlines() if opening in line]
            assert [words[0].strip('"') for words in got if len(words) > 1] == [a[0] for a in sent if len(a) > 1]
            assert [float(words[-1]) for words in got] == pytest.approx([args[-1] for args in sent], abs=1e-5)
    assert "error" not in heard(pd_port)


@pytest.mark.parametrize(("more", "position"), [("", 1), (RECORD, 0)])
def test_after_a_crash_the_recording_is_as_the_operator_left_it(tmp_path, more, position):
    with Receiver() as rig:
        with (daemon := Daemon(tmp_path, rig.port, more=more)):
            eventually(lambda: "running" in daemon.log())
            daemon.control("record", position)
            eventually(lambda: list(tmp_path.glob("state/*.json")))
            eventually(lambda: len(daemon.recordings()) == 1)
        with daemon:
            eventually(lambda: "running" in daemon.log())
            assert json.loads(downbow("status", "--show", daemon.show, "--json"))["record"] == position
            eventually(lambda: len(daemon.recordings()) == 1 + position)


def test_a_dead_gyro_is_named_in_the_log_in_status_and_over_osc(tmp_path):
    with Receiver() as rig, Daemon(tmp_path, rig.port) as daemon:
        armband = Armband(daemon.imu_port)
        armband._packets = [ngimu_packet(replace(x, gyro_dps=(0, 0, 0))) for x in detache(60.0).imu_samples()]
        with armband:
            rig.wait_for("/downbow/cause/violin/imu", "dead-gyro")
            assert rig.values("/downbow/degraded/violin/imu")[-1] == rig.values("/downbow/sensor/violin/imu")[-1] == 1
            told = downbow("status", "--show", daemon.show).splitlines()[0]
        assert told.startswith("violin imu: The gyro is dead")
        eventually(lambda: "violin imu: degraded (dead-gyro). The gyro is dead" in daemon.log())
