"""A camera read without pause, of which only the newest frame is kept: a slow reader loses frames and never lags."""

import threading
import time
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..streams.errors import DownbowError
from .inbox import Inbox

# In dim light a camera may send each picture two or three times.
FROZEN_AFTER_S = 1.0
# In a blackout a camera can clamp its noise to video black, 16, and so repeat itself while in good health.
BLACK = 24
# No working camera is read faster than this.
MAX_RATE_HZ = 250


@dataclass(frozen=True)
class Frame:
    bgr: NDArray[np.uint8]
    captured_s: float
    """By `time.perf_counter`."""


class Feed:
    def __init__(self, capture: Any, cv2: Any) -> None:
        self._capture, self._cv2 = capture, cv2
        self._waiting, self._closing = Inbox(), threading.Event()
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    def newest(self, timeout_s: float) -> Frame | None:
        """Each frame once at most. Whatever ended the feed is raised here."""
        item = self._waiting.get(timeout_s)
        if isinstance(item, Exception):
            raise item
        return item

    def close(self) -> None:
        self._closing.set()
        self._thread.join()

    def _run(self) -> None:
        try:
            self._read()
        except Exception as error:
            self._waiting.put(error, limit=1)
        finally:
            self._capture.release()

    def _read(self) -> None:
        before, changed_s, repeats = None, 0.0, 0
        stamped = self._capture.getBackendName() == "V4L2"
        while not self._closing.is_set():
            grabbed, now_s = self._capture.grab(), time.perf_counter()
            age_s = self._age_s() if grabbed and stamped else 0.0
            retrieved, bgr = self._capture.retrieve() if grabbed else (False, None)
            if not retrieved or bgr is None:
                raise DownbowError("The camera has stopped sending. Check its cable or network, and its power.")
            # An unplugged camera's read may go on succeeding, with the last picture or a black one.
            if before is None or not np.array_equal(bgr, before):
                before, changed_s, repeats = bgr, now_s, 0
            else:
                repeats += 1
                if repeats > MAX_RATE_HZ * max(now_s - changed_s, FROZEN_AFTER_S):
                    raise _frozen()
                if bgr.max() > BLACK:
                    if now_s - changed_s > FROZEN_AFTER_S:
                        raise _frozen()
                    continue
            self._waiting.put(Frame(bgr, now_s - age_s), limit=1)

    def _age_s(self) -> float:
        """V4L2 stamps a frame on the monotonic clock as it is captured, though some drivers leave that at zero."""
        age_s = time.monotonic() - self._capture.get(self._cv2.CAP_PROP_POS_MSEC) / 1000
        return age_s if 0 < age_s < 5 else 0.0


def _frozen() -> DownbowError:
    return DownbowError("The camera sends the same picture over and over. Unplug it and plug it in again.")
