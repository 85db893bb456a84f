"""The paper's audio-visual tensor: sound as colour and the skeleton as darkness, in one CMYK picture."""

import numpy as np
from numpy.typing import NDArray

from ...streams.samples import Floats
from ..card import Resolution
from .mfcc import mfcc
from .picture import ELBOW, HAND, NECK, NOSE, SHOULDER, WRIST

# The paper counts ten joints and names nine. The tenth here is the hand model's own wrist, which OpenPose has too.
JOINTS = [NOSE, NECK, SHOULDER, ELBOW, WRIST, HAND, *range(HAND + 17, HAND + 21)]
# The frame that all others are made to match, as x + iy with y down: a pianist at the keys, seen from the right.
STANDARD = (
    np.array([28, 15, 13, 37, 68, 68, 77, 81, 83, 84]) / 100
    + 1j * np.array([17, 37, 39, 71, 74, 74, 73, 74, 76, 78]) / 100
)
FENCE = 1.5  # Tukey's, in interquartile ranges


def procrustes(joints: NDArray[np.complexfloating]) -> NDArray[np.complexfloating]:
    """Move, turn, scale and if need be mirror each of (frames, 10) onto the standard, by the joints that are seen."""
    seen = ~np.isnan(joints)
    count = seen.sum(axis=1, keepdims=True)
    known, share = np.where(seen, joints, 0), seen / np.maximum(count, 1)
    centred, middle = (known - (known * share).sum(1, keepdims=True)) * seen, (STANDARD * share).sum(1, keepdims=True)
    fits = [(each, (each.conj() * (STANDARD - middle)).sum(1, keepdims=True)) for each in (centred, centred.conj())]
    best, match = max(fits, key=lambda fit: np.abs(fit[1]).sum())
    aligned = middle + best * match / ((np.abs(best) ** 2).sum(1, keepdims=True) + 1e-12)
    return np.where(seen & (count >= 3), aligned, complex(np.nan, np.nan))


def repair(series: Floats) -> Floats:
    """In each column, a missing value or an outlier becomes the mean of the nearest sound values before and after.

    The series is a window that has already passed, so nothing looks ahead. A column with no values becomes 0.
    """
    rows, columns = np.arange(len(series))[:, None], np.arange(series.shape[1])
    ordered, last = np.sort(series, axis=0), np.maximum((~np.isnan(series)).sum(axis=0) - 1, 0)
    low, high = (ordered[np.round(last * share).astype(int), columns] for share in (0.25, 0.75))
    sound = (series >= low - FENCE * (high - low)) & (series <= high + FENCE * (high - low))
    before = np.maximum.accumulate(np.where(sound, rows, -1), axis=0)
    after = np.minimum.accumulate(np.where(sound, rows, len(series))[::-1], axis=0)[::-1]
    before, after = np.where(before < 0, after, before), np.where(after == len(series), before, after)
    mean = sum(series[each.clip(0, len(series) - 1), columns] for each in (before, after)) / 2
    return np.where(sound.any(axis=0), mean, 0.0)


def skeleton_matrix(window: Floats) -> Floats:
    """(rows, POINTS, 3) to (rows, 20): x and y of each joint, from 0 to 1."""
    aligned = procrustes(window[:, JOINTS, 0].astype(float) + 1j * window[:, JOINTS, 1])
    return repair(np.stack([aligned.real, aligned.imag], axis=-1).reshape(len(window), -1)).clip(0, 1)


def sound_matrix(sound: Floats, resolution: Resolution) -> Floats:
    """(height, width) of MFCC, each coefficient scaled to lie from -1 to 1."""
    width, height = resolution
    coefficients = mfcc(sound, width, len(sound) // height)[:height]
    return coefficients / (np.abs(coefficients).max(axis=0) + 1e-3)


def av_tensor(
    skeleton: Floats | None, sound: Floats | None, resolution: Resolution, picture_share: float = 0.5
) -> NDArray[np.uint8]:
    """(height, width, 4): cyan, magenta, yellow and key, in whole percent. A missing stream leaves its inks out.

    `picture_share` is the fusion ratio: 0 is 0:100, sound alone, and at 0.5 both are at full strength.
    """
    width, height = resolution
    inks = np.zeros((height, width, 4))
    if sound is not None:
        blue, red = np.maximum(sound, 0), np.maximum(-sound, 0)
        inks[..., :3] = np.stack([blue, blue + red, red], axis=-1) * min(2 - 2 * picture_share, 1)
    if skeleton is not None:
        rows, columns = (
            np.arange(size) * own // size for size, own in zip((height, width), skeleton.shape, strict=True)
        )
        inks[..., 3] = skeleton[rows[:, None], columns] * min(2 * picture_share, 1)
    return (100 * inks).astype(np.uint8)


def as_rgb(tensor: NDArray[np.uint8]) -> Floats:
    """(..., 3) from 0 to 1: the inks mixed, which is the picture that the paper's CNN is given."""
    paper = 1 - tensor.astype(np.float32) / 100
    return paper[..., :3] * paper[..., 3:]


def paper_input(sound: Floats | None, points: Floats | None, resolution: Resolution, picture_share: float) -> Floats:
    """The picture that the paper's CNN reads, from a window of each sensor's rows."""
    colours = None if sound is None else sound_matrix(sound.ravel(), resolution)
    skeleton = None if points is None else skeleton_matrix(points)
    return as_rgb(av_tensor(skeleton, colours, resolution, picture_share))
