"""The transport's keys, and the lines at the foot of the terminal that show where it is."""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from rich.console import Console, Group
from rich.live import Live
from rich.text import Text

from ...rehearsal.places import format_time, parse_place
from ...rehearsal.rehearsal import Rehearsal
from ...rehearsal.transport import Transport
from ...streams.errors import DownbowError
from ...streams.orders import Order
from .keys import reading_keys
from .text_outputs import subject_of

SPEEDS = (0.25, 0.5, 0.75, 1.0, 1.5, 2.0, 4.0, 8.0)
_STEPS_S = {"left": -5.0, "right": 5.0, "down": -60.0, "up": 60.0}
_HELP = (
    "space pause  ←→ 5 s  ↓↑ 1 min  g go to  , . markers  m mark  [ ] l loop",
    "- + 1 speed  s switch  d D differences  x mute  ! panic  n next  q quit",
)
_NOTICE_S, _MOST_CHARACTERS = 5.0, 200


@dataclass
class _Prompt:
    question: str
    answer: Callable[[str], object]
    text: str = ""


class Terminal:
    def __init__(self, rehearsal: Rehearsal, reach: str) -> None:
        self._rehearsal, self._transport, self._reach = rehearsal, rehearsal.transport, reach
        self._console, self._prompt = Console(), None
        self._notice, self._noticed_s = "", -math.inf
        self._loop_s = [self._transport.passage.start_s, self._transport.passage.end_s]
        self._differing: tuple[object, set[int]] = None, set()

    @contextmanager
    def shown(self) -> Iterator[None]:
        live = Live(console=self._console, get_renderable=self._lines, refresh_per_second=8, transient=True)
        with reading_keys(self._press), live:
            yield

    def _press(self, key: str) -> None:
        """Keys that control the transport run on its thread. Prompts run here, because saving a marker is slow."""
        self._transport.stays = True  # After a key press, the replay waits at the end of the session.
        if prompt := self._prompt:
            if key in ("enter", "escape"):
                self._prompt = None
            if key == "enter":
                self._show_errors(lambda: prompt.answer(prompt.text))
            elif key == "backspace":
                prompt.text = prompt.text[:-1]
            elif key == "space" or (len(key) == 1 and key.isprintable()):
                prompt.text = (prompt.text + (" " if key == "space" else key))[:_MOST_CHARACTERS]
        elif key == "g":
            self._prompt = _Prompt("Go to time or marker", self._go_to)
        elif key == "m":
            place_s = self._transport.call(lambda transport: transport.place_s).result()
            self._prompt = _Prompt(
                f"Marker at {format_time(place_s)}", lambda x: self._rehearsal.marking.mark(place_s, x)
            )
        else:
            self._transport.call(lambda transport: self._show_errors(lambda: self._control_transport(transport, key)))

    def _show_errors(self, action: Callable[[], object]) -> None:
        try:
            self._noticed_s = -math.inf
            action()
        except DownbowError as error:
            self._say(str(error))

    def _say(self, notice: str) -> None:
        self._notice, self._noticed_s = notice, time.monotonic()

    def _go_to(self, text: str) -> None:
        place_s = parse_place(text, self._rehearsal.marking.markers, self._rehearsal.session.duration_s)
        self._transport.call(lambda transport: transport.seek(place_s))

    def _control_transport(self, transport: Transport, key: str) -> None:
        rehearsal, speed = self._rehearsal, transport.playhead.speed
        if transport.looping:  # The timeline may have moved it.
            self._loop_s = [transport.passage.start_s, transport.passage.end_s]
        match key:
            case "space":
                transport.pause(not transport.paused)
            case "left" | "right" | "down" | "up":
                transport.seek(transport.place_s + _STEPS_S[key])
            case "home" | "0":
                transport.seek(transport.passage.start_s)
            case "," | ".":
                rehearsal.to_marker(forwards=key == ".")
            case "d" | "D":
                rehearsal.to_difference(forwards=key == "d")
            case "[":
                transport.end_loop()
                self._loop_s = [transport.place_s, math.inf]
                self._say(f"The loop will begin at {format_time(self._loop_s[0])}. Press ] at its end.")
            case "]":
                transport.loop(self._loop_s[0], transport.place_s)
            case "l":
                transport.end_loop() if transport.looping else transport.loop(*self._loop_s)
            case "-":
                transport.set_speed(max((x for x in SPEEDS if x < speed), default=speed))
            case "+" | "=":
                transport.set_speed(min((x for x in SPEEDS if x > speed), default=speed))
            case "1":
                transport.set_speed(1.0)
            case "s" if rehearsal.rival:
                rehearsal.choose(rehearsal.rival, rehearsal.playing)
            case "s":
                self._say("There is nothing to switch to. Give --against a model, a show file or starter.")
            case "x" if rehearsal.speaker:
                rehearsal.speaker.muted = not rehearsal.speaker.muted
            case "!":
                transport.outputs.obey(Order("panic", not transport.outputs.rig.switches["panic"]))
            case "n" | "q":
                rehearsal.leave(quits=key == "q")

    def _lines(self) -> Group:
        rehearsal, transport = self._rehearsal, self._transport
        state = Text.assemble((" REPLAY ", "bold black on yellow"), " ")
        state.append(f"{'paused ' if transport.paused else 'playing'} {format_time(transport.place_s)}", "bold")
        state.append(f" of {format_time(rehearsal.session.duration_s)}  {transport.playhead.speed:g}×")
        if transport.looping:
            end_s = min(transport.passage.end_s, rehearsal.session.duration_s)
            state.append(f"  loop {format_time(transport.passage.start_s)}–{format_time(end_s)}", "cyan")
        for name in ("hold", "panic"):
            state.append(f"  {name.upper()}" if transport.outputs.rig.switches[name] else "", "bold red")
        if speaker := rehearsal.speaker:
            state.append("  muted" if speaker.muted else f"  ♪ {speaker.track.name}")
        lines = [state, self._position_bar(), self._recognised_line(), Text(self._reach, "yellow")]
        if prompt := self._prompt:
            foot = [Text(f"{prompt.question}: {prompt.text}▏", "bold"), Text("Enter to go on, Esc to leave it", "dim")]
        elif notice := self._notice if time.monotonic() - self._noticed_s < _NOTICE_S else "":
            foot = [Text(notice, "bold")]
        else:
            foot = [Text(line, "dim") for line in _HELP]
        for line in lines:
            line.no_wrap, line.overflow = True, "ellipsis"
        return Group(*lines, *([Text(rehearsal.trouble, "red")] if rehearsal.trouble else []), *foot)

    def _position_bar(self) -> Text:
        """The session from end to end, with the loop, the differences, the markers and the playhead."""
        rehearsal, transport, width = self._rehearsal, self._transport, max(self._console.width - 1, 1)
        duration_s = max(rehearsal.session.duration_s, 1e-3)

        def column(time_s: float) -> int:
            return max(0, min(int(min(time_s, duration_s) / duration_s * width), width - 1))

        percent_read = rehearsal.precomputed and int(100 * rehearsal.precomputed.share)
        key = width, percent_read, rehearsal.playing, rehearsal.rival
        if key != self._differing[0]:
            found = rehearsal.differences(0.0, duration_s)
            self._differing = key, {x for each in found for x in range(column(each.start_s), column(each.end_s) + 1)}
        cells = [("─", "dim")] * width
        for at in range(column(transport.passage.start_s), column(transport.passage.end_s) + 1):
            cells[at] = ("━", "cyan") if transport.looping else cells[at]
        for at in self._differing[1]:
            cells[at] = ("≠", "magenta")
        for marker in rehearsal.marking.markers:
            cells[column(marker.time_s)] = ("╋", "green")
        cells[column(transport.place_s)] = ("█", "bold")
        return Text.assemble(*cells)

    def _recognised_line(self) -> Text:
        rehearsal, place_s = self._rehearsal, self._transport.place_s
        names = dict(self._transport.outputs.playing.classes)
        heard = ", ".join(f"{subject_of(*source)} {event.label}" for source, event in names.items()) or "rest"
        line = Text.assemble((f"{rehearsal.playing}: ", "dim"), (heard, "bold"))
        if (precomputed := rehearsal.precomputed) and (rival := precomputed.lanes.get(rehearsal.rival)):
            line.append(f"    {rehearsal.rival}:", "dim")
            for source, event in names.items():
                for span in rival.spans(source, place_s, place_s + 1e-6)[:1]:
                    line.append(
                        *((f" {span.name}", "") if span.name == event.label else (f" ≠ {span.name}", "bold magenta"))
                    )
            line.append(f"  ({precomputed.share:.0%} compared)" if precomputed.share < 1 else "", "dim")
        return line
