"""A running show's end of OSCQuery: an output that has a server for as long as the show file asks for one."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from ....streams.signals import Event
from ...config.parts import LoadedParts
from ...config.show import Show
from ...cues.sheet import Sheet
from ...outputs.osc import Argument
from .addresses import address_space

if TYPE_CHECKING:
    from .server import OscQuery


class OscQueryHost:
    def __init__(self) -> None:
        self._server: OscQuery | None = None
        # Kept with no server too, so that one that a reload adds knows what is being played.
        self._values: dict[str, Sequence[Argument]] = {}

    def change(self, show: Show, loaded: LoadedParts, sheet: Sheet) -> None:
        """This can wait, so the engine's thread must not call it."""
        if self._server and self._server.config != show.oscquery:
            self.close()
        if show.oscquery:
            from .server import OscQuery  # Other shows are spared aiohttp's time and memory.

            space = address_space(loaded, sheet, with_control=show.control is not None)
            if self._server:
                self._server.change(space, show.control)
            else:
                self._server = OscQuery(show.oscquery, space, show.control, self._values)

    def send(self, events: Sequence[Event]) -> None:
        for event in events:
            self._values[event.address] = event.args
        if server := self._server:
            server.stream(events)

    def close(self) -> None:
        server, self._server = self._server, None
        if server:
            server.close()
