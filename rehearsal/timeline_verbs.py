"""What the timeline asks for. Each verb checks its own arguments, since they come from a browser."""

from collections.abc import Callable, Iterable
from concurrent.futures import Future
from typing import Annotated, Any

from pydantic import Field, validate_call

from ..recognition.instruments import INSTRUMENTS, Instrument
from ..streams.errors import DownbowError
from ..streams.session.codec import Marker
from ..streams.signals import Facet
from ..streams.takes import Label
from .lanes import BOW
from .lesson import Lessons
from .places import parse_place
from .readings import Rerecognised
from .rehearsal import Rehearsal
from .transport import Transport

Seconds = Annotated[float, Field(allow_inf_nan=False, ge=-1e6, le=1e6)]
Words = Annotated[str, Field(max_length=200)]
# Bow changes are drawn once there is room to tell them apart.
_STROKES_WITHIN_S = 180.0
_VERBS = "pause seek go step speed loop choose mute next mark unmark label accept undo teach lanes"


def known_names(rehearsal: Rehearsal, part: str) -> list[str]:
    """The classes of the models, then the names in the labels."""
    players = (x.loaded[part] for x in rehearsal.readings.values() if isinstance(x, Rerecognised) and part in x.loaded)
    classes = [name for player in players for name in player.part.model.card.all_classes]
    return list(dict.fromkeys([*classes, *(label.name for label in rehearsal.marking.labels.get(part, ()))]))


def _instrument(rehearsal: Rehearsal, part: str) -> Instrument:
    if part not in rehearsal.session.header.parts:
        raise DownbowError(f"The session has no part {part[:64]!r}.")
    return INSTRUMENTS[rehearsal.session.header.parts[part].instrument]


