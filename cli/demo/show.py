"""The demo: a show whose players are simulated, run by the real engine in real time."""

import tomllib
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from ...calibration.prompts import Prompt
from ...daemon.config.outputs import OutputConfig
from ...daemon.config.parts import LoadedParts, load_parts
from ...daemon.config.servers import ConsoleConfig
from ...daemon.config.show import PartConfig, RecordConfig, Show
from ...daemon.cues.sheet import Sheet, make_sheet
from ...daemon.outputs.output import Output
from ...daemon.runtime.running_show import RunningShow
from ...rehearsal.model_choice import ModelChoice
from ...streams.errors import DownbowError
from .players import OnSample, SimulatedPlayer, SimulatedSensors

OSC = "--osc"


def demo_show(
    played: Sequence[str], models: ModelChoice, outputs: Mapping[str, OutputConfig], base: Show | None
) -> Show:
    """`base` gives its cues, control port and pedal, so that scenes and panic work as on the night."""
    parts = {name: _simulated_part(name, models) for name in played}
    if base:
        for name, part in base.parts.items():  # Its cues may name those who do not play.
            folder = models.for_part(name, part.instrument)[1]
            parts.setdefault(name, part.model_copy(update={"model": folder and folder.absolute(), "calibration": None}))
        record = RecordConfig(folder=base.record.folder, start=False)
        console = base.console or ConsoleConfig()
        return base.model_copy(update={"parts": parts, "outputs": outputs, "record": record, "console": console})
    tables = tomllib.loads(Path(__file__).with_name("cues.toml").read_text(encoding="utf-8"))
    tables["cues"] = [cue | {"to": OSC} for cue in tables["cues"]]
    show = Show.model_validate({**tables, "parts": parts, "outputs": outputs, "console": {}})
    signals, cues = {name: player.part.signals for name, player in load_parts(show).items()}, []
    for cue in show.cues:
        with suppress(DownbowError):
            make_sheet(show.model_copy(update={"cues": [cue]}), signals)
            cues.append(cue)
    return show.model_copy(update={"cues": cues})


def _simulated_part(name: str, models: ModelChoice) -> PartConfig:
    """Its drivers are never started. They say which sensors it has, and the camera's holds a region."""
    model, folder = models.for_part(name, name)
    table: dict[str, Any] = {sensor: {"driver": "session", "path": "simulated"} for sensor in model.card.sensors}
    if "camera" in table:
        table["camera"] = {"driver": "opencv", "name": "simulated"}
    return PartConfig.model_validate(
        {**table, "instrument": name, "performer": "simulated", "model": folder and folder.absolute()}
    )


class DemoShow(RunningShow):
    """What is taught or calibrated from its console goes to `scratch`, and no show file is changed."""

    simulated = True

    def __init__(
        self, show: Show, played: Sequence[str], seed: int, view: Output, on_sample: OnSample, scratch: Path
    ) -> None:
        # Their first rounds are worked out before the clock starts.
        self._players = {
            name: SimulatedPlayer(name, frozenset(show.parts[name].sensors), seed, on_sample) for name in played
        }
        self._scratch = scratch
        self.note = f"simulated players, sent to {', '.join(x.where for x in show.outputs.values()) or 'nothing'}"
        super().__init__(show, also=[view])

    @property
    def folder(self) -> Path:
        return self._scratch

    @property
    def playing(self) -> bool:
        return all(player.is_alive() for player in self._players.values())

    def prompted(self, part: str, prompt: Prompt, start_s: float) -> None:
        self._players[part].answer(prompt, start_s)

    def _load(self, show: Show) -> tuple[LoadedParts, Sheet]:
        loaded, sheet = super()._load(show)
        return {name: loaded[name] for name in self._players}, sheet

    def _make_sensors(self) -> SimulatedSensors:
        return SimulatedSensors(self._players, self.clock, self.inbox)
