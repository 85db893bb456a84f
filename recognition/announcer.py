"""Puts decisions into OSC messages, in the same way for every instrument."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from ..streams.names import osc_name
from ..streams.samples import Event, Floats
from .card import BranchName
from .fusion import Opinion


@dataclass(frozen=True, slots=True)
class Verdict:
    """One decision and its grounds."""

    part: str
    time_s: float
    opinions: Mapping[BranchName, Opinion]
    probabilities: Floats
    announced: str


class Announcer:
    """A name and its confidence go to `address`, and the same facts as numbers to `is/` and `probability/`."""

    def __init__(self, address: str, beneath: str, names: Sequence[str]) -> None:
        self._address, self._names = address, names
        self._is = [f"{beneath}/is/{osc_name(name)}" for name in names]
        self._probability = [f"{beneath}/probability/{osc_name(name)}" for name in names]
        self._announced: int | None = None

    def announce(self, current: int, probabilities: Floats, now_s: float) -> list[Event]:
        """Nothing, unless `current` is a change."""
        before, self._announced = self._announced, current
        if current == before:
            return []
        ended = [each for each in range(len(self._is)) if each != current] if before is None else [before]
        return [
            Event(now_s, self._address, (self._names[current], round(float(probabilities[current]), 4))),
            *(Event(now_s, self._is[each], (0.0,)) for each in ended),
            Event(now_s, self._is[current], (1.0,)),
        ]

    def probabilities(self, probabilities: Floats, now_s: float) -> list[Event]:
        shares = zip(self._probability, probabilities.tolist(), strict=True)
        return [Event(now_s, address, (round(share, 4),)) for address, share in shares]
