import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from downbow.recognition.instruments import instrument_named
from downbow.streams.errors import DownbowError
from downbow.streams.importers.imu import Units, read_imu
from downbow.streams.importers.labels import read_label_track
from downbow.streams.importers.take_list import import_rows, read_take_list
from downbow.streams.samples import DepthFrame, ImuSample, Tick
from downbow.streams.session import open_session, read_takes
from downbow.streams.session.codec import Marker
from downbow.streams.takes import Label
from downbow.streams.units import doubtful_unit

TIME_S = np.arange(100) / 50
SWING = np.sin(8 * TIME_S)
ROWS = np.column_stack([TIME_S, 0.3 * SWING, 0.1 * SWING, 1 + 0 * SWING, 5 * SWING, 60 * SWING, 30 * SWING]).round(4)
DEPTH = np.random.default_rng(0).integers(1000, 3000, (60, 12, 16), dtype=np.uint16)


def imu_text(rows=ROWS):
    return "t,ax,ay,az,gx,gy,gz\n" + "".join(",".join(map(str, row)) + "\n" for row in rows.tolist())


def with_line(number, text):
    lines = imu_text().splitlines()
    lines[number - 1] = text
    return "\n".join(lines)


@pytest.fixture
def run_import(tmp_path):
    def run(listing, units=None, **files):
        for name, content in {"a_csv": imu_text(), "takes_csv": listing, **files}.items():
            path = tmp_path / name.replace("_", ".")
            np.savez(path, **content) if isinstance(content, dict) else path.write_text(content, encoding="utf-8")
        import_rows(read_take_list(tmp_path / "takes.csv", instrument_named), tmp_path / "out", units or Units())
        return {path.stem: read_takes(path)[0] for path in (tmp_path / "out").iterdir()}

    return run


def test_imu_and_depth_are_merged_on_a_clock_that_starts_at_zero(run_import):
    epoch_s = 1.7e9
    (take,) = run_import(
        "performer,label,depth,imu\nada,legato,d.npz,a.csv\n",
        a_csv=imu_text(ROWS + np.eye(7)[0] * epoch_s),
        d_npz={"t": epoch_s + np.arange(60) / 30, "depth_mm": np.asfortranarray(DEPTH)},
    ).values()
    inputs = list(take.inputs())
    assert (take.name, take.performer, take.part, take.sensors) == ("a", "ada", "violin", {"imu", "depth"})
    assert take.labels == (Label(0.0, pytest.approx(1.98), "legato"),)
    assert inputs[0].time_s == 0 and np.all(np.diff([item.time_s for item in inputs]) >= 0)
    assert [[*s.accel_g, *s.gyro_dps] for s in inputs if isinstance(s, ImuSample)] == ROWS[:, 1:].tolist()
    assert np.array_equal([frame.depth_mm for frame in inputs if isinstance(frame, DepthFrame)], DEPTH)


