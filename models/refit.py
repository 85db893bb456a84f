"""Refits one branch's head to new examples, without forgetting the classes that they leave out."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import minimize

from ..recognition.fusion import softmax
from ..recognition.head import Head, fit_head
from ..recognition.model import Model
from ..streams.samples import Floats
from .tracks import Ints

# The head's own examples of a class count for this much beside new ones of the same class.
OLD_SHARE = 0.1
REST_WORTH = 3.0  # classes' worth of weight that rest gets, since a wrong cue costs more than a missed one
PULL = 1e-3  # towards the head as it was
SMOOTHING = 0.05
# A stored example of rest is taken to be a new gesture if a first fit gives the gesture this probability.
GESTURE_LIKE = 0.5
GESTURE_WORTH = 2.0  # classes' worth of weight for a new movement, which the networks were trained to take for rest
GESTURE_SHARE = 0.1  # the most of the stored rest that the new classes of one lesson may claim


@dataclass(frozen=True)
class Fit:
    model: Model
    classes: list[str]
    logits: Floats
    """(held-out windows, classes), from a first fit without those windows."""
    labels: Ints
    notes: list[str]


def retaught(
    head: Head, own: Sequence[str], classes: Sequence[str], embeddings: Floats, labels: Ints, new_worth: float = 1.0
) -> Head:
    """A head of `own` classes as one of `classes`. It stays unaware of those that it neither knows nor is shown."""
    known = [name for name, aware in zip(own, head.aware, strict=True) if aware and name in classes]
    active = [name for index, name in enumerate(classes) if name in known or index in labels]
    moved_to = np.array([active.index(name) for name in known])
    labels = (np.cumsum(np.isin(classes, active)) - 1)[labels]
    return refit(head.among(own, known), moved_to, len(active), embeddings, labels, new_worth).among(active, classes)


def with_gestures(head: Head, classes: Sequence[str], embeddings: Floats, labels: Ints) -> Head:
    """As `retaught`, for movements. Stored rest includes waves and knocks, and gives up those that are now a class."""
    first = retaught(head, classes, classes, embeddings, labels, GESTURE_WORTH)
    rest = np.flatnonzero(head.example_labels == len(classes) - 1)
    likeness = softmax(first.logits(head.examples[rest]))[:, first.aware & ~head.aware].sum(axis=1)
    likest = np.argsort(-likeness)[: int(GESTURE_SHARE * len(rest))]
    if not len(claimed := rest[likest[likeness[likest] > GESTURE_LIKE]]):
        return first
    examples, example_labels = (np.delete(each, claimed, axis=0) for each in (head.examples, head.example_labels))
    head = replace(head, examples=examples, example_labels=example_labels)
    return retaught(head, classes, classes, embeddings, labels, GESTURE_WORTH)


def refit(head: Head, moved_to: Ints, classes: int, embeddings: Floats, labels: Ints, new_worth: float = 1.0) -> Head:
    """`moved_to` gives the new index of each of the head's classes. Each other class has the weight `new_worth`."""
    old_labels, rest = moved_to[head.example_labels], classes - 1
    new_counts, old_counts = np.bincount(labels, minlength=classes), np.bincount(old_labels, minlength=classes)
    old_share = np.where(new_counts > 0, OLD_SHARE, 1.0)
    old_share[rest] = REST_WORTH
    new_share = np.full(classes, new_worth)
    new_share[moved_to], new_share[rest] = 1.0, REST_WORTH
    worth = np.append(new_share[labels] / new_counts[labels], old_share[old_labels] / old_counts[old_labels])
    worth = (worth / worth.sum()).astype(np.float32)[:, None]
    examples, labels = np.vstack([embeddings, head.examples]).astype(np.float32), np.append(labels, old_labels)

    weights, bias = np.zeros((examples.shape[1], classes), np.float32), np.zeros(classes, np.float32)
    weights[:, moved_to], bias[moved_to] = head.weights, head.bias
    before = examples @ weights + bias
    mean, spread = examples.mean(axis=0), examples.std(axis=0) + 0.05
    standard = np.c_[(examples - mean) / spread, np.ones(len(examples), np.float32)]
    wanted = np.eye(classes, dtype=np.float32)[labels] * (1 - SMOOTHING) + SMOOTHING / classes
    # The old examples are asked for the old answers, not their labels, so a lesson leaves alone what it is not about.
    wanted[len(embeddings) :] = 0.0
    wanted[len(embeddings) :, moved_to] = softmax(head.logits(head.examples))

    def loss(flat: Floats) -> tuple[float, Floats]:
        change = flat.reshape(-1, classes).astype(np.float32)
        found = softmax(before + standard @ change)
        value = -(worth * wanted * np.log(found + 1e-20)).sum() + PULL / 2 * (change * change).sum()
        return float(value), (standard.T @ (worth * (found - wanted)) + PULL * change).ravel().astype(float)

    start = np.zeros(standard.shape[1] * classes)
    change = minimize(loss, start, jac=True, method="L-BFGS-B", options={"maxiter": 80}).x.reshape(-1, classes)
    step = change[:-1] / spread[:, None]
    return fit_head(weights + step, bias + change[-1] - mean @ step, examples, labels)
