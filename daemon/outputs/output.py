"""What an output is."""

from collections.abc import Sequence
from typing import Protocol

from ...streams.signals import Event


class Output(Protocol):
    def send(self, events: Sequence[Event]) -> None:
        """Called for every input, also with no events. It must neither wait nor raise."""

    def close(self) -> None: ...
