"""The show's control port and pedal during a replay to its rig, so that panic works as it does on the night."""

import logging
import threading
from concurrent.futures import Future, wait
from functools import partial

from ...drivers.inbox import Inbox
from ...drivers.throttle import ThrottledLog
from ...streams.errors import DownbowError
from ..clock import start_clock
from ..control import ControlPort, answer, names_in
from ..orders import Ask, Order, verb_of
from ..pedal import Pedal
from ..show import Show
from .transport import Calls, Transport

log = logging.getLogger(__name__)
_POLL_S = 0.1


class Controls:
    """Orders go to the transport one at a time, so that a flood of them stays in the inbox, which is bounded."""

    def __init__(self, show: Show, calls: Calls) -> None:
        self._calls, self._inbox, self._closed = calls, Inbox(), threading.Event()
        self._refused: dict[str, str] = {}
        self._log = ThrottledLog(log, every_s=1.0)
        self._port = show.control and ControlPort(show.control, start_clock(), self._inbox, partial(names_in, show))
        self._pedal = show.pedal and Pedal(show.pedal, self._inbox)
        threading.Thread(target=self._pass_on, name="controls", daemon=True).start()

    def close(self) -> None:
        self._closed.set()
        for each in (self._port, self._pedal):
            if each:
                each.close()

    def _pass_on(self) -> None:
        while not self._closed.is_set():
            if order := self._inbox.get(_POLL_S):
                self._calls.put((partial(self._obey, order), obeyed := Future[None]()))
                while not (wait([obeyed], _POLL_S).done or self._closed.is_set()):
                    pass

    def _obey(self, order: Order | Ask, transport: Transport) -> None:
        audience = transport.audience
        if isinstance(order, Ask):
            state = {**audience.switches, "record": False, "replay": True}
            answer(order, state, audience.cues and audience.cues.conductor, self._refused)
            return
        self._refused.pop(verb := verb_of(order), None)
        try:
            audience.obey(order)
        except DownbowError as error:
            self._refused[verb] = str(error)
            self._log.warning(verb, "%s", error)
