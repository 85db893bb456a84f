"""The one queue from the sensors' threads to the engine."""

import threading
from collections import Counter, defaultdict, deque
from collections.abc import Hashable
from typing import Any


class Inbox:
    """First in, first out, for one reader. Each lane is bounded alone, so one flood cannot crowd out the others."""

    def __init__(self) -> None:
        self._lanes: defaultdict[Hashable, deque[Any]] = defaultdict(deque)
        self._turns: deque[deque[Any]] = deque()
        # Not a SimpleQueue: in Python 3.11 its `get` waits for ever if the timeout runs out while it is waking.
        self._arrival = threading.Condition()
        self.dropped: Counter[Hashable] = Counter()

    def put(self, item: Any, lane: Hashable = "control", limit: int = 256) -> bool:
        """Never waits. A full lane loses its oldest item, and the answer is then False."""
        with self._arrival:
            waiting = self._lanes[lane]
            waiting.append(item)
            if len(waiting) > limit:
                waiting.popleft()
                self.dropped[lane] += 1
                return False
            self._turns.append(waiting)
            self._arrival.notify()
        return True

    def get(self, timeout_s: float) -> Any | None:
        """The next item as soon as there is one, or None after the timeout."""
        with self._arrival:
            if not self._turns:
                self._arrival.wait(max(0.0, timeout_s))
            return self._turns.popleft().popleft() if self._turns else None
