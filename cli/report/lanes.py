"""The rows of the timeline. Everything is placed in fractions of the session, so zooming only widens the page."""

import itertools
import math
from collections.abc import Iterable, Mapping, Sequence
from html import escape

from ...rehearsal.places import format_time
from ...streams.liveness import LOST_AFTER_S
from ...streams.session.codec import Marker
from ...streams.signals import REST
from ...streams.takes import Label
from .digest import Curve

# Okabe and Ito's colours, which colour-blind readers tell apart, lightened to carry dark text; then four more.
_COLOURS = ("#7cc4ee", "#f0b94d", "#5cc2a3", "#dba0c1", "#f0e868", "#ee9259", "#7f9fd6")
_COLOURS += ("#b8d98a", "#c9b39b", "#b3a1e6", "#8fd9d9")
_FIXED = {REST: "var(--rest)", "unknown": "var(--unknown)", "balanced": _COLOURS[2], "strained": _COLOURS[5]}
_FIXED |= dict.fromkeys(("no signal", "on"), "#f08c8c")
_STEPS_S = (0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200)
_TICKS_ON_A_SCREEN = 12


class Lanes:
    def __init__(self, duration_s: float) -> None:
        self._duration_s = max(duration_s, 1e-3)
        self._classes: dict[str, int] = {}

    def colour_class(self, name: str) -> str:
        """A label such as `strained_chord` takes the colour of its technique."""
        name = ending if name not in self._classes and (ending := name.partition("_")[2]) in self._classes else name
        return f"c{self._classes.setdefault(name, len(self._classes))}"

    def colours(self) -> str:
        """The style of each name that has been drawn."""
        spare = itertools.cycle(_COLOURS)
        return "".join(f".c{n}{{background:{_FIXED.get(name) or next(spare)}}}" for name, n in self._classes.items())

    def axis(self, zooms: Sequence[int]) -> str:
        scales = []
        for zoom in zooms:
            least_s = self._duration_s / zoom / _TICKS_ON_A_SCREEN
            step_s = next((step_s for step_s in _STEPS_S if step_s >= least_s), least_s)
            times_s = (count * step_s for count in range(math.ceil(self._duration_s / step_s - 0.4)))
            ticks = "".join(f'<i style="left:{self._at(t)}%">{format_time(t, int(step_s < 1))}</i>' for t in times_s)
            scales.append(f'<div class="z{zoom}">{ticks}</div>')
        return _lane("", "".join(scales), "axis")

    def spans(self, title: str, spans: Iterable[Label]) -> str:
        blocks = (
            f'<b class="{self.colour_class(span.name)}" style="left:{self._at(span.start_s)}%;'
            f'width:{self._at(span.end_s - span.start_s)}%" title="{escape(span.name)}, {format_time(span.start_s)} to '
            f'{format_time(span.end_s)}">{"" if span.name == REST else escape(span.name)}</b>'
            for span in spans
            if span.end_s > span.start_s
        )
        return _lane(escape(title), "".join(blocks), "spans")

    def markers(self, markers: Iterable[Marker]) -> str:
        flags = (
            f'<i style="left:{self._at(each.time_s)}%" title="{format_time(each.time_s)} {escape(each.text)}">'
            f"{escape(each.text or 'mark')}</i>"
            for each in markers
        )
        return _lane("markers", "".join(flags), "markers")

    def triggers(self, title: str, by_name: Mapping[str, Sequence[tuple[float, float]]]) -> str:
        """The times and strengths of one trigger, or of a pair. A pair's first is drawn downwards."""
        paths = []
        shapes = [("down", 50, 1), ("up", 50, -1)] if len(by_name) > 1 else [("down", 100, -2)]
        for events, (style, base, sign) in zip(by_name.values(), itertools.cycle(shapes)):
            # A weak event keeps a quarter of the height.
            lines = "".join(f"M{self._at(time_s)} {base}v{sign * (12 + 36 * value):.0f}" for time_s, value in events)
            paths.append(f'<path class="{style}" d="{lines}"/>')
        key = "<small>{1} above, {0} below</small>".format(*by_name) if len(by_name) == 2 else ""
        return _lane(title + key, _svg("".join(paths)), "curve")

    def curve(self, title: str, curve: Curve, low: float, high: float, range_text: str) -> str:
        runs: list[list[tuple[str, ...]]] = []
        before = -math.inf
        for number, (count, total, lowest, highest) in sorted(curve.bins.items()):
            if (number - before - 1) * curve.bin_s > LOST_AFTER_S:
                runs.append([])
            x, before = self._at((number + 0.5) * curve.bin_s), number
            heights = (97 - 94 * min(max((y - low) / (high - low), 0), 1) for y in (total / count, lowest, highest))
            runs[-1].append(tuple(f"{x} {height:.0f}" for height in heights))
        means = "".join(f"M{' '.join(point[0] for point in run)}h0" for run in runs)
        bands = "".join(
            f"M{' '.join([point[1] for point in run] + [point[2] for point in run[::-1]])}z" for run in runs
        )
        drawing = _svg(f'<path class="band" d="{bands}"/><path d="{means}"/>')
        return _lane(f"{title}<small>{range_text}</small>".replace("-", "−"), drawing, "curve")

    def _at(self, time_s: float) -> str:
        return f"{100 * time_s / self._duration_s:.4f}".rstrip("0").rstrip(".")


def _svg(content: str) -> str:
    return f'<svg viewBox="0 0 100 100" preserveAspectRatio="none" aria-hidden="true">{content}</svg>'


def _lane(title: str, content: str, kind: str) -> str:
    return f'<div class="lane {kind}"><span>{title}</span><div>{content}</div></div>\n'
