import math
import socket

import pytest
from pydantic import TypeAdapter, ValidationError
from pythonosc.osc_message_builder import build_msg
from sensor_bench import Running, bundle, eventually, unused_udp_port

from downbow.drivers.driver import Imu, Rejected
from downbow.drivers.osc import MAX_BURST, MAX_SAMPLES_PER_S, Decoder, Osc
from downbow.drivers.registry import DepthConfig, ImuConfig


def message(address, *values):
    return build_msg(address, list(values)).dgram


def ngimu(gyro=(10.0, 20.0, 30.0), accel=(0.0, 0.5, 1.0)):
    return message("/sensors", *gyro, *accel, 0.0, 0.0, 0.0, 1013.0)


def decode(table, *packets):
    decoder = Decoder(Osc(**{"port": 1, **table}).layout())
    return [reading for packet in packets for reading in decoder.decode(packet, ("127.0.0.1", 5), 1.0) if reading]


@pytest.fixture
def live(caplog):
    caplog.set_level("INFO")
    port = unused_udp_port()
    with Running(Osc(port=port, preset="ngimu")) as sensor, socket.socket(type=socket.SOCK_DGRAM) as sender:
        eventually(lambda: "listening on 127.0.0.1" in caplog.text)
        sensor.send = lambda packet: sender.sendto(packet, ("127.0.0.1", port))
        yield sensor


RADIANS = [math.radians(dps) for dps in (10, 20, 30)]
PHONE = [RADIANS[2], *RADIANS[:2]]
METRES = [0.0, 4.9033, 9.8066]
SI = {"accel_unit": "m/s2", "gyro_unit": "rad/s"}
EACH_AXIS = [
    message(f"/{sensor}/{axis}", values[index])
    for index, axis in enumerate("XYZ")
    for sensor, values in (("accelerometer", METRES), ("gyroscope", RADIANS))
]
NAMED = [message("/gc0/sensor", "accelerometer", *METRES), message("/gc0/sensor", "gyro", *RADIANS)]


@pytest.mark.parametrize(
    ("table", "packets"),
    [
        ({"preset": "NGIMU"}, [bundle(ngimu(), message("/quaternion", 1.0, 0.0, 0.0, 0.0))]),
        ({"preset": "R-IoT"}, [message("/0/raw", 0.0, 0.5, 1.0, 0.01, 0.02, 0.03, *[0.0] * 15)]),
        ({"preset": "riot"}, [message("/12/raw", 0.0, 0.5, 1.0, 0.01, 0.02, 0.03, *[0.0] * 16)]),
        ({"preset": "ZIG SIM"}, [message("/id/accel", 1.0, 0.0, 0.5), message("/id/gyro", *PHONE)]),
        (
            {"preset": "zigsim", "forearm": "x"},
            [bundle(message("/ZIGSIM/id/gyro", *RADIANS), message("/ZIGSIM/id/accel", 0, 0.5, 1))],
        ),
        # A show that arranges a phone's axes itself is not turned a second time.
        (
            {"preset": "zigsim", "accel": [1, 2, 0], "gyro": [1, 2, 0]},
            [message("/id/accel", 1.0, 0.0, 0.5), message("/id/gyro", *PHONE)],
        ),
        (
            {"preset": "zigsim", "signs": [-1, 1, -1]},
            [message("/id/accel", 0.0, 0.5, -1.0), message("/id/gyro", -RADIANS[0], RADIANS[1], -RADIANS[2])],
        ),
        ({"address": "/a", "forearm": "z", "signs": [-1, 1, -1]}, [message("/a", -0.5, 1, 0, -20, 30, -10)]),
        ({"preset": "MUGIC"}, [message("/mugicdata", *METRES, 180.0, 10.0, -20.0, 10.0, 20.0, 30.0, *[1.0] * 15)]),
        (
            {"preset": "R-IoT v3"},
            [bundle(message("/riot/v3/0/accelerometer", *METRES, 77), message("/riot/v3/0/gyroscope", *RADIANS, 77))],
        ),
        ({"accel_address": "/accelerometer/*", "gyro_address": "/gyroscope/*", **SI}, EACH_AXIS),
        (
            {"accel_address": ["/a/1", "/a/2", "/a/3"], "gyro_address": "/g", "forearm": "y"},
            [message("/a/3", 0.5), message("/a/1", 1.0), message("/g", 30, 10, 20), message("/a/2", 0.0)],
        ),
        (
            {"address": "/*/sensor", "accel_name": "Accelerometer", "gyro_name": "gyro", **SI},
            [NAMED[0], NAMED[1], message("/gc0/sensor", "magnetometer", 1.0, 2.0, 3.0)],
        ),
        (
            {"address": "/arm", "accel": [1, 2, 3], "gyro": [4, 5, 6], "accel_unit": "mg", "gyro_scale": 1 / 16},
            [message("/arm", "id", 0, 500, 1000, 160, 320, 480)],
        ),
        (
            {"address": "/a", "accel_unit": "m/s2", "signs": [-1, -1, 1]},
            [message("/a", 0, -4.9033, 9.8066, -10, -20, 30)],
        ),
    ],
)
def test_each_layout_gives_g_and_degrees_a_second(table, packets):
    (reading,) = decode(table, *packets)
    assert (*reading.accel_g, *reading.gyro_dps) == pytest.approx((0, 0.5, 1, 10, 20, 30), rel=1e-4)


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ({"port": 8000}, "name a `preset`"),
        ({"preset": "myo", "port": 1}, "ngimu"),
        ({"preset": "zigsim"}, "port"),
        ({"port": 1, "address": "/a", "gyro_name": "gyro"}, "both `accel_name`"),
        ({"port": 1, "accel_address": ["/x", "/y"], "gyro_address": "/g"}, "or three"),
        ({"preset": "ngimu", "prot": 1}, "prot"),
        ({"preset": "ngimu", "accel": [0, 1, 2]}, "of their own"),
        ({"preset": "ngimu", "accel_scale": math.nan}, "accel_scale"),
    ],
)
def test_a_faulty_table_is_refused(table, message):
    with pytest.raises(ValidationError, match=message):
        TypeAdapter(ImuConfig).validate_python({"driver": "osc", **table})


