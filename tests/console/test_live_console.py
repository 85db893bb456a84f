"""A running show and the demo, worked through the console's WebSocket."""

import json
import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import psutil
import pytest
from console_kit import Client, RefusedError, demo, port_of, unused_tcp_port
from stage_kit import Armband, Daemon, Receiver, detache, downbow, eventually

from downbow.daemon.config.show import load_show
from downbow.recognition.calibration import load_calibration
from downbow.streams.errors import DownbowError
from downbow.streams.session import open_session, write_take

TOKEN = "correct-horse-battery"
CUES = """
[scenes]
order = ["calm", "storm"]
[[cues]]
name = "thunder"
on = "hand"
to = "rig"
address = "/thunder"
"""


@contextmanager
def at_the_console(folder, part="", more=""):
    port = unused_tcp_port()
    tables = f'[console]\nport = {port}\ntoken = "{TOKEN}"\n{more}'
    with Receiver() as rig, Daemon(folder, rig.port, part, tables) as daemon, Client(port) as client:
        client.wait("show")
        yield daemon, rig, client


def outcome(client, number):
    return client.wait("job", lambda job: job["number"] == number and job["state"] != "running", 240)


def test_orders_work_as_from_the_command_line_and_each_sees_the_other(tmp_path):
    with at_the_console(tmp_path, more=CUES) as (daemon, rig, client):
        with pytest.raises(RefusedError, match="thunder is withheld: not armed"):
            client.order("fire", "thunder")
        with pytest.raises(RefusedError, match="Did you mean 'storm'"):
            client.order("scene", "strom")
        for order in (("arm", 1), ("hold", 1), ("scene", "next"), ("fire", "thunder"), ("record", 1), ("panic", 1)):
            client.order(*order)
        assert rig.wait_for("/thunder") == [1.0]
        said = downbow("status", "--port", daemon.control_port)
        assert said.endswith("armed, on hold, PANIC, recording, scene 2: storm\n")
        assert [x[2:4] for x in client.wait("log", lambda log: len(log) == 2)] == [
            [False, "not armed"],
            [True, "by hand"],
        ]
        downbow("panic", "off", "--port", daemon.control_port)
        client.wait("state", lambda state: state["recording"] and not state["switches"]["panic"])

        assert "No samples" in client.wait("sensors")["violin/imu"]["detail"]
        with pytest.raises(RefusedError, match="No sensor of violin is delivering"):
            client.ask("teach", {"part": "violin"})
        with Armband(daemon.imu_port):
            client.wait("state", lambda state: state["alive"] == ["violin/imu"])
            assert client.wait("latency")["median_ms"] > 0
            for args, why in (({"part": "viola"}, "no part 'viola'"), ({"part": "violin", "seconds": 0}, "seconds")):
                with pytest.raises(RefusedError, match=why):
                    client.ask("teach", args)
            number = client.ask("teach", {"part": "violin"})
            assert client.wait("job", lambda job: job["prompt"])["prompt"]["text"] == "Next: detache"
            with pytest.raises(RefusedError, match="under way"):
                client.ask("calibrate", {"part": "violin"})
            client.ask("stop")
            assert outcome(client, number)["lines"] == ["Stopped."]
        assert load_show(daemon.show).parts["violin"].model is None

        daemon.show.write_text(daemon.show.read_text().replace("thunder", "lightning"))
        daemon.process.send_signal(signal.SIGHUP)
        client.wait("show", lambda show: show["cues"][0]["name"] == "lightning")
        children = psutil.Process(daemon.process.pid).children()
        assert daemon.stop() == 0 and children and not any(child.is_running() for child in children)
    assert TOKEN not in json.dumps(open_session(daemon.recordings()[0]).header.settings) + daemon.log()


