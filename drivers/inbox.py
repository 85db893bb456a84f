"""The one queue from the sensors' threads to the engine."""

import itertools
import threading
from collections import Counter, defaultdict, deque
from collections.abc import Hashable
from typing import Any

_Lanes = defaultdict[Hashable, deque[tuple[int, Any]]]
"""Each item has a number, which gives its place among those of all lanes."""


class Inbox:
    """First in, first out, for one reader. Each lane is bounded alone, so one flood cannot crowd out the others.

    Urgent items wait apart, so that the reader can serve them before any number of samples.
    """

    def __init__(self) -> None:
        self._lanes: _Lanes = defaultdict(deque)
        self._urgent: _Lanes = defaultdict(deque)
        self._numbers = itertools.count()
        # Not a SimpleQueue: in Python 3.11 its `get` waits for ever if the timeout runs out while it is waking.
        self._arrival = threading.Condition()
        self.dropped: Counter[Hashable] = Counter()

    def put(self, item: Any, lane: Hashable = "control", limit: int = 256, urgent: bool = False) -> bool:
        """Never waits. A full lane loses its oldest item, and the answer is then False."""
        with self._arrival:
            waiting = (self._urgent if urgent else self._lanes)[lane]
            waiting.append((next(self._numbers), item))
            if full := len(waiting) > limit:
                waiting.popleft()
                self.dropped[lane] += 1
            self._arrival.notify()
        return not full

    def get(self, timeout_s: float) -> Any | None:
        """The next item as soon as there is one, or None after the timeout or if something urgent waits."""
        with self._arrival:
            if not (self._urgent or any(self._lanes.values())):
                self._arrival.wait(max(0.0, timeout_s))
            first = min(filter(None, self._lanes.values()), key=lambda waiting: waiting[0][0], default=None)
            return first.popleft()[1] if first else None

    def take_urgent(self) -> list[Any]:
        if not self._urgent:
            return []
        with self._arrival:
            lanes, self._urgent = self._urgent, defaultdict(deque)
        return [item for _, item in sorted(itertools.chain(*lanes.values()))]

    def skip(self, lane: Hashable) -> bool:
        """Whether the item just taken from this lane has a newer one behind it. If so, it counts as dropped."""
        with self._arrival:
            self.dropped[lane] += (newer := bool(self._lanes[lane]))
        return newer
