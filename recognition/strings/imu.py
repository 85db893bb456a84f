"""The armband's front end. The features take any leading axes, so a batch and a live window agree."""

from functools import cache

import numpy as np

from ...streams.samples import IMU_RATE_HZ, Floats, ImuSample
from ..card import BranchName, Recipe
from ..front_end import PartState, Rows, SignalValue
from .adaptation import Adaptation
from .bow.weights import weights_path
from .motion import MotionFeed, MotionFrontEnd, averager, resampler

# Typical bowing: 0.15 g and 50 degrees a second.
TYPICAL = np.array([0.15] * 3 + [50.0] * 3, np.float32)
GYRO_BIAS_DPS = 4.0  # the most that an uncalibrated gyro is expected to read at rest
NOISE_CORRELATION = 0.15  # white noise has none, and the quickest recorded tremolo twice this
PAPER_SAMPLES, PAPER_INTERVALS = 150, 6


class ImuFeed(MotionFeed):
    """Rows are (ax, ay, az, gx, gy, gz)."""

    rate_hz = IMU_RATE_HZ
    row_shape = (6,)

    def correct(self, sample: ImuSample) -> ImuSample:
        (x, y, z), (bias_x, bias_y, bias_z) = sample.gyro_dps, self.calibration.gyro_bias_dps
        gyro_dps = (x - bias_x, y - bias_y, z - bias_z)
        return ImuSample(sample.part, sample.time_s, sample.arrival_s, sample.accel_g, gyro_dps)

    def rows(self, corrected: ImuSample) -> Rows:
        (roll, y, z), gain = corrected.gyro_dps, self.profile.turn_gain
        return self.grid.push(corrected.time_s, np.array((*corrected.accel_g, roll, gain * y, gain * z)))

    def read(self, sample: ImuSample) -> Rows:
        return self.rows(self.correct(sample))

    def before_start(self, first: Floats) -> Floats:
        """The player keeps still in the first row's pose."""
        return first * np.array([1, 1, 1, 0, 0, 0], np.float32)

    def inputs(self, windows: Floats) -> dict[BranchName, Floats]:
        return imu_features(windows, self.recipe, self.fixed_mount)

    def coarse(self, rows: Floats) -> Floats:
        return rows[..., 3:]

    def movement(self, coarse: Floats) -> Floats:
        """In degrees a second."""
        mean = _mean(coarse)
        wobble = np.sqrt(((coarse - mean) ** 2).sum(axis=(-2, -1)) / coarse.shape[-2])
        return wobble + np.maximum(np.sqrt((mean * mean).sum(axis=(-2, -1))) - GYRO_BIAS_DPS, 0.0)

    def is_noise(self, coarse: Floats) -> bool:
        swing = coarse - _mean(coarse)
        return bool(np.vdot(swing[1:], swing[:-1]) < NOISE_CORRELATION * np.vdot(swing, swing))


class ImuFrontEnd(MotionFrontEnd):
    sensor = "imu"
    branches = ("accel", "gyro")
    feed = ImuFeed
    shipped = (weights_path("onset"), weights_path("flutter"))
    _feed: ImuFeed

    def push(self, sample: ImuSample) -> list[SignalValue]:
        sample = self._feed.correct(sample)
        rows, begins = self._feed.rows(sample)
        self._add(rows, begins, sample.arrival_s)
        if adaptation := self.part.shared(adaptation_for):
            adaptation.push(rows)
        return self._bow.imu(sample, self.part.playing)


def adaptation_for(part: PartState) -> Adaptation | None:
    """Only the armband's view is kept, since the camera may be watching somebody else."""
    heads = {name: network.head for name, network in part.networks.items() if name in ImuFrontEnd.branches}
    return Adaptation(heads) if heads and part.card.recipe == "live" else None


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
    even = motion @ resampler(motion.shape[-1], PAPER_SAMPLES).T
    intervals = even.reshape(*motion.shape[:-2], 2, 3, PAPER_INTERVALS, -1)
    variance = intervals.var(axis=-1)
    return np.concatenate([intervals.mean(axis=-1), np.sqrt(variance), variance], axis=-2).swapaxes(-1, -2)


def _mean(rows: Floats) -> Floats:
    """(..., 1, columns), in a quarter of the time that numpy's takes on one window."""
    return averager(rows.shape[-2], rows.shape[-2]) @ rows


@cache
def _recency(length: int) -> Floats:
    return np.linspace(0, 1, length, dtype=np.float32)[:, None] ** 2
