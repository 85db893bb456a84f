"""The demo's view: what is played, what is recognised and what is sent."""

from collections import deque
from collections.abc import Sequence
from functools import cache

import numpy as np
from rich.bar import Bar
from rich.console import Console, ConsoleOptions, Group, RenderResult
from rich.panel import Panel
from rich.style import Style
from rich.table import Table
from rich.text import Text

from ..simulator import Performance
from ..streams.samples import DepthFrame, Event, Sample
from ..streams.takes import REST
from .demo import PART

# With the frames and captions, these fill a terminal of 24 lines.
_PICTURE_ROWS, _PICTURE_COLUMNS = 11, 30
_SENT_ROWS = 5
# The demo's player, as fractions of the picture, and the distances that are drawn from white to black.
_CROP = (0.25, 0.55), (0.35, 0.69)
_NEAR_MM, _FAR_MM = 1850, 2750
_WHITE, _BLACK = 255, 232  # The ends of the grey ramp in a terminal's 256 colours.
_TOP_SPEED_MPS = 1.5


class DemoView:
    """An output that can be drawn. The engine only stores values here, and another thread draws them."""

    def __init__(self, destination: str, in_lines: bool) -> None:
        """With `in_lines`, as for a pipe, each change is printed instead."""
        self._destination, self._in_lines = destination, in_lines
        self._latest: dict[str, Event] = {}
        self._sent: deque[Event] = deque(maxlen=_SENT_ROWS)
        self._count = self._strokes = 0
        self._performance: Performance | None = None
        self._frame: DepthFrame | None = None
        self._time_s, self._played = 0.0, ""

    def see(self, performance: Performance, sample: Sample) -> None:
        self._performance, self._time_s = performance, max(self._time_s, sample.time_s)
        if isinstance(sample, DepthFrame):
            self._frame = sample
        passage = performance.script[sum(label.start_s <= self._time_s for label in performance.labels[1:])]
        played = passage.activity if passage.label != REST else f"{REST} ({passage.activity.replace('_', ' ')})"
        if played != self._played and self._in_lines:
            print(f"{self._time_s:7.2f} s  played      {played}\n", end="", flush=True)
        self._played = played

    def send(self, events: Sequence[Event]) -> None:
        self._count += len(events)
        for event in events:
            kind = event.address.removeprefix(f"/{PART}/")
            self._latest[kind] = event
            self._strokes += kind in ("down", "up")
            if kind in ("down", "up", "articulation") or kind.startswith("is/"):
                self._sent.append(event)
            if kind == "articulation" and self._in_lines:
                print(f"{event.time_s:7.2f} s  recognised  {event.args[0]} {event.args[1]:.0%}\n", end="", flush=True)

    def close(self) -> None: ...

    def totals(self) -> str:
        return f"{self._count} messages, {self._strokes} of them bow changes, sent to {self._destination}"

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        halves = Table.grid(expand=True)
        halves.add_column(width=_PICTURE_COLUMNS + 4)
        halves.add_column(ratio=1)
        height = _PICTURE_ROWS + 4
        halves.add_row(
            Panel(self._playing(), title="Played (simulated)", height=height),
            Panel(self._recognised(), title="Recognised", height=height),
        )
        lines = [f"{event.time_s:7.2f} s  {event.address} {_shown(event)}" for event in self._sent.copy()]
        sent = Panel(Text("\n".join(lines), no_wrap=True), title=Text(self.totals()), height=_SENT_ROWS + 2)
        yield Group(halves, sent, Text(" Ctrl-C stops", style="dim"))

    def _playing(self) -> Group:
        speed_mps = float(self._performance.bow_speed_mps(self._time_s)) if self._performance else 0.0
        bow = _meters([("bow", _signed_bar(speed_mps / _TOP_SPEED_MPS), f"{speed_mps:+.1f} m/s")])
        return Group(Text(self._played, style="bold"), bow, _picture(self._frame) if self._frame else "")

    def _recognised(self) -> Group:
        latest = self._latest.copy()
        values = {kind: event.args[0] for kind, event in latest.items()}
        name = str(values.get("articulation", REST))
        rows: list[tuple[str, Bar, str]] = []
        for kind, value in values.items():
            if kind.startswith("probability/"):
                label = kind.removeprefix("probability/")
                rows.append(
                    (label, Bar(1, 0, float(value), color="green" if label == name else "blue"), f"{value:.0%}")
                )
        speed, energy, rate = (float(values.get(kind, 0.0)) for kind in ("speed", "energy", "rate"))
        rows = sorted(rows, key=lambda row: row[0] == REST)[-8:]
        rows.append(("speed", _signed_bar(speed), f"{speed:+.2f}"))
        rows.append(("energy", Bar(1, 0, energy, color="yellow"), f"{energy:.2f}"))
        rows.append(("rate", Bar(16, 0, rate, color="yellow"), f"{rate:.1f}/s"))
        stroke = max((latest[kind] for kind in ("down", "up") if kind in latest), key=lambda e: e.time_s, default=None)
        bow = "" if stroke is None or self._time_s - stroke.time_s > 3 else stroke.address.rpartition("/")[2] + " bow"
        agrees = self._played.partition(" ")[0] == name
        return Group(Text.assemble((f"{name:12}", "bold green" if agrees else "bold yellow"), bow), "", _meters(rows))


def _shown(event: Event) -> str:
    return " ".join(f"{value:.2f}" if isinstance(value, float) else str(value) for value in event.args)


def _signed_bar(value: float) -> Bar:
    return Bar(2, min(1, max(0, 1 + value)), max(1, min(2, 1 + value)), color="yellow")


def _meters(rows: Sequence[tuple[str, Bar, str]]) -> Table:
    table = Table.grid(expand=True, padding=(0, 1))
    table.add_column(no_wrap=True)
    table.add_column(ratio=1)
    table.add_column(width=8, justify="right", no_wrap=True)
    for name, bar, value in rows:
        table.add_row(Text(name), bar, value)
    return table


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