def test_a_gap_gets_ticks_so_that_a_replay_notices_it(run_import):
    rows = ROWS + np.outer(TIME_S > 1, np.eye(7)[0] * 60)
    inputs = run_import("performer,imu\nada,a.csv\n", a_csv=imu_text(rows))["a"].inputs()
    assert [item.time_s for item in inputs if isinstance(item, Tick)] == pytest.approx(np.arange(11, 31) / 10)


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.replace(",", ";").replace(".", ","),
        lambda text: text.replace(",", "\t"),
        lambda text: "Rehearsal, day 2\n\n" + text.upper().replace("\n", ",,\n,,,\n"),
        lambda text: text.replace("t,ax", "t (s), ax [g]"),
        lambda text: text.replace("gz\n", "gz\ns,g,g,g,deg/s,deg/s,deg/s\n"),
    ],
    ids=["windows", "decimal comma", "tabs", "title and empty rows", "units", "a row of units"],
)
def test_a_csv_reads_the_same_however_it_was_saved(tmp_path, saved):
    (tmp_path / "a.csv").write_bytes(saved(imu_text()).encode())
    assert read_imu(tmp_path / "a.csv", Units()).readings.tolist() == ROWS[:, 1:].tolist()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (with_line(7, "0.1,0,nan,1,0,0,0"), "line 7: ay is 'nan'"),
        (with_line(7, "#N/A,0,0,1,0,0,0"), "line 7: t is '#N/A'"),
        (with_line(101, "1.98,0,0,1"), "line 101: gx is missing"),
        (with_line(7, "0,1,0,0,1,0,0,0"), "line 7: 8 cells"),
        (with_line(30, "0.01,0,0,1,0,0,0"), "line 30: time runs backwards"),
        (with_line(101, "1e9,0,0,1,0,0,0"), "line 101: time jumps"),
        (with_line(7, '0.1,0,0,1,"1,250",0,0'), "group thousands"),
        (imu_text(ROWS * [1000, 1, 1, 1, 1, 1, 1]), "must be in seconds"),
        (imu_text(ROWS * [1, 9.81, 9.81, 9.81, 1, 1, 1]), "--accel-unit m/s2"),
        (imu_text(ROWS * [1, 1, 1, 1, 0.0175, 0.0175, 0.0175]), "--gyro-unit rad/s"),
        (imu_text(ROWS * [1, 2048, 2048, 2048, 16, 16, 16]), "line 2: 2048 g is more than a sensor"),
        (imu_text().replace("gz\n", "gz\ns,g,g,g,deg,deg,deg\n"), "'gx' and its y and z are in 'deg'"),
        (imu_text(ROWS * [1, 1, 1, 1, 0, 0, 0]), "the gyro is dead"),
        (imu_text(ROWS * [1, 1, 1, 1, 0.2, 0.2, 0.2] + [0, 0, 0, 0, 180, 0, 0]), "looks like Euler angles"),
        ("time,x,y\n1,2,3\n", "no header"),
        ("t,ax,ay,az,gx,gy,gz\n", "no rows"),
    ],
    ids=lambda value: value[:30],
)
def test_a_bad_imu_file_is_named_with_its_line_and_nothing_is_written(run_import, tmp_path, text, message):
    with pytest.raises(DownbowError, match=rf"b\.csv.*{message}"):
        run_import("performer,imu\nada,a.csv\nada,b.csv\n", b_csv=text)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.csv", "b.csv", "takes.csv"]


def test_stated_units_are_converted(run_import):
    text = imu_text(ROWS * [1, *[9.80665] * 3, *[np.pi / 180] * 3])
    take = run_import("performer,imu\nada,a.csv\n", Units("m/s2", "rad/s"), a_csv=text)["a"]
    assert np.allclose([[*s.accel_g, *s.gyro_dps] for s in take.inputs()], ROWS[:, 1:])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ({"t": np.arange(60) / 30, "depth_mm": DEPTH / 1000}, "frame 0: .*whole millimetres"),
        ({"t": np.arange(60) / 30, "depth_mm": DEPTH // 10}, "typical distance"),
        ({"t": np.arange(59) / 30, "depth_mm": DEPTH}, "needs 59 frames"),
        ({"t": -np.arange(60) / 30, "depth_mm": DEPTH}, "frame 1: time runs backwards"),
        ({"t": np.full(60, np.nan), "depth_mm": DEPTH}, "frame 0: the time is nan"),
        ({"t": np.arange(60) / 30, "depth": DEPTH}, "no array 'depth_mm'"),
        ({"t": np.array([{}], object), "depth_mm": DEPTH}, "not numbers"),
        ("PK, and then nothing", "not an .npz"),
    ],
)
def test_a_bad_depth_file_is_named(run_import, content, message):
    with pytest.raises(DownbowError, match=rf"d\.npz.*{message}"):
        run_import("performer,depth\nada,d.npz\n", d_npz=content)


@pytest.mark.parametrize(
    ("listing", "message"),
    [
        ("performer,imu\nada,a.csv\nbo,a.csv\n", "line 3: a.mcap would also come from .*line 2"),
        ("performer,imu\nada,gone.csv\n", "line 2: .*gone.csv is not there"),
        ("performer,imu\n,a.csv\n", "line 2: the performer is missing"),
        ("performer,hand\nada,a.csv\n", "a.csv is .* not an .npz file"),
        ("performer,label,imu\nada,Legato,a.csv\nada,legato,b.csv\n", "'Legato' and 'legato'"),
        ("performer,imu\nada,a.csv\nAda,b.csv\n", "performers 'ada' and 'Ada'"),
        ("performer,label,imu\nada,legato.,a.csv\nada,legato,b.csv\n", "'legato.' and 'legato'"),
    ],
)
def test_a_bad_list_is_named_with_its_line(run_import, listing, message):
    with pytest.raises(DownbowError, match=message):
        run_import(listing, b_csv=imu_text())


