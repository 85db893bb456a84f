"""A show's addresses, described as in Vidvox's OSCQuery proposal.

Chataigne shows a description in place of the address, so each is short and differs from its neighbours'.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ...recognition.card import Card
from ...streams.names import osc_name
from ...streams.takes import REST
from ..cues.sheet import Sheet
from ..health import sensor_addresses
from ..lineup import Lineup
from ..orders import SWITCHES
from ..outputs.osc import Argument

NO_VALUE, READ, WRITE = 0, 1, 2
_SHARE = {"MIN": 0.0, "MAX": 1.0}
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


def _between(description: str, least: float, most: float, unit: str = "") -> Method:
    return Method(description, ranges=[{"MIN": least, "MAX": most}], unit=unit)


# Clients clip values to these ranges, so they are all that can be sent, and not just what is usual.
_MEASURES = {
    "violin": {
        "down": Method("Down bow"),
        "up": Method("Up bow"),
        "energy": Method("Bow energy"),
        "speed": _between("Bow speed", -1.0, 1.0),
        "rate": _between("Strokes a second", 0.0, 50.0),
    },
    "piano": {
        "angle/neck": _between("Neck", -180.0, 180.0, "angle.degree"),
        "angle/elbow": _between("Elbow", 0.0, 180.0, "angle.degree"),
        "angle/wrist": _between("Wrist", -180.0, 180.0, "angle.degree"),
    },
}


def address_space(lineup: Lineup, sheet: Sheet, with_control: bool) -> Space:
    space = {at: method for part, seat in lineup.items() for at, method in _of_part(part, seat.part.model.card)}
    space["/downbow/heartbeat"] = Method("Seconds running", ranges=[{"MIN": 0.0}], unit="time.second")
    space |= {at: Method(f"{sensor} is alive") for (_, sensor), at in sensor_addresses(lineup).items()}
    space |= {f"/downbow/state/{name}": Method(f"{name.capitalize()} is on") for name in SWITCHES}
    if sheet.scenes:
        space["/downbow/state/scene"] = _between("Scene number", 0.0, float(len(sheet.scenes)))
    return space | dict(_controls(sheet) if with_control else ())


def _of_part(part: str, card: Card) -> Iterator[tuple[str, Method]]:
    yield from ((f"/{part}/{name}", method) for name, method in _MEASURES[card.instrument].items())
    for facet, names in card.vocabularies.items():
        stem = f"/{part}" if facet == "articulation" else f"/{part}/{facet}"
        about = f"{facet.capitalize()} and confidence"
        yield f"/{part}/{facet}", Method(about, "sf", [{"VALS": names}, _SHARE], at_first=[REST, 1.0])
        for folder in ("is", "probability"):
            yield from ((f"{stem}/{folder}/{osc_name(x)}", Method(x, at_first=[float(x == REST)])) for x in names)


def _controls(sheet: Sheet) -> Iterator[tuple[str, Method]]:
    for name in SWITCHES:
        shows = f"/downbow/state/{name}"
        yield f"/downbow/{name}", Method(name.capitalize(), "T", [], READ | WRITE, [False], shows=shows)
    if sheet.scenes:
        scenes = [{"VALS": [*sheet.scenes, "next", "previous"]}]
        method = Method("Go to scene", "s", scenes, READ | WRITE, sheet.scenes[:1], shows="/downbow/state/scene")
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
