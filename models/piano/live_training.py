"""Trains the live recipe: at first without the held-out material, to score it honestly, then on everything."""

from collections.abc import Callable

import numpy as np

from ...recognition.card import BranchName
from ...recognition.head import fit_head
from ...recognition.model import Network
from ...streams.samples import Floats
from ..backend import keras
from ..bowing.trainer import descent
from ..export import export
from ..moments import spread
from ..settings import Report
from ..tracks import Ints
from .corpus import Corpus, batches
from .examples import FEATURES, Examples
from .fitted import NEEDS, Fitted
from .live import Ensemble, PictureNet, SoundNet, TensorNet, TiedNet
from .settings import PianoSettings

BATCH, PEAK_RATE = 64, 5e-3
MOMENTS_PER_STEP, FEWEST_STEPS, MOST_STEPS = 8, 400, 3000
FIRST_ROUND = 0.7  # of all steps
DESCRIBED = 2500  # windows that are embedded, to describe what is familiar and to validate


def train_live(corpus: Corpus, classes: list[str], settings: PianoSettings, report: Report) -> dict[BranchName, Fitted]:
    keras.utils.set_random_seed(settings.seed)
    makers: dict[BranchName, Callable[[], TiedNet]] = {
        "sound": lambda: SoundNet(classes),
        "picture": lambda: PictureNet(classes, settings.window_s),
        "tensor": lambda: TensorNet([], classes),
    }
    nets: dict[BranchName, TiedNet] = {x: make() for x, make in makers.items() if corpus.has(*NEEDS[x]).any()}
    for name, network in settings.start_from.networks.items() if settings.start_from else ():
        if name in nets and network.weights:
            nets[name].load(network.weights, with_classifier=False)
    present = np.stack([corpus.has(*NEEDS[name]) for name in nets], axis=1).astype(np.float32) / BATCH

    def embeddings(name: BranchName, moments: Ints) -> Floats:
        if name == "tensor":
            return nets[name].embeddings(np.hstack([embeddings("sound", moments), embeddings("picture", moments)]))
        (sensor,) = NEEDS[name]
        return np.vstack([nets[name].embeddings(FEATURES[sensor](corpus.windows(sensor, x))) for x in batches(moments)])

    def validated(name: BranchName) -> tuple[Floats, Ints]:
        moments = spread(corpus.held & corpus.has(*NEEDS[name]), DESCRIBED)
        if not len(moments):
            return np.empty((0, len(classes))), moments
        found = embeddings(name, moments)
        weights, bias = nets[name].classifier(found.shape[1])
        return found @ weights + bias, corpus.label[moments]

    rng, optimizer = np.random.default_rng(settings.seed), keras.optimizers.AdamW(PEAK_RATE, weight_decay=0.1)
    step = descent({"tensor": Ensemble(nets)}, optimizer, smoothing=0.05)
    steps = max(10, round(min(max(len(corpus.label) / MOMENTS_PER_STEP, FEWEST_STEPS), MOST_STEPS) * settings.effort))
    examples, validation = Examples(corpus, corpus.clear_of_held(), rng), {}
    for number in range(steps):
        if number == round(FIRST_ROUND * steps):
            validation = {name: validated(name) for name in nets}
            examples = Examples(corpus, np.ones_like(corpus.held), rng)
        rate = min((number + 1) / (0.04 * steps), (1 + np.cos(np.pi * number / steps)) / 2)
        optimizer.learning_rate.assign(PEAK_RATE * min(rate, 1.0))
        features, moments = examples.draw(BATCH)
        inputs = {name: features[NEEDS[name][0]] for name in nets if name != "tensor"}
        step({"tensor": inputs}, np.repeat(corpus.label[moments, None], len(nets), axis=1), present[moments])
        report("Training", 0.95 * (number + 1) / steps)

    report("Exporting and checking", 0.95)
    fitted: dict[BranchName, Fitted] = {}
    for name, net in nets.items():
        moments, sensor = spread(corpus.has(*NEEDS[name]), DESCRIBED), NEEDS[name][0]
        found = embeddings(name, moments)
        head = fit_head(*net.classifier(found.shape[1]), found, corpus.label[moments])
        checks = FEATURES[sensor](corpus.windows(sensor, moments[[0, len(moments) // 3]]))
        graph, weights = (b"", b"") if name == "tensor" else (export(net, checks), net.save())
        network = Network(graph, head, weights, settings.finder if name == "sound" else b"")
        fitted[name] = Fitted(network, *validation[name])
    return fitted
