"""Picks the instrument from the takes, and its training."""

from collections.abc import Sequence

from ..recognition.model import Model
from ..streams.errors import DownbowError
from ..streams.samples import Instrument
from ..streams.takes import Take
from .piano.settings import PianoSettings
from .settings import Report, Settings, silent


def instrument_in(takes: Sequence[Take]) -> Instrument:
    found: dict[Instrument, Take] = {take.instrument: take for take in takes}
    if len(found) > 1:
        violin, piano = found["violin"], found["piano"]
        raise DownbowError(
            f"A model is for one instrument, but {violin.name} has a violin and {piano.name} a piano. "
            f"Name one instrument's sessions, or choose with --part {violin.part} or --part {piano.part}."
        )
    if not found:
        raise DownbowError("The sessions hold no samples. Run `downbow check` on the show, then record again.")
    return next(iter(found))


def train(takes: Sequence[Take], settings: Settings, report: Report = silent) -> Model:
    """TensorFlow is slow to load, and scoring a finished model does without it, so it is imported only here."""
    if isinstance(settings, PianoSettings):
        from .piano import training as piano

        return piano.train(takes, settings, report)
    from . import training as violin

    return violin.train(takes, settings, report)