@pytest.mark.parametrize(
    ("table", "packets", "keys"),
    [
        (
            {"address": "/gc0/sensor", "accel": [1, 2, 3], "gyro": [4, 5, 6]},
            NAMED,
            'accel_name = "accelerometer", accel = [1, 2, 3], gyro_name = "gyro", gyro = [1, 2, 3]',
        ),
        (
            {"address": "/gc0/sensor", "accel_name": "acc", "gyro_name": "rot"},
            NAMED,
            "names ['gyro']; check `accel_name`",
        ),
        ({"address": "/*"}, EACH_AXIS, "accel_address = ["),
        ({"accel_address": "/accelerometer", "gyro_address": "/gyroscope"}, EACH_AXIS, "accel_address = ["),
        ({"preset": "riot"}, [message("/riot/v3/0/gyroscope", *RADIANS)], 'preset = "riot3"'),
    ],
)
def test_keys_that_do_not_fit_the_sensor_are_answered_with_those_that_do(table, packets, keys):
    assert keys in decode(table, *packets)[-1].reason


def test_an_imu_driver_is_not_accepted_for_depth():
    with pytest.raises(ValidationError, match="kinect"):
        TypeAdapter(DepthConfig).validate_python({"driver": "osc", "preset": "ngimu"})


def test_a_flood_of_valid_samples_is_capped_but_a_whole_recording_at_once_is_not():
    decoder, packet = Decoder(Osc(preset="ngimu").layout()), ngimu()
    readings = [next(decoder.decode(packet, ("a", 5), count / 20_000)) for count in range(20_000)]
    assert all(isinstance(reading, Imu) for reading in readings[:MAX_BURST])
    assert sum(isinstance(reading, Imu) for reading in readings) <= MAX_BURST + MAX_SAMPLES_PER_S
    assert {reading.kind for reading in readings if isinstance(reading, Rejected)} == {"flood"}


def test_a_burst_is_delivered_whole_and_in_order(live):
    for count in range(200):
        live.send(ngimu(gyro=(float(count), 0.0, 0.0)))
    samples = live.take(200)
    assert [sample.gyro_dps[0] for sample in samples] == list(range(200))
    assert sorted(samples, key=lambda sample: sample.time_s) == samples


def test_bad_packets_are_counted_and_logged_once_each_kind_while_good_ones_go_on(live, caplog):
    bad = [b"\xff" * 9, ngimu(gyro=(math.nan, 0, 0)), ngimu(gyro=(1e30, 0, 0)), message("/sensors", *"abcdef")]
    for count in range(20):
        for packet in [*bad, ngimu(gyro=(float(count), 0.0, 0.0))]:
            live.send(packet)
    assert [sample.gyro_dps[0] for sample in live.take(20)] == list(range(20))
    assert live.status().rejected == 80
    assert [caplog.text.count(text) for text in ("not valid OSC", "NaN", "`gyro_unit`", "needs numbers")] == [1] * 4


@pytest.mark.parametrize(
    ("packet", "remedy"),
    [
        (ngimu(accel=(0.0, 0.0, 9.8)), 'accel_unit = "m/s2"'),
        (ngimu(accel=(0.0, 0.0, 1000.0)), 'accel_unit = "mg"'),
        (message("/0/raw", *[0.0] * 21), "sends '/0/raw'; check `preset`"),
    ],
    ids=["m/s2", "mg", "address"],
)
def test_a_sensor_that_is_set_up_wrongly_gives_no_samples_but_a_remedy(live, packet, remedy):
    eventually(lambda: live.send(packet) and remedy in live.status().detail)
    assert live.drain() == []


def test_a_gyro_in_radians_is_warned_of_once_the_arm_moves(live):
    def bow():
        for step in range(50):
            live.send(ngimu(gyro=(0.0, 0.0, 2 * math.sin(step / 4)), accel=(0.0, 0.5 * math.cos(step / 4), 1.0)))
        live.take(50)
        live.skipped_s += 0.3
        return "`gyro_unit`" in live.status().detail

    eventually(bow)
    assert (live.status().state, live.status().cause) == ("degraded", "units")


def test_a_knock_on_the_sensor_is_not_taken_for_wrong_units(live):
    for z_g in [1.0, 1.1, 1.2, 12.0, 9.0, 1.0]:
        live.send(ngimu(accel=(0.0, 0.0, z_g)))
    assert live.take(6)[3].accel_g[2] == 12


def test_a_port_that_is_busy_is_used_once_it_is_free(caplog):
    caplog.set_level("INFO")
    with socket.socket(type=socket.SOCK_DGRAM) as other:
        other.bind(("127.0.0.1", 0))
        with Running(Osc(port=other.getsockname()[1], preset="ngimu")) as sensor:
            sensor.becomes("failed", "Cannot listen")
            other.close()
            eventually(lambda: "listening on" in caplog.text)
