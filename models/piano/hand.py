"""Fits the hand-shape classifier: a linear discriminant, which needs neither TensorFlow nor many examples."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...recognition.head import Head, fit_head
from ...recognition.model import Model, Network
from ...recognition.piano.hand import SLOPES, hand_features
from ...streams.samples import Floats
from ...streams.takes import REST, Take
from ..labels import classes_of, hold_out
from ..settings import Report, silent
from ..tracks import Ints
from .corpus import batches, read_corpus
from .fitted import NEVER, Fitted

SHRINK, SLOPES_SHRINK = 0.15, 0.5  # of the scatter, towards its diagonal
# Fine detail tells one player's shapes apart, but says more about whose hand it is when there are several.
DETAIL_FOR_ONE, DETAIL_FOR_MANY = 2.0, 0.1
# In teaching, how the known shapes differ from each other in other hands counts for this much.
OTHERS_SHARE = 0.25
# Neighbouring windows are far from independent, and the hand drifts, so the discriminant alone is much too sure.
USUAL_LEAD = 4.0


def _discriminant(features: Floats, labels: Ints, shrink: float) -> tuple[Floats, Floats]:
    """Weights and biases for the labels that are present, in order."""
    present, cluster = np.unique(labels, return_inverse=True)
    centres = np.stack([features[labels == label].mean(axis=0) for label in present])
    within, origin = features - centres[cluster], centres.mean(axis=0)
    scatter = within.T @ within / len(within)
    scatter = (1 - shrink) * scatter + np.diag(shrink * np.diag(scatter) + 1e-5)
    weights = np.linalg.solve(scatter, (centres - origin).T)
    return weights, -np.einsum("ij,ji->i", (centres + origin) / 2, weights)


def discriminant(features: Floats, labels: Ints, classes: int, detail: float) -> Head:
    """The sum of a discriminant on the bones' slopes and, counting for `detail`, one on every feature."""
    ways, offsets = (detail * each for each in _discriminant(features, labels, SHRINK))
    slopes, slope_offsets = _discriminant(features[:, :SLOPES], labels, SLOPES_SHRINK)
    ways[:SLOPES] += slopes
    offsets += slope_offsets
    present, scores = np.unique(labels), features @ ways + offsets
    cooling = max(1.0, float((scores.max(axis=1) - scores.mean(axis=1)).mean()) / USUAL_LEAD)
    weights, bias = np.zeros((features.shape[1], classes)), np.full(classes, NEVER)
    weights[:, present], bias[present] = ways / cooling, offsets / cooling
    # A hand drifts far from ten seconds of itself, and whatever the landmark model reports is a hand: none is strange.
    head = fit_head(weights, bias, features, labels)
    return replace(head, whitening=np.zeros((len(weights), 1), np.float32), centres=np.zeros((1, 1), np.float32))


def fit_hand(
    takes: Sequence[Take], base: Model | None, window_s: float, seed: int, report: Report = silent
) -> tuple[Fitted, list[str], str]:
    """The branch, its shapes, and what was held out. Shapes of `base` that the takes leave out are kept."""
    old = base.networks["hand"].head if base and "hand" in base.networks else None
    known = base.card.classes_of("hand") if base and old else []
    shapes, (held, held_out) = classes_of(takes, known), hold_out(takes, seed)
    corpus = read_corpus(takes, shapes, window_s, held=held, every_s=0.2, hand=True, report=report)
    corpus.require("camera", shapes, {label.name for take in takes for label in take.labels} - {REST})
    moments = np.flatnonzero(corpus.has("camera"))
    features = np.vstack([hand_features(corpus.windows("camera", some)) for some in batches(moments)]).astype(float)
    labels, tested = corpus.label[moments], corpus.held[moments]

    detail = DETAIL_FOR_ONE if base or len({take.performer for take in takes}) == 1 else DETAIL_FOR_MANY

    def fitted(usable: np.ndarray) -> Head:
        usable = usable | ~np.isin(labels, labels[usable])
        if old is None:
            return discriminant(features[usable], labels[usable], len(shapes), detail)
        old_labels = np.array([shapes.index(name) for name in known])[old.example_labels]
        own, own_labels = features[usable], labels[usable]
        if len(both := np.intersect1d(old_labels, own_labels)):
            theirs = np.stack([old.examples[old_labels == label].mean(axis=0, dtype=float) for label in both])
            ours = np.stack([own[own_labels == label].mean(axis=0) for label in both])
            for label, towards in zip(both, theirs - theirs.mean(axis=0) - ours + ours.mean(axis=0), strict=True):
                own[own_labels == label] += OTHERS_SHARE * towards
        kept = ~np.isin(old_labels, labels)
        return discriminant(np.r_[own, old.examples[kept]], np.r_[own_labels, old_labels[kept]], len(shapes), detail)

    logits = fitted(corpus.clear_of_held()[moments]).logits(features[tested])
    return Fitted(Network(b"", fitted(np.ones_like(tested)), b""), logits, labels[tested]), shapes, held_out
