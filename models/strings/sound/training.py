"""Trains the three networks on scenes."""

import logging
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.random import Generator

from ....recognition.head import Head, fit_head
from ....recognition.strings.sound.pitch import CANDIDATES, LOWEST_PITCH, read_pitch
from ....recognition.strings.sound.spectrum import (
    BANDS,
    CUES,
    HOPS_PER_DECISION,
    LEVEL_CUES,
    LEVEL_UNIT_DB,
    PER_SEMITONE,
)
from ....streams.samples import Floats
from ...backend import keras, tf
from ...networks import Net
from .networks import ArticulationNet, OnsetNet, PitchNet
from .scenes import ALLOWED, CLASSES, CUE_STEP, HOPS, TECHNIQUES, Scenes

log = logging.getLogger(__name__)

RIGHT = np.array([[name in ALLOWED[technique] for name in CLASSES] for technique in TECHNIQUES], np.float32)
UNKNOWN = TECHNIQUES.index("unknown")
DECISIONS = slice(HOPS_PER_DECISION - 1, None, HOPS_PER_DECISION)
RATE = 8e-3
STRENGTH_DB = 30.0
ONSET_AGES_S = (0.0, 0.025, 0.055, 0.08)  # the answer rises, stays and falls; the slopes allow for wrong times
STEADINESS = 1.0  # the weight of a change of mind within a passage, beside that of a wrong answer


