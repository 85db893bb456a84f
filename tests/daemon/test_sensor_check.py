"""`downbow check` on OSC sensors as they really send, each playing a part of its own."""

import json
import socket
import time

import numpy as np
import pytest
from pythonosc.osc_message_builder import build_msg
from scripted_sensor import arm
from sensor_bench import unused_udp_port
from stage_kit import Background, downbow

SI = 'accel_unit = "m/s2", gyro_unit = "rad/s"'
NAMED = 'address = "/gc0/sensor", accel = [1, 2, 3]'


def plain(accel, gyro):
    return [("/imu", [*accel, *gyro])]


def dead(accel, gyro):
    return plain(accel, 0 * gyro)


def mugic(accel, gyro):
    angles = 26 * accel[1] * np.array([1, 0.2, 0.3]) + [180, 10, -20]
    return [("/mugicdata", [*9.81 * (accel - [0, 0, 1]), *angles, *gyro, *[1.0] * 15])]


def each_axis(accel, gyro):
    halves = ("accelerometer", 9.81 * accel), ("gyroscope", np.radians(gyro))
    return [(f"/{name}/{axis}", [values[n]]) for n, axis in enumerate("XYZ") for name, values in halves]


def named(accel, gyro):
    return [("/gc0/sensor", ["accelerometer", *9.81 * accel]), ("/gc0/sensor", ["gyro", *np.radians(gyro)])]


def phone(accel, gyro):
    return [("/ZIGSIM/id/accel", [*accel]), ("/ZIGSIM/id/gyro", [*np.radians(gyro)])]


# The keys, the messages, how many samples are sent at once, and the failure if there should be one.
PARTS = {
    "dead": ('address = "/imu"', dead, 1, "The gyro is dead"),
    "euler": ('address = "/mugicdata", accel_unit = "m/s2"', mugic, 1, 'try preset = "mugic"'),
    "mugic": ('preset = "mugic"', mugic, 1, None),
    "axes": (f'accel_address = "/accelerometer/*", gyro_address = "/gyroscope/*", {SI}', each_axis, 1, None),
    "unnamed": (f"{NAMED}, gyro = [4, 5, 6], {SI}", named, 1, 'gyro_name = "gyro", gyro = [1, 2, 3]'),
    "named": (f'{NAMED}, accel_name = "accelerometer", gyro_name = "gyro", gyro = [1, 2, 3], {SI}', named, 1, None),
    "bursts": ('address = "/imu"', plain, 15, "come in bursts"),
    "phone": ('preset = "zigsim"', phone, 1, None),
}


class Players(Background):
    def __init__(self, ports):
        self._ports = ports

    def run(self):
        held, start_s = {name: [] for name in PARTS}, time.perf_counter()
        with socket.socket(type=socket.SOCK_DGRAM) as sender:
            for count, (_, imu) in enumerate(arm(90)):
                if self.stopping.wait(max(0.0, start_s + count / 50 - time.perf_counter())):
                    return
                for name, (_, messages, burst, _) in PARTS.items():
                    held[name] += messages(np.array(imu.accel_g), np.array(imu.gyro_dps))
                    while count % burst == 0 and held[name]:
                        sender.sendto(build_msg(*held[name].pop(0)).dgram, ("127.0.0.1", self._ports[name]))


@pytest.fixture(scope="module")
def findings(tmp_path_factory):
    show, ports = tmp_path_factory.mktemp("show") / "show.toml", set()
    while len(ports) < len(PARTS):
        ports.add(unused_udp_port())
    ports = dict(zip(PARTS, ports, strict=True))
    tables = [f'[parts.{x}]\nimu = {{ driver = "osc", port = {ports[x]}, {PARTS[x][0]} }}\n' for x in PARTS]
    show.with_name("old.json").write_text('{"format": 1, "down_axis": [0, 0, 1]}')
    show.write_text("".join(tables) + 'calibration = "old.json"\n')
    with Players(ports):
        return json.loads(downbow("check", show, "--seconds", "1", "--json", exit_code=1))["findings"]


@pytest.mark.parametrize("name", PARTS)
def test_check_reads_each_layout_or_fails_it_with_the_cause(findings, name):
    mine = {each["subject"]: each for each in findings if each["subject"].startswith(f"{name} ")}
    failures = " ".join(each["detail"] for each in mine.values() if each["verdict"] == "FAIL")
    if words := PARTS[name][3]:
        assert words in failures
    else:  # Its evenness depends on how busy the test machine is.
        assert int(mine[f"{name} imu"]["detail"].split()[0]) == pytest.approx(50, abs=4)
        assert not mine.keys() & {f"{name} readings", f"{name} units"}


def test_a_calibrated_phone_is_asked_which_axis_it_was_calibrated_on(findings):
    (note,) = (each for each in findings if each["subject"].endswith(" axes") and each["verdict"] == "note")
    assert note["subject"] == "phone axes" and 'forearm = "x"' in note["detail"]
