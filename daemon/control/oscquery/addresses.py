"""A show's addresses, described as in Vidvox's OSCQuery proposal.

Chataigne shows a description in place of the address, so each is short and differs from its neighbours'.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from ....streams.orders import SWITCHES
from ....streams.signals import REST, Facet, Flag, Signal, Trigger, Value, address_of, with_members
from ...config.parts import LoadedParts
from ...cues.sheet import Sheet
from ...outputs.health import DOWNBOW, HEARTBEAT, SCENE, STATES, SensorKey, resting_facts
from ...outputs.osc import Argument

NO_VALUE, READ, WRITE = 0, 1, 2
_SHARE = {"MIN": 0.0, "MAX": 1.0}
_UNITS = {"°": "angle.degree", "s": "time.second"}
_FOLDER_NAMES = {"is": "Now playing", "probability": "Probabilities", "angle": "Joint angles"}

Values = Mapping[str, Sequence[Argument]]
"""The arguments last sent to each address."""


@dataclass(frozen=True)
class Method:
    description: str
    tags: str = "f"
    ranges: Sequence[dict[str, Any]] = (_SHARE,)
    access: int = READ
    at_first: Sequence[Argument] = (0.0,)
    unit: str = ""
    shows: str = ""
    """For a control, the address at which the daemon reports its position."""

    def value(self, sent: Sequence[Argument] | None) -> Sequence[Argument]:
        """What was sent to this address, or to the one that it shows, in the types of `tags`."""
        if sent is None:
            return self.at_first
        if self.tags == "T":
            return [bool(sent[0])]
        if self.tags == "s":  # Scenes are reported by number, from 1.
            number = int(sent[0])
            return self.ranges[0]["VALS"][number - 1 : number] or self.at_first
        return [each if isinstance(each, str) else float(each) for each in sent]


Space = dict[str, Method]


def address_space(loaded: LoadedParts, sheet: Sheet, with_control: bool) -> Space:
    signals = [(name, signal) for name, each in loaded.items() for signal in with_members(each.part.signals)]
    sensors: list[SensorKey] = [(name, sensor) for name, each in loaded.items() for sensor in sorted(each.sensors)]
    signals += [(DOWNBOW, signal) for signal in (HEARTBEAT, *resting_facts(sensors))]
    if sheet.scenes:
        signals.append((DOWNBOW, replace(SCENE, limits=(0.0, float(len(sheet.scenes))))))
    space = {address_of(part, signal): _method(signal) for part, signal in signals}
    return space | dict(_controls(sheet) if with_control else ())


def _method(signal: Signal) -> Method:
    match signal:
        case Facet():
            ranges = [{"VALS": list(signal.classes)}, _SHARE]
            return Method(f"{signal.title} and confidence", "sf", ranges, at_first=[REST, 1.0])
        case Value():  # Clients clip values to the range, so it is all that can be sent, and not just what is usual.
            ends = zip(("MIN", "MAX"), signal.limits or signal.usual, strict=True)
            ranges = [{end: value for end, value in ends if math.isfinite(value)}]
            return Method(signal.title, "f", ranges, at_first=[signal.at_rest or 0.0], unit=_UNITS.get(signal.unit, ""))
        case Flag():
            return Method(signal.title, at_first=[signal.at_rest])
        case Trigger():
            return Method(signal.title)
    return Method(signal.title, "ss", [], at_first=["", ""])


def _controls(sheet: Sheet) -> Iterator[tuple[str, Method]]:
    for name in SWITCHES:
        shows = address_of(DOWNBOW, STATES[name])
        yield f"/downbow/{name}", Method(name.capitalize(), "T", [], READ | WRITE, [False], shows=shows)
    if sheet.scenes:
        scenes = [{"VALS": [*sheet.scenes, "next", "previous"]}]
        method = Method("Go to scene", "s", scenes, READ | WRITE, sheet.scenes[:1], shows=address_of(DOWNBOW, SCENE))
        yield "/downbow/scene", method
    if sheet.cues:
        yield "/downbow/fire", Method("Fire cue", "s", [{"VALS": [cue.name for cue in sheet.cues]}], WRITE, [""])
    yield "/downbow/mark", Method("Mark the recording", "s", [], WRITE, [""])


def describe(space: Space, values: Values, path: str) -> dict[str, Any] | None:
    """The node at `path` with all that lies beneath it, or None if there is none."""
    stem = path.rstrip("/")
    root = _folder(stem or "/")
    for address in space:
        if address.startswith(f"{stem}/"):
            node, at = root, stem
            for name in address[len(stem) + 1 :].split("/"):
                at = f"{at}/{name}"
                node = node.setdefault("CONTENTS", {}).setdefault(name, _folder(at))
    if "CONTENTS" not in root and stem not in space:
        return None
    _fill(root, space, values)
    return root


def _folder(path: str) -> dict[str, Any]:
    name = path.rpartition("/")[2]
    return {"FULL_PATH": path, "ACCESS": NO_VALUE, "DESCRIPTION": _FOLDER_NAMES.get(name, name or "Downbow")}


def _fill(node: dict[str, Any], space: Space, values: Values) -> None:
    """`/piano/posture` has a value and also contents. Clients take only one or the other, so it stays a folder."""
    if "CONTENTS" in node:
        for child in node["CONTENTS"].values():
            _fill(child, space, values)
        return
    method = space[address := node["FULL_PATH"]]
    node |= {"DESCRIPTION": method.description, "TYPE": method.tags, "ACCESS": method.access}
    # Even what cannot be read has a value here, since python-oscquery takes its type from that.
    node["VALUE"] = method.value(values.get(method.shows or address))
    if method.ranges:
        node["RANGE"] = method.ranges
    if method.unit:
        node["UNIT"] = [method.unit]
