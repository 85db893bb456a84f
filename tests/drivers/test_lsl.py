"""`downbow sensor` on one computer and the `lsl` driver on another. liblsl never runs outside their private network."""

import json
import signal
import subprocess
from contextlib import closing
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest
from pydantic import ValidationError
from sensor_bench import TwoComputers, write_counting_session

from downbow.drivers.lsl import Lsl
from downbow.drivers.publisher import choose_driver
from downbow.streams.errors import DownbowError

STAGE, LAPTOP = TwoComputers.STAGE, TwoComputers.LAPTOP
# Each line of input is an expression about the running sensor, and its value comes back.
RECEIVER = """
import json, sys
from downbow.drivers.lsl import Lsl
from sensor_bench import Running, counting_picture
with Running(Lsl.model_validate_json(sys.argv[2]), sys.argv[1]) as sensor:
    for line in sys.stdin:
        print(json.dumps(eval(line), default=str), flush=True)
"""
PIPES = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "cwd": Path(__file__).parents[1]}


@pytest.fixture
def network(tmp_path):
    if not (find_spec("pylsl") and TwoComputers.possible()):
        pytest.skip("needs pylsl, iproute2 and the right to make network and time namespaces")
    path = str(write_counting_session(tmp_path / "take.mcap", seconds=2))
    with closing(TwoComputers()) as network:
        command = ["-m", "downbow.cli", "sensor", "session", f"path={path}", "loop=true", "--name", "ada"]
        network.publish = lambda stream: network.start(STAGE, *command, "--stream", stream, stderr=subprocess.PIPE)
        yield network


def receiver(network, sensor, **table):
    process = network.start(LAPTOP, "-c", RECEIVER, sensor, json.dumps({"name": "ada", **table}), **PIPES)

    def ask(expression):
        print(expression, file=process.stdin, flush=True)
        return json.loads(process.stdout.readline())

    return ask


def test_an_imu_crosses_with_its_clock_corrected_and_comes_back_after_a_pulled_cable(network):
    publisher, ask = network.publish("imu"), receiver(network, "imu")
    for _ in range(30):  # until the first measurement of the clocks is in, which can take seconds
        rows = np.array(ask("[(s.time_s, s.arrival_s, *s.accel_g, s.gyro_dps[0]) for s in sensor.take(25)]"))
        if (rows[:, 0] < rows[:, 1]).all():
            break
    assert 0 < np.median(rows[:, 1] - rows[:, 0]) < 0.2, "the stage's clock is an hour ahead"
    assert np.median(np.diff(rows[:, 0])) == pytest.approx(0.02, abs=0.001)
    assert (rows[:, 2:5] == (0, 0.5, 1)).all()
    assert set(np.diff(rows[:, 5]) % 100) == {1}

    listing = network.start(LAPTOP, "-c", "from downbow.drivers.lsl import Lsl; print(*Lsl.find(True))", **PIPES)
    second = network.publish("imu")
    assert 'imu = { driver = "lsl", name = "ada" }' in listing.communicate()[0]
    assert b"already published" in second.communicate()[1]

    network.cable(connected=False)
    assert "`host`" in ask("sensor.becomes('failed', 'No LSL imu stream').detail")
    network.cable(connected=True)
    # It delivers again. The counting signal's accelerometer never moves, which is rightly called a fault.
    assert ask("sensor.becomes('degraded', 'accelerometer is dead').restarts") >= 1
    publisher.send_signal(signal.SIGTERM)
    assert publisher.wait(20) == 0


def test_depth_crosses_unchanged_to_a_named_host_and_a_crashed_publisher_is_reported(network):
    publisher, ask = network.publish("depth"), receiver(network, "depth", host=STAGE)
    assert ask("[bool((f.depth_mm == counting_picture(f.depth_mm[0, 0])).all()) for f in sensor.take(9)]") == [True] * 9
    publisher.kill()
    assert "'ada'" in ask("sensor.becomes('failed').detail")


@pytest.mark.parametrize("table", [{"name": "a' or name!='"}, {"name": "a", "host": "b}\n[lab]"}])
def test_a_name_cannot_reach_into_a_query_or_a_setting(table):
    with pytest.raises(ValidationError):
        Lsl(**table)


def test_keys_on_the_command_line_are_read_as_in_a_show_file():
    sensor, driver = choose_driver("osc", ["port=8001", "address=/arm", "accel=[3,4,5]", "gyro=[0,1,2]"], None)
    assert (sensor, driver.port, driver.address, driver.accel) == ("imu", 8001, "/arm", (3, 4, 5))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("kinnect", [], None), "Choose from kinect"),
        (("kinect", [], "imu"), "--stream depth"),
        (("session", ["path=a"], None), "--stream imu or"),
        (("myo", ["COM3"], None), "KEY=VALUE"),
        (("myo", ["address=left"], None), "myo address: write the address"),
    ],
)
def test_a_faulty_command_line_names_the_remedy(arguments, message):
    with pytest.raises(DownbowError, match=message):
        choose_driver(*arguments)
