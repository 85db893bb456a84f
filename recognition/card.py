"""A model's card: what it recognises, from which sensors, what it was trained on and how it scored."""

from collections.abc import Iterable
from itertools import combinations
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, model_validator

from ..streams.names import clean_name, osc_name
from ..streams.samples import DEPTH_RATE_HZ, IMU_RATE_HZ, Instrument, Sensor
from ..streams.takes import REST

FORMAT = 1
Recipe = Literal["live", "paper"]
BranchName = Literal["depth", "accel", "gyro", "sound", "picture", "tensor", "hand"]
SENSOR_OF: dict[BranchName, Sensor] = {"depth": "depth", "accel": "imu", "gyro": "imu"}
RATE_HZ: dict[Sensor, float] = {"imu": IMU_RATE_HZ, "depth": DEPTH_RATE_HZ}
# The IMU front end needs 0.4 s to produce one step; longer than 10 s is no longer a stroke.
MIN_WINDOW_S, MAX_WINDOW_S = 0.4, 10.0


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
    held_out: str
    accuracy: dict[str, float]
    """Share of held-out windows named correctly, by combination of branches."""


class Card(Strict):
    format: Literal[1] = FORMAT
    recipe: Recipe
    classes: ClassNames = Field(min_length=2)
    """`rest` is always the last."""
    branches: list[BranchName] = Field(min_length=1)
    window_s: float = Field(ge=MIN_WINDOW_S, le=MAX_WINDOW_S)
    fixed_mount: bool
    fusion: dict[str, list[float]]
    """The exponents of the product, for each combination of branches that may be left."""
    still_below: dict[Sensor, float]
    """Less movement than this is rest, whatever the networks say."""
    seed: int
    material: list[Material]
    scores: Scores

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        if self.classes[-1] != REST:
            raise ValueError(f"the last class must be {REST}")
        if not SENSOR_OF.keys() >= set(self.branches):
            raise ValueError(f"a violin model's branches are {', '.join(SENSOR_OF)}")
        if any(len(self.fusion.get(key(group), ())) != len(group) for group in groups(self.branches)):
            raise ValueError("fusion needs weights for every combination of branches")
        if set(self.still_below) != self.sensors:
            raise ValueError("still_below needs a value for each sensor")
        return self

    @property
    def sensors(self) -> frozenset[Sensor]:
        return frozenset(SENSOR_OF[branch] for branch in self.branches)

    @property
    def instrument(self) -> Instrument:
        return "violin"

    @property
    def vocabularies(self) -> dict[str, list[str]]:
        """The names that can be announced, by the last element of the address that announces them."""
        return {"articulation": self.classes}

    @property
    def all_classes(self) -> list[str]:
        """Those of every branch, with `rest` once and last."""
        return [*dict.fromkeys(name for branch in self.branches for name in self.classes_of(branch)[:-1]), REST]

    def classes_of(self, branch: BranchName) -> list[str]:
        return self.classes


def window_rows(window_s: float, sensor: Sensor) -> int:
    return round(window_s * RATE_HZ[sensor])


def groups(branches: list[BranchName]) -> list[tuple[BranchName, ...]]:
    """Each branch, each pair, then all: the columns of the paper's table."""
    return [group for size in range(1, len(branches) + 1) for group in combinations(branches, size)]


def key(group: Iterable[str]) -> str:
    return "+".join(group)
