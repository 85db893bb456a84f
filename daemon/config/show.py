"""The show file: which parts play, through which sensors, and where the messages go."""

import re
import tomllib
from collections import defaultdict
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    Field,
    ModelWrapValidatorHandler,
    ValidationError,
    ValidationInfo,
    field_validator,
    model_validator,
)

from ...drivers.driver import Driver
from ...drivers.microphone import MicrophoneDriver
from ...drivers.naming import plain
from ...drivers.registry import AudioConfig, CameraConfig, DepthConfig, ImuConfig
from ...recognition.instruments import INSTRUMENTS
from ...streams.errors import DownbowError
from ...streams.framing import Framing
from ...streams.names import check_part_name, clean_name, suggest
from ...streams.samples import SENSORS, Sensor
from ...streams.show_path import ShowPath
from ...streams.signals import Facet, address_of
from ...streams.text import read_text
from ...streams.undeclared import instrument_of
from .base import Config
from .cue_checks import cue_faults
from .cues import CueConfig, SafetyConfig, ScenesConfig
from .errors import MOST_FAULTS, explain_faults
from .outputs import DmxConfig, OscConfig, OutputConfig
from .pedal import PedalConfig
from .servers import MAKE_TOKEN, ConsoleConfig, ControlConfig, OscQueryConfig

FORMAT = 1
_MAX_BYTES = 1 << 20
# The TOML parser takes quadratic time over a key with thousands of dots.
_TOO_DEEP = re.compile(r"""^[ \t]*\[*(?:[ \t]*[\w"'-]+[ \t]*\.){32}""", re.MULTILINE)
_LOOPBACK = re.compile(r"127\.|::1$|localhost$")


def _check_instrument(name: str) -> str:
    if (known := name.strip().lower()) not in INSTRUMENTS:
        raise ValueError(f"{name!r} is not known. {suggest(name, INSTRUMENTS)}".removesuffix("."))
    return known


class PartConfig(Config):
    instrument: Annotated[str, AfterValidator(_check_instrument)]
    """Follows from the sensors if it is left out."""
    performer: Annotated[str, AfterValidator(clean_name)] = ""
    model: ShowPath | None = None
    calibration: ShowPath | None = None
    imu: ImuConfig | None = None
    depth: DepthConfig | None = None
    camera: CameraConfig | None = None
    audio: AudioConfig | None = None

    @model_validator(mode="wrap")
    @classmethod
    def _has_an_instrument(cls, table: Any, validate: ModelWrapValidatorHandler[Self]) -> Self:
        if not isinstance(table, dict) or "instrument" in table:
            return validate(table)
        part = validate({"instrument": instrument_of(table), **table})
        part.model_fields_set.discard("instrument")
        return part

    @field_validator("camera")
    @classmethod
    def _looks_for_its_player(cls, camera: Any, info: ValidationInfo) -> Any:
        if isinstance(camera, Framing) and "instrument" in info.data:
            return camera.for_player(bowed=INSTRUMENTS[info.data["instrument"]].bowed)
        return camera

    @model_validator(mode="after")
    def _has_a_sensor(self) -> Self:
        instrument = INSTRUMENTS[self.instrument]
        own = " or ".join(f"`{sensor}`" for sensor in instrument.sensors)
        if not self.sensors:
            raise ValueError(f"needs {own}, as in {instrument.example}")
        for sensor in self.sensors:
            if sensor not in instrument.sensors:
                raise ValueError(f"a {self.instrument} takes {own}, and not `{sensor}`; move that to a part of its own")
        if self.calibration and not instrument.calibrates:
            raise ValueError(f"a {self.instrument} takes no `calibration`; remove it")
        return self

    @property
    def sensors(self) -> dict[Sensor, Driver]:
        drivers: dict[Sensor, Driver] = {sensor: driver for sensor in SENSORS if (driver := getattr(self, sensor))}
        if isinstance(self.audio, MicrophoneDriver):
            drivers["audio"] = self.audio.with_block(INSTRUMENTS[self.instrument].audio_block)
        return drivers


class RecordConfig(Config):
    folder: ShowPath = Field(Path("sessions"), validate_default=True)
    start: bool = True
    """Record from the start of the show, and not only after /downbow/record."""


