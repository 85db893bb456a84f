"""Fits the exponents of the fusion product. They also act as temperatures, which calibrates the confidences."""

from collections.abc import Mapping
from functools import reduce

import numpy as np
from scipy.optimize import minimize

from ..recognition.card import BranchName, groups, key
from ..recognition.fusion import product
from ..streams.samples import Floats
from .tracks import Ints

# One held-out player is thin evidence, so weights are drawn towards each other and kept within bounds.
PULL = 0.1
BOUNDS = (0.1, 2.0)

Validation = Mapping[BranchName, tuple[Ints, Floats, Ints]]
"""For each branch: an identifier of each validated moment, its logits, and its label."""


def _shared(validation: Validation, group: tuple[BranchName, ...]) -> tuple[list[Floats], Ints]:
    """The moments at which every branch of the group has logits."""
    moments = validation[group[0]][0]
    for name in group[1:]:
        moments = np.intersect1d(moments, validation[name][0])
    found = [np.intersect1d(moments, validation[name][0], return_indices=True)[2] for name in group]
    logits = [validation[name][1][rows] for name, rows in zip(group, found, strict=True)]
    return logits, validation[group[0]][2][found[0]]


def fitted_weights(branches: list[BranchName], validation: Validation) -> dict[str, list[float]]:
    return {key(group): _fit(*_shared(validation, group)) for group in groups(branches)}


def _fit(logits: list[Floats], labels: Ints) -> list[float]:
    usual = np.full(len(logits), len(logits) ** -0.5)

    def loss(weights: Floats) -> float:
        right = product([each.astype(float) for each in logits], weights.tolist())[np.arange(len(labels)), labels]
        return float(-np.log(right + 1e-9).mean() + PULL * ((weights - usual) ** 2).sum())

    return (minimize(loss, usual, bounds=[BOUNDS] * len(usual)).x if len(labels) else usual).round(4).tolist()


def fused_logits(
    group: tuple[BranchName, ...], validation: Validation, weights: dict[str, list[float]]
) -> tuple[Floats, Ints]:
    """The group's pooled logits at each moment that it shares, and the labels."""
    logits, labels = _shared(validation, group)
    return np.log(product([each.astype(float) for each in logits], weights[key(group)]) + 1e-30), labels


def best_logits(
    branches: list[BranchName], validation: Validation, weights: dict[str, list[float]]
) -> tuple[Floats, Ints]:
    """The same for every moment, each from all the branches that have it."""
    left, found = dict(validation), []
    for group in reversed(groups(branches)):
        found.append(fused_logits(group, left, weights))
        taken = reduce(np.intersect1d, (left[name][0] for name in group))
        for name in group:
            (moments, logits, labels), kept = left[name], ~np.isin(left[name][0], taken)
            left[name] = moments[kept], logits[kept], labels[kept]
    return np.vstack([logits for logits, _ in found]), np.concatenate([labels for _, labels in found])


def accuracies(branches: list[BranchName], validation: Validation, weights: dict[str, list[float]]) -> dict[str, float]:
    pooled = {key(group): fused_logits(group, validation, weights) for group in groups(branches)}
    return {
        name: round(float((logits.argmax(axis=1) == labels).mean()), 4)
        for name, (logits, labels) in pooled.items()
        if len(labels)
    }
