import numpy as np
import pytest

from downbow.models.export import convert
from downbow.models.fast_path.flow import INPUTS, SHAPE, flow
from downbow.recognition.strings.bow.depth_bow_speed import FrameComparer
from downbow.recognition.strings.player import PlayerView


def view(shift_mm=0, left=20):
    nearness_mm = np.zeros((96, 96), np.uint16)
    nearness_mm[30:60, left:50] = 400 + shift_mm
    return PlayerView(nearness_mm, 2500.0, (0.0, 0.0))


def test_small_changes_and_jumps_at_outlines_are_shown_apart():
    comparer = FrameComparer(convert(flow, INPUTS, [], quantised=False))
    assert comparer.push(view(), 0.0) is None
    nearer, wider = comparer.push(view(8), 1 / 30), comparer.push(view(8, left=18), 2 / 30)
    assert nearer.shape == SHAPE
    assert nearer[10, 10, :7] == pytest.approx([1, 408 / 400, np.arcsinh(1), 0, 0, 0, 0], abs=1e-4)
    assert not nearer[..., 5:7].any()
    assert wider[10, 6, 6] > 0.5 and np.abs(wider[..., 2:5]).max() < 1e-4
    assert 0 < wider[10, 10, 7] < nearer[10, 10, 7]
