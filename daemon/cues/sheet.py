"""The cue sheet: each cue tied to the addresses that the show's models really send."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from ...recognition.card import Card
from ...streams.errors import DownbowError
from ...streams.names import osc_name
from ...streams.takes import REST
from ..orders import Fire, Scene, suggest
from ..show import Show
from ..show_errors import MOST_FAULTS
from .table import CueTable, Kind

# The usual reach of each value, which is what `input` defaults to. The fastest tremolo is about 14 strokes a second.
_VALUES = {
    "violin": {"energy": (0.0, 1.0), "speed": (-1.0, 1.0), "rate": (0.0, 14.0)},
    "piano": {"angle.neck": (-90.0, 90.0), "angle.elbow": (0.0, 180.0), "angle.wrist": (-90.0, 90.0)},
}
# Long enough for a tungsten lamp to come up, and for any receiver to see a button pressed.
_MOMENT_S = 0.1
_Sort = Literal["stroke", "class", "value"]
_SORT_OF: dict[Kind, _Sort] = {
    "stroke": "stroke",
    "enter": "class",
    "leave": "class",
    "threshold": "value",
    "follow": "value",
}
_HOW_TO_USE: dict[_Sort, str] = {
    "stroke": "is a bow change. Use it with `on`, and without `above` or `below`.",
    "class": "is a class. Use it with `enter`, `leave` or `during`.",
    "value": "is a value. Use it with `follow`, or with `on` and either `above` or `below`.",
}


@dataclass(frozen=True)
class Source:
    part: str
    addresses: tuple[str, ...]
    span: tuple[float, float] = (0.0, 1.0)
    probability: str = ""
    """The address of a class's probability; for anything else, that of the part's `rest`."""


@dataclass(frozen=True)
class Cue:
    name: str
    kind: Kind
    table: CueTable
    source: Source | None
    during: Source | None
    lights: bool
    """Whether the flash limit applies."""

    @property
    def length_s(self) -> float | None:
        """None lasts for as long as its cause does."""
        return self.table.length_s or (self.table.fade_s + _MOMENT_S if self.kind in ("stroke", "leave") else None)


@dataclass(frozen=True)
class Sheet:
    cues: Sequence[Cue] = ()
    scenes: Sequence[str] = ()
    flashes_per_s: int = 3
    classes: frozenset[str] = field(default_factory=frozenset)
    """Every `is/` address, cued or not, so that a reloaded sheet knows what is being played."""

    def scene_for(self, which: str, current: str) -> str:
        """The scene that an operator means. `next` and `previous` stop at the ends."""
        word, names = which.casefold(), list(self.scenes)
        if not names:
            raise DownbowError("The show has no scenes. Add a table [scenes].")
        if word in ("next", "previous"):
            at = (names.index(current) if current in names else 0) + (1 if word == "next" else -1)
            return names[max(0, min(at, len(names) - 1))]
        for number, name in enumerate(names, 1):
            if word in (name.casefold(), str(number)):
                return name
        raise DownbowError(f"There is no scene {which[:64]!r}; they are numbered from 1. {suggest(which, names)}")

    def cue_for(self, name: str) -> int:
        """The index of the cue with this name, or this number from 1."""
        names = [cue.name.casefold() for cue in self.cues]
        if name.casefold() in names:
            return names.index(name.casefold())
        if name.isdecimal() and 1 <= int(name) <= len(names):
            return int(name) - 1
        raise DownbowError(f"There is no cue {name[:64]!r}. {suggest(name, (cue.name for cue in self.cues))}")


def make_sheet(show: Show, cards: Mapping[str, Card]) -> Sheet:
    """`cards` are those of the parts' models."""
    sources = _sources(cards)
    cues: list[Cue] = []
    faults: list[str] = []

    def find(key: str, text: str, sort: _Sort) -> Source:
        if source := sources[sort].get(_plain(text)):
            return source
        for other, remedy in _HOW_TO_USE.items():
            if _plain(text) in sources[other]:
                raise DownbowError(f"{key}: {text!r} {remedy}")
        known = [*sources[sort], *["scene", "panic", "hand"] * (sort == "stroke")]
        raise DownbowError(f"{key}: the show recognises no {text[:100]!r}. {suggest(_plain(text), known)}")

    for index, table in enumerate(show.cues):
        kind, at = table.kind, f"cues[{index}]"
        try:
            source = find(f"{at}.{table.trigger}", table.source, _SORT_OF[kind]) if kind in _SORT_OF else None
            during = find(f"{at}.during", table.during, "class") if table.during else None
        except DownbowError as error:
            faults.append(str(error))
            if len(faults) == MOST_FAULTS:
                break
            continue
        name = table.name or f"{index + 1} ({table.trigger} {table.source})"
        cues.append(Cue(name, kind, table, source, during, getattr(show.outputs[table.to], "lights", True)))
    if faults:
        raise DownbowError("\n".join(faults))
    classes = frozenset(source.addresses[0] for source in sources["class"].values())
    sheet = Sheet(cues, show.scenes.order, show.safety.flashes_per_s, classes)
    _check_pedal(show, sheet)
    return sheet


def _check_pedal(show: Show, sheet: Sheet) -> None:
    for index, button in enumerate(show.pedal.buttons if show.pedal else []):
        try:
            match button.order:
                case Scene(which):
                    sheet.scene_for(which, "")
                case Fire(name):
                    sheet.cue_for(name)
        except DownbowError as error:
            raise DownbowError(f"pedal.buttons[{index}].does: {error}") from error


def _plain(text: str) -> str:
    """Case and accents do not matter, and an OSC address will do: "/violin/is/Détaché" is "violin.detache"."""
    part, *steps = (osc_name(step.strip()).lower() for step in text.replace("/", ".").strip(". ").split("."))
    return ".".join([part, *(step for at, step in enumerate(steps, 1) if step != "is" or at == len(steps))])


def _sources(cards: Mapping[str, Card]) -> dict[_Sort, dict[str, Source]]:
    found: dict[_Sort, dict[str, Source]] = {"stroke": {}, "class": {}, "value": {}}
    for part, card in cards.items():
        stems = {facet: f"/{part}" if facet == "articulation" else f"/{part}/{facet}" for facet in card.vocabularies}
        rest = f"{stems.get('technique') or next(iter(stems.values()))}/probability/{REST}"
        for facet, stem in stems.items():
            for name in card.vocabularies[facet]:
                probability = f"{stem}/probability/{osc_name(name)}"
                source = Source(part, (f"{stem}/is/{osc_name(name)}",), probability=probability)
                found["class"][_plain(f"{stem}/{name}")] = source
                found["value"][_plain(f"{stem}/probability/{name}")] = Source(part, (probability,), probability=rest)
        for name, span in _VALUES[card.instrument].items():
            found["value"][_plain(f"{part}.{name}")] = Source(part, (f"/{part}/{name.replace('.', '/')}",), span, rest)
        if card.instrument == "violin":
            for name, ways in {"down": ["down"], "up": ["up"], "stroke": ["down", "up"]}.items():
                addresses = tuple(f"/{part}/{way}" for way in ways)
                found["stroke"][_plain(f"{part}.{name}")] = Source(part, addresses, probability=rest)
    return found
