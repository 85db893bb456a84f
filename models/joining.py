"""Puts branches that were fitted apart into one model."""

from collections.abc import Sequence
from dataclasses import replace

from ..recognition.card import FORMAT, Card, groups, key, uniform_weights
from ..recognition.model import Model
from ..streams.signals import REST


def with_classes(model: Model, classes: Sequence[str]) -> Model:
    """The same model with further classes, of which its branches are unaware."""
    own = model.card.classes
    networks = {name: replace(each, head=each.head.among(own, classes)) for name, each in model.networks.items()}
    return replace(model, card=model.card.model_copy(update={"classes": list(classes)}), networks=networks)


def joined(old: Model, new: Model) -> Model:
    """`old` with the branches of `new`. A kept branch and a new one are weighted as before, or else equally."""
    classes = [*dict.fromkeys([*old.card.classes[:-1], *new.card.classes[:-1]]), REST]
    networks = {**with_classes(old, classes).networks, **with_classes(new, classes).networks}
    branches, first, second = list(networks), old.card, new.card
    fusion = uniform_weights(branches) | first.fusion | second.fusion
    kept = {name: x for name, x in first.scores.accuracy.items() if new.networks.keys().isdisjoint(name.split("+"))}
    changes = {
        "format": FORMAT,
        "classes": classes,
        "branches": branches,
        "front_ends": first.front_ends | second.front_ends,
        "fusion": {key(group): fusion[key(group)] for group in groups(branches)},
        "still_below": first.still_below | second.still_below,
        "silent": [*dict.fromkeys([*first.silent, *second.silent])],
        "material": [*(x for x in first.material if x not in second.material), *second.material],
        "credits": [*dict.fromkeys([*first.credits, *second.credits])],
        "scores": {
            "held_out": second.scores.held_out or first.scores.held_out,
            "accuracy": kept | second.scores.accuracy,
        },
    }
    return Model(Card.model_validate(first.model_dump() | changes), networks, old.loaded_for)
