"""Whether a sensor that is delivering is also good enough to recognise from, and if not, why."""

import math
from collections import Counter, deque
from collections.abc import Iterator
from typing import get_args

import numpy as np

from ..streams.clock import period_under_loss
from ..streams.imu_faults import SHORTEST_S, imu_fault, is_moving
from ..streams.kinds import STREAMS
from ..streams.liveness import LOST_AFTER_S
from ..streams.samples import ImuSample, Sample, Sensor
from ..streams.units import doubtful_unit
from .channels import Channels
from .driver import DegradedCause, Driver

# Long enough for a few strokes. The fastest sensors send 400 samples a second.
WINDOW_S, MOST_SAMPLES = 5.0, 2000
REVIEW_EVERY_S = 1.0
# Trouble is over once this many reviews in a row could have found it and did not.
CLEAR_AFTER = 4
# Movement that only looks like a fault passes quickly, so a fault in the numbers must be found this often in a row.
CONFIRM_AFTER = 2
MOST_LOST = 0.1
# One stray packet is not a second sensor.
LEAST_SECOND_SENDER_SAMPLES = 3
RADIO_REMEDY = "Bring the receiver nearer, use a quieter radio channel, or close other programs."

# These show only while the arm moves, so a rest does not clear them.
_IN_THE_NUMBERS: set[DegradedCause] = {"dead-gyro", "dead-accel", "not-a-gyro", "units"}

Trouble = tuple[DegradedCause, str]


def fault_in_numbers(rows: np.ndarray, rate_hz: float, driver: Driver) -> Trouble | None:
    """What is wrong with a driver's (n, 6) readings, with the keys that mend it."""
    if fault := imu_fault(rows, rate_hz):
        text = fault.text[0].upper() + fault.text[1:]
        return fault.cause, f"{text} {driver.layout_remedy()}" if isinstance(driver, Channels) else text
    if isinstance(driver, Channels) and (doubt := doubtful_unit(rows)):
        return "units", f"Check `{doubt[0]}_unit`: {doubt[1]}."
    return None


class Quality:
    """Time is passed in. One thread uses it."""

    def __init__(self, sensor: Sensor, driver: Driver) -> None:
        self._sensor: Sensor = sensor
        self._driver = driver
        self._rows: deque[tuple[float, ...]] = deque(maxlen=MOST_SAMPLES)
        """Arrival, capture time and, for an IMU, the six numbers."""
        self._newest: deque[Sample] = deque(maxlen=2)  # The last block of a file may be short.
        self._reviewed_s = -math.inf
        self._reported: dict[DegradedCause, str] = {}
        self._reports: Counter[DegradedCause] = Counter()
        self._suspected: Counter[DegradedCause] = Counter()
        self._troubles: dict[DegradedCause, tuple[str, int]] = {}
        """Each one's sentence, and how many more good reviews will clear it."""
        self._worst: Trouble | None = None

    def see(self, sample: Sample) -> None:
        if self._rows and sample.arrival_s - self._rows[-1][0] > LOST_AFTER_S:
            self._rows.clear()  # A dropout is reported as such, and is not a slow rate too.
        numbers = (*sample.accel_g, *sample.gyro_dps) if isinstance(sample, ImuSample) else ()
        self._rows.append((sample.arrival_s, sample.time_s, *numbers))
        self._newest.append(sample)

    def report(self, cause: DegradedCause, text: str) -> None:
        """Trouble that only the driver can see. It lasts for as long as it is reported again."""
        self._reports[cause] += 1
        if cause != "second-sender" or self._reports[cause] >= LEAST_SECOND_SENDER_SAMPLES:
            self._reported[cause] = text

    def trouble(self, now_s: float) -> Trouble | None:
        """The worst present trouble. Call it as often as is convenient."""
        if now_s - self._reviewed_s >= REVIEW_EVERY_S:
            self._reviewed_s = now_s
            self._review(now_s)
        return self._worst

    def _review(self, now_s: float) -> None:
        while self._rows and now_s - self._rows[0][0] > WINDOW_S:
            self._rows.popleft()
        found, self._reported = self._reported, {}
        self._reports.clear()
        rows, judged = np.array(self._rows), {*get_args(DegradedCause)} - _IN_THE_NUMBERS
        if len(rows) > 1 and (span_s := rows[-1, 0] - rows[0, 0]) >= SHORTEST_S:
            rate_hz = (len(rows) - 1) / span_s
            found |= dict(self._in_the_link(rows[:, 0], rows[:, 1], rate_hz))
            if self._sensor == "imu":
                fault = fault_in_numbers(rows[:, 2:], rate_hz, self._driver)
                self._suspected = Counter({fault[0]: self._suspected[fault[0]] + 1} if fault else {})
                if fault and (self._suspected[fault[0]] >= CONFIRM_AFTER or fault[0] in self._troubles):
                    found[fault[0]] = fault[1]
                if is_moving(rows[:, 2:]):
                    judged |= _IN_THE_NUMBERS
        for cause, (text, left) in self._troubles.items():
            self._troubles[cause] = text, left - (cause in judged)
        self._troubles |= {cause: (text, CLEAR_AFTER) for cause, text in found.items()}
        self._troubles = {cause: trouble for cause, trouble in self._troubles.items() if trouble[1] > 0}
        self._worst = next(((x, self._troubles[x][0]) for x in get_args(DegradedCause) if x in self._troubles), None)

    def _in_the_link(self, arrivals_s: np.ndarray, times_s: np.ndarray, rate_hz: float) -> Iterator[Trouble]:
        kind = STREAMS[self._sensor]
        if kind.must_be_even:
            # One sample after a gap may be stamped early until the clock sees that no others follow it.
            late = (arrivals_s - times_s > kind.late_s) & (np.diff(arrivals_s, append=np.inf) < 0.5 / rate_hz)
            waits_s = np.diff(arrivals_s)
            # A single radio freeze is over before anybody could act on it.
            if len(stalls_s := waits_s[late[1:] & (waits_s > kind.late_s)]) > 1:
                text = f"Its samples come in bursts, up to {1000 * stalls_s.max():.0f} ms apart, which is too uneven"
                yield "bursts", f"{text}: bow changes are lost, because they would be late. {RADIO_REMEDY}"
        if self._sensor == "imu" and (period_s := period_under_loss(arrivals_s)):
            steps_s = np.sort(np.diff(arrivals_s))[:-1]  # As above, one freeze does not count.
            if (lost := 1 - period_s / steps_s.mean()) > MOST_LOST:
                yield "loss", f"About {lost:.0%} of its samples are lost on the way. {RADIO_REMEDY}"
        if rate_hz < (slow_hz := kind.slow_hz_for(self._newest)):
            text = f"Only {rate_hz:.0f} samples a second arrive, and under {slow_hz:.0f} is too slow."
            yield "slow", f"{text} {self._driver.slow_remedy}"
