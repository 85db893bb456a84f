"""A fitted branch, and the model that a few of them make."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ..recognition.card import HAND_BRANCH, BranchName, Card, Scores, uniform_weights
from ..recognition.instruments import INSTRUMENTS
from ..recognition.model import Model, versions
from ..recognition.network import Network
from ..streams.samples import Floats, Sensor
from .fusion_weights import accuracies, fitted_weights
from .labels import Split
from .settings import Report, Settings
from .tracks import Ints

NEVER = -30.0  # the logit of a class that had no examples
# As in the columns of the papers' tables. Any other branch comes after these.
ORDER = ("depth", "accel", "gyro", "sound", "picture", "tensor", "hand")


@dataclass(frozen=True)
class Fitted:
    network: Network
    moments: Ints
    """Identifiers of the held-out windows, which are the same for every branch."""
    logits: Floats
    """On those windows, from before they were trained on."""
    labels: Ints


@dataclass(frozen=True)
class FitResult:
    branches: dict[BranchName, Fitted]
    sensors: Sequence[Sensor]
    card: dict[str, Any]
    """The fields that describe these branches."""


Fitter = Callable[[Split, Settings, Report], FitResult]


def assemble(fitted: Mapping[BranchName, Fitted], kept: Model | None, held_out: str, **card: Any) -> Model:
    """The newly fitted branches join those of `kept`, whose card gives whatever `card` does not."""
    networks = {**(kept.networks if kept else {}), **{name: each.network for name, each in fitted.items()}}
    card = (kept.card.model_dump() if kept else {}) | card
    branches = [name for name in dict.fromkeys([*ORDER, *networks]) if name in networks]
    new = [name for name in branches if name in fitted]
    validation = {name: (each.moments, each.logits, each.labels) for name, each in fitted.items()}
    fusion = card.get("fusion", {}) | fitted_weights(new, validation)
    if card["recipe"] == "paper":
        fusion |= uniform_weights([name for name in new if name != HAND_BRANCH])
    scores = Scores(held_out=held_out, accuracy=accuracies(new, validation, fusion))
    card |= {"branches": branches, "fusion": fusion, "scores": scores}
    if HAND_BRANCH in new:  # It may be the first branch to read the camera.
        card["front_ends"] = card["front_ends"] | versions(INSTRUMENTS[card["instrument"]], ["camera"])
    if branches == [HAND_BRANCH]:
        card["classes"] = card["hand_shapes"]
    return Model(Card.model_validate(card), {name: networks[name] for name in branches})
