import numpy as np
import pytest
from sensor_bench import Running, write_counting_session

from downbow.drivers.session import SessionFile


@pytest.fixture
def path(tmp_path):
    return write_counting_session(tmp_path / "take.mcap", seconds=0.4)


def test_a_session_is_played_once_at_its_own_pace(path):
    with Running(SessionFile(path=path), "imu", part="second") as sensor:
        samples = sensor.take(20)
        sensor.becomes("silent", "loop = true")
    assert [(sample.part, sample.gyro_dps[0]) for sample in samples] == [("second", count) for count in range(20)]
    assert samples[-1].arrival_s - samples[0].time_s >= 0.37
    assert np.median(np.diff([sample.time_s for sample in samples])) == pytest.approx(0.02, abs=0.001)
    assert sensor.drain() == []


def test_depth_loops_and_a_relative_path_is_beside_the_show_file(path):
    driver = SessionFile.model_validate({"path": path.name, "loop": True}, context={"folder": path.parent})
    with Running(driver, "depth") as sensor:
        assert [frame.depth_mm[0, 0] for frame in sensor.take(14)] == [*range(12), 0, 1]


@pytest.mark.parametrize(
    ("name", "part", "message"), [("gone.mcap", None, "not there"), ("take.mcap", "viola", "violin")]
)
def test_a_wrong_file_or_part_is_reported(path, name, part, message):
    with Running(SessionFile(path=path.with_name(name), part=part), "imu") as sensor:
        assert name in sensor.becomes("failed", message).detail
