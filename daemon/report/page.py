"""The page. It has no script and loads nothing, so it can be mailed, and opened without a network."""

import math
from collections.abc import Iterable, Iterator, Sequence
from html import escape
from pathlib import Path

from ...streams.session import Session
from ...streams.takes import REST
from ..outputs.text import FACETS
from .digest import CURVES, Curve, Digest, PartDigest, seconds_by_name, seconds_together
from .lanes import Lanes, clock

GENERATOR = '<meta name="generator" content="Downbow">'
_ZOOMS = (1, 4, 16, 64, 256)
# Closer than this there is nothing more to see.
_LEAST_SCREEN_S = 4.0
_RANGES = {"energy": (0, 1), "speed": (-1, 1)}
_TITLES = {"energy": "energy", "speed": "bow speed", "rate": "stroke rate", "hand": "hand shape"}
_PIANO_NOTE = (
    "Posture is the model's name for what it sees, and angles are measured in the camera's picture, so they depend "
    "on where the camera stands. Neither says anything about a player's health or skill."
)


def render(session: Session, digest: Digest, source: str) -> str:
    """`source` says where the events came from."""
    header, lanes, title = session.header, Lanes(session.duration_s), escape(session.path.stem)
    zooms = [zoom for zoom in _ZOOMS if zoom == 1 or session.duration_s / zoom >= _LEAST_SCREEN_S]
    rows = [lanes.axis(zooms), lanes.markers(session.markers) if session.markers else ""]
    rows += [lanes.spans(name, spans) for name, spans in digest.silenced.items()]
    summaries = []
    for name, part in digest.parts.items():
        performer = header.parts[name].performer
        heading = escape(name) + f" <small>{escape(performer)}</small>" * bool(performer)
        rows += [f"<h3><span>{heading}</span></h3>", *_part_lanes(lanes, part)]
        rows += [lanes.spans("labelled as", session.labels[name])] if session.labels[name] else []
        note = f"<p>{_PIANO_NOTE}</p>" * (header.parts[name].instrument == "piano")
        summaries.append(f'<h2>{heading}</h2><div class="tables">{"".join(_tables(lanes, part))}</div>{note}')
    if len(rows) > 10:
        rows.append(rows[0])
    if session.markers:
        marks = [[clock(marker.time_s), escape(marker.text)] for marker in session.markers]
        summaries.append(f'<h2>Markers</h2><div class="marks">{_table(["time", "text"], marks)}</div>')
    facts = [(header.started or "")[:16].replace("T", " "), f"{clock(session.duration_s, 0)} long", source]
    choices = (f'<label><input type="radio" name="zoom" id="z{z}"{" checked" * (z == 1)}>{z}×</label>' for z in zooms)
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
<h1>{title}{" <mark>simulated</mark>" * header.simulated}</h1>
<p>{escape(" · ".join(filter(None, facts)))}</p>
<header><h2>Timeline</h2><fieldset aria-label="Zoom">Zoom {"".join(choices)}</fieldset></header>
<div class="timeline" tabindex="0"><div class="lanes">
{"".join(rows)}</div></div>
{"".join(summaries)}
</body></html>
"""


def _part_lanes(lanes: Lanes, part: PartDigest) -> Iterator[str]:
    for facet in filter(part.spans.get, FACETS):
        yield lanes.spans(_TITLES.get(facet, facet), part.spans[facet])
    if part.strokes:
        yield lanes.strokes(part.strokes)
    for kind in filter(part.curves.get, CURVES):
        curve, angle = part.curves[kind], kind.startswith("angle/")
        title, unit = (f"{kind[6:]} angle", "°") if angle else (_TITLES[kind], " a second" * (kind == "rate"))
        yield lanes.curve(title, curve, *(_RANGES.get(kind) or _range(curve, 10 if angle else 2)), unit)
    for sensor, gaps in part.lost.items():
        yield lanes.spans(sensor, gaps)


def _range(curve: Curve, step: int) -> tuple[int, int]:
    """Round limits that a few stray values do not stretch."""
    low, high = curve.percentiles(0.005, 0.995)
    return step * math.floor(low / step), step * math.ceil((high + 0.5) / step)


def _tables(lanes: Lanes, part: PartDigest) -> Iterator[str]:
    def named(name: str) -> str:
        return f'<b class="{lanes.colour_class(name)}"></b>{escape(name)}'

    playing = {facet: seconds_by_name(x for x in part.spans[facet] if x.name != REST) for facet in part.spans}
    for facet in filter(part.spans.get, FACETS):
        total_s, rest_s = sum(playing[facet].values()), seconds_by_name(part.spans[facet]).get(REST, 0.0)
        rows = [[named(name), clock(time_s), f"{time_s / total_s:.0%}"] for name, time_s in playing[facet].items()]
        yield _table([_TITLES.get(facet, facet), "time", "of playing"], [*rows, [named(REST), clock(rest_s), ""]])
    if len(playing.get("posture", ())) > 1 and playing.get("technique"):
        together = seconds_together(part.spans["technique"], part.spans["posture"])
        rows = [
            [named(technique), *(f"{together[technique, posture] / time_s:.0%}" for posture in playing["posture"])]
            for technique, time_s in playing["technique"].items()
        ]
        yield _table(["posture by technique", *map(escape, playing["posture"])], rows)
    if part.strokes:
        ups = sum(math.copysign(1, value) < 0 for _, value in part.strokes)
        yield _table(["bow changes", "count"], [["down", str(len(part.strokes) - ups)], ["up", str(ups)]])
    if angles := {kind[6:]: part.curves[kind] for kind in CURVES if kind in part.curves and "angle/" in kind}:
        rows = [[x, *(f"{deg}°".replace("-", "−") for deg in angles[x].percentiles(0.05, 0.5, 0.95))] for x in angles]
        yield _table(["angle", "5%", "median", "95%"], rows)


def _table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    body = "".join(f"<tr>{''.join(f'<td>{cell}</td>' for cell in row)}</tr>" for row in rows)
    return f"<table><tr>{''.join(f'<th>{heading}</th>' for heading in headings)}</tr>{body}</table>"
