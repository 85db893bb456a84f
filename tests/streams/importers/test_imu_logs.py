import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from import_kit import G, case, imported, listed, motion, rows_of, write_log, write_plain
from stage_kit import downbow

from downbow.drivers.session import SessionFile
from downbow.simulator import Passage, perform
from downbow.simulator.programmes import DEMO_PLAYER, DEMO_ROOM
from downbow.streams.errors import DownbowError
from downbow.streams.importers.imu import Units, read_imu
from downbow.streams.session import read_takes

T = np.arange(300) / 100
ACCEL, GYRO = np.hsplit(motion(T), 2)
RAD = np.radians(GYRO)
EPOCH_MS = 1_700_000_000_000 + 10 * np.arange(300)
CLOCK = [f"2026-03-01T{'23:59:59' if t < 1 else f'00:00:0{int(t) - 1}'}.{round(t % 1 * 1000):03}" for t in T]


def xyz(pattern, separator=","):
    return separator.join(pattern.format(axis) for axis in "XYZ")


# Each gives the files, of which the list names the first, and the forearm's axis.
LOGS = {
    "ngimu": (
        {"sensors.csv": (f"Time (s),{xyz('Gyroscope {} (deg/s)')},{xyz('Accelerometer {} (g)')},"
                         f"{xyz('Magnetometer {} (uT)')}", T, GYRO, ACCEL, 40 * ACCEL)}, "x"),
    "x-imu3": (
        {"Inertial.csv": (f"Timestamp (us),{xyz('Gyroscope {} (deg/s)')},{xyz('Accelerometer {} (g)')}",
                          3e8 + T * 1e6, GYRO, ACCEL)}, "x"),
    "phyphox": (
        {"Accelerometer.csv": ('"Time (s)",' + xyz('"Acceleration {} (m/s^2)"'), T - 0.02, ACCEL * G),
         "Gyroscope.csv": ('"Time (s)",' + xyz('"Gyroscope {} (rad/s)"'), T - 0.0175,
                           np.radians(motion(T + 0.0025)[:, 3:])),
         "Linear Acceleration.csv": ('"Time (s)",' + xyz('"Linear Acceleration {} (m/s^2)"'), T, 0 * ACCEL)}, "y"),
    "sensor logger": (
        {"Gyroscope.csv": ("time,seconds_elapsed,z,y,x", EPOCH_MS * 10**6, T + 0.1, RAD[:, ::-1]),
         "Accelerometer.csv": ("time,seconds_elapsed,z,y,x", EPOCH_MS * 10**6, T + 0.1, G * ACCEL[:, ::-1]),
         "AccelerometerUncalibrated.csv": ("time,seconds_elapsed,z,y,x", EPOCH_MS, T, 0 * ACCEL)}, "y"),
    "physics toolbox": (
        {"a.csv": ("time,gFx,gFy,gFz,wx (rad/s),wy (rad/s),wz (rad/s)", T, ACCEL, RAD)}, "y"),
    "metawear": (
        {"Arm_C4_Accelerometer_100.000Hz_1.4.csv": (f"epoc (ms),timestamp (-0700),elapsed (s),{xyz('{}-axis (g)')}",
                                                    EPOCH_MS, CLOCK, T, ACCEL),
         "Arm_C4_Gyroscope_200.000Hz_1.4.csv": (f"epoc (ms),timestamp (-0700),elapsed (s),{xyz('{}-axis (deg/s)')}",
                                                EPOCH_MS - 50, CLOCK, T, motion(T - 0.05)[:, 3:])}, "x"),
    "xsens dot": (
        {"a.csv": (f"sep=,\nDeviceTag:,1\n\nPacketCounter,SampleTimeFine,{xyz('Euler_{}')},{xyz('FreeAcc_{}')},"
                   f"{xyz('Acc_{}')},{xyz('Gyr_{}')},dV[1],dV[2]", range(300), (T * 1e6 - 1e6).round() % 2**32,
                   GYRO / 3, 0 * ACCEL, ACCEL * G, GYRO, T, T)}, "x"),
    "movesense": (
        {"0301_acc_stream.csv": ("timestamp,x,y,z", 81_000 + 40 * (np.arange(300) // 4), ACCEL * G),
         "0301_gyro_stream.csv": ("timestamp,x,y,z", 81_000 + 40 * (np.arange(300) // 4), GYRO),
         "0301_magn_stream.csv": ("timestamp,x,y,z", T, GYRO)}, "x"),
    "witmotion": (
        {"a.txt": (f"time,DeviceName,ChipTime(),{xyz('Acc{}(g)')},{xyz('As{}(°/s)')},{xyz('Angle{}(°)')},"
                   f"{xyz('H{}(uT)')}", CLOCK, ["WT901"] * 300, ["null"] * 300, ACCEL, GYRO, GYRO / 3, ACCEL)}, "x"),
    "units in the names": (
        {"a.csv": (f"time_ms,{xyz('mag_{}_mG')},{xyz('{}_acc_mg')},{xyz('gyro_{}_dps')}",
                   T * 1000, GYRO, ACCEL * 1000, GYRO)}, "x"),
    "a row of units": (
        {"a.csv": ("t,ax,ay,az,gx,gy,gz\nms,m/s²,m/s²,m/s²,rad/s,rad/s,rad/s", T * 1000, ACCEL * G, RAD)}, "x"),
    "another language": (
        {"a.csv": (f"Zeit [s],{xyz('Beschleunigung {} [m/s²]')},{xyz('Drehrate {} [°/s]')}", T, ACCEL * G, GYRO)}, "x"),
}  # fmt: skip


def write_files(folder, files):
    return next(iter([write_log(folder / name, *content) for name, content in files.items()]))


@pytest.mark.parametrize("name", LOGS)
def test_a_log_is_read_by_its_header(tmp_path, name):
    files, forearm = LOGS[name]
    first = write_files(tmp_path, files)
    (session,) = imported(listed(tmp_path, f"performer,imu\nada,{first.name}\n"), tmp_path / "out").values()
    rows = rows_of(session)
    assert len(rows) >= 295 and session.header.parts["violin"].forearm == forearm
    np.testing.assert_allclose(rows[:, 0], T[: len(rows)], atol=1e-5)
    np.testing.assert_allclose(rows[:, 1:4], ACCEL[: len(rows)], atol=1e-4)
    np.testing.assert_allclose(rows[1:-1, 4:], GYRO[1 : len(rows) - 1], atol=0.1)


@pytest.mark.parametrize(
    ("name", "count", "start_s", "forearm"),
    [("ngimu-sensors-csv", 100, 0, "x"), ("phyphox-long-headers", 100, 0, "y"), ("sensor-logger", 200, 0.1, "y")],
)
def test_the_shared_logs(tmp_path, name, count, start_s, forearm):
    (session,) = imported(case(name) / "takes.csv", tmp_path).values()
    rows = rows_of(session)
    assert (len(rows), session.header.parts["violin"].forearm) == (count, forearm)
    np.testing.assert_allclose(rows[:, 1], motion(rows[:, 0] + start_s)[:, 0], atol=1e-3)
    np.testing.assert_allclose(rows[:, 6], motion(rows[:, 0] + start_s)[:, 5], atol=0.2)


def test_the_shared_dead_gyro_is_refused(tmp_path):
    with pytest.raises(DownbowError, match=r"arm\.csv: the gyro is dead"):
        imported(case("gyro-all-zero") / "takes.csv", tmp_path)


def test_a_gyro_that_dies_in_mid_take_is_reported(tmp_path, caplog):
    time_s = np.arange(1000) / 50
    readings = motion(time_s)
    readings[500:, 3:] = 0
    read_imu(write_log(tmp_path / "a.csv", "t,ax,ay,az,gx,gy,gz", time_s, readings), Units())
    assert "from about 10 s: the gyro is dead" in caplog.text


NAMED = f"{xyz('acc {} (g)')},{xyz('gyro {} (deg/s)')}"


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"a.csv": (f"t,{NAMED},{xyz('acc2 {} (g)')}", T, ACCEL, GYRO, ACCEL)}, "could each be the accelerometer"),
        ({"a.csv": (f"t,{NAMED},gyro x (deg/s)", T, ACCEL, GYRO, T)}, "could each be the gyro"),
        ({"a.csv": (f"t,{xyz('acc{}')},{xyz('gyro{}')}", T, ACCEL, RAD)}, "Pass --gyro-unit deg/s or rad/s"),
        ({"a.csv": (f"t,{xyz('acc{}')},{xyz('gyro{}')}", T, 3 * ACCEL - [0, 0, 3], GYRO)}, "Pass --accel-unit"),
        ({"a.csv": (f"t,{xyz('acc{} (g)')},{xyz('angle{} (deg)')}", T, ACCEL, GYRO)}, "no x, y and z of the gyro"),
        ({"a.csv": (f"t,{NAMED}".replace("(g)", "(mg)", 1), T, ACCEL, GYRO)}, "in 'g and mg'"),
        ({"a.csv": (f"time,{NAMED}", range(300), ACCEL, GYRO)}, "rises by 1 a row"),
        ({"a.csv": (f"sample,{NAMED}", range(300), ACCEL, GYRO)}, "no column of time"),
        ({"a.csv": (f"time,Device name,{NAMED}", T, ["a", "b"] * 150, ACCEL, GYRO)}, "line 3: Device name changes"),
        ({"a.csv": ("time,x,y,z", T, ACCEL)}, "no header that says which"),
        (
            {"acc.csv": (f"t,{xyz('{} (g)')}", T, ACCEL), "gyro.csv": (f"t,{xyz('{} (dps)')}", T + 2, GYRO)},
            "less than half",
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_ambiguous_is_refused_with_its_cause(tmp_path, files, message):
    with pytest.raises(DownbowError, match=message):
        read_imu(write_files(tmp_path, files), Units())


def test_an_option_serves_a_file_without_units_and_may_not_contradict_one(tmp_path):
    bare = write_log(tmp_path / "a.csv", f"t,{xyz('acc{}')},{xyz('gyro{}')}", T, ACCEL * G, RAD)
    np.testing.assert_allclose(read_imu(bare, Units(gyro="rad/s")).readings, motion(T), atol=1e-9)
    with pytest.raises(DownbowError, match="is in deg/s, but --gyro-unit says rad/s"):
        read_imu(write_log(tmp_path / "b.csv", f"t,{NAMED}", T, ACCEL, GYRO), Units(gyro="rad/s"))


def test_a_dropout_in_one_file_of_a_pair_stays_a_gap(tmp_path):
    kept = (T < 1) | (T > 1.5)
    write_log(tmp_path / "gyro.csv", f"t,{xyz('{} (dps)')}", T[kept], GYRO[kept])
    track = read_imu(write_log(tmp_path / "acc.csv", f"t,{xyz('{} (g)')}", T[::2], ACCEL[::2]), Units())
    assert track.time_s.tolist() == T[kept].tolist()
    assert track.readings[:, 3:].tolist() == GYRO[kept].tolist()


@given(st.lists(st.text("xyzagt s/()[]_°2", max_size=8), max_size=4), st.permutations(range(7)))
def test_the_order_of_columns_and_other_columns_change_nothing(tmp_path_factory, others, order):
    headings, values = f"time (s),{NAMED}".split(","), np.column_stack([T, ACCEL, GYRO])[:20]
    header = ",".join([*(headings[each] for each in order), *others])
    path = write_log(tmp_path_factory.getbasetemp() / "any.csv", header, values[:, order], np.ones((20, len(others))))
    try:
        assert read_imu(path, Units()).readings.tolist() == values[:, 1:].tolist()
    except DownbowError as error:
        assert others and "any.csv" in str(error)


@pytest.fixture
def worn(tmp_path):
    """The same playing from an armband, from a phone worn lengthwise, and from a sensor on its end."""
    script = [Passage("bow_set", 3), Passage("legato", 14, 0.8, 0.7)]
    samples = list(perform(script, DEMO_PLAYER, DEMO_ROOM).take(["imu"]).inputs())
    time_s = [each.time_s for each in samples]
    accel, gyro = np.array([each.accel_g for each in samples]), np.array([each.gyro_dps for each in samples])
    write_log(tmp_path / "band.csv", "t,ax,ay,az,gx,gy,gz", time_s, accel, gyro)
    write_log(tmp_path / "end.csv", "t,ax,ay,az,gx,gy,gz", time_s, accel[:, [1, 2, 0]], gyro[:, [1, 2, 0]])
    write_log(tmp_path / "Accelerometer.csv", "seconds_elapsed,y,z,x", time_s, accel * G)
    write_log(tmp_path / "Gyroscope.csv", "seconds_elapsed,y,z,x", time_s, np.radians(gyro))
    listing = "performer,imu,forearm\nada,band.csv\nada,Accelerometer.csv\nada,end.csv,Z\n"
    return imported(listed(tmp_path, listing), tmp_path / "out")


def test_a_phone_worn_lengthwise_replays_and_calibrates_as_an_armband_does(worn, tmp_path):
    results = []
    for name, session in worn.items():
        downbow("replay", session.path, "--events", tmp_path)
        downbow("calibrate", session.path, "-o", tmp_path / f"{name}.json")
        events = map(json.loads, (tmp_path / f"{name}.jsonl").read_text().splitlines())
        changes = [(each["t"], each["address"]) for each in events if each["address"].endswith(("/down", "/up"))]
        results.append((changes, json.loads((tmp_path / f"{name}.json").read_text())["down_axis"]))
    assert len(results[0][0]) > 8
    assert results[1:] == [(results[0][0], pytest.approx(results[0][1]))] * 2


def test_takes_the_session_driver_a_trim_and_an_export_all_know_the_forearm(worn, tmp_path):
    band, phone = rows_of(worn["band"]), worn["Accelerometer"]
    np.testing.assert_allclose(rows_of(phone)[:, [2, 3, 1, 5, 6, 4]], band[:, 1:])
    downbow("sessions", "trim", phone.path, "-o", tmp_path / "cut.mcap", "--end", 5)
    downbow("sessions", "export", phone.path, "-o", tmp_path / "plain")
    (again,) = imported(tmp_path / "plain" / "takes.csv", tmp_path / "again").values()
    driver = SessionFile.model_construct(path=phone.path, part=None, loop=False).readings("imu")
    takes = [read_takes(path)[0].inputs() for path in (phone.path, again.path, tmp_path / "cut.mcap")]
    for first in map(next, [filter(None, driver), *takes]):
        np.testing.assert_allclose([*first.accel_g, *first.gyro_dps], band[0, 1:])


def test_a_forearm_that_is_no_axis_is_refused(tmp_path):
    write_plain(tmp_path / "a.csv")
    with pytest.raises(DownbowError, match="line 2: the forearm is 'right'"):
        imported(listed(tmp_path, "performer,imu,forearm\nada,a.csv,right\n"), tmp_path / "out")
