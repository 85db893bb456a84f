"""Trains the piano's live recipe. Its networks learn together."""

import numpy as np

from ...recognition.card import JOINT_BRANCH, BranchName
from ...recognition.instruments import PIANO
from ...streams.samples import Floats
from ..backend import keras
from ..networks import descent, rate_share
from ..settings import Report, Settings
from ..tracks import Ints, spread
from ..trainer import Trainer
from .corpus import PianoCorpus
from .examples import PianoExamples
from .live import Ensemble, PictureNet, SoundNet, TensorNet, TiedNet

BATCH, PEAK_RATE = 64, 5e-3
MOMENTS_PER_STEP, FEWEST_STEPS, MOST_STEPS = 8, 400, 3000
DESCRIBED = 2500  # windows that are embedded, to describe what is familiar and to validate


class LivePianoTrainer(Trainer):
    first_round = 0.7
    embedded_at_once = 128

    def __init__(self, corpus: PianoCorpus, classes: list[str], settings: Settings) -> None:
        super().__init__(corpus.label, len(classes), settings)
        makers = {
            "sound": lambda: SoundNet(classes),
            "picture": lambda: PictureNet(classes, settings.window_s),
            JOINT_BRANCH: lambda: TensorNet([], classes),
        }
        nets: dict[BranchName, TiedNet] = {x: make() for x, make in makers.items() if corpus.has_branch(x).any()}
        self.nets, self._corpus, self._rng = nets, corpus, np.random.default_rng(settings.seed)
        self.inherit(with_classifier=False)
        self._optimizer = keras.optimizers.AdamW(PEAK_RATE, weight_decay=0.1)
        self._step = descent({JOINT_BRANCH: Ensemble(nets)}, self._optimizer, smoothing=0.05)
        steps = min(max(len(corpus.label) / MOMENTS_PER_STEP, FEWEST_STEPS), MOST_STEPS)
        self._steps = max(10, round(steps * settings.effort))

    def fit(self, report: Report) -> None:
        self._round(self._corpus.clear_of_held(), range(round(self.first_round * self._steps)), report)

    def finish(self, report: Report) -> None:
        self._round(np.ones_like(self._corpus.held), range(round(self.first_round * self._steps), self._steps), report)

    def _round(self, usable: np.ndarray, steps: range, report: Report) -> None:
        examples = PianoExamples(self._corpus, usable, self._rng)
        weights = np.stack([self._corpus.has_branch(name) for name in self.nets], axis=1).astype(np.float32) / BATCH
        for done, step in enumerate(steps, 1):
            self._optimizer.learning_rate.assign(PEAK_RATE * rate_share(step, self._steps, warming=0.04))
            inputs, moments = examples.draw(BATCH)
            labels = np.repeat(self.labels[moments, None], len(self.nets), axis=1)
            self._step({JOINT_BRANCH: inputs}, labels, weights[moments])
            report("Training", done / len(steps))

    def held(self, name: BranchName) -> tuple[Ints, Ints]:
        moments = spread(self._corpus.held & self._corpus.has_branch(name), DESCRIBED)
        return moments, moments

    def described(self, name: BranchName) -> Ints:
        return spread(self._corpus.has_branch(name), DESCRIBED)

    def inputs(self, name: BranchName, moments: Ints) -> Floats:
        if name == JOINT_BRANCH:
            return np.hstack([self.embeddings("sound", moments), self.embeddings("picture", moments)])
        (sensor,) = PIANO.sensors_of(name)
        return self._corpus.tracks[sensor].feed.inputs(self._corpus.windows(sensor, moments))[name]

    def front(self, name: BranchName) -> bytes:
        return self._corpus.tracks[PIANO.sensors_of(name)[0]].feed.front
