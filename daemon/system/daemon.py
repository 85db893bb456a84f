"""Runs a show until it is told to stop, reloading it when asked."""

import gc
import logging
import threading
from collections.abc import Callable
from pathlib import Path

from ...streams.errors import DownbowError
from ..config.show import load_show
from ..runtime.running_show import Attachment, RunningShow
from .crash_state import CrashState
from .instance_lock import only_instance
from .notify import Notifier
from .os_signals import OsSignals

log = logging.getLogger(__name__)


def run_show(path: Path, signals: OsSignals, attachment: Callable[[RunningShow], Attachment]) -> None:
    notifier = Notifier()  # Before any child process starts.
    show = load_show(path)
    with only_instance(path):
        crash_state = CrashState(path)
        state = crash_state.recall(show.safety.resume_within_s)
        running = RunningShow(show, state, path)
        running.engine.remember = crash_state.keep
        if state:
            crash_state.keep(state)
        running.attach(attachment(running))
        _run(path, running, signals, crash_state, notifier)
    log.info("stopped")


def _run(path: Path, running: RunningShow, signals: OsSignals, crash_state: CrashState, notifier: Notifier) -> None:
    reloader = None
    gc.freeze()  # What is loaded by now stays, and need not be searched while an event waits.
    gc.enable()
    try:
        _announce(path, running, notifier)
        while not signals.stop:
            running.engine.step()
            notifier.feed_watchdog(running.clock())
            if signals.reload and not (reloader and reloader.is_alive()):
                signals.reload = False
                reloader = threading.Thread(target=_reload, args=(path, running, notifier), name="reload", daemon=True)
                reloader.start()
        crash_state.forget()  # Only a stop that was asked for is clean.
    finally:
        notifier.stopping()
        if reloader:
            reloader.join(5.0)
        running.close()


def _announce(path: Path, running: RunningShow, notifier: Notifier) -> None:
    show = running.show
    for note in show.warnings():
        log.warning("%s", note)
    outputs = ", ".join(f"{name} ({config.where})" for name, config in show.outputs.items())
    status = f"running {path}: {', '.join(show.parts)} to {outputs or 'no output'}"
    log.info("%s", status)
    if show.cues:
        log.info("cues fire only while armed; see `downbow status` and `downbow arm`")
    notifier.ready(status)


def _reload(path: Path, running: RunningShow, notifier: Notifier) -> None:
    notifier.reloading()
    try:
        running.change(load_show(path))
    except Exception as error:  # Whatever is wrong with the new show, the one that is running must go on.
        foreseen = isinstance(error, DownbowError | OSError)
        log.error("Not reloaded; the show goes on as it was. %s", error, exc_info=not foreseen)
        notifier.ready(f"running as before; the reload failed: {error}")
    else:
        log.info("reloaded")
        _announce(path, running, notifier)