def test_a_drawn_region_is_saved_and_takes_effect_and_other_edits_wait(tmp_path):
    write_take(tmp_path / "depth.mcap", detache(3.0).take(["depth"], (106, 128)))
    depth = 'performer = "Ada"  # leader\ndepth = { driver = "session", path = "depth.mcap", loop = true }'
    with at_the_console(tmp_path, depth, CUES) as (daemon, rig, client):
        eventually(lambda: any(rig.values("/violin/speed")))
        failed = outcome(client, client.ask("region", {"part": "violin", "region": {"near_mm": 5000}}))
        assert failed["state"] == "failed" and "near_mm must be less" in failed["lines"][-1]

        daemon.show.write_text(daemon.show.read_text().replace("thunder", "lightning"))
        empty_corner = {"left": 0, "top": 0, "right": 0.1, "bottom": 0.1, "near_mm": 500, "far_mm": 1000}
        assert outcome(client, client.ask("region", {"part": "violin", "region": empty_corner}))["state"] == "done"
        show = client.wait("show", lambda show: show["parts"][0]["region"] == empty_corner)
        since = len(rig.messages)
        eventually(lambda: len(rig.values("/downbow/heartbeat", since)) > 2)
        assert not any(rig.values("/violin/speed", since)[3:]) and show["cues"][0]["name"] == "thunder"

        (server,) = psutil.Process(daemon.process.pid).children()
        daemon.process.kill()
        eventually(lambda: client.closed and not (server.is_running() and server.status() != psutil.STATUS_ZOMBIE))
    path = load_show(daemon.show).parts["violin"].calibration
    assert path == tmp_path / "calibrations/Ada.json" and load_calibration(path).region.model_dump() == empty_corner
    assert "# leader" in daemon.show.read_text() and "lightning" in daemon.show.read_text()


def test_a_cameras_region_goes_into_the_show_file_and_its_password_stays(tmp_path):
    url = f"http://ada:secret@127.0.0.1:{unused_tcp_port()}/"
    piano = f'[parts.piano]\ncamera = {{ driver = "opencv", url = "{url}", bundles = "none" }}'
    region = {"left": 0.2, "top": 0.0, "right": 0.6, "bottom": 1.0}
    with at_the_console(tmp_path, more=piano) as (daemon, _, client):
        assert outcome(client, client.ask("region", {"part": "piano", "region": region}))["state"] == "done"
        client.wait("show", lambda show: show["parts"][1]["region"] == region)
        assert "secret" not in repr(client.topics)
    camera = load_show(daemon.show).parts["piano"].camera
    assert (camera.url, camera.region.model_dump()) == (url, region)


def test_the_demos_players_can_be_calibrated_and_taught_and_leave_no_files(tmp_path):
    def job(solo, verb, **args):
        with demo(tmp_path, "--solo", solo) as (url, rig), Client(port_of(url)) as client:
            before = client.wait("show")["parts"]
            client.wait("state", lambda state: len(state["alive"]) == len(before[0]["sensors"]))
            done = outcome(client, client.ask(verb, {"part": solo, **args}))
            assert done["state"] == "done", done["lines"]
            (part,) = client.wait("show", lambda show: show["parts"] != before)["parts"]
            if solo == "piano":
                rig.wait_for("/piano/technique/probability/bell")
            return " ".join(done["lines"]), part

    with ThreadPoolExecutor() as pool:  # At once, since both take real time. So one of them finds its port taken.
        violin = pool.submit(job, "violin", "calibrate", wait_s=0)
        piano = pool.submit(job, "piano", "teach", classes=["bell"], seconds=4)
    said, part = violin.result()
    assert "x toward the elbow" in said and part["region"]["right"] - part["region"]["left"] < 0.8
    said, part = piano.result()
    assert "Tested on held-out" in said and "bell" in part["classes"]
    assert list(tmp_path.iterdir()) == []


def test_a_weak_token_is_refused_and_a_missing_one_is_pointed_out(tmp_path):
    path, text = tmp_path / "show.toml", '[parts.violin]\nimu = { driver = "myo" }\n[console]\nbind = "192.0.2.1"\n'
    path.write_text(text)
    assert "only this computer until it has a `token`" in " ".join(load_show(path).warnings())
    path.write_text(text + 'token = "1234"')
    with pytest.raises(DownbowError, match=r"console\.token.*12 to 128"):
        load_show(path)
