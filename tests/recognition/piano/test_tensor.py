import numpy as np
import pytest
from piano_kit import FIGURES

from downbow.recognition.card import RESOLUTIONS
from downbow.recognition.piano import tensor
from downbow.recognition.piano.mfcc import mfcc
from downbow.simulator import piano


def test_mfcc_agrees_with_librosa():
    librosa = pytest.importorskip("librosa")
    sound = piano.perform(FIGURES[1:2]).pcm[:16_000].astype(np.float32) / 32768
    expected = librosa.feature.mfcc(y=sound, sr=16_000, n_mfcc=80, hop_length=133).T
    np.testing.assert_allclose(mfcc(sound, 80, 133), expected, atol=0.01)


@pytest.mark.parametrize("mirror", [np.asarray, np.conj])
def test_alignment_undoes_the_camera_even_with_a_joint_missing(mirror):
    seen = mirror(np.tile(tensor.STANDARD, (3, 1))) * 0.4 * np.exp(0.3j) + (2 + 1j)
    seen[1, 7] = np.nan
    aligned = tensor.procrustes(seen)
    assert np.argwhere(np.isnan(aligned)).tolist() == [[1, 7]]
    assert np.nanmax(np.abs(aligned - tensor.STANDARD)) < 1e-9


def test_outliers_and_gaps_become_the_mean_of_their_sound_neighbours():
    series = np.c_[np.arange(10.0), np.full(10, np.nan)]
    series[[3, 6, 7, 9], 0] = 500, np.nan, np.nan, np.nan
    assert tensor.repair(series).T.tolist() == [[0, 1, 2, 3, 4, 5, 6.5, 6.5, 8, 8], [0] * 10]


@pytest.mark.parametrize("resolution", RESOLUTIONS)
def test_sound_is_blue_or_red_and_the_skeleton_is_darkness(resolution):
    sound, skeleton = np.ones(resolution[::-1]), np.full((30, 20), 0.5)
    sound[1] = -1
    inks = tensor.av_tensor(skeleton, sound, resolution)
    assert inks.shape == (*resolution[::-1], 4)
    assert tensor.as_rgb(inks)[:2, 0].tolist() == [[0, 0, 0.5], [0.5, 0, 0]]
    mixes = [tensor.av_tensor(skeleton, sound, resolution, share)[0, 0].tolist() for share in (0, 0.25, 1)]
    assert mixes == [[100, 100, 0, 0], [100, 100, 0, 25], [0, 0, 0, 50]]
