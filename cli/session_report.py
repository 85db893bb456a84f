"""What `downbow sessions` prints about a session."""

import json
import re
import sys
from array import array
from collections import Counter, defaultdict, deque
from collections.abc import Iterable
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from ..streams.errors import DownbowError
from ..streams.session import Session, open_session
from ..streams.session.codec import split_topic

_ADDRESS = re.compile(r'"address": "([^"]*)"')  # Parsing millions of events would take three times as long.


def summary(session: Session) -> dict[str, Any]:
    """What the index tells, without reading a message."""
    header = session.header
    parts = {
        name: {
            **asdict(info),
            "sensors": sorted(session.sensors(name)),
            "labels": list(map(asdict, session.labels[name])),
        }
        for name, info in header.parts.items()
    }
    return {
        "path": str(session.path),
        "seconds": session.duration_s,
        "bytes": session.path.stat().st_size,
        "closed": session.index.closed,
        **asdict(header),
        "parts": parts,
        "markers": list(map(asdict, session.markers)),
    }


def print_list(paths: Iterable[Path], as_json: bool) -> bool:
    """Whether every one could be read. One that cannot does not hide the others."""
    found, all_read = [], True
    for path in paths:
        try:
            found.append(summary(open_session(path)))
        except DownbowError as error:
            print(f"downbow: {error}", file=sys.stderr)
            all_read = False
    rows = [["session", "started", "seconds", "MB", "part", "performer", "sensors", "labels"]]
    for about in found:
        start = [about["path"], (about["started"] or "")[:16], f"{about['seconds']:.1f}", f"{about['bytes'] / 1e6:.1f}"]
        for name, part in about["parts"].items():
            names = ", ".join(dict.fromkeys(label["name"] for label in part["labels"]))
            rows.append([*start, name, part["performer"], "+".join(part["sensors"]), names])
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    table = "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
    print(json.dumps(found, indent=2) if as_json else table)
    return all_read


def print_details(session: Session, as_json: bool) -> None:
    about = summary(session) | _contents(session)
    if session.index.sealed:
        deque(session.blocks(), maxlen=0)  # This checks the indexes that only other programs use.
    about["damage"] = list(session.damage.values())
    if as_json:
        print(json.dumps(about, indent=2))
        return
    notes = [about["origin"], about["started"], about["simulated"] and "simulated", not about["closed"] and "unclosed"]
    print(f"{about['path']}: {about['seconds']:.1f} s, {about['bytes'] / 1e6:.1f} MB, {', '.join(filter(None, notes))}")
    print(f"written by Downbow {about['version']}")
    for sentence in about["damage"]:
        print(f"damage     {sentence}")
    for name, part in about["parts"].items():
        print(f"{name}, played by {part['performer'] or 'nobody named'}")
        if part["model_digest"]:
            print(f"  model    {part['model'] or 'starter'} ({part['model_digest'][:12]})")
        for sensor in part["sensors"]:
            count, rate_hz, gap_s = about["streams"][f"/{name}/{sensor}"].values()
            print(f"  {sensor:8} {count} samples, {rate_hz:.1f} a second, longest gap {gap_s * 1000:.0f} ms")
        for label in part["labels"]:
            print(f"  label    {label['start_s']:.2f} to {label['end_s']:.2f} s  {label['name']}")
    for marker in about["markers"]:
        print(f"marker     {marker['time_s']:.2f} s  {marker['text']}")
    for control in about["controls"]:
        print(f"control    {control['t']:.2f} s  {control['name']} {'on' if control['on'] else 'off'}")
    for address, count in sorted(about["events"].items()):
        print(f"sent       {count:7}  {address}")


def _contents(session: Session) -> dict[str, Any]:
    arrivals_s: dict[str, array[float]] = defaultdict(lambda: array("d"))
    events: Counter[str] = Counter()
    controls = []
    for chunk in session.index.chunks:
        lines = []
        for topic, time_s, data in session.raw_messages(chunk):
            if topic == "/events":
                lines.append(data)
            elif topic == "/controls":
                controls.append(json.loads(bytes(data)))
            elif split_topic(topic)[0]:
                arrivals_s[topic].append(time_s)
        events.update(_ADDRESS.findall(b"".join(lines).decode(errors="replace")))
    streams = {}
    for topic in filter(lambda topic: split_topic(topic)[0], session.index.topics.values()):
        steps_s = np.diff(arrivals_s[topic])
        rate_hz = 1 / steps_s.mean() if steps_s.any() else 0.0
        streams[topic] = {
            "samples": len(arrivals_s[topic]),
            "rate_hz": rate_hz,
            "longest_gap_s": steps_s.max(initial=0),
        }
    return {"streams": streams, "controls": controls, "events": events}
