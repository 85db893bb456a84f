"""The demo's view: what is played, what is recognised and what is sent."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache

import numpy as np
from rich.console import Console, ConsoleOptions, Group, RenderResult
from rich.panel import Panel
from rich.style import Style
from rich.table import Table
from rich.text import Text

from ...recognition.piano.signals import ANGLES, HAND, POSTURE, TECHNIQUE
from ...recognition.strings.signals import ARTICULATION, DOWN, ENERGY, LEVEL, ONSET, PITCH, RATE, SPEED, UP
from ...simulator import Performance, piano
from ...streams.samples import DepthFrame, Landmarks, Sample
from ...streams.signals import REST, Event, Facet, Signal, Trigger
from ..meters import announced, meter_table, probability_meters, signed_bar, value_meter
from .players import AnyPerformance
from .skeleton import skeleton

# With the frames and captions, these fill a terminal of 24 lines.
_PICTURE_ROWS, _PICTURE_COLUMNS = 9, 30
_HEIGHT = {"violin": _PICTURE_ROWS + 4, "piano": 7}
_SENT_ROWS = 5
# The demo's player, as fractions of the picture, and the distances that are drawn from white to black.
_CROP = (0.25, 0.55), (0.35, 0.69)
_NEAR_MM, _FAR_MM = 1850, 2750
_WHITE, _BLACK = 255, 232  # The ends of the grey ramp in a terminal's 256 colours.
_TOP_SPEED_MPS = 1.5
_ONSET_SHOWN_S = 0.15


@dataclass
class _PartView:
    latest: dict[Signal, Event] = field(default_factory=dict)
    performance: AnyPerformance | None = None
    frame: DepthFrame | Landmarks | None = None
    played: str = ""
    label: str = ""
    time_s: float = 0.0
    """Within the performance."""


class DemoView:
    """An output that can be drawn. The engine only stores values here, and another thread draws them."""

    def __init__(self, parts: Sequence[str], destination: str, in_lines: bool) -> None:
        """With `in_lines`, as for a pipe, each change is printed instead."""
        self._destination, self._in_lines = destination, in_lines
        self._players = {part: _PartView() for part in parts}
        self._sent: deque[Event] = deque(maxlen=_SENT_ROWS)
        self._count = self._strokes = self._notes = 0
        self._time_s, self.console_url = 0.0, ""

    def see(self, performance: AnyPerformance, time_s: float, sample: Sample) -> None:
        player = self._players[sample.part]
        self._time_s = max(self._time_s, sample.time_s)
        player.time_s = max(player.time_s, time_s) if performance is player.performance else time_s
        if isinstance(sample, DepthFrame | Landmarks):
            player.frame = sample
        passage = performance.script[sum(label.start_s <= player.time_s for label in performance.labels[1:])]
        played = passage.activity if passage.label != REST else f"{REST} ({passage.activity})"
        if isinstance(passage, piano.Passage) and passage.label != REST:
            played += f", strained ({passage.fault})" if passage.fault else ", balanced"
        if (played := played.replace("_", " ")) != player.played:
            self._print(self._time_s, sample.part, f"played      {played}")
        player.performance, player.played, player.label = performance, played, passage.label

    def send(self, events: Sequence[Event]) -> None:
        self._count += len(events)
        for event in events:
            if event.part in self._players:
                self._players[event.part].latest[event.signal] = event
            self._strokes += event.signal in (DOWN, UP)
            self._notes += event.signal == ONSET
            if isinstance(event.signal, Trigger | Facet):
                self._sent.append(event)
            if isinstance(facet := event.signal, Facet):
                which = f" ({facet.name})" if facet.nested else ""
                self._print(event.time_s, event.part, f"recognised  {event.label} {event.value:.0%}{which}")

    def close(self) -> None: ...

    def totals(self) -> str:
        return f"{self._strokes} bow changes, {self._notes} notes, {self._count} messages, sent to {self._destination}"

    def _print(self, time_s: float, part: str, text: str) -> None:
        if self._in_lines:
            print(f"{time_s:7.2f} s  {part:6}  {text}\n", end="", flush=True)

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        halves = Table.grid(expand=True)
        halves.add_column(width=_PICTURE_COLUMNS + 4)
        halves.add_column(ratio=1)
        spare_rows = console.height - 3  # The frame around what was sent, and the cursor's line.
        for part, player in self._players.items():
            played, recognised = self._violin(player) if part == "violin" else _piano(player)
            halves.add_row(
                Panel(played, title=f"{part.title()} (simulated)", height=_HEIGHT[part]),
                Panel(recognised, title="Recognised", height=_HEIGHT[part]),
            )
            spare_rows -= _HEIGHT[part]
        rows = min(max(spare_rows, 1), _SENT_ROWS)
        lines = [f"{event.time_s:7.2f} s  {event.address} {_shown(event)}" for event in self._sent.copy()][-rows:]
        sent = Text("\n".join(lines), no_wrap=True)
        hint = Text(f"The console is at {self.console_url}  Ctrl-C stops" if self.console_url else "Ctrl-C stops")
        yield Group(halves, Panel(sent, title=Text(self.totals()), subtitle=hint, height=rows + 2))

    def _violin(self, player: _PartView) -> tuple[Group, Group]:
        performance, frame = player.performance, player.frame
        speed_mps = float(performance.bow_speed_mps(player.time_s)) if isinstance(performance, Performance) else 0.0
        bow = meter_table([("bow", signed_bar(speed_mps / _TOP_SPEED_MPS), f"{speed_mps:+.1f} m/s")])
        played = Group(Text(player.played, style="bold"), bow, _picture(frame) if isinstance(frame, DepthFrame) else "")
        latest = player.latest.copy()
        name, shares = announced(latest, ARTICULATION), probability_meters(latest, ARTICULATION)
        values = [value_meter(latest, signal, self._time_s) for signal in (SPEED, ENERGY, RATE, LEVEL, PITCH)]
        likeliest = sorted(shares, key=lambda row: -row[1].end)[: _PICTURE_ROWS + 1 - len(values)]
        rows = [row for row in shares if row in likeliest] + values
        stroke = max((latest[kind] for kind in (DOWN, UP) if kind in latest), key=lambda e: e.time_s, default=None)
        bow = "" if stroke is None or self._time_s - stroke.time_s > 3 else stroke.signal.title.lower()
        note = "● note" if ONSET in latest and self._time_s - latest[ONSET].time_s < _ONSET_SHOWN_S else ""
        return played, Group(Text.assemble(_verdict(name, player.label), f"{bow:10}", note), meter_table(rows))


def _piano(player: _PartView) -> tuple[Table, Group]:
    played, latest, frame = Table.grid(expand=True, padding=(0, 1)), player.latest.copy(), player.frame
    played.add_column(ratio=1)
    played.add_row(
        Text(player.played.replace(", ", "\n").replace(" (", "\n("), style="bold"),
        skeleton(frame, _HEIGHT["piano"] - 2, 11) if isinstance(frame, Landmarks) else "",
    )
    facets = [facet for facet in (TECHNIQUE, POSTURE, HAND) if facet in latest]
    verdicts = Text.assemble(*(_verdict(announced(latest, facet), player.label) for facet in facets))
    techniques = probability_meters(latest, TECHNIQUE)
    rows = sorted(techniques, key=lambda row: -row[1].end)[:3]
    angles = (f"{joint} {latest[signal].value:3.0f}°" for joint, signal in ANGLES.items() if signal in latest)
    return played, Group(verdicts, meter_table(rows), Text("   ".join(angles), no_wrap=True))


def _verdict(name: str, label: str) -> tuple[str, str]:
    return f"{name:12}", "bold green" if name in (label, *label.split("_")) else "bold yellow"


def _shown(event: Event) -> str:
    return " ".join(f"{value:.2f}" if isinstance(value, float) else str(value) for value in event.args)


def _picture(frame: DepthFrame) -> Text:
    """Two pixels to a character, one above the other."""
    (top, bottom), (left, right) = _CROP
    height, width = frame.depth_mm.shape
    rows = np.linspace(top * height, bottom * height, 2 * _PICTURE_ROWS).astype(int)
    columns = np.linspace(left * width, right * width, _PICTURE_COLUMNS).astype(int)
    depth_mm = frame.depth_mm[np.ix_(rows, columns)]
    greys = np.interp(np.where(depth_mm, depth_mm, _FAR_MM), (_NEAR_MM, _FAR_MM), (_WHITE, _BLACK)).astype(int).tolist()
    lines = (
        Text.assemble(*(("▀", _two_greys(*pair)) for pair in zip(upper, lower, strict=True)))
        for upper, lower in zip(greys[::2], greys[1::2], strict=True)
    )
    return Text("\n", no_wrap=True).join(lines)


@cache
def _two_greys(upper: int, lower: int) -> Style:
    return Style(color=f"color({upper})", bgcolor=f"color({lower})")
