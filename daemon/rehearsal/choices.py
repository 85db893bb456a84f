"""What the user has asked to replay. All of it is checked, for every session, before the first one plays."""

from dataclasses import dataclass, replace
from pathlib import Path

from ...recognition.calibration import load_calibration
from ...streams.errors import DownbowError
from ...streams.session import Session
from ..lineup import Lineup, make_seat
from ..replay import ModelChoice, lineup_for
from ..report.lanes import clock
from ..show import load_show
from .places import parse_place
from .readings import AS_SENT, AsSent, Fresh, Reading, require_events
from .tracks import Track, find_track
from .transport import SHORTEST_LOOP_S, Passage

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
    passage: Passage
    track: Track | None


def choose(session: Session, options: Options, models: ModelChoice, by_hand: bool) -> Choice:
    """`by_hand` is whether someone can switch between the readings."""
    sent, readings = AsSent(with_samples=options.console), dict[str, Reading]()
    if options.as_sent:
        require_events(session, "--as-sent")
        readings[AS_SENT] = sent
    else:
        lineup = lineup_for(session, models)
        readings[name_of(lineup)] = Fresh(lineup)
    if (against := options.against or "").casefold() in ("sent", "as-sent", AS_SENT):
        require_events(session, "--against")
        readings[unused_name(AS_SENT, readings)] = sent
    elif against:
        name, lineup = _rival(session, against, models)
        readings[unused_name(name, readings)] = Fresh(lineup)
    if by_hand and session.has_events:
        readings.setdefault(AS_SENT, sent)
    if by_hand and options.as_sent:
        try:
            lineup = lineup_for(session, models, warn=False)
            readings.setdefault(name_of(lineup), Fresh(lineup))
        except DownbowError:
            if options.models:
                raise
    return Choice(
        session, readings, _passage(session, options), find_track(session, options.audio, options.audio_offset_s)
    )


def name_of(lineup: Lineup) -> str:
    folders = (seat.info.model for seat in lineup.values())
    return " + ".join(dict.fromkeys(Path(folder).resolve().name if folder else STARTER for folder in folders))


def unused_name(name: str, readings: dict[str, Reading]) -> str:
    return next(x for x in (name, *(f"{name} ({n + 2})" for n in range(len(readings)))) if x not in readings)


def _rival(session: Session, against: str, models: ModelChoice) -> tuple[str, Lineup]:
    """A model, or a show file's models with its calibrations and its choice of sensors."""
    path = Path(against)
    if path.suffix.casefold() != ".toml":
        folders = [] if against.casefold() == STARTER and not path.exists() else [path]
        if folders and not path.exists():
            raise DownbowError(f"--against takes a model folder, a show file, sent or starter. {path} is not there.")
        rival = ModelChoice(folders, None)
        lineup = lineup_for(session, rival, warn=False)
        # In a duo, the other instrument keeps its model, and so shows no differences.
        if others := [name for name, seat in lineup.items() if folders and seat.info.instrument not in rival.given]:
            lineup |= {name: seat for name, seat in lineup_for(session, models, warn=False).items() if name in others}
        return name_of(lineup), lineup
    show, lineup = load_show(path), {}
    for name, seat in lineup_for(session, ModelChoice([], path), warn=False).items():
        table, model = show.parts[name], seat.part.model
        model.require(sensors := seat.sensors & set(table.sensors), f"{session.path} with the sensors of {path}")
        calibration = load_calibration(table.calibration) if table.calibration else seat.part.calibration
        lineup[name] = make_seat(model, calibration, sensors, seat.info.performer, table.model)
    return path.name, lineup


def _passage(session: Session, options: Options) -> Passage:
    markers, duration_s = sorted(session.markers, key=lambda marker: marker.time_s), session.duration_s
    passage = Passage(times=options.times)
    try:
        if options.start is not None:
            passage = replace(passage, start_s=parse_place(options.start, markers, duration_s))
        if options.end is not None:
            passage = replace(passage, end_s=parse_place(options.end, markers, duration_s, passage.start_s))
    except DownbowError as error:
        raise DownbowError(f"{session.path}: {error}") from error
    length_s = min(passage.end_s, duration_s) - passage.start_s
    if passage != Passage() and length_s <= (SHORTEST_LOOP_S if passage.times > 1 else 0):
        raise DownbowError(
            f"{session.path} lasts {clock(duration_s)}, so there is too little to play from {clock(passage.start_s)} "
            f"to {clock(min(passage.end_s, duration_s))}. Give --from before --to, and within it."
        )
    return passage