def test_an_audacity_track_gives_labels_and_markers(run_import, tmp_path):
    track = "1,000000\t2,500000\tup bow\n\\\t100\t200\n0,000000\t1,020000\tRest\n0,5\t0,5\tcough\n"
    take = run_import("performer,labels,imu\nada,l.txt,a.csv\n", l_txt=track)["a"]
    assert take.labels == (Label(0, 1, "rest"), Label(1, 1.98, "up bow"))
    assert open_session(tmp_path / "out/a.mcap").markers == [Marker(0.5, "cough")]


@pytest.mark.parametrize(
    ("track", "message"),
    [
        ("NaN\t1.0\ta\n1\t2\tb\n", "line 1: .* is not a label"),
        ("1\t0.5\ta\n", "line 1: the label ends before"),
        ("0\t1.5\ta\n1\t2\tb\n", "lines 1 and 2 overlap"),
        ("500\t1500\ta\n", "outside the take"),
        ("", "no labels"),
    ],
)
def test_a_bad_label_track_is_named(run_import, track, message):
    with pytest.raises(DownbowError, match=rf"l\.txt.*{message}"):
        run_import("performer,labels,imu\nada,l.txt,a.csv\n", l_txt=track)


@given(st.text('0123456789.,;-\t\n" e#\\x\0', max_size=80))
def test_any_text_is_read_or_refused_with_a_message(tmp_path_factory, text):
    path = tmp_path_factory.getbasetemp() / "any.txt"
    for read, opening in ((read_label_track, ""), (lambda path: read_imu(path, Units()), "t,ax,ay,az,gx,gy,gz\n")):
        path.write_text(opening + text)
        try:
            assert read(path)
        except DownbowError as error:
            assert "any.txt" in str(error)


@pytest.mark.parametrize(
    "name", ["dab1_gyro-1493500380", "dab2_accelerometer-1493500659", "s10_r_1-rock-0-orientation"]
)
def test_real_myo_logs_come_out_at_an_even_50_hz(shared_data, name):
    track = read_imu(shared_data / "myo-logs" / f"{name}.csv", Units())
    assert np.median(np.linalg.norm(track.readings[:, :3], axis=1)) == pytest.approx(1, abs=0.1)
    assert np.diff(track.time_s).mean() == pytest.approx(0.02, rel=0.02)
    assert np.diff(track.time_s).std() < np.diff(track.arrival_s).std() / 3


def test_either_file_of_a_myo_pair_gives_both_and_a_lone_one_names_its_partner(tmp_path):
    for kind, columns in (("accelerometer", [1, 2, 3]), ("gyro", [4, 5, 6])):
        rows = np.column_stack([TIME_S * 1e6, ROWS[:, columns]])
        np.savetxt(tmp_path / f"{kind}-7.csv", rows, "%.4f", ",", header="timestamp,x,y,z", comments="")
    for kind in ("accelerometer", "gyro"):
        assert read_imu(tmp_path / f"{kind}-7.csv", Units()).readings.tolist() == ROWS[:, 1:].tolist()
    (tmp_path / "gyro-7.csv").unlink()
    with pytest.raises(DownbowError, match=r"Put gyro-7\.csv beside it"):
        read_imu(tmp_path / "accelerometer-7.csv", Units())


def test_all_real_takes_pass_the_unit_checks_and_none_would_in_other_units(shared_data):
    for row in read_take_list(shared_data / "bowing/takes.csv", instrument_named) + read_take_list(
        shared_data / "actions/takes.csv", instrument_named
    ):
        readings = read_imu(row.files["imu"], Units()).readings
        assert doubtful_unit(readings * np.repeat([9.81, 1], 3))[0] == "accel"
        assert doubtful_unit(readings * np.repeat([1, np.pi / 180], 3))[0] == "gyro"
