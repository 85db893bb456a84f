"""Fits the hand-shape classifier: a linear discriminant, which needs neither TensorFlow nor many examples."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from ...recognition.head import Head, fit_head
from ...recognition.model import Model, Network
from ...recognition.piano.hand import SLOPES, hand_features
from ...recognition.piano.picture import FINGERS, in_view
from ...streams.samples import Floats
from ...streams.takes import REST, Take
from ..labels import classes_of, hold_out
from ..settings import Report, silent
from ..tracks import Ints
from .corpus import Corpus, batches, read_corpus
from .fitted import NEVER, Fitted

EVERY_S = 0.2
# The numbers below were chosen on real hands: see benchmarks/piano_hands.py.
GLIMPSE = 8  # rows. Fitting on less than a window shows more of the ways in which fingers move within one shape
SETTLING_S = 10.0  # a hand arrives and overdoes a shape at first, so it counts for more and more during this long
SLOPES_SHRINK = 0.5  # of the scatter, towards its diagonal
# Neighbouring windows are far from independent, and the hand drifts, so the discriminant alone is much too sure.
USUAL_LEAD = 4.0


@dataclass(frozen=True)
class Detail:
    """How the discriminant on every feature joins the one on the bones' slopes."""

    weight: float
    shrink: float


# Fine detail tells one player's shapes apart, but says more about whose hand it is when there are several.
ONE_PLAYER, SEVERAL_PLAYERS = Detail(2.0, 0.1), Detail(0.1, 0.9)


@dataclass(frozen=True)
class Glimpses:
    features: Floats
    labels: Ints
    takes: Ints
    weights: Floats

    def __getitem__(self, chosen: NDArray[np.bool_]) -> "Glimpses":
        return Glimpses(*(column[chosen] for column in vars(self).values()))

    def centre(self, label: int) -> Floats:
        """The median of the takes, so that one which is mislabelled or badly acted does not move the shape."""
        own = self[self.labels == label]
        takes = [own[own.takes == take] for take in np.unique(own.takes)]
        return np.median([np.average(each.features, 0, each.weights) for each in takes], axis=0)


def fit_hand(
    takes: Sequence[Take], base: Model | None, window_s: float, seed: int, report: Report = silent
) -> tuple[Fitted, list[str], str]:
    """The branch, its shapes, and what was held out. Shapes of `base` that the takes leave out are kept."""
    old = base.networks["hand"].head if base and "hand" in base.networks else None
    known = base.card.classes_of("hand") if base and old else []
    shapes, (held, held_out) = classes_of(takes, known), hold_out(takes, seed)
    corpus = read_corpus(takes, shapes, window_s, held=held, every_s=EVERY_S, hand=True, report=report)
    corpus.require("camera", shapes, {label.name for take in takes for label in take.labels} - {REST})
    moments = np.flatnonzero(corpus.has("camera"))
    glimpses = _glimpses(corpus, moments)
    detail = ONE_PLAYER if base or len({take.performer for take in takes}) == 1 else SEVERAL_PLAYERS

    def fitted(own: Glimpses) -> Head:
        everything = _with_known(own, old, np.array([shapes.index(name) for name in known])) if old else own
        return _head(everything, len(shapes), detail)

    clear, tested = corpus.clear_of_held()[moments], moments[corpus.held[moments]]
    trial = fitted(glimpses[clear | ~np.isin(glimpses.labels, glimpses.labels[clear])])
    logits = [trial.logits(hand_features(corpus.windows("camera", some))) for some in batches(tested)]
    logits = np.vstack([np.empty((0, len(shapes))), *logits])
    return Fitted(Network(b"", fitted(glimpses), b""), logits, corpus.label[tested]), shapes, held_out


def _glimpses(corpus: Corpus, moments: Ints) -> Glimpses:
    def features(windows: Floats) -> Floats:
        ends = windows[:, -GLIMPSE:]
        return np.where(in_view(ends, FINGERS)[:, None], hand_features(ends), hand_features(windows))

    index = np.arange(len(corpus.label))
    steps = np.diff([corpus.take, corpus.label, corpus.time_s], prepend=-1)
    begins = steps[:2].any(axis=0) | (np.abs(steps[2]) > 2 * EVERY_S)
    held_for_s = EVERY_S * (1 + index - np.maximum.accumulate(index * begins))
    found = np.vstack([features(corpus.windows("camera", some)) for some in batches(moments)]).astype(float)
    return Glimpses(found, corpus.label[moments], corpus.take[moments], np.minimum(held_for_s / SETTLING_S, 1)[moments])


def _with_known(own: Glimpses, old: Head, renumbered: Ints) -> Glimpses:
    """Adds the stored examples of the shapes that are not taught again."""
    labels = renumbered[old.example_labels]
    known = Glimpses(old.examples, labels, np.zeros_like(labels), np.full(len(labels), own.weights.mean()))
    parts = own, known[~np.isin(labels, own.labels)]
    return Glimpses(*map(np.concatenate, zip(*(vars(each).values() for each in parts), strict=True)))


def _discriminant(glimpses: Glimpses, shrink: float) -> tuple[Floats, Floats]:
    """Weights and biases for the labels that are present, in order."""
    present, cluster = np.unique(glimpses.labels, return_inverse=True)
    centres = np.stack([glimpses.centre(label) for label in present])
    within, origin = glimpses.features - centres[cluster], centres.mean(axis=0)
    scatter = (within.T * glimpses.weights) @ within / glimpses.weights.sum()
    scatter = (1 - shrink) * scatter + np.diag(shrink * np.diag(scatter) + 1e-5)
    weights = np.linalg.solve(scatter, (centres - origin).T)
    return weights, -np.einsum("ij,ji->i", (centres + origin) / 2, weights)


def _head(glimpses: Glimpses, classes: int, detail: Detail) -> Head:
    features, labels = glimpses.features, glimpses.labels
    ways, offsets = (detail.weight * each for each in _discriminant(glimpses, detail.shrink))
    slopes, slope_offsets = _discriminant(replace(glimpses, features=features[:, :SLOPES]), SLOPES_SHRINK)
    ways[:SLOPES] += slopes
    offsets += slope_offsets
    present, scores = np.unique(labels), features @ ways + offsets
    cooling = max(1.0, float((scores.max(axis=1) - scores.mean(axis=1)).mean()) / USUAL_LEAD)
    weights, bias = np.zeros((features.shape[1], classes)), np.full(classes, NEVER)
    weights[:, present], bias[present] = ways / cooling, offsets / cooling
    # A hand drifts far from ten seconds of itself, and whatever the landmark model reports is a hand: none is strange.
    head = fit_head(weights, bias, features, labels)
    return replace(head, whitening=np.zeros((len(weights), 1), np.float32), centres=np.zeros((1, 1), np.float32))
