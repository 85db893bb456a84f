"""Chooses among a pianist's branches, by what each sensor can tell."""

from collections.abc import Mapping

import numpy as np

from ...streams.samples import Floats
from ..card import BranchName, Card
from ..fusion import Opinion, product


def usable(opinions: Mapping[BranchName, Opinion], name: BranchName) -> bool:
    return name in opinions and opinions[name].familiar and not opinions[name].still


def alone(card: Card, opinions: Mapping[BranchName, Opinion], name: BranchName) -> Floats:
    """One branch's probabilities; all rest if it has no opinion, or one on something unlike its training."""
    if usable(opinions, name):
        return product([opinions[name].logits.astype(float)], card.fusion[name])
    return np.eye(1, len(card.classes_of(name)), len(card.classes_of(name)) - 1)[0]


def fuse(card: Card, opinions: Mapping[BranchName, Opinion]) -> Floats:
    """Class probabilities. A microphone that hears no piano has the last word on rest: silent hands are not playing."""
    if card.recipe == "paper":
        return alone(card, opinions, "tensor")
    if "sound" not in opinions:
        return alone(card, opinions, "picture")
    sound = alone(card, opinions, "sound")
    if not (usable(opinions, "sound") and usable(opinions, "picture") and "tensor" in opinions):
        return sound
    joint = product([opinions["tensor"].logits.astype(float)], card.fusion["tensor"]) + 1e-12
    # The camera can doubt a sound, as when the violin plays alone, but it takes a clear picture to overrule it.
    odds = np.sqrt(joint[-1] / joint[:-1].sum() * sound[-1] / (sound[:-1].sum() + 1e-12))
    rest = max(odds / (1 + odds), sound[-1])
    return np.append(joint[:-1] * ((1 - rest) / joint[:-1].sum()), rest)
