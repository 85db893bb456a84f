"""What the user has asked to replay. All of it is checked, for every session, before the first one plays."""

from dataclasses import dataclass, replace
from pathlib import Path

from ..daemon.config.parts import LoadedParts, loaded_part
from ..daemon.config.show import load_show
from ..recognition.calibration import load_calibration
from ..streams.errors import DownbowError
from ..streams.session import Session
from .model_choice import ModelChoice, parts_for
from .places import format_time, parse_place
from .readings import AS_SENT, AsSent, Reading, Rerecognised, require_events
from .tracks import Track, find_track
from .transport import SHORTEST_LOOP_S, Excerpt

STARTER = "starter"


@dataclass(frozen=True)
class Options:
    """The options of `downbow replay`."""

    models: list[Path]
    osc: str | None
    speed: str | None
    events: Path | None
    show: Path | None
    rig: bool
    scene: str | None
    as_sent: bool
    quiet: bool
    start: str | None
    end: str | None
    times: float
    paused: bool
    against: str | None
    console: bool
    port: int | None
    audio: Path | None
    audio_offset_s: float
    sound: bool | None
    speaker: str


@dataclass(frozen=True)
class Choice:
    session: Session
    readings: dict[str, Reading]
    """By the name that the user sees. The first is played, and the second, if there is one, is compared with it."""
    passage: Excerpt
    track: Track | None


def choose(session: Session, options: Options, models: ModelChoice, by_hand: bool) -> Choice:
    """`by_hand` is whether someone can switch between the readings."""
    sent, readings = AsSent(with_samples=options.console), dict[str, Reading]()
    if options.as_sent:
        require_events(session, "--as-sent")
        readings[AS_SENT] = sent
    else:
        loaded = parts_for(session, models)
        readings[name_of(loaded)] = Rerecognised(loaded)
    if (against := options.against or "").casefold() in ("sent", "as-sent", AS_SENT):
        require_events(session, "--against")
        readings[unused_name(AS_SENT, readings)] = sent
    elif against:
        name, loaded = _rival(session, against, models)
        readings[unused_name(name, readings)] = Rerecognised(loaded)
    if by_hand and session.has_events:
        readings.setdefault(AS_SENT, sent)
    if by_hand and options.as_sent:
        try:
            loaded = parts_for(session, models, warn=False)
            readings.setdefault(name_of(loaded), Rerecognised(loaded))
        except DownbowError:
            if options.models:
                raise
    return Choice(
        session, readings, _passage(session, options), find_track(session, options.audio, options.audio_offset_s)
    )


def name_of(loaded: LoadedParts) -> str:
    folders = (player.info.model for player in loaded.values())
    return " + ".join(dict.fromkeys(Path(folder).resolve().name if folder else STARTER for folder in folders))


def unused_name(name: str, readings: dict[str, Reading]) -> str:
    return next(x for x in (name, *(f"{name} ({n + 2})" for n in range(len(readings)))) if x not in readings)


def _rival(session: Session, against: str, models: ModelChoice) -> tuple[str, LoadedParts]:
    """A model, or a show file's models with its calibrations and its choice of sensors."""
    path = Path(against)
    if path.suffix.casefold() != ".toml":
        folders = [] if against.casefold() == STARTER and not path.exists() else [path]
        if folders and not path.exists():
            raise DownbowError(f"--against takes a model folder, a show file, sent or starter. {path} is not there.")
        rival = ModelChoice(folders, None)
        loaded = parts_for(session, rival, warn=False)
        # In a duo, the other instrument keeps its model, and so shows no differences.
        if others := [name for name, x in loaded.items() if folders and not rival.given_for(x.info.instrument)]:
            loaded |= {
                name: player for name, player in parts_for(session, models, warn=False).items() if name in others
            }
        return name_of(loaded), loaded
    show, loaded = load_show(path), {}
    for name, player in parts_for(session, ModelChoice([], path), warn=False).items():
        table, model = show.parts[name], player.part.model
        model.require(sensors := player.sensors & set(table.sensors), f"{session.path} with the sensors of {path}")
        calibration = load_calibration(table.calibration) if table.calibration else player.part.calibration
        loaded[name] = loaded_part(model, calibration, sensors, player.info.performer, table.model)
    return path.name, loaded


def _passage(session: Session, options: Options) -> Excerpt:
    markers, duration_s = sorted(session.markers, key=lambda marker: marker.time_s), session.duration_s
    passage = Excerpt(times=options.times)
    try:
        if options.start is not None:
            passage = replace(passage, start_s=parse_place(options.start, markers, duration_s))
        if options.end is not None:
            passage = replace(passage, end_s=parse_place(options.end, markers, duration_s, passage.start_s))
    except DownbowError as error:
        raise DownbowError(f"{session.path}: {error}") from error
    length_s = min(passage.end_s, duration_s) - passage.start_s
    if passage != Excerpt() and length_s <= (SHORTEST_LOOP_S if passage.times > 1 else 0):
        raise DownbowError(
            f"{session.path} lasts {format_time(duration_s)}, so there is too little to play from "
            f"{format_time(passage.start_s)} to {format_time(min(passage.end_s, duration_s))}. "
            "Give --from before --to, and within it."
        )
    return passage