def descend(net: Net, loss: Callable[..., Any], batch: Callable[[], tuple], steps: int, rate: float) -> None:
    schedule = keras.optimizers.schedules.CosineDecay(rate / 20, steps, 0.01, warmup_target=rate, warmup_steps=40)
    optimizer = keras.optimizers.Muon(schedule, weight_decay=0.05, momentum=0.9, ns_steps=4, global_clipnorm=1.0)
    optimizer.build(net.trainable)

    @tf.function(autograph=False)
    def step(*arrays: Any) -> Any:
        with tf.GradientTape() as tape:
            value = loss(*arrays)
        optimizer.apply(tape.gradient(value, net.trainable), net.trainable)
        return value

    for tenth in range(1, 11):
        mean = np.mean([step(*batch()) for _ in range(steps // 10)])
        log.info("%s %3d%%: loss %.3f", type(net).__name__, 10 * tenth, mean)


def amplitudes(partials: np.ndarray) -> Floats:
    return np.exp(partials * np.float32(-np.log(10) / 40))


def train_pitch(net: PitchNet, scenes: Scenes, steps: int, rng: Generator) -> None:
    pitches, partials = scenes.pitches.ravel(), scenes.partials.reshape(scenes.pitches.size, -1)
    places = (pitches - LOWEST_PITCH) * PER_SEMITONE
    pitched, silent = np.flatnonzero((places > 1) & (places < CANDIDATES - 2)), np.flatnonzero(pitches == 0)

    def batch() -> tuple[Floats, Floats]:
        rows = np.r_[rng.choice(pitched, 58), rng.choice(silent, 6)]
        wanted = np.exp(-0.5 * ((np.arange(CANDIDATES) - places[rows, None]) / 0.6) ** 2)
        wanted = np.c_[wanted, pitches[rows] == 0]
        return amplitudes(partials[rows]), (wanted / wanted.sum(axis=1, keepdims=True)).astype(np.float32)

    def loss(inputs: Any, wanted: Any) -> Any:
        logits = tf.pad(net.embed(inputs), [(0, 0), (0, 1)])
        return tf.reduce_mean(tf.nn.softmax_cross_entropy_with_logits(wanted, logits))

    descend(net, loss, batch, steps, RATE)


def with_onsets(scenes: Scenes, count: int) -> np.ndarray:
    """The scenes with the most onsets that are known. Those of real music, which has no colour, count threefold."""
    worth = np.isfinite(scenes.ages_s) * np.where(scenes.colours == UNKNOWN, 3, 1) + 0.5 * np.isinf(scenes.ages_s)
    return np.argsort(-worth.sum(axis=1), kind="stable")[:count]


def pitch_cues(net: PitchNet, partials: np.ndarray) -> Floats:
    """(scenes, HOPS, PITCH_CUES)"""
    logits = (np.vstack([net.embeddings(some) for some in np.split(amplitudes(each), 8)]) for each in partials)
    return np.stack([read_pitch(each) for each in logits])


def _varied(cues: Any, tone: Any) -> Any:
    """Stored cues (batch, steps, BANDS, features), with the levels changed by `tone`."""
    return tf.cast(cues, tf.float32) * CUE_STEP + tone


def _tones(rng: Generator, count: int) -> Floats:
    """(count, 1, BANDS, CUES): other microphones and instruments."""
    waves = np.cos(np.arange(5)[:, None] * np.linspace(0, np.pi, BANDS))
    decibels = rng.normal(0, 2.0, (count, 5)) @ waves + rng.normal(0, 1.0, (count, BANDS))
    return (decibels[:, None, :, None] / LEVEL_UNIT_DB * (np.arange(CUES) < LEVEL_CUES)).astype(np.float32)


def train_onset(
    net: OnsetNet, scenes: Scenes, chosen: np.ndarray, pitch: Floats, steps: int, rng: Generator, rate: float = RATE
) -> None:
    """`pitch` has the cues of the chosen scenes."""
    count, length = 8, 300

    def batch() -> tuple[np.ndarray, ...]:
        which = rng.integers(len(chosen), size=(count, 1))
        hops = rng.integers(HOPS - length - 8, size=(count, 1)) + np.arange(length + 8)
        cues = scenes.cues[chosen[which], hops]
        # The strength to foresee is the loudest of the next 80 ms, against the recent peak.
        levels_db = 10 * np.log10((10 ** ((cues[..., 1] * np.float32(CUE_STEP) - 1.5) * 2)).sum(axis=-1))
        strengths = 1 + np.max([levels_db[:, ahead : ahead + length] for ahead in range(8)], axis=0) / STRENGTH_DB
        hops, ages_s = hops[:, :length], scenes.ages_s[chosen[which], hops[:, :length]].astype(np.float32)
        wanted = np.interp(ages_s, ONSET_AGES_S, [0, 1, 1, 0])
        weights = ~np.isnan(ages_s) * (np.arange(length) > 20)
        rest = (pitch[which, hops], np.nan_to_num(wanted), weights, np.clip(strengths, 0.02, 0.98))
        return cues[:, :length], _tones(rng, count), *(each.astype(np.float32) for each in rest)

    def loss(cues: Any, tone: Any, pitches: Any, wanted: Any, weights: Any, strengths: Any) -> Any:
        logits = net.whole(tf.concat([tf.reshape(_varied(cues, tone), (count, length, -1)), pitches], -1))
        wrong = tf.nn.sigmoid_cross_entropy_with_logits(tf.stack([wanted, strengths], -1), logits)
        return 5 * tf.reduce_mean(weights * (wrong[..., 0] + 0.2 * wanted * wrong[..., 1]))

    descend(net, loss, batch, steps, rate)


def rows_of(cues: np.ndarray) -> np.ndarray:
    """(batch, hops, BANDS, CUES) to the articulation network's rows."""
    bands = np.ascontiguousarray(cues).view(f"V{CUES * cues.itemsize}")  # Whole bands move several times quicker.
    return np.ascontiguousarray(bands.reshape(len(cues), -1, HOPS_PER_DECISION, BANDS).swapaxes(2, 3)).view(cues.dtype)


def articulation_net() -> ArticulationNet:
    """Beside the classes it learns to name every technique, so that its embedding can be taught new ones."""
    return ArticulationNet(len(CLASSES) + len(TECHNIQUES))


def train_articulation(
    net: ArticulationNet, scenes: Scenes, chosen: np.ndarray, steps: int, rng: Generator, rate: float = RATE
) -> None:
    count, length = 12, 560

    def batch() -> tuple[np.ndarray, ...]:
        which = rng.choice(chosen, (count, 1))
        hops = rng.integers(HOPS - length + 1, size=(count, 1)) + np.arange(length)
        cues = scenes.cues[which, hops]
        for each, shift in zip(cues, rng.integers(-2, 3, count), strict=True):
            each[:] = each[:, np.clip(np.arange(BANDS) + shift, 0, BANDS - 1)]
        techniques, colours = (each[which, hops[:, DECISIONS]] for each in (scenes.techniques, scenes.colours))
        techniques[:, :6] = colours[:, :6] = UNKNOWN
        tones = np.tile(_tones(rng, count), HOPS_PER_DECISION)
        return rows_of(cues), tones, techniques.astype(np.int32), colours.astype(np.int32)

    def loss(rows: Any, tone: Any, techniques: Any, colours: Any) -> Any:
        embeddings = net.whole(_varied(rows, tone))
        logits = net.layers[-1](embeddings * tf.nn.dropout(tf.ones_like(embeddings[:, :1]), 0.1))
        logs, known = tf.nn.log_softmax(logits[..., : len(CLASSES)]), tf.cast(techniques != UNKNOWN, tf.float32)
        shares = tf.exp(logs)
        wrong = -tf.math.log(tf.reduce_sum(shares * tf.gather(RIGHT, techniques), -1) + 1e-6)
        wrong -= 0.02 * tf.reduce_mean(logs, -1)
        changes = tf.reduce_sum(tf.square(shares[:, 4:] - shares[:, :-4]), -1) * known[:, 4:] * known[:, :-4]
        misnamed = tf.nn.sparse_softmax_cross_entropy_with_logits(colours, logits[..., len(CLASSES) :])
        misnamed *= tf.cast(colours != UNKNOWN, tf.float32)
        return tf.reduce_mean(known * wrong + 0.3 * misnamed) + STEADINESS * tf.reduce_mean(changes)

    descend(net, loss, batch, steps, rate)


def embedded(net: ArticulationNet, scenes: Scenes, chosen: np.ndarray) -> Iterator[Floats]:
    """(decisions, embedding) for each scene."""
    whole = tf.function(lambda rows: net.whole(_varied(rows, 0.0)), autograph=False)
    return (whole(rows_of(scenes.cues[each][None])).numpy()[0] for each in chosen)


def head_of(net: ArticulationNet, scenes: Scenes, chosen: np.ndarray) -> Head:
    chosen, moments = chosen[:400], slice(30, None, 12)
    embeddings = np.vstack([each[moments] for each in embedded(net, scenes, chosen)])
    right = RIGHT[scenes.techniques[chosen, DECISIONS][:, moments].ravel()]
    clear = right.sum(axis=1) == 1
    weights, bias = (each[..., : len(CLASSES)] for each in net.layers[-1].get_weights())
    return fit_head(weights, bias, embeddings[clear], right[clear].argmax(axis=1))


def articulation_examples(scenes: Scenes) -> Floats:
    """Inputs on which to compare the exported graph."""
    return rows_of(scenes.cues[:2, :320]) * np.float32(CUE_STEP)


def onset_examples(scenes: Scenes, chosen: np.ndarray, pitch: Floats) -> Floats:
    return np.concatenate([scenes.cues[chosen[:2], :80].reshape(2, 80, -1) * np.float32(CUE_STEP), pitch[:2, :80]], -1)
