"""What a host tells the console about itself, and how that is put for the page."""

import math
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

from ..daemon.config.parts import LoadedPart, LoadedParts
from ..daemon.cues.log import CueLog
from ..daemon.cues.sheet import Cue
from ..daemon.runtime.rig import Rig
from ..drivers.supervisor import Status
from ..recognition.card import JOINT_BRANCH
from ..recognition.strings.signals import DOWN, LEVEL, ONSET, PITCH, UP
from ..streams.kinds import STREAMS
from ..streams.samples import SENSORS, Sensor
from ..streams.signals import Facet, Signal, Value, address_of

LOG_LINES = 200
_DRAWN = (DOWN, UP, ONSET, PITCH, LEVEL)


@dataclass(frozen=True)
class View:
    mode: Literal["live", "demo", "replay"]
    title: str
    loaded: LoadedParts
    rig: Rig
    note: str = ""
    """Shown in the banner of a demo or a replay."""
    can: Collection[str] = ()
    """The orders that are obeyed."""
    statuses: Callable[[], Mapping[tuple[str, Sensor], Status]] = dict
    camera_regions: Mapping[str, Mapping[str, float]] = field(default_factory=dict)
    """For each part whose camera can be given one."""
    recording: str = ""
    """Where the last recording is, or why it stopped."""
    recording_failed: bool = False


def show_key(view: View) -> tuple[object, ...]:
    """Equal for as long as `show_topic` would be, and quick to compare."""
    return view.mode, view.title, view.note, view.can, view.loaded, view.camera_regions, view.rig.cues.sheet


def show_topic(view: View) -> dict[str, Any]:
    sheet = view.rig.cues.sheet
    return {
        "mode": view.mode,
        "title": view.title,
        "note": view.note,
        "can": list(view.can),
        "parts": [_part(name, player, view.camera_regions.get(name)) for name, player in view.loaded.items()],
        "scenes": list(sheet.scenes),
        "cues": [_cue(cue) for cue in sheet.cues],
    }


def state_topic(view: View) -> dict[str, Any]:
    return {
        "switches": dict(view.rig.switches),
        "scene": view.rig.cues.scene,
        "lit": view.rig.cues.lit(),
        "alive": [f"{part}/{sensor}" for (part, sensor), alive in view.rig.health.alive.items() if alive],
        "troubles": view.rig.health.troubles(sensors=False),
        "recording": view.recording,
        "failed": view.recording_failed,
    }


def sensors_topic(view: View) -> dict[str, Any]:
    return {f"{part}/{sensor}": vars(status) for (part, sensor), status in view.statuses().items()}


def log_topic(log: CueLog) -> list[tuple[float, str, bool, str, int]]:
    return [(round(x.time_s, 2), x.cue, x.fired, x.why, x.times) for x in log.last(LOG_LINES)]


def _cue(cue: Cue) -> dict[str, Any]:
    config = cue.config
    return {"name": cue.name, "when": f"{config.key} {config.source}", "to": config.to, "scenes": config.scene}


def _facet(part: str, facet: Facet, unknown: Collection[str]) -> dict[str, Any]:
    classes = [(x, address_of(part, facet.probability(x))) for x in facet.classes if x not in unknown]
    return {"name": facet.name, "address": address_of(part, facet), "classes": classes}


def _reading(part: str, signal: Signal) -> dict[str, Any]:
    """A number on the player's card: a value, or the strength of a trigger's last event."""
    (low, high), unit = (signal.usual, signal.unit) if isinstance(signal, Value) else ((0.0, 1.0), "")
    decimals = max(0, 2 - math.floor(math.log10(high - low)))
    return {
        "name": signal.name.rpartition("/")[2],
        "address": address_of(part, signal),
        "unit": unit,
        "decimals": decimals,
    }


def _part(name: str, player: LoadedPart, camera_region: Mapping[str, float] | None) -> dict[str, Any]:
    model, instrument, sensors = player.part.model, player.part.model.instrument, player.sensors
    signals, classes = replace(player.part, sensors=sensors).signals, model.classes_for(sensors)
    unknown = set(model.card.classes) - set(classes)
    depth_region = player.part.calibration.region.model_dump() if "depth" in sensors else None
    return {
        "name": name,
        "instrument": instrument.name,
        "family": instrument.family,
        "performer": player.info.performer,
        "model": Path(player.info.model).name if player.info.model else "",
        "sensors": [sensor for sensor in SENSORS if sensor in player.sensors],
        "titles": {sensor: STREAMS[sensor].title for sensor in player.sensors},
        "facets": [_facet(name, signal, unknown) for signal in signals if isinstance(signal, Facet)],
        "readings": [_reading(name, x) for x in signals if not isinstance(x, Facet) and x not in _DRAWN],
        "pitched": PITCH in signals,
        "tensor": bool(instrument.sensors_of(JOINT_BRANCH)),
        "calibrates": bool(instrument.to_calibrate(sensors)),
        "teaches": not model.card.sensors.isdisjoint(sensors),
        "hand_shapes": not sensors.isdisjoint(instrument.sensors_of("hand")),
        "classes": classes[:-1],
        "region": camera_region or depth_region,
        "depth_region": depth_region,
    }
