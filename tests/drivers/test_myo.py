"""The real pyomyo and the real bleak, against an emulated armband."""

import sys
from contextlib import closing

import numpy as np
import pytest
from emulated_myo import Armband, BlueZ, Dongle
from pydantic import ValidationError
from sensor_bench import Running, driver_processes, eventually

from downbow.drivers import myo_protocol
from downbow.drivers.myo import Myo, describe_dongle
from downbow.drivers.myo_ble import MyoBle
from downbow.streams.errors import DownbowError

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the emulators need a pseudo-terminal and D-Bus")
OTHER = "E0:11:22:33:44:55"


@pytest.fixture
def armband():
    return Armband(burst=3)


@pytest.fixture
def dongle(tmp_path, armband):
    pytest.importorskip("pyomyo")
    with closing(Dongle(tmp_path / "dongle", armband)) as dongle:
        yield dongle


@pytest.fixture
def bluez(tmp_path_factory, armband, program, monkeypatch):
    pytest.importorskip("bleak")
    program("dbus-daemon")
    with closing(BlueZ(tmp_path_factory.mktemp("bus"), armband)) as bluez:
        monkeypatch.setenv("DBUS_SYSTEM_BUS_ADDRESS", bluez.address)
        yield bluez


@pytest.fixture
def brief_search(monkeypatch):
    monkeypatch.setattr(myo_protocol, "SEARCH_S", 0.5)


@pytest.mark.parametrize("radio", ["dongle", "bluez"])
def test_an_armband_streams_evenly_never_sleeps_and_comes_back_after_its_link_is_lost(radio, request, armband):
    link = request.getfixturevalue(radio)
    with Running(Myo(port=str(link.port)) if radio == "dongle" else MyoBle()) as sensor:
        samples = sensor.take(45)
        assert samples[0].accel_g == (0.25, -0.5, 1.0)
        assert samples[0].gyro_dps[2] == -30
        assert np.median(np.diff([sample.time_s for sample in samples])) == pytest.approx(0.02, abs=0.006)
        assert b"\x09\x01\x01" in armband.commands
        assert sensor.status().battery_percent == 87

        armband.fault = "out of range"
        sensor.becomes("failed", "radio link was lost")
        armband.fault = None
        sensor.drain()
        counts = [sample.gyro_dps[1] for sample in sensor.take(10)]
        assert counts == sorted(set(counts)), "no sample is delivered twice"
    eventually(lambda: not armband.connected)
    assert b"\x04\x00" not in armband.commands, "deep sleep would need the charger to wake it"


def test_an_unplugged_dongle_is_reported_and_used_again(dongle):
    with Running(Myo(port=str(dongle.port))) as sensor:
        sensor.becomes("alive")
        dongle.close()
        sensor.becomes("failed", "No Myo dongle is plugged in")
        dongle.plug_in()
        sensor.becomes("alive")


def test_a_hung_driver_is_killed_and_replaced(dongle):
    with Running(Myo(port=str(dongle.port))) as sensor:
        sensor.becomes("alive")
        (hung,) = driver_processes()
        hung.suspend()
        eventually(lambda: not hung.is_running())
        sensor.becomes("alive")


def test_odd_packets_are_survived_and_a_low_battery_is_warned_of(dongle, caplog):
    with Running(Myo(port=str(dongle.port))) as sensor:
        sensor.becomes("alive")
        for handle, value in [(0x23, b"\x01\xff\xff\0\0\0"), (0x23, b"\x03\0\0"), (0x1C, b"short"), (0x11, b"\x0c")]:
            dongle.notify(handle, value)
        eventually(lambda: "battery is at 12%" in caplog.text)
        assert sensor.becomes("alive").rejected >= 1
        assert "5 bytes" in caplog.text


def test_two_pinned_armbands_never_mix(tmp_path):
    pytest.importorskip("pyomyo")
    first, second = Armband(), Armband(OTHER, motion=lambda count: (0, 0, -1, count, 0, 0))
    with (
        closing(Dongle(tmp_path / "a", second, first)),
        closing(Dongle(tmp_path / "b", first, second)),
        Running(Myo(port=str(tmp_path / "a"), address=first.address), part="first") as one,
        Running(Myo(port=str(tmp_path / "b"), address=second.address), part="second") as two,
    ):
        assert {(sample.part, sample.accel_g[2]) for sample in one.take(10)} == {("first", 1)}
        assert {(sample.part, sample.accel_g[2]) for sample in two.take(10)} == {("second", -1)}


@pytest.mark.parametrize(
    ("address", "mute", "message"),
    [(None, False, "hears no Myo"), (OTHER, False, f"{OTHER} does not answer"), (None, True, "dongle .* not answer")],
)
def test_no_read_waits_for_ever(dongle, armband, brief_search, address, mute, message):
    armband.fault, dongle.mute = "out of range", mute
    with pytest.raises(DownbowError, match=message):
        next(Myo(port=str(dongle.port), address=address).readings("imu"))


def test_a_busy_dongle_is_told_from_an_absent_one_and_its_armband_is_left_alone(dongle, armband, tmp_path):
    with closing(Myo(port=str(dongle.port)).readings("imu")) as in_use:
        next(in_use)
        with pytest.raises(DownbowError, match=r"is busy\. Quit Myo Connect"):
            next(Myo(port=str(dongle.port)).readings("imu"))
        assert armband.connected
    with pytest.raises(DownbowError, match="No Myo dongle is plugged in"):
        next(Myo(port=str(tmp_path / "nothing")).readings("imu"))


def test_a_search_gives_the_line_that_pins_each_armband(dongle, armband, brief_search):
    (found,) = describe_dongle(str(dongle.port), search=True)
    assert found.table == f'imu = {{ driver = "myo", port = \'{dongle.port}\', address = "{armband.address}" }}'
    assert armband.connections == 0


def test_bluetooth_is_searched_only_when_asked(bluez, armband, brief_search):
    assert MyoBle.find(search=False) is None
    (found,) = MyoBle.find(search=True)
    assert armband.address in found.table


def test_bluetooth_that_is_switched_off_is_named_as_the_cause(bluez):
    bluez.powered = False
    with pytest.raises(DownbowError, match=r"Bluetooth is not available .*powered.* Switch it on"):
        next(MyoBle().readings("imu"))


def test_an_armband_left_linked_by_a_crash_is_taken_up_again(bluez, armband):
    with Running(MyoBle(address=armband.address)) as sensor:
        sensor.becomes("alive")
        driver_processes()[0].kill()
        sensor.becomes("failed", "crashed")
        sensor.becomes("alive")


def test_a_pinned_address_ignores_another_armband(bluez, armband, brief_search):
    with pytest.raises(DownbowError, match=f"No Myo {OTHER}"):
        next(MyoBle(address=OTHER).readings("imu"))
    assert armband.connections == 0


@pytest.mark.parametrize("kind", [Myo, MyoBle])
def test_an_address_is_accepted_as_people_and_pyomyo_write_it(kind):
    for written in ["c2:52:f5:37:29:5d", "C2-52-F5-37-29-5D", [93, 41, 55, 245, 82, 194]]:
        assert kind(address=written).address == "C2:52:F5:37:29:5D"
    with pytest.raises(ValidationError, match="downbow devices"):
        kind(address="left arm")


def test_a_macos_identifier_serves_as_an_address():
    assert MyoBle(address="0a1b2c3d-0000-1111-2222-333344445555").address == "0A1B2C3D-0000-1111-2222-333344445555"
