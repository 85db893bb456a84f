"""One player's labelled material, whether from a session file or the simulator."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from .samples import Input, Sensor
from .signals import REST as REST


@dataclass(frozen=True, slots=True)
class Label:
    start_s: float
    end_s: float
    name: str


@dataclass(frozen=True)
class Take:
    """`inputs()` streams the part's samples, with any ticks and controls, in the order consumed, afresh each time."""

    name: str
    performer: str
    part: str
    sensors: frozenset[Sensor]
    labels: tuple[Label, ...]
    inputs: Callable[[], Iterator[Input]]
    calibration: Mapping[str, Any] | None = None
    simulated: bool = False
    instrument: str = "violin"
