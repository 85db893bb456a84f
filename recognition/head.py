"""A branch's last layer, kept outside the graph so that teaching can refit it without TensorFlow."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..streams.samples import Floats

# How far out an embedding must lie to be unfamiliar, as a multiple of the examples' 99.5th percentile. A new player
# lies well outside the training players, so this rejects only what is quite unlike them; the rest class does the rest.
UNFAMILIAR = 3.0
KEPT_OF_EACH, KEPT_OF_REST = 80, 800  # rest is everything else that people do
UNAWARE = -10_000.0
"""The logit of a class that a branch cannot perceive, or was never taught. Fusion leaves it to the other branches."""


@dataclass(frozen=True)
class Head:
    weights: Floats
    """(embedding, classes)"""
    bias: Floats
    whitening: Floats
    """(embedding, embedding): makes the scatter within a class round, and puts the edge of the familiar at 1."""
    centres: Floats
    """(clusters, embedding), whitened."""
    examples: Floats
    """(kept, embedding): a few of each class, so that teaching one class does not forget the others."""
    example_labels: np.ndarray

    def logits(self, embedding: Floats) -> Floats:
        return embedding @ self.weights + self.bias

    @property
    def aware(self) -> np.ndarray:
        """Which classes it can name."""
        return self.bias > UNAWARE

    def among(self, own: Sequence[str], classes: Sequence[str]) -> "Head":
        """The head of `own` classes as one of other `classes`. It is unaware of the new ones."""
        moved_to = np.array([classes.index(name) if name in classes else -1 for name in own])
        weights = np.zeros((len(self.weights), len(classes)), np.float32)
        bias, kept = np.full(len(classes), UNAWARE, np.float32), moved_to >= 0
        weights[:, moved_to[kept]], bias[moved_to[kept]] = self.weights[:, kept], self.bias[kept]
        labels = moved_to[self.example_labels].astype(np.int16)
        return replace(
            self, weights=weights, bias=bias, examples=self.examples[labels >= 0], example_labels=labels[labels >= 0]
        )

    def novelty(self, embedding: Floats) -> Floats:
        """Squared Mahalanobis distance to the nearest class; above 1 is unlike anything in training.

        Probabilities cannot tell this: they sum to 1 on junk too.
        """
        offsets = (embedding @ self.whitening)[..., None, :] - self.centres
        return (offsets * offsets).sum(axis=-1).min(axis=-1)


def fit_head(weights: Floats, bias: Floats, embeddings: Floats, labels: np.ndarray) -> Head:
    """Join a fitted classifier to a description of the embeddings that it has been shown."""
    present, cluster = np.unique(labels, return_inverse=True)
    centres = np.stack([embeddings[labels == label].mean(axis=0) for label in present])
    within = embeddings - centres[cluster]
    scatter = within.T @ within / len(within)
    # Shrinking keeps directions in which the examples hardly vary from dominating the distance.
    scatter += np.eye(len(scatter)) * (0.1 * np.trace(scatter) / len(scatter) + 1e-6)
    whitening = np.linalg.cholesky(np.linalg.inv(scatter))
    whitening /= np.sqrt(UNFAMILIAR * np.percentile(((within @ whitening) ** 2).sum(axis=1), 99.5) + 1e-6)
    kept = []
    for label in present:
        rows = np.flatnonzero(labels == label)
        most = KEPT_OF_REST if label == len(bias) - 1 else KEPT_OF_EACH
        kept += rows[np.linspace(0, len(rows) - 1, min(most, len(rows))).astype(int)].tolist()
    fitted = (array.astype(np.float32) for array in (weights, bias, whitening, centres @ whitening))
    return Head(*fitted, examples=embeddings[kept].astype(np.float16), example_labels=labels[kept].astype(np.int16))
