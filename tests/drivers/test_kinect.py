"""The Kinect driver in its child process, against stand-ins for the three bindings."""

import signal
import subprocess
import sys
from contextlib import suppress
from itertools import pairwise
from pathlib import Path

import numpy as np
import psutil
import pytest
from sensor_bench import Running, StandInKinect, driver_processes, eventually

from downbow.drivers.driver import Patience
from downbow.drivers.kinect import Kinect, kinects_on_usb

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="the stand-ins hang and crash in POSIX ways")


@pytest.fixture
def kinect(tmp_path, monkeypatch):
    stand_in = StandInKinect(tmp_path)
    for name, value in stand_in.environment.items():
        monkeypatch.setenv(name, value)
    yield stand_in
    assert driver_processes() == []


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(Kinect, "patience", Patience(grace_s=15, stall_s=0.6))


@pytest.mark.parametrize("binding", ["freenect2", "kinect-next", "pykinect2"])
def test_every_binding_gives_unmirrored_millimetres_once_each_on_the_host_clock(kinect, binding):
    with Running(Kinect(binding=binding)) as sensor:
        frames = sensor.take(12)
    for before, frame in pairwise(frames):
        assert (frame.depth_mm.shape, frame.depth_mm.dtype) == ((424, 512), np.uint16)
        assert (frame.depth_mm[100:150, 62:112] == 1500).all(), "the player's right hand is on the picture's left"
        assert frame.depth_mm[100:150, 400:450].min() >= 3000
        assert not np.array_equal(before.depth_mm, frame.depth_mm)
        assert before.time_s <= frame.time_s <= frame.arrival_s
    assert kinect.noted("close")


def test_invalid_pixels_are_zero_and_a_wrapping_timestamp_is_followed(kinect):
    kinect.set(first_tick=2**32 - 2000)
    with Running(Kinect(mirrored=False)) as sensor:
        frames = sensor.take(20)
    assert frames[-1].depth_mm[0, :4].tolist() == [0, 0, 0, 0]
    assert np.median(np.diff([frame.time_s for frame in frames])) == pytest.approx(1 / 30, rel=0.1)


@pytest.mark.parametrize("fault", ["struct size", "comtypes", "linux"])
def test_a_binding_that_cannot_be_imported_fails_alone_and_names_the_remedy(kinect, fault):
    kinect.set(import_fault=fault)
    with Running(Kinect(binding="pykinect2")) as sensor:
        detail = sensor.becomes("failed").detail
    assert "pykinect2 could not be imported" in detail
    assert "comtypes" in detail
    assert 'binding = "kinect-next"' in detail


@pytest.mark.parametrize(("without", "used"), [(None, "kinect-next"), ("kinect-next", "pykinect2")])
def test_windows_prefers_kinect_next_and_falls_back_on_pykinect2(kinect, without, used):
    kinect.set(without=without)
    code = "from downbow.drivers.kinect_bindings import *; print(next(open_binding('auto', 'win32')).text)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == f"using {used}\n"


def test_unplugging_is_reported_and_a_kinect_plugged_in_later_is_found_without_new_processes(kinect, impatient):
    with Running(Kinect()) as sensor:
        sensor.becomes("alive")
        kinect.set(fault="unplugged")
        sensor.becomes("silent", "USB 3")
        sensor.becomes("failed", "No Kinect")
        eventually(lambda: len(kinect.noted("look")) >= 2)
        kinect.set(fault=None)
        sensor.becomes("alive")
    assert len({pid for pid, _ in kinect.noted("look") + kinect.noted("open")[-1:]}) == 1


@pytest.mark.parametrize(("fault", "state"), [("stalled", "silent"), ("hung", "silent"), ("crashed", "failed")])
def test_a_driver_that_stalls_hangs_or_crashes_is_replaced(kinect, impatient, fault, state):
    with Running(Kinect()) as sensor:
        sensor.becomes("alive")
        kinect.set(fault=fault)
        sensor.becomes(state, "crashed (signal 11" if fault == "crashed" else "")
        assert sensor.becomes("alive").restarts >= 1
        assert not psutil.pid_exists(kinect.noted("open")[0][0])


def test_a_driver_stuck_in_opening_is_killed_once_its_grace_period_is_over(kinect):
    kinect.set(fault="hangs on opening")
    with Running(Kinect()) as sensor:
        ((stuck, _),) = eventually(lambda: kinect.noted("open"))
        assert sensor.status().state == "starting"
        sensor.skipped_s = Kinect.patience.grace_s
        eventually(lambda: not psutil.pid_exists(stuck))
        kinect.set(fault=None)
        sensor.becomes("alive")


def test_the_pause_after_the_first_frames_causes_no_restart(kinect):
    kinect.set(pause_s=(0.2, 1.7))
    with Running(Kinect(binding="kinect-next")) as sensor:
        sensor.take(10)
        assert sensor.status().restarts == 0


def test_a_slow_frame_rate_and_wrong_ticks_are_warned_of(kinect, caplog):
    kinect.set(fps=12, ticks_per_s=10_000)
    with Running(Kinect()) as sensor:
        assert "pipeline" in sensor.becomes("degraded", "samples a second").detail
        eventually(lambda: "its clock runs at 12" in caplog.text)


def test_the_child_ends_when_the_daemon_is_killed(kinect):
    code = "import sensor_bench as b, downbow.drivers.kinect as k; b.Running(k.Kinect()).start(); input()"
    with subprocess.Popen([sys.executable, "-c", code], cwd=Path(__file__).parents[1], stdin=subprocess.PIPE) as daemon:
        child = psutil.Process(eventually(lambda: kinect.noted("steady"))[0][0])
        daemon.send_signal(signal.SIGKILL)
    with suppress(psutil.NoSuchProcess):
        eventually(lambda: child.status() == psutil.STATUS_ZOMBIE)
    assert kinect.noted("close")


def test_a_kinect_in_a_usb_2_port_is_pointed_out(tmp_path):
    (tmp_path / "1-0:1.0").mkdir()
    for name, vendor, speed in [("1-1", "045e", 480), ("1-2", "046d", 5000), ("2-1", "045e", 5000)]:
        (tmp_path / name).mkdir()
        files = {"idVendor": vendor, "idProduct": "02c4", "speed": speed, "busnum": 999, "devnum": 7}
        for file, value in files.items():
            (tmp_path / name / file).write_text(f"{value}\n")
    slow, locked = kinects_on_usb(tmp_path)
    assert "USB 2" in slow.description
    assert "udev" in locked.description
    assert locked.table == 'depth = { driver = "kinect" }'
