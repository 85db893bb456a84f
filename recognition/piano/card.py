"""The card of a piano model."""

from typing import Literal, Self

from pydantic import Field, model_validator

from ...streams.samples import Instrument, Sensor
from ...streams.takes import REST
from ..card import BranchName, Card
from .classes import facets
from .tensor import BEST_RESOLUTION, RESOLUTIONS, Resolution

WINDOW_S = 1.0  # the paper's
# The live recipe has a network for each sensor and, with both, the tensor of their embeddings. The paper's has its CNN.
PLAYING_BRANCHES = {"live": ([], ["sound"], ["picture"], ["sound", "picture", "tensor"]), "paper": ([], ["tensor"])}


class PianoCard(Card):
    """`classes` are those of the playing. In a model that knows only hand shapes, they are the shapes."""

    plays: Literal["piano"] = "piano"
    fixed_mount: bool = False
    still_below: dict[Sensor, float] = Field(default_factory=dict)
    streams: list[Literal["camera", "audio"]] = Field(min_length=1)
    hand_shapes: list[str] = Field(default_factory=list)
    """The classes of the `hand` branch, `rest` last."""
    resolution: Resolution = BEST_RESOLUTION
    picture_share: float = Field(default=0.5, ge=0, le=1)
    """This and the resolution describe the paper's tensor."""

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        if self.playing_branches not in PLAYING_BRANCHES[self.recipe]:
            raise ValueError(f"the {self.recipe} recipe has no such set of branches")
        if any(self.classes_of(branch)[-1:] != [REST] for branch in self.branches):
            raise ValueError(f"the last class and the last hand shape must be {REST}")
        if {name: len(weights) for name, weights in self.fusion.items()} != dict.fromkeys(self.branches, 1):
            raise ValueError("fusion needs one weight for each branch")
        if self.resolution not in RESOLUTIONS:
            raise ValueError("resolution must be one of the paper's four")
        return self

    @property
    def instrument(self) -> Instrument:
        return "piano"

    @property
    def sensors(self) -> frozenset[Sensor]:
        return frozenset(self.streams)

    @property
    def playing_branches(self) -> list[BranchName]:
        return [name for name in self.branches if name != "hand"]

    @property
    def vocabularies(self) -> dict[str, list[str]]:
        found = {name: each.names for name, each in facets(self.classes).items()} if self.playing_branches else {}
        return found | ({"hand": self.hand_shapes} if "hand" in self.branches else {})

    def classes_of(self, branch: BranchName) -> list[str]:
        return self.hand_shapes if branch == "hand" else self.classes
