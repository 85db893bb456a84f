"""A running show: sensors, control port and outputs around the engine, and changing them without a restart."""

import gc
import logging
import sys
import threading
from collections.abc import Callable
from pathlib import Path

from ..drivers.inbox import Inbox
from ..streams.errors import DownbowError
from .clock import start_clock
from .control import ControlPort
from .engine import Change, Engine
from .lineup import load_lineup, make_core, sheet_for
from .memory import Memory
from .notify import Notifier
from .orders import Switch
from .outputs.output import Output
from .pedal import Pedal
from .recording import Recording, RecordingPlan
from .sensors import Sensors
from .show import Show, load_show
from .signals import Signals

log = logging.getLogger(__name__)
# By default a busy thread keeps the interpreter for 5 ms, which an event would have to wait out.
SWITCH_INTERVAL_S = 0.0005


class Stage:
    def __init__(self, show: Show, memory: Memory | None = None) -> None:
        sys.setswitchinterval(SWITCH_INTERVAL_S)
        self.show, self.lineup = show, load_lineup(show)
        self._sheet = sheet_for(show, self.lineup)
        self.clock, self.inbox = start_clock(), Inbox()
        self.sensors = Sensors(self.clock, self.inbox)
        self._control: ControlPort | None = None
        self._pedal: Pedal | None = None
        self._outputs: dict[str, Output] = {name: table.open(name) for name, table in show.outputs.items()}
        self.engine = Engine(self.lineup, list(self._outputs.values()), self.clock, self.inbox, plan_for(show))
        self.engine.conductor.load(self._sheet, self._outputs)
        state = memory.recall(show.safety.resume_within_s) if memory else None
        if memory:
            self.engine.remember = memory.keep
        if state:
            log.warning(
                "The last run crashed. Going on as it was: %s.",
                ", ".join([state.scene or "no scenes", *state.switches]),
            )
            self.engine.resume(state)
        self.engine.switch(Switch("record", show.record.start))
        self._listen(show)

    def change(self, show: Show) -> None:
        """Move to another show, disturbing only what differs. It may take a while, so the engine's thread must not."""
        lineup = load_lineup(show)
        sheet = sheet_for(show, lineup)
        core = None if lineup == self.lineup else make_core(lineup)
        # Nothing below fails.
        self._outputs = {
            name: self._outputs[name] if self.show.outputs.get(name) == table else table.open(name)
            for name, table in show.outputs.items()
        }
        record = None if show.record.start == self.show.record.start else show.record.start
        cues = None if sheet == self._sheet and show.outputs == self.show.outputs else (sheet, self._outputs)
        self.inbox.put(Change(lineup, core, list(self._outputs.values()), plan_for(show), record, cues), Change)
        self.show, self.lineup, self._sheet = show, lineup, sheet
        self._listen(show)

    def record_afresh(self, plan: RecordingPlan) -> Recording:
        """Begin a recording with a new core, so that it replays exactly. For the engine's own thread."""
        self.engine.change(Change(self.lineup, make_core(self.lineup), list(self._outputs.values()), plan, record=True))
        assert self.engine.recording
        return self.engine.recording

    def run(self, until: Callable[[], bool]) -> None:
        while not until():
            self.engine.step()

    def close(self) -> None:
        try:
            self.engine.close()
        finally:
            self.sensors.close()
            for listener in (self._control, self._pedal):
                if listener:
                    listener.close()

    def _listen(self, show: Show) -> None:
        if self._control and self._control.table != show.control:
            self._control.close()
            self._control = None
        if self._pedal and self._pedal.table != show.pedal:
            self._pedal.close()
            self._pedal = None
        if show.pedal and not self._pedal:
            self._pedal = Pedal(show.pedal, self.inbox)
        self.sensors.change(show.sensors())
        if show.control and not self._control:
            self._control = ControlPort(show.control, self.clock, self.inbox)


def plan_for(show: Show) -> RecordingPlan:
    return RecordingPlan(show.record.folder, settings=show.model_dump(mode="json", exclude_none=True))


def run_show(path: Path, signals: Signals) -> None:
    """The daemon."""
    notifier, memory = Notifier(), Memory(path)
    stage = Stage(load_show(path), memory)
    reloader = None
    gc.freeze()  # What is loaded by now stays, and need not be searched while an event waits.
    gc.enable()
    try:
        _announce(path, stage.show, notifier)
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


def _announce(path: Path, show: Show, notifier: Notifier) -> None:
    for note in show.warnings():
        log.warning("%s", note)
    outputs = ", ".join(f"{name} ({table.where})" for name, table in show.outputs.items())
    status = f"running {path}: {', '.join(show.parts)} to {outputs or 'no output'}"
    log.info("%s", status)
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
        _announce(path, stage.show, notifier)
