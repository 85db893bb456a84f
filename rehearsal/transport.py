"""Plays one session, with pause, seek, loop and speed. The terminal and the timeline both work this."""

import math
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from dataclasses import dataclass, replace
from typing import Any, TypeVar

from ..daemon.runtime.clock import TICK_S
from ..drivers.inbox import Inbox
from ..streams.errors import DownbowError
from .marking import Marking
from .playhead import Playhead
from .readings import Moment, Reading
from .replay_outputs import ReplayOutputs

SHORTEST_LOOP_S = 0.25

Result = TypeVar("Result")


@dataclass(frozen=True)
class Excerpt:
    start_s: float = 0.0
    end_s: float = math.inf
    times: float = 1
    """Infinity loops until it is told otherwise."""


class Transport:
    """Other threads may read its fields, and have its methods run through `call`."""

    def __init__(
        self,
        marking: Marking,
        reading: Reading,
        outputs: ReplayOutputs,
        inbox: Inbox,
        passage: Excerpt,
        speed: float,
        clock: Callable[[], float] = time.perf_counter,
    ) -> None:
        self.session, self.reading, self.passage, self.outputs = marking.session, reading, passage, outputs
        self.playhead, self.paused, self.done = Playhead(speed=speed), False, False
        self.stays = False
        """It pauses at the end, instead of being done."""
        self.lead_s = 0.0
        """It starts this much later, so that the sound can start with it."""
        self._marking, self._clock, self._duration_s = marking, clock, marking.session.duration_s
        self.inbox = inbox
        """Has orders and calls. It outlasts each session's transport, so that no panic is lost between two of them."""
        self._moments: Iterator[Moment] | None = None
        self._next: Moment | None = None
        self._warming = False
        self.seek(passage.start_s)

    @property
    def place_s(self) -> float:
        return self.playhead.place_s(self._clock())

    @property
    def looping(self) -> bool:
        return self.passage.times > 1

    def call(self, action: Callable[["Transport"], Result]) -> Future[Result]:
        self.inbox.put((action, outcome := Future[Result]()), Transport, urgent=True)
        return outcome

    def seek(self, place_s: float) -> None:
        """The work is left to the next step, so that of many quick seeks only the last costs anything."""
        place_s = max(0.0, min(place_s, self._duration_s))
        self.playhead, self._moments, self._next = Playhead(place_s, None, self.playhead.speed), None, None
        self._set_stop()

    def pause(self, on: bool) -> None:
        self.paused = on
        if on and self.playhead.running:
            self.playhead = self.playhead.paused(self._clock(), self._next_s())
            self.outputs.pause()
        elif not on and self.place_s >= self.playhead.stop_s:
            self.seek(self.passage.start_s)

    def set_speed(self, speed: float) -> None:
        self.playhead = self.playhead.at_speed(speed, self._clock(), self._next_s())

    def loop(self, start_s: float, end_s: float) -> None:
        start_s, end_s = max(start_s, 0.0), min(end_s, self._duration_s)
        if end_s - start_s < SHORTEST_LOOP_S:
            raise DownbowError(f"A loop lasts at least {SHORTEST_LOOP_S:g} s. Put its end later than its start.")
        self.passage = Excerpt(start_s, end_s, math.inf)
        if not start_s <= self.place_s < end_s:
            self.seek(start_s)
        self._set_stop()

    def end_loop(self) -> None:
        self.passage = Excerpt()
        self._set_stop()

    def play_from(self, reading: Reading) -> None:
        self.reading = reading
        self.seek(self.place_s)

    def leave(self) -> None:
        self.outputs.pause()
        self.done = True

    def run(self) -> None:
        """If it is interrupted, it leaves every part at rest."""
        try:
            while not self.done:
                if (wait_s := self.step()) > 0:
                    self.inbox.get(min(wait_s, TICK_S))
        except BaseException:
            self.outputs.pause()
            raise

    def step(self) -> float:
        """Do what is due. Returns the real time until more is."""
        for request in self.inbox.take_urgent():
            if isinstance(request, tuple):
                self._run_call(*request)
            else:
                self.outputs.rig.serve(request, self.outputs.obey)
        if self.done:
            return 0.0
        if self._moments is None:
            self.outputs.cut(self.playhead.at_s)
            self._moments, self._warming = self.reading.moments(self.session, self.playhead.at_s), True
        if self._warming:
            self._warm(next(self._moments, None))
            return 0.0
        if not (self.paused or self.playhead.running):
            self.outputs.go_on()
            self.playhead = self.playhead.started(self._clock() + self.lead_s)
        moment, stop_s, now_s = self._next, self.playhead.stop_s, self._clock()
        if moment and moment.time_s >= stop_s and stop_s < self._duration_s:
            moment = None
        if (wait_s := self.playhead.wait_s(moment.time_s if moment else stop_s, now_s)) > 0:
            self.outputs.idle(self.playhead.place_s(now_s))
            return wait_s
        if moment:
            self.outputs.play(moment)
            self.playhead = self.playhead.having_played(moment.time_s, now_s)
            self._next = next(self._moments, None)
        else:
            self._reach_stop()
        return 0.0

    def _run_call(self, action: Callable[["Transport"], Any], outcome: Future[Any]) -> None:
        try:
            outcome.set_result(action(self))
        except DownbowError as error:
            outcome.set_exception(error)

    def _warm(self, moment: Moment | None) -> None:
        """One moment to a step, so that a panic or another seek does not wait for the rest."""
        if moment and self.playhead.at_s and moment.time_s < self.playhead.at_s:
            self.outputs.warm(moment)
        else:
            self._next, self._warming = moment, False
            self.outputs.arrive(self._marking.markers)

    def _reach_stop(self) -> None:
        if self.looping:
            self.passage = replace(self.passage, times=self.passage.times - 1)
            self.seek(self.passage.start_s)
        elif self.stays:
            self.pause(True)
            self.playhead = replace(self.playhead, at_s=self.playhead.stop_s)
        elif self._next or self.passage.start_s:
            self.leave()
        else:  # A whole session sends just what its events file holds.
            self.done = True

    def _next_s(self) -> float:
        return self._next.time_s if self._next else math.inf

    def _set_stop(self) -> None:
        """From beyond the passage, it plays on to the session's end."""
        end_s = min(self.passage.end_s, self._duration_s)
        self.playhead = replace(self.playhead, stop_s=end_s if self.place_s < end_s else self._duration_s)
