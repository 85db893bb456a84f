"""Fits the hand-shape classifier: a linear discriminant, which needs neither TensorFlow nor many examples."""

from collections.abc import Sequence

import numpy as np

from ...recognition.head import Head, fit_head
from ...recognition.model import Model, Network
from ...recognition.piano.hand import hand_features
from ...streams.samples import Floats
from ...streams.takes import REST, Take
from ..labels import classes_of, hold_out
from ..settings import Report, silent
from ..tracks import Ints
from .corpus import batches, read_corpus
from .fitted import NEVER, Fitted

SHRINK = 0.1  # of the scatter, towards its diagonal
# Neighbouring windows are far from independent, and the hand drifts, so the discriminant alone is much too sure.
USUAL_LEAD = 6.0


def discriminant(features: Floats, labels: Ints, classes: int) -> Head:
    present, cluster = np.unique(labels, return_inverse=True)
    origin = features.mean(axis=0)
    centres = np.stack([features[labels == label].mean(axis=0) for label in present]) - origin
    within = features - origin - centres[cluster]
    scatter = within.T @ within / len(within)
    scatter = (1 - SHRINK) * scatter + np.diag(SHRINK * np.diag(scatter) + 1e-5)
    ways = np.linalg.solve(scatter, centres.T)
    own = np.einsum("ij,ji->i", centres, ways)
    cooling = max(1.0, own.mean() / USUAL_LEAD)
    weights, bias = np.zeros((features.shape[1], classes)), np.full(classes, NEVER)
    weights[:, present], bias[present] = ways / cooling, -(own / 2 + origin @ ways) / cooling
    return fit_head(weights, bias, features, labels)


def fit_hand(
    takes: Sequence[Take], base: Model | None, window_s: float, seed: int, report: Report = silent
) -> tuple[Fitted, list[str], str]:
    """The branch, its shapes, and what was held out. Shapes of `base` that the takes leave out are kept."""
    old = base.networks["hand"].head if base and "hand" in base.networks else None
    known = base.card.classes_of("hand") if base and old else []
    shapes, (held, held_out) = classes_of(takes, known), hold_out(takes, seed)
    corpus = read_corpus(takes, shapes, "live", window_s, held, every_s=0.2, hand=True, report=report)
    corpus.require("camera", shapes, {label.name for take in takes for label in take.labels} - {REST})
    moments = np.flatnonzero(corpus.has("camera"))
    features = np.vstack([hand_features(corpus.windows("camera", some)) for some in batches(moments)]).astype(float)
    labels, tested = corpus.label[moments], corpus.held[moments]

    def fitted(usable: np.ndarray) -> Head:
        usable = usable | ~np.isin(labels, labels[usable])
        if old is None:
            return discriminant(features[usable], labels[usable], len(shapes))
        old_labels = np.array([shapes.index(name) for name in known])[old.example_labels]
        kept = ~np.isin(old_labels, labels)
        return discriminant(
            np.r_[features[usable], old.examples[kept]], np.r_[labels[usable], old_labels[kept]], len(shapes)
        )

    logits = fitted(corpus.clear_of_held()[moments]).logits(features[tested])
    return Fitted(Network(b"", fitted(np.ones_like(tested)), b""), logits, labels[tested]), shapes, held_out
