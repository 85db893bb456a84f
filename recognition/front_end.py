"""What a sensor means for an instrument. A new front end is a subclass of `FrontEnd`, listed in `instruments.py`."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar, TypeVar

import numpy as np

from ..streams.samples import Floats, Sensor
from ..streams.signals import Signal
from .calibration import Calibration
from .card import BranchName, Card, Recipe
from .network import Network, Opinion
from .profile import VIOLIN_PROFILE, Profile

T = TypeVar("T")
SignalValue = tuple[Signal, float]
Rows = tuple[Sequence[Floats], bool]
"""The rows that a sample completes, and whether the stream has begun again with them."""


@dataclass
class PartState:
    """What the front ends and the answers of one part have in common."""

    card: Card
    networks: Mapping[BranchName, Network]
    calibration: Calibration
    alive: dict[Sensor, bool]
    profile: Profile = VIOLIN_PROFILE
    playing: bool = False
    muted: bool = False
    """Both as of the last decision."""
    decision_phase: float = 0.0
    """See `Instrument.decision_phase`."""
    others: Sequence["PartState"] = ()
    """The other parts on the stage. They may be read, and never changed."""
    _shared: dict[Callable[..., Any], Any] = field(default_factory=dict)

    def shared(self, make: Callable[["PartState"], T]) -> T:
        """The part's only result of `make`, for work that needs more than one sensor."""
        if make not in self._shared:
            self._shared[make] = make(self)
        return self._shared[make]

    def existing(self, make: Callable[["PartState"], T]) -> T | None:
        """The same, if the part has one already."""
        return self._shared.get(make)


@dataclass(eq=False)
class SensorFeed(ABC):
    """The stage of a front end that training also runs: samples to evenly spaced rows, and rows to network inputs."""

    rate_hz: ClassVar[float]
    stored_as: ClassVar[type] = np.float32
    """How training keeps hours of rows in memory."""
    calibration: Calibration = field(default_factory=Calibration)
    recipe: Recipe = "live"
    front: bytes = field(default=b"", repr=False)
    """The `Network.front` to read with."""
    fixed_mount: bool = False
    profile: Profile = VIOLIN_PROFILE
    blank: Floats = field(default_factory=lambda: np.empty(0), init=False)
    """The row that stands for no reading, if there is one."""

    @abstractmethod
    def __post_init__(self) -> None: ...

    @property
    @abstractmethod
    def time_s(self) -> float:
        """The time of the newest row."""

    @abstractmethod
    def read(self, sample: Any) -> Rows: ...

    def before_start(self, first: Floats) -> Floats:
        """What a window holds before the first row of a stream."""
        return self.blank if self.blank.size else first

    def present(self, windows: Floats) -> np.ndarray:
        """Whether each of (batch, rows, ...) has anything for the networks to judge."""
        return np.ones(len(windows), bool)

    @abstractmethod
    def inputs(self, windows: Floats) -> dict[BranchName, Floats]:
        """Each network's input, from (batch, rows, ...)."""

    def window_rows(self, window_s: float) -> int:
        return round(window_s * self.rate_hz)


class FrontEnd(ABC):
    """Turns one sensor's samples into signals, which are sent at once, and into opinions, which wait for a decision.

    It runs for every part of its instrument, even if the part's model has none of its branches.
    """

    sensor: ClassVar[Sensor]
    version: ClassVar[int] = 1
    """Raise it when a change gives the networks other inputs. Models of the old version are then refused."""
    signals: ClassVar[tuple[Signal, ...]] = ()
    branches: ClassVar[tuple[BranchName, ...]] = ()
    """Of an instrument's front ends for one sensor, only one may have branches."""
    feed: ClassVar[Callable[..., SensorFeed]]
    """Needed if its branches are trained."""
    front_file: ClassVar[str] = ""
    """Where a model's folder keeps the `Network.front` of its first branch, if there is one."""
    new_front: ClassVar[Path | None] = None
    """The front that new models are trained with. Each keeps a copy, so refitting this changes none of them."""
    shipped: ClassVar[tuple[Path, ...]] = ()
    """The small networks that it runs and that belong to no model. A model's digest names them."""

    def __init__(self, part: PartState) -> None:
        self.part = part
        self.networks = {name: part.networks[name] for name in self.branches if name in part.networks}

    @classmethod
    def shipped_network(cls, classes: list[str]) -> Network | None:
        """Its first branch as Downbow ships it, for the starter, which keeps no copy."""
        return None

    @classmethod
    def stands_alone(cls, card: Card) -> bool:
        """Whether it can say what is played with none of this model's networks."""
        return False

    @abstractmethod
    def push(self, sample: Any) -> list[SignalValue]: ...

    def vet(self, found: list[SignalValue], arrival_s: float) -> list[SignalValue]:
        """What may be sent of the signals that another sensor has just given."""
        return found

    def opinions(self, now_s: float) -> Mapping[BranchName, Opinion]:
        """By branch. A branch that has nothing to go on is left out."""
        return {}

    def skip(self) -> None:
        """A sample came too late to be used."""
        return

    def lose(self) -> list[SignalValue]:
        """The sensor has stopped."""
        return []

    def new_feed(self) -> Any:
        """Its feed, set as the part's model was trained."""
        card, front = self.part.card, b"".join(network.front for network in self.networks.values())
        return type(self).feed(self.part.calibration, card.recipe, front, card.fixed_mount, self.part.profile)
