"""One thread for each sensor: it opens the driver, passes its samples on, reports trouble, and tries again."""

import logging
import math
import threading
from collections import deque
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal, NamedTuple

from ..streams.kinds import STREAMS
from ..streams.liveness import LOST_AFTER_S, Liveness
from ..streams.samples import Sample, Sensor
from .child import IsolatedDriver
from .driver import Battery, Degraded, Driver, DriverReading, Measurement, Notice, Rejected, explain
from .inbox import Inbox
from .intake import Intake
from .microphone import MicrophoneDriver
from .quality import Quality
from .shared_microphone import SharedMicrophone
from .throttle import Allowance, ThrottledLog

log = logging.getLogger(__name__)

FIRST_RETRY_S = 0.25
# Looking for a device that is not there is cheap, and it should be found soon. A restart after a fault is neither.
LAST_LOOK_S = 1.0
LAST_RESTART_S = 4.0
# A run this long shows that the fault has cleared.
RECOVERED_AFTER_S = 3.0
REVIEW_EVERY_S = 3.0
REMIND_AFTER_S = 60.0
LOW_BATTERY_PERCENT = 20

SensorState = Literal["starting", "alive", "degraded", "silent", "frozen", "failed"]
# A degraded sensor's samples flow and are used, but recognition suffers.
DELIVERING: tuple[SensorState, ...] = ("alive", "degraded")


class Condition(NamedTuple):
    """`cause` is a `Cause` while degraded, the state's own name for a lost sensor, and otherwise empty."""

    state: SensorState
    cause: str = ""
    detail: str = ""


@dataclass(frozen=True)
class Status:
    """`detail` gives the cause and remedy of any trouble. `jitter_ms` is the 95th percentile of uneven arrival."""

    state: SensorState
    detail: str
    samples: int
    rejected: int
    dropped: int
    restarts: int
    rate_hz: float
    jitter_ms: float
    battery_percent: int | None
    cause: str = ""

    @property
    def delivering(self) -> bool:
        return self.state in DELIVERING


def _stand_in_for(driver: Driver) -> IsolatedDriver | SharedMicrophone | None:
    if isinstance(driver, MicrophoneDriver):
        return SharedMicrophone(driver)
    return IsolatedDriver(driver) if driver.isolated else None


