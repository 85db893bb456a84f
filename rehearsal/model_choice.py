"""Choosing the models with which a session is recognised again."""

import logging
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path

from ..daemon.config.parts import LoadedParts, loaded_part
from ..daemon.config.show import Show, load_show
from ..daemon.cues.sheet import Sheet, make_sheet
from ..recognition.calibration import parse_calibration
from ..recognition.core import Part
from ..recognition.instruments import INSTRUMENTS
from ..recognition.model import Model, load_model
from ..streams.errors import DownbowError
from ..streams.session import Session
from ..streams.signals import Event
from .readings import Rerecognised

log = logging.getLogger(__name__)


class ModelChoice:
    """For each part: the model given for its instrument or for another of its family, the show's, or the starter."""

    def __init__(self, folders: Sequence[Path], show: Path | None) -> None:
        self._load, self._show, self._parts = cache(load_model), show, None
        self.given: dict[str, Path] = {}
        for folder in folders:
            instrument = load_model(folder).card.instrument
            if (other := self.given.setdefault(instrument, folder)) != folder:
                raise DownbowError(f"{other} and {folder} are both {instrument} models. Give one of them.")
        if show:
            self._parts = load_show(show).parts

    def for_part(self, part: str, instrument: str) -> tuple[Model, Path | None]:
        if self._parts is not None and part not in self._parts:
            raise DownbowError(
                f"{self._show} has no part {part!r}, which a session plays. Add it, or leave out --show."
            )
        folder = self._parts[part].model if self._parts else None
        folder = self.given_for(instrument) or folder
        return self._load(folder, instrument), folder

    def given_for(self, instrument: str) -> Path | None:
        if instrument in self.given:
            return self.given[instrument]
        family = INSTRUMENTS[instrument].family
        related = [folder for name, folder in self.given.items() if INSTRUMENTS[name].family == family]
        if len(related) > 1:
            raise DownbowError(
                f"{related[0]} and {related[1]} could both play the {instrument}. "
                "Give one of them, or name each part's model in a show file and pass --show."
            )
        return next(iter(related), None)

    def require_use(self, instruments: Sequence[str]) -> None:
        """A model was asked for, so the starter must not quietly stand in for all of them."""
        if not any(map(self.given_for, instruments)):
            for folder in self.given.values():
                self._load(folder, instruments[0])

    def sheet_for(self, show: Show) -> Sheet:
        models = {name: self.for_part(name, part.instrument)[0] for name, part in show.parts.items()}
        return make_sheet(show, {name: Part(model).signals for name, model in models.items()})


def parts_for(session: Session, models: ModelChoice, warn: bool = True) -> LoadedParts:
    """The session's own parts and calibrations."""
    loaded = {}
    for name, info in session.header.parts.items():
        if sensors := session.sensors(name):
            model, folder = models.for_part(name, info.instrument)
            model.require(sensors, str(session.path))
            if warn and info.model_digest not in (None, model.digest):
                was = f"{info.model} as it was then" if info.model else "a starter model"
                log.warning(
                    "%s: %s was recorded with another model (%s), so events may differ.", session.path, name, was
                )
            calibration = parse_calibration(info.calibration, str(session.path))
            loaded[name] = loaded_part(model, calibration, sensors, info.performer, folder)
    if not loaded:
        raise DownbowError(f"{session.path} holds no samples. Run `downbow check` on the show, then record again.")
    models.require_use([player.info.instrument for player in loaded.values()])
    return loaded


def recognise(session: Session, loaded: LoadedParts) -> Iterator[Event]:
    return (event for moment in Rerecognised(loaded).moments(session, 0.0) for event in moment.events)
