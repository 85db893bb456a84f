from dataclasses import replace

import pytest
from stage_kit import downbow

from downbow.recognition.calibration import Calibration, load_calibration, save_calibration
from downbow.simulator import Band, Passage, Player, perform, piano
from downbow.streams.errors import DownbowError
from downbow.streams.session import write_take


@pytest.fixture
def session(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    script = [Passage("bow_set", 4.3), Passage("legato", 12.5, 0.8, 0.7)]
    take = perform(script, Player(band=Band(reversed=True))).take(["imu"])
    write_take(tmp_path / "take.mcap", replace(take, performer="Ada"))
    return tmp_path / "take.mcap"


def write_show(folder, more):
    (folder / "show.toml").write_text(f'[parts.first]\nimu = {{ driver = "session", path = "take.mcap" }}\n{more}')
    return folder / "show.toml"


def test_a_session_gives_a_file_for_its_performer_and_the_one_before_is_kept(session, tmp_path):
    assert "reversed" in downbow("calibrate", session)
    assert "Ada.previous.json" in downbow("calibrate", session)
    assert load_calibration(tmp_path / "calibrations" / "Ada.json").reversed


def test_a_name_cannot_lead_out_of_the_folder(session, tmp_path):
    downbow("calibrate", session, "--performer", "../Bo")
    assert [file.name for file in (tmp_path / "calibrations").iterdir()] == ["_Bo.json"]


def test_live_the_player_is_prompted_and_the_parts_file_is_written(session, tmp_path):
    said = downbow("calibrate", write_show(tmp_path, 'calibration = "ada.json"'), "--wait", 0)
    assert "DOWN BOW, 4 of 4" in said
    assert load_calibration(tmp_path / "ada.json").reversed


def test_another_performers_file_is_not_replaced(session, tmp_path):
    save_calibration(Calibration(performer="Bo"), tmp_path / "bo.json")
    with pytest.raises(DownbowError, match="calibration of Bo"):
        downbow("calibrate", write_show(tmp_path, 'calibration = "bo.json"\nperformer = "Ada"'))


def test_a_file_that_is_no_calibration_is_not_replaced(session):
    before = session.read_bytes()
    with pytest.raises(DownbowError, match="not a calibration"):
        downbow("calibrate", session, "-o", session)
    assert session.read_bytes() == before


def test_a_failed_exercise_leaves_the_calibration_alone(tmp_path):
    write_take(tmp_path / "still.mcap", perform([Passage("bow_set", 5)]).take(["imu"]))
    save_calibration(Calibration(depth_lag_s=0.1), tmp_path / "ada.json")
    with pytest.raises(DownbowError, match=r"still.mcap.*showed 0 of"):
        downbow("calibrate", tmp_path / "still.mcap", "-o", tmp_path / "ada.json")
    assert load_calibration(tmp_path / "ada.json").depth_lag_s == 0.1


def test_an_unknown_part_is_refused_with_the_known_ones(session):
    with pytest.raises(DownbowError, match=r"holds violin.*--part"):
        downbow("calibrate", session, "--part", "second")


def test_a_pianist_is_not_calibrated(tmp_path):
    performance = piano.perform([piano.Passage("scale", 1.0)], piano.Pianist.random(0), piano.Room.random(0), 0)
    write_take(tmp_path / "scale.mcap", performance.take())
    with pytest.raises(DownbowError, match="piano has nothing to calibrate"):
        downbow("calibrate", tmp_path / "scale.mcap", "-o", tmp_path / "pianist.json")
    assert not (tmp_path / "pianist.json").exists()
