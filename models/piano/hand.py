"""Fits the hand-shape classifier: a linear discriminant, which needs neither TensorFlow nor many examples."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from ...recognition.card import HAND_BRANCH
from ...recognition.head import Head, fit_head
from ...recognition.network import Network
from ...recognition.piano.hand import SLOPES, hand_features
from ...recognition.piano.picture import FINGERS, in_view
from ...streams.samples import Floats
from ...streams.signals import REST
from ..fitted import NEVER, FitResult, Fitted
from ..labels import Split
from ..settings import Report, Settings, silent
from ..tracks import Ints, batches
from .corpus import PianoCorpus, read_corpus

EVERY_S = 0.2
# The numbers below were chosen on real hands: see benchmarks/piano_hands.py.
EXAMPLE_ROWS = 8  # rows. Fitting on less than a window shows more of the ways in which fingers move within one shape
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
class HandExamples:
    features: Floats
    labels: Ints
    takes: Ints
    weights: Floats

    def __getitem__(self, chosen: NDArray[np.bool_]) -> "HandExamples":
        return HandExamples(*(column[chosen] for column in vars(self).values()))

    def centre(self, label: int) -> Floats:
        """The median of the takes, so that one which is mislabelled or badly acted does not move the shape."""
        own = self[self.labels == label]
        takes = [own[own.takes == take] for take in np.unique(own.takes)]
        return np.median([np.average(each.features, 0, each.weights) for each in takes], axis=0)


def fit_hand(split: Split, settings: Settings, report: Report = silent) -> FitResult:
    """The shapes of the model to start from are kept, if the takes leave them out."""
    takes, shapes, base = split.takes, split.classes, settings.start_from
    old = base.networks[HAND_BRANCH].head if base and HAND_BRANCH in base.networks else None
    known = base.card.hand_shapes if base and old else []
    corpus = read_corpus(takes, shapes, settings, split.held, EVERY_S, hand=True, report=report)
    corpus.require("camera", shapes, split.labels - {REST})
    moments = np.flatnonzero(corpus.has("camera"))
    examples = _examples(corpus, moments)
    detail = ONE_PLAYER if base or len({take.performer for take in takes}) == 1 else SEVERAL_PLAYERS

    def fitted(own: HandExamples) -> Head:
        everything = _with_known(own, old, np.array([shapes.index(name) for name in known])) if old else own
        return _head(everything, len(shapes), detail)

    clear, tested = corpus.clear_of_held()[moments], moments[corpus.held[moments]]
    trial = fitted(examples[clear | ~np.isin(examples.labels, examples.labels[clear])])
    logits = [trial.logits(hand_features(corpus.windows("camera", some))) for some in batches(tested)]
    logits = np.vstack([np.empty((0, len(shapes))), *logits])
    branch = Fitted(Network(b"", fitted(examples), b""), tested, logits, corpus.label[tested])
    return FitResult({HAND_BRANCH: branch}, ["camera"], {"hand_shapes": shapes})


def _examples(corpus: PianoCorpus, moments: Ints) -> HandExamples:
    def features(windows: Floats) -> Floats:
        ends = windows[:, -EXAMPLE_ROWS:]
        return np.where(in_view(ends, FINGERS)[:, None], hand_features(ends), hand_features(windows))

    index = np.arange(len(corpus.label))
    steps = np.diff([corpus.take, corpus.label, corpus.time_s], prepend=-1)
    begins = steps[:2].any(axis=0) | (np.abs(steps[2]) > 2 * EVERY_S)
    held_for_s = EVERY_S * (1 + index - np.maximum.accumulate(index * begins))
    found = np.vstack([features(corpus.windows("camera", some)) for some in batches(moments)]).astype(float)
    return HandExamples(
        found, corpus.label[moments], corpus.take[moments], np.minimum(held_for_s / SETTLING_S, 1)[moments]
    )


def _with_known(own: HandExamples, old: Head, renumbered: Ints) -> HandExamples:
    """Adds the stored examples of the shapes that are not taught again."""
    labels = renumbered[old.example_labels]
    known = HandExamples(old.examples, labels, np.zeros_like(labels), np.full(len(labels), own.weights.mean()))
    parts = own, known[~np.isin(labels, own.labels)]
    return HandExamples(*map(np.concatenate, zip(*(vars(each).values() for each in parts), strict=True)))


def _discriminant(examples: HandExamples, shrink: float) -> tuple[Floats, Floats]:
    """Weights and biases for the labels that are present, in order."""
    present, cluster = np.unique(examples.labels, return_inverse=True)
    centres = np.stack([examples.centre(label) for label in present])
    within, origin = examples.features - centres[cluster], centres.mean(axis=0)
    scatter = (within.T * examples.weights) @ within / examples.weights.sum()
    scatter = (1 - shrink) * scatter + np.diag(shrink * np.diag(scatter) + 1e-5)
    weights = np.linalg.solve(scatter, (centres - origin).T)
    return weights, -np.einsum("ij,ji->i", (centres + origin) / 2, weights)


def _head(examples: HandExamples, classes: int, detail: Detail) -> Head:
    features, labels = examples.features, examples.labels
    ways, offsets = (detail.weight * each for each in _discriminant(examples, detail.shrink))
    slopes, slope_offsets = _discriminant(replace(examples, features=features[:, :SLOPES]), SLOPES_SHRINK)
    ways[:SLOPES] += slopes
    offsets += slope_offsets
    present, scores = np.unique(labels), features @ ways + offsets
    cooling = max(1.0, float((scores.max(axis=1) - scores.mean(axis=1)).mean()) / USUAL_LEAD)
    weights, bias = np.zeros((features.shape[1], classes)), np.full(classes, NEVER)
    weights[:, present], bias[present] = ways / cooling, offsets / cooling
    # A hand drifts far from its examples, and the landmark model reports only hands. So nothing counts as unfamiliar.
    head = fit_head(weights, bias, features, labels)
    return replace(head, whitening=np.zeros((len(weights), 1), np.float32), centres=np.zeros((1, 1), np.float32))
