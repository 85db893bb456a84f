from contextlib import closing

import numpy as np
import pytest
from bow_scoring import bow_changes

from downbow.drivers.landmarks.video import VideoReader
from downbow.recognition.core import Core, Part
from downbow.recognition.model import load_model
from downbow.streams.framing import Framing

# Model-labelled from the frames.
CHANGES = [(26 / 25, False), (39 / 25, True)]


@pytest.mark.parametrize("mirrored", [False, True])
def test_a_real_cellists_bow_arm_is_followed_from_a_video_to_bow_changes(shared_data, mirrored):
    with closing(VideoReader(shared_data.parent / "mediapipe", None, lambda share: None)) as read:
        seen = read(shared_data / "strings" / "video" / "cello-front.mp4", Framing(bowed=True, mirrored=mirrored))
    assert (seen.left[10:] == mirrored).all() and np.isnan(seen.hand).all()
    core = Core({"cello": Part(load_model(None, "cello"))})
    sent = bow_changes(event for frame in seen.samples("cello", 0.0) for event in core.push(frame))
    assert [each.down for each in sent] == [down for _, down in CHANGES]
    within_s = 0.35 if mirrored else 0.2  # Mirrored, the second change is not sure of its direction until 0.32 s.
    assert [each.time_s for each in sent] == pytest.approx([time_s for time_s, _ in CHANGES], abs=within_s)
