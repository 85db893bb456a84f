import pytest

from downbow.recognition.calibration import Calibration, DepthRegion, load_calibration, save_calibration
from downbow.streams.errors import DownbowError

ADA = Calibration(
    performer="Adé", down_axis=(0, 0.6, -0.8), reversed=True, region=DepthRegion(left=0.2), depth_lag_s=0.04
)


def test_a_calibration_comes_back_as_saved_and_the_one_before_is_kept(tmp_path):
    path = tmp_path / "new" / "ada.json"
    assert save_calibration(Calibration(), path) is None
    previous = save_calibration(ADA, path)
    assert (load_calibration(path), load_calibration(previous)) == (ADA, Calibration())
    assert sorted(file.name for file in path.parent.iterdir()) == ["ada.json", "ada.previous.json"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_again_in_notepad_is_read(tmp_path, encoding):
    (tmp_path / "ada.json").write_text(ADA.model_dump_json(indent=1), encoding=encoding, newline="\r\n")
    assert load_calibration(tmp_path / "ada.json") == ADA


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"format": 2, "new": 1}', "format 2.*Update"),
        ('{"format": 1,\n "depth_lag_s": 0,04}', "line 2"),
        ('{"format": 1, "depth_lag_s": 40}', "depth_lag_s"),
        ('{"format": 1, "gyro_bias_dps": [0, NaN, 0]}', "gyro_bias_dps.1"),
        ('{"format": 1, "gyro_bias_dps": [0, 400, 0]}', "gyro_bias_dps"),
        ('{"format": 1, "down_axis": [1, 0, 0]}', "down_axis.*across the forearm"),
        ('{"format": 1, "region": {"left": 0.8, "right": 0.2}}', "region.*less than"),
        ('{"format": 1, "colour": 1}', "colour"),
        ('{"classes": []}', "not a calibration"),
        ("", "not a calibration"),
        pytest.param("[" * 50_000, "not a calibration", id="nested"),
        pytest.param(" " * 100_000, "over 65536 bytes", id="large"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(tmp_path, text, cause):
    (tmp_path / "ada.json").write_text(text)
    with pytest.raises(DownbowError, match=f"ada.json.*{cause}"):
        load_calibration(tmp_path / "ada.json")


def test_a_performers_name_reads_alike_however_its_accents_were_stored(tmp_path):
    (tmp_path / "ada.json").write_text('{"format": 1, "performer": " Ade\\u0301"}')
    assert load_calibration(tmp_path / "ada.json").performer == ADA.performer
