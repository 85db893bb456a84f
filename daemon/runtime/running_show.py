"""A running show: sensors, control port and outputs around the engine, and changing them without a restart."""

import logging
import sys
import threading
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Protocol

from ...calibration.prompts import Prompt
from ...drivers.inbox import Inbox
from ..config.parts import LoadedParts, load_parts, make_core
from ..config.show import Show
from ..control.controls import Controls
from ..control.oscquery.host import OscQueryHost
from ..cues.sheet import Sheet, sheet_for
from ..outputs.output import Output
from ..outputs.registry import open_output
from .clock import start_clock
from .engine import Change, Engine, State
from .recording import Recording, RecordingPlan
from .sensors import Sensors

log = logging.getLogger(__name__)
# By default a busy thread keeps the interpreter for 5 ms, which an event would have to wait out.
SWITCH_INTERVAL_S = 0.0005


class Attachment(Protocol):
    """Something that follows a show from outside, as the console does."""

    def change(self, show: Show) -> None: ...

    def close(self) -> None: ...


class RunningShow:
    """`state` is what a crash left, `path` is the show's file, and `also` are outputs besides the show's."""

    simulated, note = False, ""

    def __init__(
        self, show: Show, state: State | None = None, path: Path | None = None, also: Sequence[Output] = ()
    ) -> None:
        sys.setswitchinterval(SWITCH_INTERVAL_S)
        self.show, self.path, self._also = show, path, list(also)
        self.loaded, self._sheet = self._load(show)
        self._oscquery = OscQueryHost()
        self._also.append(self._oscquery)
        self.clock, self.inbox = start_clock(), Inbox()
        self.sensors = self._make_sensors()
        self._attachments: list[Attachment] = []
        self._changing = threading.RLock()
        self._controls = Controls(self.inbox)
        self._outputs: dict[str, Output] = {name: open_output(name, config) for name, config in show.outputs.items()}
        self.engine = Engine(self.loaded, self._every_output(), self.clock, self.inbox, self._plan(show))
        self.engine.rig.cues.load(self._sheet, self._outputs)
        self.engine.sensor_conditions = self.sensors.conditions
        if state:
            log.warning(
                "The last run crashed. Going on as it was: %s.",
                ", ".join([state.scene or "no scenes", *state.switches, *(["recording"] if state.recording else [])]),
            )
            self.engine.resume(state)
        self.engine.record(state.recording if state and state.recording is not None else show.record.start)
        self._listen(show)

    @property
    def title(self) -> str:
        return self.path.name if self.path else ""

    @property
    def folder(self) -> Path:
        """Where the console keeps new models and calibrations."""
        return self.path.absolute().parent if self.path else Path.cwd()

    def attach(self, attachment: Attachment) -> None:
        self._attachments.append(attachment)
        attachment.change(self.show)

    def change(self, show: Show) -> None:
        """Move to another show, disturbing only what differs. It may take a while, so the engine's thread must not."""
        self.amend(lambda _: show)

    def amend(self, edit: Callable[[Show], Show]) -> None:
        with self._changing:
            self._change(edit(self.show))

    def prompted(self, part: str, prompt: Prompt, start_s: float) -> None:
        """The console has asked something of a player. Only a simulated one needs telling."""

    def _load(self, show: Show) -> tuple[LoadedParts, Sheet]:
        loaded = load_parts(show)
        return loaded, sheet_for(show, loaded)

    def _make_sensors(self) -> Sensors:
        return Sensors(self.clock, self.inbox)

    def _plan(self, show: Show) -> RecordingPlan:
        return replace(plan_for(show), simulated=self.simulated)

    def _every_output(self) -> list[Output]:
        return [*self._outputs.values(), *self._also]

    def _change(self, show: Show) -> None:
        loaded, sheet = self._load(show)
        fresh = make_core({name: each for name, each in loaded.items() if each != self.loaded.get(name)})
        # Nothing below fails.
        self._outputs = {
            name: self._outputs[name] if self.show.outputs.get(name) == config else open_output(name, config)
            for name, config in show.outputs.items()
        }
        record = None if show.record.start == self.show.record.start else show.record.start
        cues = None if sheet == self._sheet and show.outputs == self.show.outputs else (sheet, self._outputs)
        self.inbox.put(Change(loaded, fresh, self._every_output(), self._plan(show), record, cues), Change, urgent=True)
        self.show, self.loaded, self._sheet = show, loaded, sheet
        self._listen(show)

    def record_afresh(self, plan: RecordingPlan) -> Recording:
        """Begin a recording with a new core, so that it replays exactly. For the engine's own thread."""
        self.engine.change(Change(self.loaded, make_core(self.loaded), self._every_output(), plan, record=True))
        assert self.engine.recorder.newest
        return self.engine.recorder.newest

    def run(self, until: Callable[[], bool]) -> None:
        while not until():
            self.engine.step()

    def close(self) -> None:
        try:
            self.engine.close()
        finally:
            for each in (*self._attachments, self.sensors, self._controls):
                each.close()

    def _listen(self, show: Show) -> None:
        self._controls.release(show)
        self._oscquery.change(show, self.loaded, self._sheet)
        self.sensors.change(show.sensors())
        self._controls.open(show)
        for attachment in self._attachments:
            attachment.change(show)


def plan_for(show: Show) -> RecordingPlan:
    return RecordingPlan(show.record.folder, settings=show.model_dump(mode="json", exclude_none=True))
