"""What a host tells the console about itself, and how that is put for the page."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from ...drivers.supervisor import Status
from ...streams.names import osc_name
from ...streams.samples import SENSORS, Sensor
from ..cues.conductor import Conductor
from ..cues.log import CueLog
from ..cues.sheet import Cue, Sheet
from ..lineup import Lineup, Seat

LOG_LINES = 200


@dataclass(frozen=True)
class View:
    mode: Literal["live", "demo", "replay"]
    title: str
    lineup: Lineup
    alive: Mapping[tuple[str, Sensor], bool]
    note: str = ""
    """Shown in the banner of a demo or a replay."""
    conductor: Conductor | None = None
    log: CueLog | None = None
    """By default the conductor's."""
    can: Collection[str] = ()
    """The orders that are obeyed."""
    switches: Mapping[str, bool] = field(default_factory=dict)
    statuses: Callable[[], Mapping[tuple[str, Sensor], Status]] = dict
    camera_regions: Mapping[str, Mapping[str, float]] = field(default_factory=dict)
    """For each part whose camera can be given one."""
    recording: str = ""
    """Where the last recording is, or why it stopped."""
    recording_failed: bool = False


def show_key(view: View) -> tuple[object, ...]:
    """Equal for as long as `show_topic` would be, and quick to compare."""
    return view.mode, view.title, view.note, view.can, view.lineup, view.camera_regions, _sheet(view)


def show_topic(view: View) -> dict[str, Any]:
    sheet = _sheet(view)
    return {
        "mode": view.mode,
        "title": view.title,
        "note": view.note,
        "can": list(view.can),
        "parts": [_part(name, seat, view.camera_regions.get(name)) for name, seat in view.lineup.items()],
        "scenes": list(sheet.scenes),
        "cues": [_cue(cue) for cue in sheet.cues],
    }


def state_topic(view: View) -> dict[str, Any]:
    return {
        "switches": dict(view.switches),
        "scene": view.conductor.scene if view.conductor else "",
        "lit": view.conductor.lit() if view.conductor else [],
        "alive": [f"{part}/{sensor}" for (part, sensor), alive in list(view.alive.items()) if alive],
        "recording": view.recording,
        "failed": view.recording_failed,
    }


def sensors_topic(view: View) -> dict[str, Any]:
    return {f"{part}/{sensor}": vars(status) for (part, sensor), status in view.statuses().items()}


def log_topic(log: CueLog) -> list[tuple[float, str, bool, str, int]]:
    return [(round(x.time_s, 2), x.cue, x.fired, x.why, x.times) for x in log.last(LOG_LINES)]


def _sheet(view: View) -> Sheet:
    return view.conductor.sheet if view.conductor else Sheet()


def _cue(cue: Cue) -> dict[str, Any]:
    table = cue.table
    return {"name": cue.name, "when": f"{table.trigger} {table.source}", "to": table.to, "scenes": table.scene}


def _part(name: str, seat: Seat, camera_region: Mapping[str, float] | None) -> dict[str, Any]:
    card, facets = seat.part.model.card, []
    for facet, names in card.vocabularies.items():
        stem = f"/{name}" if facet == "articulation" else f"/{name}/{facet}"
        classes = [(each, f"{stem}/probability/{osc_name(each)}") for each in names]
        facets.append({"name": facet, "address": f"/{name}/{facet}", "classes": classes})
    return {
        "name": name,
        "instrument": card.instrument,
        "performer": seat.info.performer,
        "model": Path(seat.info.model).name if seat.info.model else "",
        "sensors": [sensor for sensor in SENSORS if sensor in seat.sensors],
        "facets": facets,
        "classes": card.classes[:-1],
        "region": seat.part.calibration.region.model_dump() if "depth" in seat.sensors else camera_region,
    }
