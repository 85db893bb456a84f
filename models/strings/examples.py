"""Draws endless, varied training windows from a track: other tempi, other players, and changes of stroke."""

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import convolve1d
from scipy.spatial.transform import Rotation

from ...recognition.strings.depth import BOW, PICTURE
from ...streams.samples import Floats
from ..settings import Settings
from ..tracks import IDLE, Ints, Track

Rng = np.random.Generator
CHANGES = {"imu": 0.7, "depth": 0.4}  # the share of windows that begin in another stroke
TEMPO_SPREAD = {"imu": 0.32, "depth": 0.23}  # in nepers: from 0.73 to 1.38 times, and from 0.8 to 1.26


class Examples:
    """Classes are drawn equally often, and `rest` (the last) with the settings' share.

    `variety` scales every distortion: 1 spans different players, and less suits one player on one day.
    """

    def __init__(
        self,
        track: Track,
        usable: NDArray[np.bool_],
        length: int,
        classes: int,
        settings: Settings,
        rng: Rng,
        variety: float = 1.0,
    ) -> None:
        self._track, self._length, self._fixed_mount, self._rng = track, length, settings.fixed_mount, rng
        self._variety, self._force_exponent, self._rest = variety, settings.force_exponent, classes - 1
        rest_share = settings.rest_share
        self._tempo_spread = TEMPO_SPREAD[track.sensor] * variety * settings.stretch
        rows = np.flatnonzero(usable & (track.label >= 0))
        # The user's own examples of what to ignore count for as much as all of the simulated ones.
        own_rest = rows[(track.label[rows] == self._rest) & (track.take[rows] != IDLE)]
        rows = np.append(rows, np.resize(own_rest, (track.take == IDLE).sum() if len(own_rest) else 0))
        self._rows = rows[np.argsort(track.label[rows], kind="stable")]
        self._counts = np.bincount(track.label[rows], minlength=classes)
        self._starts = np.cumsum(self._counts) - self._counts
        shares = np.append(np.full(classes - 1, (1 - rest_share) / (classes - 1)), rest_share) * (self._counts > 0)
        self._shares = shares / shares.sum()

    def draw(self, count: int) -> tuple[Floats, Ints]:
        """(count, length, *row) windows, and the label of every row."""
        rows, labels = self._plain(count)
        changing = int(count * CHANGES[self._track.sensor])
        before, labels_before = self._plain(changing)
        earlier = np.arange(self._length) < self._rng.integers(0, int(self._length * 0.87), (changing, 1))
        rows[:changing][earlier], labels[:changing][earlier] = before[earlier], labels_before[earlier]
        vary = {"imu": self._other_arm, "depth": self._other_camera}[self._track.sensor]
        return vary(rows, labels), labels

    def _spread(self, sigma: float, *shape: int) -> Floats:
        return self._rng.normal(0, sigma * self._variety, shape).astype(np.float32)

    def _plain(self, count: int) -> tuple[Floats, Ints]:
        rng = self._rng
        classes = rng.choice(len(self._shares), count, p=self._shares)
        ends = self._rows[self._starts[classes] + rng.integers(0, self._counts[classes])]
        tempo = np.exp(rng.uniform(-1, 1, (count, 1)) * self._tempo_spread)
        rows, labels = self._track.read(ends, np.arange(self._length - 1, -1, -1) * tempo + rng.random((count, 1)))
        labels[:, -1] = classes
        if self._track.sensor == "imu":
            # A quicker stroke of the same length is more forceful, and a player may also use more bow or less.
            exponent = self._force_exponent + rng.uniform(-0.5, 0.5, (count, 1))
            rows *= (tempo ** (exponent * [2, 2, 2, 1, 1, 1]))[:, None]
            # Takes with and without gravity are spliced, so each is brought to zero. Only some then lean their own
            # way, or the networks would wait for that step to notice a change of stroke.
            lean_g = self._spread(0.02 if self._fixed_mount else 0.15, count, 1, 3) * (rng.random((count, 1, 1)) < 0.3)
            rows[..., :3] += lean_g - rows[..., :3].mean(axis=1, keepdims=True)
            rows *= np.exp(self._spread(0.2, count, 1, 1))
        return rows, labels

    def _other_arm(self, rows: Floats, labels: Ints) -> Floats:
        rng, count = self._rng, len(rows)
        # The arm moves to another string, and gravity with it.
        shift = np.tanh(
            (np.arange(self._length) - rng.uniform(0, self._length, (count, 1))) / rng.uniform(3, 30, (count, 1))
        )
        rows[::2, :, :3] += (self._spread(0.1, count, 1, 3) * shift[..., None])[::2]
        if not self._fixed_mount:
            # How the forearm twists says more about the player than the stroke, so it is often somebody else's.
            playing = np.flatnonzero((labels != self._rest).all(axis=1))
            lent = playing[rng.random(len(playing)) < 0.5 * self._variety]
            rows[lent, :, 3] = rows[rng.choice(playing, len(lent)), :, 3]
            rows[..., 3] *= np.exp(self._spread(0.6, count, 1))
        # A loose band rings, a tight one on a fleshy arm is damped, and either makes an axis lead or lag a little.
        smooth = convolve1d(rows, np.array([1, 2, 3, 2, 1]) / 9, axis=1, mode="nearest")
        lag = np.gradient(rows, axis=1) * self._spread(0.4, count, 1, 6)
        rows = smooth + (rows - smooth) * np.exp(self._spread(0.8, count, 1, 6)) + lag
        rows *= np.exp(self._spread(0.2 if self._fixed_mount else 0.28, count, 1, 6))
        rows[..., 3:] += self._spread(1.5, count, 1, 3)  # gyro bias

        mount = Rotation.from_rotvec(self._spread(0.15 if self._fixed_mount else 0.42, count, 3))
        if not self._fixed_mount:
            angles = np.c_[rng.uniform(0, 360, count), 180 * rng.integers(0, 2, count)]
            mount = Rotation.from_euler("xy", angles, degrees=True) * mount  # any roll, and either way round
            rows *= rng.choice([-1, 1], (count, 1, 1))  # an up bow for a down bow
        turned = rows.reshape(count, -1, 3) @ mount.as_matrix().transpose(0, 2, 1).astype(np.float32)
        rows = turned.reshape(rows.shape)
        if not self._fixed_mount:
            # Somebody else's band may also have a poor radio, which loses readings all the time.
            self._with_dropouts(rows, most=self._length // 6)
        return self._with_dropouts(rows)

    def _other_camera(self, rows: Floats, labels: Ints) -> Floats:
        """Another size of player, place in the picture and distance, and sometimes something in the way."""
        # Resampling smooths the camera's noise, so half of the clips are only moved by whole pixels.
        count, size = len(rows) // 2, rows.shape[-1]
        zoom = np.exp(self._spread(0.07, count, 1, 1, 1) + self._spread(0.05, count, 2, 1, 1))
        source = (np.arange(size)[:, None] - size / 2) * zoom + size / 2 + self._spread(1.5, count, 2, 1, 1)
        warp = np.maximum(1 - np.abs(source - np.arange(size)), 0).astype(np.float32)
        warp[:, 0] *= np.exp(self._spread(0.08, count, 1, 1))
        pictures = rows[PICTURE]
        pictures[::2][:count] = warp[:, :1] @ pictures[::2][:count] @ warp[:, 1:].transpose(0, 1, 3, 2)
        for clip in pictures[1::2]:
            clip[:] = np.roll(clip, np.rint(self._spread(1.5, 2)).astype(int), axis=(1, 2))
        speed = rows[BOW][..., 0]
        speed[:] = 0.5 + (speed - 0.5) * np.exp(self._spread(0.1, len(rows), 1))
        # Without a bow in view the readings never change, and normalising a constant would magnify its rounding.
        rows[BOW] += self._spread(0.005, len(rows), 1, 2) + self._spread(0.005, len(rows), self._length, 2)
        for clip in pictures[self._rng.integers(3) :: 3]:
            (top, left), (height, width) = self._rng.integers(0, size, 2), self._rng.integers(3, size // 4, 2)
            clip[:, top : top + height, left : left + width] = self._rng.choice([0.0, self._rng.uniform(0.3, 1.0)])
        return self._with_dropouts(rows)

    def _with_dropouts(self, rows: Floats, most: int = 3) -> Floats:
        """Bridge a few gaps with straight lines, as the grid does."""
        rng = self._rng
        for window in np.flatnonzero(rng.random(len(rows)) < 0.25 * self._variety):
            for start in rng.integers(0, self._length - 2, rng.integers(1, most + 1)):
                end = min(start + 2 + int(rng.exponential(4)), self._length - 1)
                rows[window, start : end + 1] = np.linspace(rows[window, start], rows[window, end], end - start + 1)
        return rows