class TimelineVerbs:
    def __init__(self, rehearsal: Callable[[], Rehearsal], lessons: Lessons) -> None:
        self._current, self._lessons = rehearsal, lessons
        checked = {verb: validate_call(getattr(self, verb)) for verb in _VERBS.split()}
        self.by_name = {f"timeline/{verb}": lambda args, call=call: call(**args) for verb, call in checked.items()}

    def pause(self, on: bool) -> Future[None]:
        return self._call(lambda transport: transport.pause(on))

    def seek(self, place_s: Seconds) -> Future[None]:
        return self._call(lambda transport: transport.seek(place_s))

    def go(self, place: Words) -> Future[None]:
        return self.seek(parse_place(place, self._current().marking.markers, self._current().session.duration_s))

    def step(self, forwards: bool, difference: bool = False) -> Future[None]:
        jump = self._current().to_difference if difference else self._current().to_marker
        return self._call(lambda _: jump(forwards))

    def speed(self, speed: Annotated[float, Field(ge=0.001, le=1000)]) -> Future[None]:
        return self._call(lambda transport: transport.set_speed(speed))

    def loop(self, span: tuple[Seconds, Seconds] | None) -> Future[None]:
        return self._call(lambda transport: transport.loop(*span) if span else transport.end_loop())

    def choose(self, playing: Words, rival: Words) -> Future[None]:
        return self._call(lambda _: self._current().choose(playing, rival))

    def mute(self, on: bool) -> None:
        if speaker := self._current().speaker:
            speaker.muted = on

    def next(self) -> Future[None]:
        if self._current().last:
            raise DownbowError("This is the last session.")
        return self._call(lambda _: self._current().leave(quits=False))

    def mark(self, session: str, time_s: Seconds, text: Words) -> None:
        self._editing(session).marking.mark(time_s, text)

    def unmark(self, session: str, time_s: Seconds, text: str) -> None:
        self._editing(session).marking.unmark(Marker(time_s, text))

    def label(self, session: str, part: Words, span: tuple[Seconds, Seconds], name: Words) -> None:
        rehearsal = self._editing(session)
        rehearsal.marking.label(part, [Label(*span, name)], known_names(rehearsal, part))

    def accept(self, session: str, part: Words, span: tuple[Seconds, Seconds]) -> None:
        """Label this stretch as it was recognised."""
        rehearsal, (start_s, end_s) = self._editing(session), span
        lanes = rehearsal.precomputed.lanes.get(rehearsal.playing) if rehearsal.precomputed else None
        found = lanes.labels(part, _instrument(rehearsal, part), start_s, end_s) if lanes else []
        cut = [Label(max(x.start_s, start_s), min(x.end_s, end_s), x.name) for x in found]
        if not (cut := [label for label in cut if label.start_s < label.end_s]):
            raise DownbowError("Nothing has been recognised there yet. Wait until the lane is filled in.")
        rehearsal.marking.label(part, cut)

    def undo(self, session: str) -> None:
        self._editing(session).marking.undo()

    def teach(self, session: str, part: Words, name: Words) -> None:
        self._lessons.start(self._editing(session), part, name)

    def lanes(self, start_s: Seconds, end_s: Seconds, pixels: Annotated[int, Field(ge=1, le=8000)]) -> dict[str, Any]:
        """What is in view, with no more detail than can be seen."""
        rehearsal, pixel_s = self._current(), (end_s - start_s) / pixels
        close, marking = end_s - start_s <= _STROKES_WITHIN_S, rehearsal.marking
        rehearsal.looks_at_s = None if start_s <= rehearsal.transport.place_s <= end_s else max(start_s, 0.0)
        known = rehearsal.precomputed.lanes if rehearsal.precomputed else {}
        shown = {name: known[name] for name in (rehearsal.playing, rehearsal.rival) if name in known}
        found, lanes = rehearsal.differences(start_s, end_s, bows=close), []

        def add(
            kind: str, part: str, title: str, spans: Iterable[Label], strokes: Iterable[object] = (), facet: str = ""
        ) -> None:
            visible = (span for span in spans if span.end_s >= start_s and span.start_s <= end_s)
            lane = {"kind": kind, "part": part, "title": title, "facet": facet, "strokes": list(strokes)}
            lanes.append(lane | {"spans": _thinned(visible, pixel_s)})

        for part in filter(rehearsal.session.sensors, marking.labels):
            add("labels", part, "labels", marking.labels[part])
            declared = [signal for signal in _instrument(rehearsal, part).signals if isinstance(signal, Facet)]
            facets = [x for x in declared if any((part, x) in each.changes for each in shown.values())]
            for facet in facets or declared[:1]:
                for name, each in shown.items():
                    view = part, start_s, end_s
                    strokes = each.strokes_in(*view) + each.onsets_in(*view) if close else ()
                    spans = each.spans((part, facet), start_s, end_s)
                    add("heard", part, name, spans, strokes, facet.name if facet.nested else "")
            if len(shown) > 1:
                own = [x for x in found if x.part == part]
                spans = (Label(x.start_s, x.end_s, f"{x.first} ≠ {x.second}") for x in own if x.facet != BOW)
                add("differ", part, "differences", spans, ((x.start_s, BOW) for x in own if x.facet == BOW))
        markers = {round(x.time_s / pixel_s): x for x in marking.markers if start_s <= x.time_s <= end_s and pixel_s}
        return {"lanes": lanes, "markers": [(marker.time_s, marker.text) for marker in markers.values()]}

    def _call(self, action: Callable[[Transport], None]) -> Future[None]:
        return self._current().transport.call(action)

    def _editing(self, session: str) -> Rehearsal:
        if session != str((rehearsal := self._current()).session.path):
            raise DownbowError("The replay has moved on to another session, so nothing was changed.")
        return rehearsal


def _thinned(spans: Iterable[Label], pixel_s: float) -> list[tuple[float, float, str]]:
    """Spans that end within the pixel where the last one did are left out."""
    kept: list[tuple[float, float, str]] = []
    for span in spans:
        if not kept or span.end_s - kept[-1][1] >= pixel_s:
            kept.append((span.start_s, span.end_s, span.name))
    return kept
