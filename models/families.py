"""What differs between families of instruments in training and evaluation."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from ..recognition.instruments import INSTRUMENTS
from ..recognition.model import Model
from ..recognition.piano.classes import UNKNOWN, split_classes
from ..streams.errors import DownbowError
from ..streams.takes import Take
from .fitted import Fitter
from .piano import training as piano
from .settings import Settings
from .strings import plan as strings


@dataclass(frozen=True)
class Family:
    window_s: float
    options: frozenset[str]
    """Those of `downbow train` that apply to this family alone."""
    plan: Callable[[list[Take], Settings], list[tuple[Fitter, list[Take], Settings]]]
    """Says what to fit to which of the takes."""
    scored_apart: Callable[[list[Take], Model, bool], list[tuple[list[Take], Model]]] = lambda takes, model, hand: [
        (takes, model)
    ]
    """Divides takes among the parts of the model that their labels are about."""
    split_classes: Callable[[Sequence[str]], list[tuple[str, str]]] = lambda names: [(UNKNOWN, x) for x in names]
    """The posture and technique of each class."""


FAMILIES = {
    "strings": Family(1.5, frozenset({"--fixed-mount"}), strings.plan),
    "piano": Family(
        piano.WINDOW_S, frozenset({"--hand", "--resolution", "--ratio"}), piano.plan, piano.scored_apart, split_classes
    ),
}


def family_of(instrument: str) -> Family:
    return FAMILIES[INSTRUMENTS[instrument].family]


def instrument_in(takes: Sequence[Take]) -> str:
    """That of the first take. The others must be of its family."""
    if not takes:
        raise DownbowError("The sessions hold no samples. Run `downbow check` on the show, then record again.")
    first = takes[0]
    for take in takes:
        if INSTRUMENTS[take.instrument].family != INSTRUMENTS[first.instrument].family:
            raise DownbowError(
                f"A model is for one instrument, but {first.name} has a {first.instrument} and {take.name} a "
                f"{take.instrument}. Name one instrument's sessions, or choose with --part {first.part} or "
                f"--part {take.part}."
            )
    return first.instrument
