"""A trained branch, and the model that a few of them make."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...recognition.card import BranchName, Scores
from ...recognition.model import Model, Network
from ...recognition.piano.card import PianoCard
from ...streams.samples import Floats, Sensor
from ..fusion_weights import Validation, accuracies, fitted_weights
from ..tracks import Ints

NEEDS: dict[BranchName, tuple[Sensor, ...]] = {
    "sound": ("audio",),
    "picture": ("camera",),
    "tensor": ("audio", "camera"),
    "hand": ("camera",),
}
NEVER = -30.0  # the logit of a class that had no examples


@dataclass(frozen=True)
class Fitted:
    network: Network
    logits: Floats
    """On held-out windows, from before they were trained on."""
    labels: Ints


def assemble(fitted: Mapping[BranchName, Fitted], kept: Model | None, held_out: str, **card: Any) -> Model:
    """The newly fitted branches join those of `kept`, whose card gives whatever `card` does not."""
    networks = {**(kept.networks if kept else {}), **{name: each.network for name, each in fitted.items()}}
    fusion, accuracy = dict(kept.card.fusion if kept else {}), {}
    card = (kept.card.model_dump() if kept else {}) | card
    for name, each in fitted.items():
        validation: Validation = {name: (np.arange(len(each.labels)), each.logits, each.labels)}
        as_published = card["recipe"] == "paper" and name == "tensor"
        fusion |= {name: [1.0]} if as_published else fitted_weights([name], validation)
        accuracy |= accuracies([name], validation, fusion)
    branches: list[BranchName] = [name for name in NEEDS if name in networks]
    card |= {"branches": branches, "fusion": fusion, "scores": Scores(held_out=held_out, accuracy=accuracy)}
    card["streams"] = sorted({*card.get("streams", ()), *(["camera"] if "hand" in branches else [])})
    if branches == ["hand"]:
        card["classes"] = card["hand_shapes"]
    return Model(PianoCard.model_validate(card), {name: networks[name] for name in branches})


def narrowed(model: Model, branches: list[BranchName]) -> Model:
    """The same model with only these of its branches."""
    card, fusion = model.card, {name: model.card.fusion[name] for name in branches}
    changes: dict[str, Any] = {"branches": branches, "fusion": fusion, "classes": card.classes_of(branches[0])}
    if card.recipe == "live" or "tensor" not in branches:
        changes["streams"] = sorted({sensor for name in branches for sensor in NEEDS[name]})
    return Model(card.model_copy(update=changes), {name: model.networks[name] for name in branches})
