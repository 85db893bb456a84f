"""Handing an operator's orders and questions to whoever runs the rig."""

import json
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass

from ...drivers.inbox import Inbox
from ...streams.errors import DownbowError
from ...streams.orders import Order

# Each verb has its own lane in the inbox, which keeps the newest, so no flood of one can hide another.
_LANE_LIMIT = 16


@dataclass(frozen=True, slots=True)
class Ask:
    """A request for the state and the end of the cue log. `reply` is called with each message's address and text."""

    lines: int
    reply: Callable[[str, str], None]


def submit(inbox: Inbox, request: Order | Ask) -> None:
    lane = request.verb if isinstance(request, Order) else "status"
    inbox.put(request, lane, 256 if lane == "mark" else _LANE_LIMIT, urgent=True)


def submit_and_ask(inbox: Inbox, order: Order) -> Future[None]:
    """The outcome is a `DownbowError` if the order is refused."""
    outcome: Future[None] = Future()

    def reply(address: str, status: str) -> None:
        if refusal := json.loads(status)["refused"].get(order.verb):
            outcome.set_exception(DownbowError(refusal))
        else:
            outcome.set_result(None)

    submit(inbox, order)
    inbox.put(Ask(0, reply), "outcome", urgent=True)
    return outcome
