"""The parts of a show with their models and calibrations loaded: all that a core is made from."""

from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path

from ...recognition.calibration import Calibration, load_calibration
from ...recognition.core import Core, Part
from ...recognition.instruments import INSTRUMENTS
from ...recognition.model import Model, load_model
from ...streams.errors import DownbowError
from ...streams.samples import Sensor
from ...streams.session.codec import PartInfo
from .show import Show


@dataclass(frozen=True)
class LoadedPart:
    """Two are equal if they would recognise alike and be recorded alike."""

    part: Part = field(compare=False)
    info: PartInfo
    sensors: frozenset[Sensor]


LoadedParts = dict[str, LoadedPart]


def loaded_part(
    model: Model, calibration: Calibration, sensors: Collection[Sensor], performer: str, folder: Path | None = None
) -> LoadedPart:
    instrument = model.instrument.name
    stored = calibration.model_dump(mode="json") if INSTRUMENTS[instrument].calibrates else None
    info = PartInfo(performer, stored, str(folder) if folder else None, model.digest, instrument)
    # A cue for a pianist's angles has always been accepted without a camera.
    shown = frozenset(sensors if model.instrument.family == "strings" else model.instrument.sensors)
    return LoadedPart(Part(model, calibration, shown), info, frozenset(sensors))


def load_parts(show: Show) -> LoadedParts:
    loaded = {}
    for name, table in show.parts.items():
        try:
            model = load_model(table.model, table.instrument)
            calibration = load_calibration(table.calibration) if table.calibration else Calibration()
        except DownbowError as error:
            raise DownbowError(f"parts.{name}: {error}") from error
        model.require(table.sensors, f"parts.{name}")
        performer = table.performer or calibration.performer
        loaded[name] = loaded_part(model, calibration, table.sensors, performer, table.model)
    return loaded


def make_core(loaded: LoadedParts) -> Core:
    return Core({name: player.part for name, player in loaded.items()})
