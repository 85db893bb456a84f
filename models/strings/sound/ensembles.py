"""Simulated duos, trios and quartets with a close microphone each, and the network that `Neighbours` runs."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.random import Generator
from scipy.signal import fftconvolve

from ....recognition.strings.sound.neighbours import FEATURES, Leads
from ....recognition.strings.sound.spectrum import HOP, HOPS_PER_DECISION, WINDOW, Analyser
from ....streams.samples import Floats
from ...backend import keras, tf
from ...networks import Net
from .acoustics import amplitude, coloured, log_uniform, room, unit
from .corpus import INSTRUMENTS
from .networks import dense
from .scenes import SceneMaker
from .training import descend

DECISIONS, STEP = 100, HOP * HOPS_PER_DECISION
GAIN_DB = 4.0  # either way, so two microphones may differ by twice this


class NeighbourNet(Net):
    input_shape = (FEATURES,)

    def __init__(self) -> None:
        self.layers = [dense(16), keras.layers.Dense(1)]
        self.finish()

    def embed(self, inputs: object, training: bool = False) -> object:
        return self.layers[0](inputs)


def ensemble(maker: SceneMaker, rng: Generator) -> tuple[Floats, Floats]:
    """Features (moments, FEATURES), and for each whether the microphone's own player is silent."""
    parts, length = rng.choice([2, 2, 3, 4]), DECISIONS * STEP
    playing, played = np.zeros((parts, DECISIONS), bool), np.zeros((parts, length), np.float32)
    for part in range(parts):
        change = rng.integers(30, 70)
        span = (
            slice(None) if part == 0 else [slice(0), slice(None), slice(change), slice(change, None)][rng.integers(4)]
        )
        playing[part, span] = True
        if playing[part].any():
            sound = unit(maker.passage(rng, str(rng.choice(INSTRUMENTS)), length).sound)
            played[part] = sound * playing[part].repeat(STEP) * amplitude(rng.uniform(-20, 0))
    decay_s, apart_db, partials = log_uniform(rng, 0.2, 1.5), rng.uniform(9, 18), []
    echoing = rng.random() < 0.75
    for part in range(parts):
        heard = maker.other(rng, "rest", length) * amplitude(rng.uniform(-70, -45))
        for source in np.flatnonzero(playing.any(axis=1)):
            path = room(
                rng, decay_s, rng.uniform(12, 20) if source == part else rng.uniform(-3, 10) + 30 * (not echoing)
            )
            path *= amplitude(0 if source == part else rng.normal(-apart_db, 1)) / np.linalg.norm(path)
            heard += fftconvolve(played[source], path)[:length]
        heard = coloured(rng, heard, 1.0) * amplitude(rng.uniform(-GAIN_DB, GAIN_DB))
        late = WINDOW - STEP + int(rng.integers(2 * HOP))  # microphones' blocks do not come at the same moment
        partials.append(Analyser().analyse(sliding_window_view(np.pad(heard, (late, 0)), WINDOW)[::STEP]).partials)
    leads = Leads(parts)
    features = np.stack([leads.update(np.array([each[step] for each in partials])) for step in range(DECISIONS)], 1)
    settled = (playing == np.roll(playing, 4, axis=1)) & (playing | ~np.roll(playing, 12, axis=1))
    settled[:, :4] = False
    return features[settled], (~playing[settled]).astype(np.float32)


def train_neighbours(maker: SceneMaker, count: int, rng: Generator) -> NeighbourNet:
    features, silent = (
        np.concatenate(each) for each in zip(*(ensemble(maker, rng) for _ in range(count)), strict=True)
    )
    net = NeighbourNet()

    def batch() -> tuple[Floats, Floats]:
        rows = rng.integers(len(silent), size=512)
        return features[rows], silent[rows]

    def loss(inputs: object, wanted: object) -> object:
        return tf.reduce_mean(tf.nn.sigmoid_cross_entropy_with_logits(wanted, net.logits(inputs, True)[:, 0, 0]))

    descend(net, loss, batch, 1500, 1e-2)
    return net
