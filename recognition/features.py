"""What each network is shown of a window. Every function takes any leading axes, so a batch and a live window agree."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from ..streams.samples import Floats, Sensor
from .card import BranchName, Recipe

# Typical bowing: 0.15 g and 50 degrees a second.
TYPICAL = np.array([0.15] * 3 + [50.0] * 3, np.float32)
GYRO_BIAS_DPS = 4.0  # the most that an uncalibrated gyro is expected to read at rest
NOISE_CORRELATION = 0.15  # white noise has none, and the quickest recorded tremolo twice this

PAPER_PIXELS = 64
PAPER_FRAMES = 90
PAPER_SAMPLES, PAPER_INTERVALS = 150, 6
PAPER_FAR_MM = 4500.0  # the Kinect's range, which maps to white


def network_inputs(window: Floats, sensor: Sensor, recipe: Recipe, fixed_mount: bool) -> dict[BranchName, Floats]:
    if sensor == "imu":
        return imu_features(window, recipe, fixed_mount)
    return {"depth": paper_clip(window) if recipe == "paper" else window}


def imu_features(window: Floats, recipe: Recipe, fixed_mount: bool) -> dict[BranchName, Floats]:
    """From (..., samples, 6). The accelerometer's mean is taken out, so gravity, present or not, changes nothing."""
    motion = window.swapaxes(-1, -2).astype(np.float32, order="C")  # numpy is quickest along the last axis
    motion[..., :3, :] -= _mean(window)[..., :3].swapaxes(-1, -2)
    both = _statistics(motion) if recipe == "paper" else _traces(motion, fixed_mount)
    return {"accel": both[..., 0, :, :], "gyro": both[..., 1, :, :]}


def _traces(motion: Floats, fixed_mount: bool) -> Floats:
    """(..., 2, samples, 8): each axis and its change, and the size of both across the forearm, compressed."""
    traces = np.zeros((*motion.shape[:-2], 2, 8, motion.shape[-1]), np.float32)
    axes = traces[..., :3, :]
    axes[:] = (motion / TYPICAL[:, None]).reshape(axes.shape)
    if not fixed_mount:
        # Turn the band, on paper, until the latest rotation is about y. However it is worn, the result is the same.
        across = axes[..., 1, :] + 1j * axes[..., 2, :]
        gyro = across[..., 1:, :]
        turn = np.exp(-0.5j * np.angle((gyro * gyro) @ _recency(motion.shape[-1])))
        main = (gyro * turn).real
        across *= np.where((main * main) @ main.swapaxes(-1, -2) < 0, -turn, turn)
        axes[..., 1, :], axes[..., 2, :] = across.real, across.imag
    traces[..., 3:6, 1:] = 2.0 * (axes[..., 1:] - axes[..., :-1])
    squares = traces * traces
    traces[..., 6:, :] = np.sqrt(squares[..., 1:6:3, :] + squares[..., 2:6:3, :])
    return np.arcsinh(traces, out=traces).swapaxes(-1, -2)


def _statistics(motion: Floats) -> Floats:
    """(..., 2, 6, 9): equations 15 and 16, in g and radians a second."""
    motion[..., 3:, :] *= np.pi / 180
    even = motion @ _resampler(motion.shape[-1], PAPER_SAMPLES).T
    intervals = even.reshape(*motion.shape[:-2], 2, 3, PAPER_INTERVALS, -1)
    variance = intervals.var(axis=-1)
    return np.concatenate([intervals.mean(axis=-1), np.sqrt(variance), variance], axis=-2).swapaxes(-1, -2)


def paper_picture(depth_mm: NDArray[np.uint16]) -> Floats:
    """The whole frame as 64 by 64 grey levels, each the mean of four readings."""
    rows, columns = (((np.arange(2 * PAPER_PIXELS) + 0.5) * size / (2 * PAPER_PIXELS)) for size in depth_mm.shape)
    sampled = depth_mm.take(rows.astype(np.intp), 0).take(columns.astype(np.intp), 1)
    return _pooled(np.minimum(sampled / np.float32(PAPER_FAR_MM), 1.0), 2)


def paper_clip(pictures: Floats) -> Floats:
    """(..., frames, 64, 64) resampled to 90 frames."""
    flat = pictures.reshape(*pictures.shape[:-2], -1)
    clip = _resampler(flat.shape[-2], PAPER_FRAMES) @ flat
    return clip.reshape(*clip.shape[:-1], PAPER_PIXELS, PAPER_PIXELS)


def coarse(rows: Floats, sensor: Sensor) -> Floats:
    """The little of each row that `movement` needs."""
    return rows[..., 3:] if sensor == "imu" else _pooled(rows[..., : rows.shape[-1], :], 4)


def movement(window: Floats, sensor: Sensor) -> Floats:
    """How much a window of coarse rows moves: in degrees a second, or in shades at the liveliest spot."""
    if sensor == "depth":
        return np.ptp(window, axis=-3).max(axis=(-2, -1))
    mean = _mean(window)
    wobble = np.sqrt(((window - mean) ** 2).sum(axis=(-2, -1)) / window.shape[-2])
    return wobble + np.maximum(np.sqrt((mean * mean).sum(axis=(-2, -1))) - GYRO_BIAS_DPS, 0.0)


def is_noise(gyro_dps: Floats) -> bool:
    """Whether each reading of a (samples, 3) window is unrelated to the last, as from a faulty sensor and no arm."""
    swing = gyro_dps - _mean(gyro_dps)
    return bool(np.vdot(swing[1:], swing[:-1]) < NOISE_CORRELATION * np.vdot(swing, swing))


def _mean(rows: Floats) -> Floats:
    """(..., 1, columns), in a quarter of the time that numpy's takes on one window."""
    return _averager(rows.shape[-2], rows.shape[-2]) @ rows


def _pooled(pictures: Floats, size: int) -> Floats:
    averager = _averager(pictures.shape[-1], size)
    return averager @ pictures @ averager.T


@cache
def _recency(length: int) -> Floats:
    return np.linspace(0, 1, length, dtype=np.float32)[:, None] ** 2


@cache
def _averager(length: int, size: int) -> Floats:
    return np.kron(np.eye(length // size), np.full(size, 1 / size)).astype(np.float32)


@cache
def _resampler(length: int, new_length: int) -> Floats:
    """The matrix of linear interpolation."""
    positions = np.linspace(0, length - 1, new_length)
    return np.maximum(1 - np.abs(positions[:, None] - np.arange(length)), 0).astype(np.float32)
