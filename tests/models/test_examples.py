"""The varied windows that the live recipe is trained on."""

import numpy as np
import pytest

from downbow.models.settings import Settings
from downbow.models.strings.examples import Examples
from downbow.models.tracks import Track
from downbow.recognition.strings.imu import ImuFeed


@pytest.mark.parametrize("exponent", [0.5, 1.0])
def test_quicker_strokes_are_as_much_more_forceful_as_the_exponent_says(exponent):
    """Rotation grows with the tempo, and acceleration with its square, when a stroke keeps its length."""
    count, length = 5000, 100
    swing = np.sin(2 * np.pi * np.arange(count) / 25, dtype=np.float32)
    zeros, no = np.zeros(count, np.intp), np.zeros(count, bool)
    track = Track(
        "imu", ImuFeed(), np.outer(swing, [0, 10, 0, 0, 500, 0]), zeros, zeros, zeros, np.arange(count) / 50, no, no
    )
    settings = Settings(fixed_mount=True, rest_share=0.1, force_exponent=exponent)
    examples = Examples(track, np.arange(count) > 200, length, 2, settings, np.random.default_rng(0))
    windows = examples.draw(4000)[0][2800:]  # those with no change of stroke
    spectra = np.abs(np.fft.rfft(windows[..., 4] * np.hanning(length), 2048))
    peaks = 40 + spectra[:, 40:].argmax(axis=1)  # above 1 Hz, since a bridged gap can lean to one side
    powers = [np.polyfit(np.log(peaks), np.log(windows[..., axis].std(axis=1)), 1)[0] for axis in (1, 4)]
    assert powers == pytest.approx([2 * exponent, exponent], abs=0.2)