class Show(Config):
    format: Literal[1] = FORMAT
    parts: dict[Annotated[str, AfterValidator(check_part_name)], PartConfig] = Field(min_length=1, max_length=64)
    outputs: dict[str, OutputConfig] = Field({}, max_length=64)
    control: ControlConfig | None = None
    record: RecordConfig = Field({"start": False}, validate_default=True)  # pyright: ignore[reportAssignmentType]
    console: ConsoleConfig | None = None
    oscquery: OscQueryConfig | None = None
    pedal: PedalConfig | None = None
    scenes: ScenesConfig = ScenesConfig()
    safety: SafetyConfig = SafetyConfig()
    cues: list[CueConfig] = Field([], max_length=5000)

    @field_validator("format", mode="before")
    @classmethod
    def _is_not_newer(cls, version: Any) -> Any:
        if isinstance(version, int) and version > FORMAT:
            raise ValueError(f"this Downbow reads show files of format {FORMAT}, and not {version}; upgrade Downbow")
        return version

    @model_validator(mode="after")
    def _shares_nothing(self) -> Self:
        self.owners()
        universes: dict[tuple[str, str, int], str] = {}
        for name, table in self.outputs.items():
            universe = (table.protocol, table.where, table.universe) if isinstance(table, DmxConfig) else None
            if universe and (other := universes.setdefault(universe, name)) != name:
                raise ValueError(f"outputs.{other} and outputs.{name} would fight over one universe; keep one")
        return self

    def owners(self) -> dict[str, str]:
        """The key that has each port or device to itself."""
        owners = {f"UDP port {self.control.port}": "control"} if self.control else {}
        for part, sensor, driver in self.sensors():
            for claim in driver.claims():
                if (owner := owners.setdefault(claim, key := f"parts.{part}.{sensor}")) != key:
                    raise ValueError(f"{owner} and {key} both need {claim}; give each its own")
        return owners

    def sensors(self) -> Iterator[tuple[str, Sensor, Driver]]:
        for name, part in self.parts.items():
            for sensor, driver in part.sensors.items():
                yield name, sensor, driver

    def part_named(self, name: str | None) -> str:
        """The part that `--part` names, or the only one."""
        if name is None and len(self.parts) == 1:
            return next(iter(self.parts))
        if name not in self.parts:
            fault = "has several parts" if name is None else f"has no part {name!r}"
            raise DownbowError(f"The show file {fault}. Pass --part with one of: {', '.join(self.parts)}.")
        return name

    def warnings(self) -> list[str]:
        """What the file asks for, or leaves out, that its author may not expect."""
        fast = [
            address_of(name, signal)
            for name, part in self.parts.items()
            for signal in INSTRUMENTS[part.instrument].signals
            if not isinstance(signal, Facet)
        ]
        unlimited = [
            name
            for name, x in self.outputs.items()
            if isinstance(x, OscConfig) and x.lights and any(map(x.passes, fast))
        ]
        closed = self.control and not self.control.allow and not _LOOPBACK.match(self.control.bind)
        locked = self.console and not self.console.token and not _LOOPBACK.match(self.console.bind)
        private = self.oscquery and not self.oscquery.bind.is_loopback and not (self.control and self.control.allow)
        inputs: dict[object, list[str]] = defaultdict(list)
        for name, part in self.parts.items():
            if isinstance(mic := part.audio, MicrophoneDriver) and INSTRUMENTS[part.instrument].bowed:
                inputs[plain(mic.name), mic.channel].append(name)
        sharing = next((" and ".join(names) for names in inputs.values() if len(names) > 1), "")
        notes = {
            f"{sharing} have one microphone, so they cannot be told apart. Give each its own `channel`.": sharing,
            "[oscquery] serves only this computer. List the others in `allow` under [control].": private,
            f"[console] serves only this computer until it has a `token`. To make one, run: {MAKE_TOKEN}": locked,
            "The show file has no [outputs.NAME] table, so nothing is sent.": not (self.outputs or self.oscquery),
            "Nothing can arm the cues. Add a [console], [control] or [pedal] table.": self.cues
            and not (self.console or self.control or self.pedal),
            "[control] obeys only this computer. List the others that it should obey in `allow`.": closed,
            f"The flash limit does not cover what `only` lets through to {', '.join(unlimited)}.": unlimited,
            "safety.flashes_per_s allows a strobe. Warn the audience.": self.safety.flashes_per_s > 3,
        }
        return [*self._mistaken_instruments(), *(note for note, applies in notes.items() if applies)]

    def _mistaken_instruments(self) -> Iterator[str]:
        """Parts such as `cello` or `Violin2`, whose sensors alone make them another instrument."""
        for name, part in self.parts.items():
            named = next((word for word in re.findall("[a-z]+", name.lower()) if word in INSTRUMENTS), part.instrument)
            if named != part.instrument and "instrument" not in part.model_fields_set:
                yield (
                    f"parts.{name} has no `instrument`, so it is taken for a {part.instrument}. "
                    f'Add instrument = "{named}" to it.'
                )


def load_show(path: Path) -> Show:
    if not path.exists():
        raise DownbowError(f"{path} is not there. Check the path, or write a show file with `downbow init`.")
    text = read_text(path, _MAX_BYTES)
    try:
        if _TOO_DEEP.search(text):
            raise RecursionError
        tables = tomllib.loads(text)
    except RecursionError:
        raise DownbowError(f"{path} is nested too deeply to be a show file. Start from `downbow init`.") from None
    except ValueError as error:
        raise DownbowError(f"{path} is not valid TOML: {error}. {_syntax_remedy(text, str(error))}") from error
    try:
        show = Show.model_validate(tables, context={"folder": path.absolute().parent})
    except ValidationError as error:
        raise DownbowError(explain_faults(path, Show, error)) from error
    protocols = {name: table.protocol for name, table in show.outputs.items()}
    if faults := list(islice(cue_faults(show.cues, protocols, show.scenes.order), MOST_FAULTS)):
        raise DownbowError("\n".join(f"{path}: {fault}" for fault in faults))
    return show


def _syntax_remedy(text: str, message: str) -> str:
    place = re.search(r"at line (\d+)", message)
    line = text.rstrip().split("\n")[-1] if place is None else text.split("\n")[int(place[1]) - 1]
    remedy = 'Text needs straight "quotes", numbers a decimal point, and each key or table may come once.'
    if "\\" in line:
        remedy = "Write paths with /, or in single quotes."
    elif "{" in line and "}" not in line:
        remedy = "A table in braces must stay on one line."
    return f"{remedy} The line is:\n    {line.strip()[:200]!r}"
