"""The cue sheet: each cue tied to the signals that the show's models really send."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from ...recognition.instruments import INSTRUMENTS
from ...streams.errors import DownbowError
from ...streams.names import osc_name, suggest
from ...streams.signals import REST, Facet, Flag, Signal, Source, Trigger, Value
from ..config.cues import CueConfig, Kind
from ..config.errors import MOST_FAULTS
from ..config.parts import LoadedParts
from ..config.show import Show

# Long enough for a tungsten lamp to come up, and for any receiver to see a button pressed.
_MOMENT_S = 0.1
_Sort = Literal["trigger", "class", "value"]
_SORT_OF: dict[Kind, _Sort] = {
    "trigger": "trigger",
    "enter": "class",
    "leave": "class",
    "threshold": "value",
    "follow": "value",
}
_HOW_TO_USE: dict[_Sort, str] = {
    "trigger": "is a trigger, like a bow change. Use it with `on`, and without `above` or `below`.",
    "class": "is a class. Use it with `enter`, `leave` or `during`.",
    "value": "is a value. Use it with `follow`, or with `on` and either `above` or `below`.",
}


@dataclass(frozen=True)
class Cause:
    """What a cue listens to."""

    part: str
    sources: tuple[Source, ...]
    probability: Source | None
    """For a class, its own probability. For anything else, that of the part's `rest`."""
    span: tuple[float, float] = (0.0, 1.0)


@dataclass(frozen=True)
class Cue:
    name: str
    kind: Kind
    config: CueConfig
    cause: Cause | None
    during: Cause | None
    lights: bool
    """Whether the flash limit applies."""

    @property
    def length_s(self) -> float | None:
        """None lasts for as long as its cause does."""
        return self.config.length_s or (self.config.fade_s + _MOMENT_S if self.kind in ("trigger", "leave") else None)


@dataclass(frozen=True)
class Sheet:
    cues: Sequence[Cue] = ()
    scenes: Sequence[str] = ()
    flashes_per_s: int = 3
    flags: Sequence[tuple[str, Flag]] = ()
    """Those of every class, cued or not, so that a reloaded sheet knows what is being played."""

    @property
    def memory_s(self) -> float:
        """After this long, nothing that a cue has done still counts. The flash limit goes on counting in real time."""
        configs = (cue.config for cue in self.cues)
        return 2 + max((x.cooldown_s + (x.length_s or 0) + (x.fade_out_s or x.fade_s) for x in configs), default=0)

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


def make_sheet(show: Show, signals: Mapping[str, Sequence[Signal]]) -> Sheet:
    """`signals` are those of each part."""
    causes = _causes(signals)
    cues: list[Cue] = []
    faults: list[str] = []

    def find(key: str, text: str, sort: _Sort) -> Cause:
        if cause := causes[sort].get(_plain(text)):
            return cause
        for other, remedy in _HOW_TO_USE.items():
            if _plain(text) in causes[other]:
                raise DownbowError(f"{key}: {text!r} {remedy}")
        declared = {name: INSTRUMENTS[part.instrument].front_end_signals for name, part in show.parts.items()}
        if _plain(text) in _causes(declared)[sort]:
            raise DownbowError(f"{key}: {text!r} needs another sensor than its part has. Add one, or change the cue.")
        known = [*causes[sort], *(["scene", "panic", "hand"] if sort == "trigger" else [])]
        raise DownbowError(f"{key}: the show recognises no {text[:100]!r}. {suggest(_plain(text), known)}")

    for index, config in enumerate(show.cues):
        kind, at = config.kind, f"cues[{index}]"
        try:
            cause = find(f"{at}.{config.key}", config.source, _SORT_OF[kind]) if kind in _SORT_OF else None
            during = find(f"{at}.during", config.during, "class") if config.during else None
        except DownbowError as error:
            faults.append(str(error))
            if len(faults) == MOST_FAULTS:
                break
            continue
        name = config.name or f"{index + 1} ({config.key} {config.source})"
        cues.append(Cue(name, kind, config, cause, during, getattr(show.outputs[config.to], "lights", True)))
    if faults:
        raise DownbowError("\n".join(faults))
    flags = [(x.part, flag) for x in causes["class"].values() if isinstance(flag := x.sources[0][1], Flag)]
    sheet = Sheet(cues, show.scenes.order, show.safety.flashes_per_s, flags)
    _check_pedal(show, sheet)
    return sheet


def sheet_for(show: Show, loaded: LoadedParts) -> Sheet:
    return make_sheet(show, {name: each.part.signals for name, each in loaded.items()})


def _check_pedal(show: Show, sheet: Sheet) -> None:
    for index, button in enumerate(show.pedal.buttons if show.pedal else []):
        try:
            if button.order.verb == "scene":
                sheet.scene_for(str(button.order.value), "")
            elif button.order.verb == "fire":
                sheet.cue_for(str(button.order.value))
        except DownbowError as error:
            raise DownbowError(f"pedal.buttons[{index}].does: {error}") from error


def _plain(text: str) -> str:
    """Case and accents do not matter, and an OSC address will do: "/violin/is/Détaché" is "violin.detache"."""
    part, *steps = (osc_name(step.strip()).lower() for step in text.replace("/", ".").strip(". ").split("."))
    return ".".join([part, *(step for at, step in enumerate(steps, 1) if step != "is" or at == len(steps))])


def _causes(signals: Mapping[str, Sequence[Signal]]) -> dict[_Sort, dict[str, Cause]]:
    """By sort, and then by the dotted name that a cue uses."""
    found: dict[_Sort, dict[str, Cause]] = {"trigger": {}, "class": {}, "value": {}}
    for part, own in signals.items():
        rest = next(((part, signal.probability(REST)) for signal in own if isinstance(signal, Facet)), None)
        for signal in own:
            if isinstance(signal, Value):
                found["value"][_plain(f"{part}/{signal.name}")] = Cause(part, ((part, signal),), rest, signal.usual)
            elif isinstance(signal, Trigger):
                for named in filter(None, (signal, signal.group)):
                    sources = tuple((part, x) for x in own if isinstance(x, Trigger) and named in (x, x.group))
                    found["trigger"][_plain(f"{part}/{named.name}")] = Cause(part, sources, rest)
            elif isinstance(signal, Facet):
                for label in signal.classes:
                    flag, probability = (part, signal.flag(label)), (part, signal.probability(label))
                    found["class"][_plain(f"{part}/{signal.beneath(label)}")] = Cause(part, (flag,), probability)
                    name = _plain(f"{part}/{signal.beneath('probability')}/{label}")
                    found["value"][name] = Cause(part, (probability,), rest)
    return found
