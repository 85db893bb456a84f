"""Recording one take: the show runs as it would on the night, from the moment that its sensors deliver."""

import logging
import math
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from ..daemon.config.show import Show
from ..daemon.runtime.part_capture import ready, require_alive
from ..daemon.runtime.running_show import RunningShow, plan_for
from ..daemon.system.os_signals import OsSignals
from ..streams.errors import DownbowError
from ..streams.names import clean_name
from ..streams.session import open_session
from ..streams.takes import label_name

log = logging.getLogger(__name__)


def for_recording(show: Show, part: str | None, performer: str, rig: bool) -> Show:
    parts = {}
    for name in [show.part_named(part)] if part or performer else show.parts:
        table = show.parts[name]
        # The recording is often what the model will be made from.
        missing = {key: None for key in ("model", "calibration") if (path := getattr(table, key)) and not path.exists()}
        for key in missing:
            log.warning("%s is not there yet, so %s goes without its %s.", getattr(table, key), name, key)
        parts[name] = table.model_copy(update={**missing, "performer": clean_name(performer) or table.performer})
    waiting = show.record.model_copy(update={"start": False})
    # Cues could name a part, or a class of a model, that this take goes without.
    whole = (
        rig
        and parts.keys() == show.parts.keys()
        and all(x.model == show.parts[name].model for name, x in parts.items())
    )
    cues = {} if whole else {"cues": [], "pedal": None}
    unheard = {} if rig else {"outputs": {}, "oscquery": None}
    return show.model_copy(update={"parts": parts, "record": waiting, "console": None, **unheard, **cues})


def record_take(
    show: Show, output: Path | None, label: str, wait_s: float, seconds: float | None, signals: OsSignals
) -> Path:
    plan = replace(plan_for(show), label=label_name(label), folder=output or show.record.folder)
    if output and output.suffix.lower() == ".mcap":
        if output.exists():
            raise DownbowError(f"{output} is there already. Choose another name, or remove it.")
        plan = replace(plan, folder=output.parent, name=output.name)
    with closing(RunningShow(show)) as running:
        running.run(lambda: signals.stop or ready(running.sensors, running.clock))
        require_alive(running.sensors)
        if wait_s:
            log.info("starting in %g s", wait_s)
        start_s = running.clock() + wait_s
        running.run(lambda: signals.stop or running.clock() >= start_s)
        if signals.stop:
            raise DownbowError("Stopped before the recording began.")
        recording = running.record_afresh(plan)
        end_s = running.clock() + (math.inf if seconds is None else seconds)
        if seconds is None:
            log.info("Ctrl-C stops the recording")
        running.run(lambda: signals.stop or running.clock() >= end_s or not recording.active)
    if recording.failure or recording.path is None:
        raise DownbowError(recording.failure or "The recording could not begin, because the disk does not answer.")
    session = open_session(recording.path)
    if not any(map(session.sensors, show.parts)):
        recording.path.unlink()
        raise DownbowError("No sample came while recording, so no file is kept. Run `downbow check` on the show.")
    return recording.path
