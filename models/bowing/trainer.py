"""What training asks of a recipe, for one sensor's networks."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from ...recognition.card import BranchName, window_rows
from ...recognition.features import network_inputs
from ...streams.samples import Floats
from ..backend import tf
from ..moments import in_batches
from ..settings import Report, Settings
from ..tracks import Ints, Track
from .networks import Net


class Trainer(ABC):
    nets: Mapping[BranchName, Net]
    cost_s: float
    """Roughly how long `fit` and `finish` take on two cores, to share out the progress bar."""
    described = 3000
    """How many windows are embedded, to describe what is familiar and to validate."""

    def __init__(self, track: Track, settings: Settings) -> None:
        self.track, self.settings = track, settings
        self.length = window_rows(settings.window_s, track.sensor)
        self.rng = np.random.default_rng([settings.seed, track.rows.ndim])

    @abstractmethod
    def fit(self, report: Report) -> None:
        """Train without the held-out rows."""

    @abstractmethod
    def finish(self, report: Report) -> None:
        """Train on, now that validation is over."""

    def inputs(self, windows: Floats) -> dict[BranchName, Floats]:
        return network_inputs(windows, self.track.sensor, self.settings.recipe, self.settings.fixed_mount)

    def embedded(self, windows: Floats) -> dict[BranchName, Floats]:
        return {name: self.nets[name].embeddings(each) for name, each in self.inputs(windows).items()}

    def embeddings(self, ends: Ints) -> dict[BranchName, Floats]:
        return in_batches(ends, lambda some: self.embedded(self.track.windows(some, self.length)))


def descent(nets: Mapping[BranchName, Net], optimizer: Any, smoothing: float) -> Callable[..., None]:
    """A compiled training step, taking each branch's inputs, and (batch, steps) labels and weights."""
    variables = [variable for net in nets.values() for variable in net.trainable]
    optimizer.build(variables)

    @tf.function(autograph=False, reduce_retracing=True)
    def step(inputs: dict[BranchName, Floats], labels: Ints, weights: Floats) -> None:
        with tf.GradientTape() as tape:
            losses = []
            for name, net in nets.items():
                logits = net.logits(inputs[name], True)
                wanted = tf.one_hot(labels, logits.shape[-1]) * (1 - smoothing) + smoothing / logits.shape[-1]
                losses.append(tf.reduce_sum(weights * tf.nn.softmax_cross_entropy_with_logits(wanted, logits)))
            loss = tf.add_n(losses)
        optimizer.apply(tape.gradient(loss, variables), variables)

    return step
