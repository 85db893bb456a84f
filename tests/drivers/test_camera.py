import logging
import os
import sys
import threading
import time
from contextlib import closing
from types import SimpleNamespace

import cv2
import numpy as np
import psutil
import pytest
from media_kit import NetworkCamera, jpeg, pictures, serving
from pydantic import ValidationError
from sensor_bench import Running, driver_processes, eventually, write_counting_session

from downbow.daemon.config.show import Show
from downbow.daemon.runtime.running_show import plan_for
from downbow.drivers import camera as camera_module
from downbow.drivers.camera import CameraDriver
from downbow.drivers.camera_feed import Feed
from downbow.drivers.session import SessionFile
from downbow.streams.errors import DownbowError
from downbow.streams.skeleton import arm_is_seen


@pytest.fixture
def bundles(shared_data):
    return shared_data.parent / "mediapipe"


def noise(count, level=128):
    return [np.random.default_rng(seed).integers(level, level + 9, (120, 160, 3), np.uint8) for seed in range(count)]


def test_a_network_camera_follows_the_pianist_through_an_empty_stage_a_freeze_and_a_loss(shared_data, bundles, caplog):
    caplog.set_level(logging.INFO)
    playing = [jpeg(picture) for picture in pictures(shared_data / "piano-video" / "solo.mp4", 250, 10)]
    empty = [jpeg(np.resize(picture, (480, 640, 3))) for picture in noise(2)]
    with NetworkCamera(playing, rate_hz=15) as source:
        url = source.url.replace("//", "//ada:secret@") + "?key=secret"
        with Running(CameraDriver(url=url, bundles=bundles), part="piano") as camera:
            seen = eventually(lambda: np.isfinite((frame := camera.take(1)[0]).hand).all() and frame, 60)
            assert (seen.side, seen.aspect) == ("left", pytest.approx(4 / 3))
            assert seen.pose[13, :2] == pytest.approx((0.73, 0.47), abs=0.06)
            (child,) = driver_processes()
            assert "secret" not in str(child.cmdline())
            if sys.platform == "linux":
                assert "tensorflow/" not in str(child.memory_maps())
                busiest = max(child.threads(), key=lambda thread: thread.user_time * (thread.id != child.pid))
                assert psutil.Process(busiest.id).nice() > os.nice(0) or os.nice(0) == 19
            source.frames = empty
            eventually(lambda: np.isnan(camera.take(1)[0].pose).all())
            assert all(np.isnan(frame.hand).all() for frame in camera.take(12))
            camera.becomes("alive")
            source.frames = playing[:1]
            camera.becomes("failed", "same picture")
            source.frames = []
            camera.becomes("failed", "gives no video")
            source.frames = playing
            eventually(lambda: arm_is_seen(camera.take(1)[0].pose, "left"), 60)
    assert "640×480" in caplog.text
    assert "secret" not in caplog.text


def test_a_camera_that_is_slow_to_open_delays_no_other_sensor_and_no_exit(bundles, tmp_path):
    asked, released = threading.Event(), threading.Event()
    with serving(lambda _: (asked.set(), released.wait(30))) as url:
        with Running(CameraDriver(url=url, bundles=bundles), part="piano") as camera:
            assert asked.wait(30)
            with Running(SessionFile(path=write_counting_session(tmp_path / "a.mcap", 1)), "imu") as armband:
                assert len(armband.take(10)) == 10
            assert camera.status().samples == 0
        assert not driver_processes()
        released.set()


def test_a_slow_reader_loses_frames_and_gets_the_newest():
    greys = range(30, 230, 4)
    with NetworkCamera([jpeg(np.full((120, 160, 3), grey, np.uint8)) for grey in greys], rate_hz=30) as source:
        capture, _ = CameraDriver(url=source.url)._open(cv2)
        with closing(Feed(capture, cv2)) as feed:
            feed.newest(30)
            source.frames = [jpeg(picture) for picture in noise(2, level=240)]
            time.sleep(0.1)
            source.frames = [jpeg(picture) for picture in noise(2, level=0)]
            time.sleep(1.5)
            asked_s, frame = time.perf_counter(), feed.newest(30)
    assert frame.bgr.mean() < 12
    assert asked_s - frame.captured_s < 1


