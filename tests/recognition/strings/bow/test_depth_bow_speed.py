import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from bow_kit import phrase

from downbow.calibration.teaching import teach
from downbow.recognition.calibration import Calibration
from downbow.recognition.core import Core, Part
from downbow.recognition.model import load_model
from downbow.recognition.strings.bow import depth_bow_speed
from downbow.recognition.strings.depth import DepthFeed, DepthFrontEnd
from downbow.simulator import HALF_DEPTH_SHAPE


def test_the_reader_follows_the_bow_and_waits_a_frame_after_a_gap():
    performance, camera = phrase(seconds=2), DepthFeed(Calibration(), "live")
    frames = [frame for frame in performance.depth_frames() if not 2.0 < frame.time_s < 2.4]
    readings = {frame.time_s: camera.see(frame)[1] for frame in frames}
    assert [time_s for time_s, bow in readings.items() if bow is None] == pytest.approx([0.0, 2.4], abs=0.04)
    time_s, speed_mps = np.array([(time_s, bow.speed_mps) for time_s, bow in readings.items() if bow]).T
    assert np.corrcoef(speed_mps, performance.bow_speed_mps(time_s - 1 / 60))[0, 1] > 0.9


def test_a_stored_model_plays_and_learns_with_its_own_reader_whatever_is_shipped_later(monkeypatch):
    model, take = load_model(None), phrase(seconds=3).take(sensors=("depth",), depth_shape=HALF_DEPTH_SHAPE)
    frames = list(take.inputs())
    monkeypatch.setattr(depth_bow_speed, "SHIPPED", Path("missing"))
    monkeypatch.setattr(DepthFrontEnd, "new_front", Path("missing"))
    core = Core({"violin": Part(model)})
    assert "/violin/down" in {event.address for frame in frames for event in core.push(frame)}
    assert (
        teach([replace(take, inputs=lambda: iter(frames))], model).model.front("depth") == model.front("depth") != b""
    )


def test_starting_the_networks_prints_nothing():
    script = f"from {depth_bow_speed.__name__} import BowReader; import sys; BowReader(); sys.stderr.write('mine')"
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, check=True).stderr == b"mine"
