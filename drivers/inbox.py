"""The one queue from the sensors' threads to the engine."""

import threading
from collections import Counter, defaultdict, deque
from collections.abc import Hashable
from typing import Any


class Inbox:
    """First in, first out, for one reader. Each lane is bounded alone, so one flood cannot crowd out the others.

    Urgent items wait apart, so that the reader can serve them before any number of samples.
    """

    def __init__(self) -> None:
        self._lanes: defaultdict[Hashable, deque[Any]] = defaultdict(deque)
        self._turns: deque[deque[Any]] = deque()
        self._urgent_turns: deque[deque[Any]] = deque()
        # Not a SimpleQueue: in Python 3.11 its `get` waits for ever if the timeout runs out while it is waking.
        self._arrival = threading.Condition()
        self.dropped: Counter[Hashable] = Counter()

    def put(self, item: Any, lane: Hashable = "control", limit: int = 256, urgent: bool = False) -> bool:
        """Never waits. A full lane loses its oldest item, and the answer is then False."""
        with self._arrival:
            waiting = self._lanes[lane]
            waiting.append(item)
            if len(waiting) > limit:
                waiting.popleft()
                self.dropped[lane] += 1
                return False
            (self._urgent_turns if urgent else self._turns).append(waiting)
            self._arrival.notify()
        return True

    def get(self, timeout_s: float) -> Any | None:
        """The next item as soon as there is one, or None after the timeout or if something urgent waits."""
        with self._arrival:
            if not (self._turns or self._urgent_turns):
                self._arrival.wait(max(0.0, timeout_s))
            return self._turns.popleft().popleft() if self._turns else None

    def take_urgent(self) -> list[Any]:
        if not self._urgent_turns:
            return []
        with self._arrival:
            return [self._urgent_turns.popleft().popleft() for _ in range(len(self._urgent_turns))]

    def skip(self, lane: Hashable) -> bool:
        """Whether the item just taken from this lane has a newer one behind it. If so, it counts as dropped."""
        with self._arrival:
            self.dropped[lane] += (newer := bool(self._lanes[lane]))
        return newer
