"""The console of a running show or of the demo: what it shows of the stage, and what can be done from it."""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

from ...streams.framing import Framing, Region
from ...streams.orders import VERBS
from ...streams.samples import Input
from ...streams.signals import Event
from ..orders import submit_and_ask
from .console import Console
from .jobs import Jobs
from .table import ConsoleTable
from .view import View

if TYPE_CHECKING:
    from ..stage import Stage


class Desk:
    def __init__(self, table: ConsoleTable, stage: "Stage") -> None:
        self.table, self._stage = table, stage
        self._jobs = Jobs(stage, lambda progress: self.console.publish("job", progress))
        order = partial(submit_and_ask, stage.inbox)
        self.console = Console(table, self._view, self._jobs.verbs, (), stage.simulated, order, stage.clock)

    def see(self, item: Input | None, events: Sequence[Event]) -> None:
        self.console.see(item, events)
        self._jobs.see(item)

    def close(self) -> None:
        self.console.close()
        self._jobs.close()

    def _view(self) -> View:
        stage, engine = self._stage, self._stage.engine
        cameras = {name: part.camera for name, part in stage.show.parts.items()}
        recording = engine.recorder.newest
        return View(
            mode="demo" if stage.simulated else "live",
            title=stage.title,
            note=stage.note,
            lineup=engine.lineup,
            rig=engine.rig,
            can=VERBS,
            statuses=stage.sensors.statuses,
            camera_regions={x: vars(y.region or Region()) for x, y in cameras.items() if isinstance(y, Framing)},
            recording=(recording.failure or str(recording.path or "")) if recording else "",
            recording_failed=bool(recording and recording.failure),
        )
