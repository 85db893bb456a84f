"""A model's card: what it recognises, from which sensors, what it was trained on and how it scored."""

from collections.abc import Iterable, Sequence
from itertools import combinations
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, model_validator

from ..streams.names import clean_name, osc_name
from ..streams.samples import Sensor
from ..streams.signals import REST

FORMAT = 2
Recipe = Literal["live", "paper"]
BranchName = str
JOINT_BRANCH = "tensor"  # It reads several sensors at once, and so takes the place of a product of their branches.
HAND_BRANCH = "hand"  # It has classes of its own.
# The IMU's network needs 0.4 s to produce one step; longer than 10 s is no longer a stroke.
MIN_WINDOW_S, MAX_WINDOW_S = 0.4, 10.0
Resolution = tuple[int, int]
"""Of the piano paper's tensor: width, which is coefficients, by height, which is time."""
RESOLUTIONS: tuple[Resolution, ...] = ((20, 30), (40, 60), (80, 120), (120, 180))
BEST_RESOLUTION = RESOLUTIONS[2]


def _check_names(names: list[str]) -> list[str]:
    """People rename classes in the card by hand."""
    names = list(map(clean_name, names))
    if not all(names) or len({osc_name(name) for name in names}) < len(names):
        raise ValueError("each needs a name that differs from the others by more than accents or punctuation")
    return names


ClassNames = Annotated[list[str], AfterValidator(_check_names)]


class Strict(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class Material(Strict):
    """What one round of training or teaching used."""

    kind: Literal["trained", "taught"]
    takes: list[str]
    performers: list[str]
    seconds: float
    simulated: bool


class Scores(Strict):
    held_out: str = ""
    accuracy: dict[str, float] = Field(default_factory=dict)
    """Share of held-out windows named correctly, by combination of branches."""


class Card(Strict):
    format: Literal[1, 2] = FORMAT
    instrument: str
    front_ends: dict[Sensor, int] = Field(min_length=1)
    """Each sensor that the branches read, and the version of the front end that they were trained with."""
    recipe: Recipe = "live"
    classes: ClassNames = Field(min_length=2)
    """`rest` is always the last. In a model that knows only hand shapes, they are the shapes."""
    hand_shapes: ClassNames = Field(default_factory=list)
    """The classes of the `hand` branch."""
    branches: list[BranchName] = Field(min_length=1)
    window_s: float = Field(default=1.0, ge=MIN_WINDOW_S, le=MAX_WINDOW_S)
    fixed_mount: bool = False
    resolution: Resolution = BEST_RESOLUTION
    picture_share: float = Field(default=0.5, ge=0, le=1)
    """This and the resolution describe the piano paper's tensor."""
    fusion: dict[str, list[float]]
    """The exponents of the product, for each combination of branches that may be left."""
    still_below: dict[Sensor, float] = Field(default_factory=dict)
    """Less movement than this is rest, whatever the networks say."""
    silent: list[str] = Field(default_factory=list)
    """The classes that are gestures with no sound, and so are recognised although a microphone hears nothing."""
    seed: int = 0
    material: list[Material] = Field(default_factory=list)
    credits: list[str] = Field(default_factory=list)
    """Each set of other people's recordings that it was trained on, with its terms."""
    scores: Scores = Scores()

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        if any(self.classes_of(branch)[-1:] != [REST] for branch in self.branches):
            raise ValueError(f"the last class must be {REST}")
        if any(len(self.fusion.get(key(group), ())) != len(group) for group in groups(self.branches)):
            raise ValueError("fusion needs weights for every combination of branches")
        if self.resolution not in RESOLUTIONS:
            raise ValueError("resolution must be one of the paper's four")
        return self

    @property
    def sensors(self) -> frozenset[Sensor]:
        return frozenset(self.front_ends)

    @property
    def playing_branches(self) -> list[BranchName]:
        return [name for name in self.branches if name != HAND_BRANCH]

    @property
    def all_classes(self) -> list[str]:
        """Those of every branch, with `rest` once and last."""
        return [*dict.fromkeys(name for branch in self.branches for name in self.classes_of(branch)[:-1]), REST]

    def classes_of(self, branch: BranchName) -> list[str]:
        return self.hand_shapes if branch == HAND_BRANCH else self.classes


def groups(branches: Sequence[BranchName]) -> list[tuple[BranchName, ...]]:
    """Each branch, and then each pair and larger group whose opinions can be multiplied."""
    factors = [] if JOINT_BRANCH in branches else [name for name in branches if name != HAND_BRANCH]
    products = [group for size in range(2, len(factors) + 1) for group in combinations(factors, size)]
    return [*combinations(branches, 1), *products]


def key(group: Iterable[str]) -> str:
    return "+".join(group)


def uniform_weights(branches: Sequence[BranchName]) -> dict[str, list[float]]:
    return {key(group): [1 / len(group)] * len(group) for group in groups(branches)}
