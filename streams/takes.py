"""One player's labelled material, whether from a session file or the simulator."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from .names import clean_name
from .samples import Input, Sensor
from .signals import REST


@dataclass(frozen=True, slots=True)
class Label:
    start_s: float
    end_s: float
    name: str


def label_name(text: str) -> str:
    name = clean_name(text)
    return REST if name.casefold() == REST else name


@dataclass(frozen=True)
class Take:
    """`inputs()` streams the part's samples, with any ticks and orders, in the order consumed, afresh each time."""

    name: str
    performer: str
    part: str
    sensors: frozenset[Sensor]
    labels: tuple[Label, ...]
    inputs: Callable[[], Iterator[Input]]
    calibration: Mapping[str, Any] | None = None
    simulated: bool = False
    instrument: str = "violin"
