"""Combines the branches' opinions: the paper's weighted product, over those that have one."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from ..streams.samples import Floats
from .card import BranchName, Card, key


@dataclass(frozen=True, slots=True)
class Opinion:
    logits: Floats
    """One per class, `rest` last."""
    still: bool
    familiar: bool
    embedding: Floats = field(default_factory=lambda: np.empty(0))


def softmax(logits: Floats) -> Floats:
    raised = np.exp(logits - logits.max(axis=-1, keepdims=True))
    return raised / raised.sum(axis=-1, keepdims=True)


def product(logits: Sequence[Floats], weights: Sequence[float]) -> Floats:
    return softmax((np.array(logits).T @ weights).T)


def shared_out(probabilities: Floats, odds: Floats) -> Floats:
    """`rest` keeps its share, and the strokes divide the remainder by their `odds`."""
    shares = probabilities.copy()
    shares[:-1] = odds * ((1.0 - shares[-1]) / odds.sum())
    return shares


def only_rest(card: Card) -> Floats:
    probabilities = np.zeros(len(card.classes))
    probabilities[-1] = 1.0
    return probabilities


def fuse(card: Card, opinions: Mapping[BranchName, Opinion]) -> Floats:
    """Class probabilities, from the opinions of the branches whose sensors are alive, in the card's order.

    The armband is certainly on the player, while the camera may be watching somebody else. So when there is an
    armband it alone says whether anyone is playing, and depth only helps to say what.
    """

    def pooled(names: list[BranchName]) -> Floats:
        return product([opinions[name].logits for name in names], card.fusion[key(names)])

    judges: list[BranchName] = [name for name in opinions if name != "depth"] or list(opinions)
    voters: list[BranchName] = [name for name in judges if opinions[name].familiar and not opinions[name].still]
    if not voters:
        return only_rest(card)
    probabilities = pooled(voters)
    depth = opinions.get("depth")
    if depth and "depth" not in voters and depth.familiar and not depth.still and softmax(depth.logits)[-1] < 0.5:
        return shared_out(probabilities, pooled(["depth", *voters])[:-1] + 1e-30)
    return probabilities
