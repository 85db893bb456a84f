from typer.testing import CliRunner

from downbow.cli.main import app
from downbow.drivers.driver import Found
from downbow.drivers.kinect import Kinect
from downbow.drivers.myo import Myo


def test_one_broken_library_hides_no_other_device_and_nothing_is_searched_unasked(monkeypatch):
    def broken(search):
        raise AssertionError(80)

    monkeypatch.setattr(Kinect, "find", broken)
    monkeypatch.setattr(Myo, "find", lambda search: [Found("The dongle is free", 'imu = { driver = "myo" }')])
    result = CliRunner().invoke(app, ["devices"])
    assert result.exit_code == 0
    assert "kinect: Its driver failed (AssertionError: 80)" in result.output
    assert 'myo: The dongle is free\n    imu = { driver = "myo" }' in result.output
    assert "lsl: not looked for; add --search" in result.output