class StandInCapture:
    """A webcam that ignores every request, as DirectShow may, and whose reads never fail."""

    def __init__(self, frames=(), pause_s=0.01):
        self._frames, self._pause_s, self.asked = list(frames), pause_s, {}
        self._mode = {
            cv2.CAP_PROP_FRAME_WIDTH: 1280,
            cv2.CAP_PROP_FRAME_HEIGHT: 720,
            cv2.CAP_PROP_FPS: 10,
            cv2.CAP_PROP_FOURCC: cv2.VideoWriter.fourcc(*"YUY2"),
        }
        self.set, self.get = self.asked.__setitem__, self._mode.get
        self.isOpened, self.getBackendName, self.release = lambda: True, lambda: "DSHOW", lambda: None

    def grab(self):
        time.sleep(self._pause_s)
        return True

    def retrieve(self):
        return True, self._frames.pop(0) if len(self._frames) > 1 else self._frames[0]


def read_on(capture, seconds):
    with closing(Feed(capture, cv2)) as feed:
        frames, until_s = [], time.monotonic() + seconds
        while time.monotonic() < until_s:
            frames += filter(None, [feed.newest(0.1)])
        return frames


@pytest.mark.parametrize("capture", [StandInCapture(noise(3)), StandInCapture([np.zeros((9, 9, 3), np.uint8)], 0)])
def test_an_unplugged_camera_whose_reads_still_succeed_is_found_out(capture):
    with pytest.raises(DownbowError, match="same picture"):
        read_on(capture, 30)


def test_a_blackout_is_not_a_frozen_camera():
    frames = read_on(StandInCapture([np.full((9, 9, 3), 16, np.uint8)]), 1.6)
    assert frames[-1].captured_s - frames[0].captured_s > 1


@pytest.fixture
def webcams(monkeypatch):
    attached = [
        SimpleNamespace(index=n, name=name, path=f"/usb/{n}", backend=0) for n, name in enumerate(["Lid", "C920"])
    ]
    monkeypatch.setattr(camera_module, "_attached", lambda _: attached)
    monkeypatch.setattr(
        cv2, "VideoCapture", lambda index, _: attached[index].__dict__.setdefault("it", StandInCapture())
    )
    return attached


def test_a_mode_that_the_camera_ignores_is_read_back_and_reported(webcams):
    driver = CameraDriver(name="c920")
    capture, name = driver._open(cv2)
    assert capture is webcams[1].it
    assert capture.asked[cv2.CAP_PROP_FOURCC] == cv2.VideoWriter.fourcc(*"MJPG")
    (notice,) = driver._read_back(cv2, capture, name)
    assert notice.warning
    assert "C920 gives 1280×720 at 10 frames a second as YUY2, and not 1280×720 at 30 as MJPG" in notice.text


def test_cameras_are_chosen_by_name_and_twins_by_path(webcams):
    for name, message in [("", "more than one"), ("Brio", "No camera is named 'Brio'.*'Lid', 'C920'")]:
        with pytest.raises(DownbowError, match=message):
            CameraDriver(name=name)._open(cv2)
    webcams[0].name = "C920"
    assert CameraDriver.find(False)[1].table == 'camera = { driver = "opencv", name = "/usb/1" }'
    assert CameraDriver(name="/usb/1")._open(cv2)[0] is webcams[1].it


def test_missing_bundles_are_named_and_never_downloaded(tmp_path):
    with NetworkCamera([]) as source, Running(CameraDriver(url=source.url, bundles=tmp_path), part="piano") as camera:
        camera.becomes("failed", "downbow models fetch")
    assert source.requests == []


def test_a_recording_does_not_store_a_cameras_password():
    camera = {"driver": "opencv", "url": "rtsp://ada:secret@127.0.0.1:8554/secret"}
    settings = plan_for(Show.model_validate({"parts": {"piano": {"camera": camera}}})).settings
    assert settings["parts"]["piano"]["camera"]["url"] == "rtsp://127.0.0.1:8554"


@pytest.mark.parametrize("keys", [{"url": "take.mp4"}, {"region": {"left": 0.6, "right": 0.2}}, {"rotate": 45}])
def test_a_table_that_cannot_be_right_is_refused(keys):
    with pytest.raises(ValidationError):
        CameraDriver(**keys)
