"""A running show: sensors, control port and outputs around the engine, and changing them without a restart."""

import gc
import logging
import sys
import threading
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from ..calibration.prompts import Prompt
from ..drivers.inbox import Inbox
from ..streams.errors import DownbowError
from .clock import start_clock
from .console.desk import Desk
from .controls import Controls
from .cues.sheet import Sheet
from .engine import Change, Engine
from .lineup import Lineup, load_lineup, make_core, sheet_for
from .memory import Memory
from .notify import Notifier
from .oscquery.host import OscQueryHost
from .outputs.output import Output
from .recording import Recording, RecordingPlan
from .sensors import Sensors
from .show import Show, load_show
from .signals import Signals

log = logging.getLogger(__name__)
# By default a busy thread keeps the interpreter for 5 ms, which an event would have to wait out.
SWITCH_INTERVAL_S = 0.0005


class Stage:
    """`path` is the show's file, which the console adds to. `also` are outputs besides the show's."""

    simulated, note = False, ""

    def __init__(
        self, show: Show, memory: Memory | None = None, path: Path | None = None, also: Sequence[Output] = ()
    ) -> None:
        sys.setswitchinterval(SWITCH_INTERVAL_S)
        self.show, self.path, self._also = show, path, list(also)
        self.lineup, self._sheet = self._load(show)
        self._oscquery = OscQueryHost()
        self._also.append(self._oscquery)
        self.clock, self.inbox = start_clock(), Inbox()
        self.sensors = self._make_sensors()
        self.desk: Desk | None = None
        self._changing = threading.RLock()
        self._controls = Controls(self.inbox)
        self._outputs: dict[str, Output] = {name: table.open(name) for name, table in show.outputs.items()}
        self.engine = Engine(self.lineup, self._every_output(), self.clock, self.inbox, self._plan(show))
        self.engine.rig.cues.load(self._sheet, self._outputs)
        self.engine.sensor_conditions = self.sensors.conditions
        state = memory.recall(show.safety.resume_within_s) if memory else None
        if memory:
            self.engine.remember = memory.keep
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

    def change(self, show: Show) -> None:
        """Move to another show, disturbing only what differs. It may take a while, so the engine's thread must not."""
        self.amend(lambda _: show)

    def amend(self, edit: Callable[[Show], Show]) -> None:
        with self._changing:
            self._change(edit(self.show))

    def prompted(self, part: str, prompt: Prompt, start_s: float) -> None:
        """The console has asked something of a player. Only a simulated one needs telling."""

    def _load(self, show: Show) -> tuple[Lineup, Sheet]:
        lineup = load_lineup(show)
        return lineup, sheet_for(show, lineup)

    def _make_sensors(self) -> Sensors:
        return Sensors(self.clock, self.inbox)

    def _plan(self, show: Show) -> RecordingPlan:
        return replace(plan_for(show), simulated=self.simulated)

    def _every_output(self) -> list[Output]:
        return [*self._outputs.values(), *self._also]

    def _change(self, show: Show) -> None:
        lineup, sheet = self._load(show)
        fresh = make_core({name: seat for name, seat in lineup.items() if seat != self.lineup.get(name)})
        # Nothing below fails.
        self._outputs = {
            name: self._outputs[name] if self.show.outputs.get(name) == table else table.open(name)
            for name, table in show.outputs.items()
        }
        record = None if show.record.start == self.show.record.start else show.record.start
        cues = None if sheet == self._sheet and show.outputs == self.show.outputs else (sheet, self._outputs)
        self.inbox.put(Change(lineup, fresh, self._every_output(), self._plan(show), record, cues), Change, urgent=True)
        self.show, self.lineup, self._sheet = show, lineup, sheet
        self._listen(show)

    def record_afresh(self, plan: RecordingPlan) -> Recording:
        """Begin a recording with a new core, so that it replays exactly. For the engine's own thread."""
        self.engine.change(Change(self.lineup, make_core(self.lineup), self._every_output(), plan, record=True))
        assert self.engine.recorder.newest
        return self.engine.recorder.newest

    def run(self, until: Callable[[], bool]) -> None:
        while not until():
            self.engine.step()

    def close(self) -> None:
        try:
            self.engine.close()
        finally:
            for each in (self.desk, self.sensors, self._controls):
                if each:
                    each.close()

    def _listen(self, show: Show) -> None:
        self._controls.release(show)
        self._oscquery.change(show, self.lineup, self._sheet)
        self.sensors.change(show.sensors())
        self._controls.open(show)
        if self.desk and self.desk.table != show.console:
            self.desk.close()
            self.desk = None
        if show.console and not self.desk:
            self.desk = Desk(show.console, self)
            self.engine.rig.tap = self.desk.see


def plan_for(show: Show) -> RecordingPlan:
    return RecordingPlan(show.record.folder, settings=show.model_dump(mode="json", exclude_none=True))


def run_show(path: Path, signals: Signals) -> None:
    """The daemon."""
    notifier, memory = Notifier(), Memory(path)
    show = load_show(path)
    memory.require_alone()
    stage = Stage(show, memory, path)
    reloader = None
    gc.freeze()  # What is loaded by now stays, and need not be searched while an event waits.
    gc.enable()
    try:
        _announce(path, stage, notifier)
        while not signals.stop:
            stage.engine.step()
            notifier.feed_watchdog(stage.clock())
            if signals.reload and not (reloader and reloader.is_alive()):
                signals.reload = False
                reloader = threading.Thread(target=_reload, args=(path, stage, notifier), name="reload", daemon=True)
                reloader.start()
        memory.forget()  # Only a stop that was asked for is clean.
    finally:
        notifier.stopping()
        if reloader:
            reloader.join(5.0)
        stage.close()
    log.info("stopped")


def _announce(path: Path, stage: Stage, notifier: Notifier) -> None:
    show = stage.show
    for note in show.warnings():
        log.warning("%s", note)
    outputs = ", ".join(f"{name} ({table.where})" for name, table in show.outputs.items())
    status = f"running {path}: {', '.join(show.parts)} to {outputs or 'no output'}"
    log.info("%s", status)
    if stage.desk and stage.desk.console.listening:
        log.info("console: %s", stage.desk.console.url)
    if show.cues:
        log.info("cues fire only while armed; see `downbow status` and `downbow arm`")
    notifier.ready(status)


def _reload(path: Path, stage: Stage, notifier: Notifier) -> None:
    notifier.reloading()
    try:
        stage.change(load_show(path))
    except Exception as error:  # Whatever is wrong with the new show, the one that is running must go on.
        foreseen = isinstance(error, DownbowError | OSError)
        log.error("Not reloaded; the show goes on as it was. %s", error, exc_info=not foreseen)
        notifier.ready(f"running as before; the reload failed: {error}")
    else:
        log.info("reloaded")
        _announce(path, stage, notifier)
