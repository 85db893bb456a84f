"""The console of a running show or of the demo: what it shows of the running, and what can be done from it."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from ..daemon.config.show import Show
from ..daemon.control.requests import submit_and_ask
from ..daemon.runtime.running_show import RunningShow
from ..streams.framing import Framing, Region
from ..streams.orders import VERBS
from ..streams.samples import Input
from ..streams.signals import Event
from .console import Console
from .jobs import Jobs
from .view import View


class LiveConsole:
    """Serves the console for as long as the running show has a `[console]` table."""

    def __init__(self, running: RunningShow) -> None:
        self.console: Console | None = None
        self._running, self._jobs = running, Jobs(running, self._publish_job)
        running.engine.rig.tap = self._see

    def change(self, show: Show) -> None:
        if self.console and self.console.table != show.console:
            self.close()
        if show.console and not self.console:
            running, order = self._running, partial(submit_and_ask, self._running.inbox)
            self.console = Console(
                show.console, self._view, self._jobs.verbs, (), running.simulated, order, running.clock
            )

    def close(self) -> None:
        console, self.console = self.console, None
        if console:
            console.close()
            self._jobs.close()

    def _see(self, item: Input | None, events: Sequence[Event]) -> None:
        if console := self.console:
            console.see(item, events)
            self._jobs.see(item)

    def _publish_job(self, progress: dict[str, Any]) -> None:
        if console := self.console:
            console.publish("job", progress)

    def _view(self) -> View:
        running, engine = self._running, self._running.engine
        cameras = {name: part.camera for name, part in running.show.parts.items()}
        recording = engine.recorder.newest
        return View(
            mode="demo" if running.simulated else "live",
            title=running.title,
            note=running.note,
            loaded=engine.loaded,
            rig=engine.rig,
            can=VERBS,
            statuses=running.sensors.statuses,
            camera_regions={x: vars(y.region or Region()) for x, y in cameras.items() if isinstance(y, Framing)},
            recording=(recording.failure or str(recording.path or "")) if recording else "",
            recording_failed=bool(recording and recording.failure),
        )
