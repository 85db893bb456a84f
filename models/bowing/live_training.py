"""Trains the live recipe: first without the held-out material, to fit fusion honestly, then on everything."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
from numpy.typing import NDArray

from ...recognition.card import BranchName
from ...streams.samples import Floats
from ..backend import keras
from ..examples import Examples
from ..settings import Report, Settings
from ..tracks import IDLE, Ints, Track
from .depth import DepthNet
from .live import LiveNet
from .motion import MotionNet
from .trainer import Trainer, descent

FIRST_ROUND = 0.4  # of all steps
# Windows in a batch, recorded rows per step, the fewest and most steps, peak learning rate, seconds per row of a batch.
PLAN = {"imu": (64, 12, 600, 5000, 6e-3, 3e-6), "depth": (16, 20, 200, 1800, 4e-3, 1.2e-4)}


class LiveTrainer(Trainer):
    def __init__(self, track: Track, classes: int, settings: Settings) -> None:
        super().__init__(track, settings)
        nets: dict[BranchName, LiveNet]
        if track.sensor == "imu":
            nets = {"accel": MotionNet(self.length, classes), "gyro": MotionNet(self.length, classes)}
        else:
            nets = {"depth": DepthNet(self.length, classes)}
            self.length, self.described = nets["depth"].input_shape[0], 1500
        self.nets, self._classes = nets, classes
        self._batch, rows_per_step, fewest, most, self._peak_rate, row_s = PLAN[track.sensor]
        recorded = int(((track.take != IDLE) & (track.label >= 0) & ~track.turned).sum())
        self._steps = max(10, round(min(max(recorded / rows_per_step, fewest), most) * settings.effort))
        self.cost_s = self._steps * self._batch * self.length * row_s
        # Every step of the LSTM is scored against the label of its own moment, the later ones more.
        first = next(iter(nets.values()))
        count = first.steps
        self._scored = self.length - 1 - first.step_rows * np.arange(count)[::-1]
        emphasis = np.linspace(1.0, 0.2, count)[::-1] ** 2
        self._emphasis = (emphasis / emphasis.sum() / self._batch).astype(np.float32)
        self._optimizer = keras.optimizers.AdamW(self._peak_rate, weight_decay=0.05)
        self._step = descent(self.nets, self._optimizer, smoothing=0.1)

    def fit(self, report: Report) -> None:
        self._round(~self.track.held, round(self._steps * FIRST_ROUND), report)

    def finish(self, report: Report) -> None:
        self._round(np.ones_like(self.track.held), round(self._steps * (1 - FIRST_ROUND)), report)

    def _round(self, usable: NDArray[np.bool_], steps: int, report: Report) -> None:
        settings = self.settings
        examples = Examples(
            self.track,
            usable,
            self.length,
            self._classes,
            settings.rest_share,
            settings.fixed_mount,
            self.rng,
            stretch=settings.stretch,
            vigour=settings.vigour,
        )

        def batch() -> tuple[dict[BranchName, Floats], Ints, Floats]:
            windows, labels = examples.draw(self._batch)
            labels = labels[:, self._scored]
            return self.inputs(windows), np.maximum(labels, 0), self._emphasis * (labels >= 0)

        with ThreadPoolExecutor(1) as preparer:
            coming = preparer.submit(batch)
            for step in range(steps):
                ready, coming = coming.result(), preparer.submit(batch)
                rate = min((step + 1) / (0.05 * steps), (1 + np.cos(np.pi * step / steps)) / 2)
                self._optimizer.learning_rate.assign(self._peak_rate * rate)
                self._step(*ready)
                report(f"Training on {self.track.sensor}", (step + 1) / steps)
