"""The console of a running show or of the demo: what it shows of the stage, and what can be done from it."""

import json
from collections.abc import Sequence
from concurrent.futures import Future
from typing import TYPE_CHECKING

from ...streams.errors import DownbowError
from ...streams.framing import Framing, Region
from ...streams.samples import Event, Input
from ..orders import VERBS, Ask, Fire, Order, Scene, submit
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
        self.console = Console(table, self._view, self._jobs.verbs, (), stage.simulated, self._order, stage.clock)

    def see(self, item: Input, events: Sequence[Event]) -> None:
        self.console.see(item, events)
        self._jobs.see(item)

    def close(self) -> None:
        self.console.close()
        self._jobs.close()

    def _order(self, order: Order) -> Future[None]:
        """It goes the way of an order from OSC, and the engine is then asked how it went, as `downbow fire` asks."""
        outcome: Future[None] = Future()

        def reply(address: str, status: str) -> None:
            verb = "fire" if isinstance(order, Fire) else "scene" if isinstance(order, Scene) else ""
            if refusal := json.loads(status)["refused"].get(verb):
                outcome.set_exception(DownbowError(refusal))
            else:
                outcome.set_result(None)

        submit(self._stage.inbox, order)
        self._stage.inbox.put(Ask(0, reply), Desk)
        return outcome

    def _view(self) -> View:
        stage, engine = self._stage, self._stage.engine
        cameras = {name: part.camera for name, part in stage.show.parts.items()}
        recording = engine.recording
        return View(
            mode="demo" if stage.simulated else "live",
            title=stage.title,
            note=stage.note,
            lineup=engine.lineup,
            alive=engine.alive,
            conductor=engine.conductor,
            can=VERBS,
            switches=engine.switches,
            statuses=stage.sensors.statuses,
            camera_regions={x: vars(y.region or Region()) for x, y in cameras.items() if isinstance(y, Framing)},
            recording=(recording.failure or str(recording.path or "")) if recording else "",
            recording_failed=bool(recording and recording.failure),
        )
