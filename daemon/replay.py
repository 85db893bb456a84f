"""Recognising a session again, from a fresh core."""

import logging
import time
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path

from ..recognition.calibration import parse_calibration
from ..recognition.model import Model, load_model
from ..streams.errors import DownbowError
from ..streams.samples import Control, Event, Instrument, instrument_of
from ..streams.session import Session
from ..streams.session_codec import time_of
from .cues.rehearsal import Alive, ReplayedCues
from .cues.sheet import Sheet, make_sheet
from .health import Health, sensor_addresses
from .lineup import Lineup, make_core, make_seat
from .outputs.output import Output
from .show import Show, load_show

log = logging.getLogger(__name__)
# Further behind than this, the replay slips instead of catching up in a burst.
_SLIP_S = 0.1

Moments = Iterator[tuple[float, list[Event]]]


class ModelChoice:
    """For each part: the model given for its instrument, or else the show's, or else the starter."""

    def __init__(self, folders: Sequence[Path], show: Path | None) -> None:
        self._load, self._show, self._parts = cache(load_model), show, None
        self.given: dict[Instrument, tuple[Model, Path]] = {}
        for folder in folders:
            model = load_model(folder)
            if (other := self.given.setdefault(model.card.instrument, (model, folder))[1]) != folder:
                raise DownbowError(f"{other} and {folder} are both {model.card.instrument} models. Give one of them.")
        if show:
            self._parts = load_show(show).parts

    def for_part(self, part: str, instrument: Instrument) -> tuple[Model, Path | None]:
        if self._parts is not None and part not in self._parts:
            raise DownbowError(
                f"{self._show} has no part {part!r}, which a session plays. Add it, or leave out --show."
            )
        folder = self._parts[part].model if self._parts else None
        return self.given.get(instrument) or (self._load(folder, instrument), folder)

    def sheet_for(self, show: Show) -> Sheet:
        return make_sheet(
            show, {name: self.for_part(name, part.instrument)[0].card for name, part in show.parts.items()}
        )


def lineup_for(session: Session, models: ModelChoice) -> Lineup:
    """The session's own parts and calibrations."""
    lineup = {}
    for name, info in session.header.parts.items():
        if sensors := session.sensors(name):
            model, folder = models.for_part(name, instrument_of(sensors))
            model.require(sensors, str(session.path))
            if info.model_digest not in (None, model.digest):
                was = f"{info.model} as it was then" if info.model else "a starter model"
                log.warning(
                    "%s: %s was recorded with another model (%s), so events may differ.", session.path, name, was
                )
            calibration = parse_calibration(info.calibration, str(session.path))
            lineup[name] = make_seat(model, calibration, sensors, info.performer, folder)
    if not lineup:
        raise DownbowError(f"{session.path} holds no samples. Run `downbow check` on the show, then record again.")
    if models.given.keys().isdisjoint(seat.info.instrument for seat in lineup.values()):
        for model, _ in models.given.values():  # It was asked for, so the starter must not quietly stand in.
            model.require(next(iter(lineup.values())).sensors, str(session.path))
    return lineup


def recognise(session: Session, lineup: Lineup, with_health: bool, cues: ReplayedCues | None = None) -> Moments:
    core, health, sensors = make_core(lineup), Health(), sensor_addresses(lineup)
    for item in session.inputs():
        now_s, events = time_of(item), core.push(item)
        if cues:
            cues.watch(item, events, core.alive())
        if with_health:
            alive = core.alive()
            events = events + health.events(now_s, {address: alive[key] for key, address in sensors.items()})
        yield now_s, events


def as_sent(session: Session, cues: ReplayedCues | None = None) -> Moments:
    if not session.has_events:
        raise DownbowError(f"{session.path} holds no sent events; only a recording does. Leave out --as-sent.")
    alive: Alive = {(part, sensor): True for part in session.header.parts for sensor in session.sensors(part)}

    def moments() -> Moments:
        for entry in session.entries(["events", "controls"]):
            if isinstance(entry, Event | Control):
                events = [entry] if isinstance(entry, Event) else []
                if cues:
                    cues.watch(entry, events, alive)
                yield entry.time_s, events

    return moments()


def play(moments: Moments, outputs: Sequence[Output], speed: float | None) -> None:
    """A speed of None is as fast as it goes. If it is interrupted, it leaves every part at rest."""
    origin_s, lit, now_s = time.perf_counter(), dict[str, bool](), 0.0
    try:
        for now_s, events in moments:
            if speed:
                early_s = origin_s + now_s / speed - time.perf_counter()
                if early_s < -_SLIP_S:
                    origin_s -= early_s
                time.sleep(max(early_s, 0.0))
            for event in events:
                if "/is/" in event.address:
                    lit[event.address] = bool(event.args[0])
            for output in outputs:
                output.send(events)
    except BaseException:
        for facet, _, name in (address.rpartition("/is/") for address, on in lit.items() if on):
            named = "/articulation" * (facet.count("/") == 1)  # A violin's one facet has no level of its own.
            rest = [(f"/is/{name}", (0,)), ("/is/rest", (1,)), (named, ("rest", 1.0))] * (name != "rest")
            for output in outputs:
                output.send([Event(now_s, facet + address, args) for address, args in rest])
        raise
