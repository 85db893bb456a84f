"""The running sensors of a show."""

from collections.abc import Iterable

from ...drivers.driver import Driver
from ...drivers.inbox import Inbox
from ...drivers.supervisor import Condition, Status, Supervisor
from ...streams.samples import Sensor
from .clock import Clock


class Sensors:
    def __init__(self, clock: Clock, inbox: Inbox) -> None:
        self._clock, self._inbox = clock, inbox
        self._running: list[Supervisor] = []

    def change(self, wanted: Iterable[tuple[str, Sensor, Driver]]) -> None:
        """Run exactly these. One that is running already is not disturbed."""
        new, kept, leaving = list(wanted), [], []
        for supervisor in self._running:
            if (key := (supervisor.part, supervisor.sensor, supervisor.driver)) in new:
                new.remove(key)
                kept.append(supervisor)
            else:
                supervisor.stop()
                leaving.append(supervisor)
        for supervisor in leaving:  # A newcomer may need its port or its device.
            supervisor.join()
        started = [Supervisor(*key, self._clock, self._inbox) for key in new]
        self._running = kept + started
        for supervisor in started:
            supervisor.start()

    def statuses(self) -> dict[tuple[str, Sensor], Status]:
        return {(supervisor.part, supervisor.sensor): supervisor.status() for supervisor in self._running}

    def conditions(self) -> dict[tuple[str, Sensor], Condition]:
        """Each sensor's (state, cause, detail). It takes no lock and computes nothing, so the engine may call it."""
        return {(supervisor.part, supervisor.sensor): supervisor.condition for supervisor in self._running}

    def alive(self) -> list[tuple[str, Sensor]]:
        """Those that are delivering, whether degraded or not."""
        return [key for key, status in self.statuses().items() if status.delivering]

    def settled(self) -> bool:
        """Whether every sensor has either begun to deliver, or had its time to."""
        return all(status.state != "starting" for status in self.statuses().values())

    def troubles(self) -> str:
        silent = {key: status for key, status in self.statuses().items() if not status.delivering}
        return " ".join(f"{part} {sensor}: {status.detail}" for (part, sensor), status in silent.items())

    def close(self) -> None:
        self.change([])
