"""The cue log: why each cue fired or was withheld."""

from collections import OrderedDict
from collections.abc import Callable
from dataclasses import dataclass, replace

LENGTH = 1000


@dataclass(frozen=True, slots=True)
class Entry:
    time_s: float
    cue: str
    fired: bool
    why: str
    times: int = 1

    def __str__(self) -> str:
        times = f" ({self.times} times)" if self.times > 1 else ""
        return f"{self.time_s:8.2f} s  cue {self.cue}  {'fired' if self.fired else 'withheld'}: {self.why}{times}"


class CueLog:
    """A cue that is withheld for the same reason again and again has one entry, so that it crowds nothing out."""

    def __init__(self, listener: Callable[[Entry], None] | None = None) -> None:
        self._entries: OrderedDict[int, Entry] = OrderedDict()
        self._newest: dict[str, int] = {}
        self.count, self._listener = 0, listener

    def add(self, entry: Entry) -> None:
        before = self._entries.get(number := self._newest.get(entry.cue, -1))
        if before and not before.fired and before.why == entry.why:
            entry = replace(entry, times=self._entries.pop(number).times + 1)
        elif self._listener:
            self._listener(entry)
        self._newest[entry.cue] = self.count + 1
        self._entries[self.count + 1] = entry
        self.count += 1
        if len(self._entries) > LENGTH:
            self._entries.popitem(last=False)

    def last(self, count: int = LENGTH) -> list[Entry]:
        """The copy is one step of the interpreter, so another thread may ask."""
        return list(self._entries.values())[-count:] if count else []
