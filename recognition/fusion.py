"""Combines the branches' opinions into class probabilities."""

from collections.abc import Mapping, Sequence
from functools import cache

import numpy as np

from ..streams.samples import Floats
from .card import JOINT_BRANCH, BranchName, Card, key
from .head import UNAWARE
from .network import Opinion

Ranking = Sequence[Sequence[BranchName]]
"""The branches of each front end, beginning with the one that best knows whether its own player is playing."""


def softmax(logits: Floats) -> Floats:
    raised = np.exp(logits - logits.max(axis=-1, keepdims=True))
    return raised / raised.sum(axis=-1, keepdims=True)


def product(logits: Sequence[Floats], weights: Sequence[float]) -> Floats:
    """The violin paper's weighted product.

    A class of which some branches are unaware keeps the share that the others give it, taken as the only branches.
    """
    stacked = np.array(logits)
    shares = softmax((stacked.T @ weights).T)
    aware = np.any(stacked.reshape(len(stacked), -1, stacked.shape[-1]) > UNAWARE, axis=1)
    if not (groups := _known_to_some(aware.tobytes(), len(stacked))):
        return shares
    apart = np.zeros_like(shares)
    for voters, own in groups:
        exponents = voters * weights * (sum(weights) / (voters @ weights))
        found = softmax((stacked.T @ exponents).T) * own
        apart += found
        shares *= np.maximum(1 - found.sum(axis=-1, keepdims=True), 0)
    shares += apart
    return shares / shares.sum(axis=-1, keepdims=True)


@cache
def _known_to_some(aware: bytes, branches: int) -> list[tuple[np.ndarray, np.ndarray]]:
    """From a (branches, classes) mask: each group of some of the branches, and the classes that only they know."""
    by_class = np.frombuffer(aware, bool).reshape(branches, -1).T
    partial = [voters for voters in np.unique(by_class, axis=0) if voters.any() and not voters.all()]
    return [(voters.astype(float), np.all(by_class == voters, axis=1)) for voters in partial]


def pooled(card: Card, opinions: Mapping[BranchName, Opinion]) -> Floats:
    names = sorted(opinions, key=card.branches.index)
    return product([opinions[name].logits for name in names], card.fusion[key(names)])


def shared_out(probabilities: Floats, odds: Floats) -> Floats:
    """`rest` keeps its share, and the other classes divide the remainder by their `odds`."""
    shares = probabilities.copy()
    shares[:-1] = odds * ((1.0 - shares[-1]) / odds.sum())
    return shares


def only_rest(classes: int) -> Floats:
    probabilities = np.zeros(classes)
    probabilities[-1] = 1.0
    return probabilities


def fuse(card: Card, opinions: Mapping[BranchName, Opinion], ranking: Ranking) -> Floats:
    """The first front end that has an opinion says whether anyone is playing. The others help to say what.

    For example, an armband is certainly on the player, while a camera may be watching somebody else.
    """

    def of(names: list[BranchName]) -> Floats:
        return pooled(card, {name: opinions[name] for name in names})

    present = [own for names in ranking if (own := [x for x in names if x in opinions and x != JOINT_BRANCH])]
    joint = [name for name in ranking[0] if name in opinions and name == JOINT_BRANCH]
    judges, *others = present or [joint]
    voters = [name for name in judges if opinions[name].usable]
    if not voters:
        return only_rest(len(card.classes_of(ranking[0][0])))
    probabilities = of(voters)
    helpers = [name for names in others for name in names if opinions[name].usable]
    if helpers and joint:
        return _with_joint(probabilities, of(joint) + 1e-12)
    helpers = [name for name in helpers if softmax(opinions[name].logits)[-1] < 0.5]
    return shared_out(probabilities, of([*helpers, *voters])[:-1] + 1e-30) if helpers else probabilities


def _with_joint(judged: Floats, joint: Floats) -> Floats:
    """The joint branch names the class. It can make `rest` more likely than the judges say, but never less."""
    odds = np.sqrt(joint[-1] / joint[:-1].sum() * judged[-1] / (judged[:-1].sum() + 1e-12))
    return shared_out(np.append(joint[:-1], max(odds / (1 + odds), judged[-1])), joint[:-1])
