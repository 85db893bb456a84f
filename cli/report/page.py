"""The page. It has no script and loads nothing, so it can be mailed, and opened without a network."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from html import escape
from itertools import pairwise
from pathlib import Path

from ...recognition.strings.signals import LEVEL, PITCH
from ...streams.session import Session
from ...streams.signals import REST, Facet, Trigger, Value
from ...streams.sound import LEVEL_RANGE_DB, nearest_note
from .digest import Curve, Digest, PartDigest, seconds_by_name, seconds_together
from .lanes import Lanes, format_time

GENERATOR = '<meta name="generator" content="Downbow">'
_ZOOMS = (1, 4, 16, 64, 256)
# Closer than this there is nothing more to see.
_LEAST_SCREEN_S = 4.0


def render(session: Session, digest: Digest, source: str) -> str:
    """`source` says where the events came from."""
    header, lanes, title = session.header, Lanes(session.duration_s), escape(session.path.stem)
    zooms = [zoom for zoom in _ZOOMS if zoom == 1 or session.duration_s / zoom >= _LEAST_SCREEN_S]
    rows = [lanes.axis(zooms), lanes.markers(session.markers) if session.markers else ""]
    rows += [lanes.spans(name, spans) for name, spans in digest.silenced.items()]
    summaries = []
    for name, part in digest.parts.items():
        info = header.parts[name]
        about = ", ".join(filter(None, [info.instrument if info.instrument not in name else "", info.performer]))
        heading = f"{escape(name)} <small>{escape(about)}</small>" if about else escape(name)
        rows += [f"<h3><span>{heading}</span></h3>", *_part_lanes(lanes, part)]
        rows += [lanes.spans("labelled as", session.labels[name])] if session.labels[name] else []
        note = "".join(f"<p>{x.note}</p>" for x in part.signals if isinstance(x, Facet) and x.note)
        summaries.append(f'<h2>{heading}</h2><div class="tables">{"".join(_tables(lanes, part))}</div>{note}')
    if len(rows) > 10:
        rows.append(rows[0])
    if session.markers:
        marks = [[format_time(marker.time_s), escape(marker.text)] for marker in session.markers]
        summaries.append(f'<h2>Markers</h2><div class="marks">{_table(["time", "text"], marks)}</div>')
    facts = [(header.started or "")[:16].replace("T", " "), f"{format_time(session.duration_s, 0)} long", source]
    facts += [f"Damaged: {sentence}" for sentence in session.damage.values()]
    choices = (
        f'<label><input type="radio" name="zoom" id="z{z}"{" checked" if z == 1 else ""}>{z}×</label>' for z in zooms
    )
    zooming = (
        f"body:has(#z{z}:checked) .lanes{{width:{z}00%}}body:has(#z{z}:checked) .z{z}{{display:block}}" for z in zooms
    )
    return f"""<!doctype html>
<html lang="en"><head><meta charset="utf-8">{GENERATOR}
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>{title}</title>
<style>{Path(__file__).with_name("page.css").read_text(encoding="utf-8")}{lanes.colours()}{"".join(zooming)}</style>
</head><body>
<h1>{title}{" <mark>simulated</mark>" if header.simulated else ""}</h1>
<p>{escape(" · ".join(filter(None, facts)))}</p>
<header><h2>Timeline</h2><fieldset aria-label="Zoom">Zoom {"".join(choices)}</fieldset></header>
<div class="timeline" tabindex="0"><div class="lanes">
{"".join(rows)}</div></div>
{"".join(summaries)}
</body></html>
"""


def _part_lanes(lanes: Lanes, part: PartDigest) -> Iterator[str]:
    for facet in filter(part.spans.get, part.signals):
        yield lanes.spans(facet.title.lower(), part.spans[facet])
    for title, by_name in _trigger_groups(part).items():
        yield lanes.triggers(title, by_name)
    for value in _values(part):
        low, high = _range(value, part.curves[value])
        yield lanes.curve(value.title.lower(), part.curves[value], low, high, _range_text(value, low, high))
    for sensor, gaps in part.lost.items():
        yield lanes.spans(sensor, gaps)


def _values(part: PartDigest) -> list[Value]:
    return [signal for signal in part.signals if isinstance(signal, Value) and signal in part.curves]


def _trigger_groups(part: PartDigest) -> dict[str, dict[str, list[tuple[float, float]]]]:
    """Those that have any events, by title, and then the events by each trigger's name."""
    groups: dict[str, dict[str, list[tuple[float, float]]]] = defaultdict(dict)
    for signal in part.signals:
        if isinstance(signal, Trigger):
            groups[(signal.group or signal).title.lower()][signal.name] = part.triggers[signal]
    return {title: by_name for title, by_name in groups.items() if any(by_name.values())}


def _range(value: Value, curve: Curve) -> tuple[float, float]:
    """For a value with a wide range, round limits around what was played, which a few strays do not stretch."""
    if (width := value.usual[1] - value.usual[0]) < 10:
        return value.usual
    (low, high), step = curve.percentiles(0.005, 0.995), 12 if value == PITCH else 10 if width > 50 else 2
    return step * math.floor(low / step), step * math.ceil((high + 0.5) / step)


def _range_text(value: Value, low: float, high: float) -> str:
    if value == PITCH:
        return f"{nearest_note(low)[0]} to {nearest_note(high)[0]}"
    return f"-{LEVEL_RANGE_DB} to 0 dB" if value == LEVEL else f"{low:g} to {high:g}{value.unit}"


def _tables(lanes: Lanes, part: PartDigest) -> Iterator[str]:
    def named(name: str) -> str:
        return f'<b class="{lanes.colour_class(name)}"></b>{escape(name)}'

    facets = list(filter(part.spans.get, part.signals))
    playing = {facet: seconds_by_name(x for x in part.spans[facet] if x.name != REST) for facet in facets}
    for facet in facets:
        total_s, rest_s = sum(playing[facet].values()), seconds_by_name(part.spans[facet]).get(REST, 0.0)
        rows = [
            [named(name), format_time(time_s), f"{time_s / total_s:.0%}"] for name, time_s in playing[facet].items()
        ]
        yield _table([facet.title.lower(), "time", "of playing"], [*rows, [named(REST), format_time(rest_s), ""]])
    for first, second in pairwise(facets[:2]):
        if len(playing[second]) > 1 and playing[first]:
            together = seconds_together(part.spans[first], part.spans[second])
            rows = [
                [named(name), *(f"{together[name, other] / time_s:.0%}" for other in playing[second])]
                for name, time_s in playing[first].items()
            ]
            yield _table([f"{second.title} by {first.title}".lower(), *map(escape, playing[second])], rows)
    for title, by_name in _trigger_groups(part).items():
        yield _table([title, "count"], [[name, str(len(events))] for name, events in by_name.items()])
    if PITCH in part.curves:
        notes = [nearest_note(pitch)[0] for pitch in part.curves[PITCH].percentiles(0.05, 0.5, 0.95)]
        yield _table(["pitch", "5%", "median", "95%"], [["note", *notes]])
    if angles := {x.name.rpartition("/")[2]: part.curves[x] for x in _values(part) if x.unit == "°"}:
        rows = [[x, *(f"{deg}°".replace("-", "−") for deg in angles[x].percentiles(0.05, 0.5, 0.95))] for x in angles]
        yield _table(["angle", "5%", "median", "95%"], rows)


def _table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    body = "".join(f"<tr>{''.join(f'<td>{cell}</td>' for cell in row)}</tr>" for row in rows)
    return f"<table><tr>{''.join(f'<th>{heading}</th>' for heading in headings)}</tr>{body}</table>"