class Supervisor:
    def __init__(self, part: str, sensor: Sensor, driver: Driver, clock: Callable[[], float], inbox: Inbox) -> None:
        self.part, self.driver = part, driver
        self.sensor: Sensor = sensor
        self._clock, self._inbox = clock, inbox
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._run, name=f"{part} {sensor}", daemon=True)
        self._child = _stand_in_for(driver)
        self._log = ThrottledLog(log)
        self._reminders = ThrottledLog(log, every_s=REMIND_AFTER_S)
        # Each loss and return is logged, unless a loose cable makes too many.
        self._log_lines = Allowance(per_s=0.1, burst=10)
        self._logged, self._logged_s = ("", ""), -math.inf
        self.condition = Condition("starting")
        """Replaced whole, so any thread may read it at no cost."""
        self._quality = Quality(sensor, driver)
        self._rejection = ""
        self._liveness = Liveness()
        self._arrivals_s: deque[float] = deque(maxlen=256)
        self._opened_s = self._rejected_s = -math.inf
        self._first_s = math.inf
        self._samples = self._rejected = self._restarts = 0
        self._battery_percent: int | None = None

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        self._stopping.set()

    def join(self, timeout_s: float = 2.0) -> None:
        if self._thread.is_alive():
            self._thread.join(timeout_s)

    def status(self) -> Status:
        state, cause, detail = self.condition
        if state == "starting":
            detail = self._why_silent(self._clock())
        dropped = self._inbox.dropped[self.part, self.sensor]
        counts = self._samples, self._rejected, dropped, self._restarts
        return Status(state, detail, *counts, *self._rate_and_jitter(), self._battery_percent, cause)

    def _run(self) -> None:
        wait_s = spent_s = 0.0
        while not self._stopping.wait(max(wait_s - spent_s, min(wait_s, FIRST_RETRY_S))):
            try:
                self._attempt()
            except Exception as error:
                # Whatever a device's library raises, the other sensors must go on.
                if not self._stopping.is_set():
                    self._report("failed", explain(error))
            if self._liveness.changed_s - self._first_s >= RECOVERED_AFTER_S:
                wait_s = 0.0
            cheap = self._first_s == math.inf and (self._child is None or self._child.running)
            wait_s = min(max(2 * wait_s, FIRST_RETRY_S), LAST_LOOK_S if cheap else LAST_RESTART_S)
            # Time spent searching counts as waiting, whereas a device that has failed needs the whole rest.
            spent_s = self._clock() - self._opened_s if cheap else 0.0
            if not self._stopping.is_set():
                self._restarts += 1
        if self._child:
            self._child.close()

    def _attempt(self) -> None:
        """Run the driver until it is stopped, fails, or has been quiet for too long."""
        intake, patience = Intake(self.part, self.driver), self.driver.patience
        self._opened_s, self._first_s = self._clock(), math.inf
        with closing((self._child or self.driver).readings(self.sensor)) as readings:
            for reading in readings:
                now_s = self._clock()
                if reading is not None:
                    self._take(reading, intake, now_s)
                if self._stopping.is_set():
                    return
                self._watch(intake, now_s)
                if now_s > patience.deadline_s(self._opened_s, self._first_s, self._liveness.changed_s):
                    self._warn(self._log, "restart", "restarting its driver")
                    return

    def _take(self, reading: DriverReading, intake: Intake, now_s: float) -> None:
        match intake.admit(reading, now_s) if isinstance(reading, Measurement) else reading:
            case Rejected(kind, reason):
                self._rejected += 1
                # Stray packets say less about a silent sensor than its own faulty ones do.
                if kind != "malformed" or now_s - self._rejected_s > REVIEW_EVERY_S:
                    self._rejection, self._rejected_s = reason, now_s
                if kind == "second" and self.condition.state in DELIVERING:
                    self._quality.report("second-sender", f"{reason[0].upper()}{reason[1:]}.")
                else:
                    self._warn(self._log, kind, reason)
            case Degraded(cause, detail):
                self._quality.report(cause, detail)
            case Battery(percent):
                self._battery_percent = percent
                if percent <= LOW_BATTERY_PERCENT:
                    self._warn(self._reminders, "battery", f"its battery is at {percent}%; charge it")
            case Notice(text, warning=True):
                self._warn(self._reminders, text, text)
            case Notice(text):
                self._reminders.info(text, "%s %s: %s", self.part, self.sensor, text)
            case sample:
                self._deliver(sample)

    def _deliver(self, sample: Sample) -> None:
        if not self._inbox.put(sample, (self.part, self.sensor), STREAMS[self.sensor].queue_limit):
            self._warn(self._log, "full", "recognition is behind, so samples are being dropped; close other programs")
        self._samples += 1
        self._first_s = min(self._first_s, sample.arrival_s)
        if self._arrivals_s and sample.arrival_s - self._arrivals_s[-1] > LOST_AFTER_S:
            self._arrivals_s.clear()
        self._arrivals_s.append(sample.arrival_s)
        self._liveness.see(sample)
        self._quality.see(sample)

    def _watch(self, intake: Intake, now_s: float) -> None:
        if self._liveness.alive(now_s) and self._first_s < math.inf:
            if trouble := self._quality.trouble(now_s):
                self._report("degraded", trouble[1], trouble[0])
            else:
                self._report_well()
            if (speed := intake.device_clock.speed) != 1:
                text = f"its clock runs at {speed:.0%} of real time, and is being corrected"
                self._warn(self._reminders, "clock", text)
        elif self._arrivals_s and now_s - self._arrivals_s[-1] < LOST_AFTER_S / 2 and self._first_s < math.inf:
            self._report("frozen", "It sends the same reading over and over. Switch it off and on.")
        elif self.condition.state in DELIVERING or now_s - self._opened_s > self._usual_start_s():
            self._report("silent", self._why_silent(now_s))

    def _usual_start_s(self) -> float:
        grace_s = self.driver.patience.grace_s
        return grace_s if grace_s < math.inf else REVIEW_EVERY_S

    def _why_silent(self, now_s: float) -> str:
        if now_s - self._rejected_s <= REVIEW_EVERY_S:
            return f"No usable samples: {self._rejection}."
        return f"No samples. {self.driver.silence_remedy()}"

    def _report_well(self) -> None:
        if self.condition.state != "alive":
            self.condition = Condition("alive")
            if (was := self._logged[0]) != "alive":
                self._logged = "alive", ""
                log.info(
                    "%s %s: %s", self.part, self.sensor, "no longer degraded" if was == "degraded" else "receiving"
                )

    def _report(self, state: SensorState, detail: str, cause: str = "") -> None:
        self.condition = Condition(state, cause or state, detail)
        now_s, gist = self._clock(), (state, cause or detail[:20])
        if (gist != self._logged or now_s - self._logged_s > REMIND_AFTER_S) and self._log_lines.take(now_s):
            self._logged, self._logged_s = gist, now_s
            log.warning("%s %s: %s%s", self.part, self.sensor, f"degraded ({cause}). " if cause else "", detail)

    def _warn(self, throttle: ThrottledLog, key: str, text: str) -> None:
        throttle.warning(key, "%s %s: %s", self.part, self.sensor, text)

    def _rate_and_jitter(self) -> tuple[float, float]:
        arrivals_s = self._arrivals_s.copy()
        if len(arrivals_s) < 2 or arrivals_s[0] == arrivals_s[-1] or self._clock() - arrivals_s[-1] > LOST_AFTER_S:
            return 0.0, 0.0
        period_s = (arrivals_s[-1] - arrivals_s[0]) / (len(arrivals_s) - 1)
        uneven_s = sorted(abs(later - earlier - period_s) for earlier, later in pairwise(arrivals_s))
        return 1 / period_s, 1000 * uneven_s[int(0.95 * len(uneven_s))]
