"""Calibrates a part of a show or of a session, and keeps the result in the performer's file."""

from dataclasses import replace
from pathlib import Path

from ..calibration.measure import describe, measure, measure_live
from ..recognition.calibration import Calibration, load_calibration, save_calibration
from ..streams.errors import DownbowError
from ..streams.names import osc_name
from ..streams.samples import Sensor
from ..streams.session import read_takes
from .live import open_part, say_how_to_use
from .prompt_terminal import Terminal
from .show import PartTable, load_show


def calibrate_show(path: Path, part: str | None, performer: str, output: Path | None, wait_s: float) -> None:
    show = load_show(path)
    name = _violin_among({name: table.instrument for name, table in show.parts.items()}, part, path)
    config = show.parts[name]
    performer = performer or config.performer
    target, earlier = destination(config, name, path.parent, performer, output)
    with open_part(path, name) as live, Terminal() as terminal:
        calibration = measure_live(live.inputs, live.sensors, earlier, wait_s, terminal)
    print(keep_calibration(calibration, live.sensors, target))
    if config.calibration and config.calibration.resolve() == target.resolve():
        print("A running show picks it up when it is reloaded or restarted.")
    else:
        say_how_to_use("calibration", target, path.parent, f"[parts.{name}] in {path}")


def calibrate_session(path: Path, part: str | None, performer: str, output: Path | None) -> None:
    takes = {take.part: take for take in read_takes(path)}
    take = takes[_violin_among({name: take.instrument for name, take in takes.items()}, part, path)]
    take = replace(take, performer=performer or take.performer)
    target = output or _usual_file(Path(), take.performer or take.part)
    earlier = _earlier(target, take.performer, chosen=output is not None)
    try:
        calibration = measure(take, earlier)
    except DownbowError as error:
        raise DownbowError(f"{path}: {error}") from error
    print(keep_calibration(calibration, take.sensors, target))
    say_how_to_use("calibration", target, None, "the part in your show file")


def _violin_among(instruments: dict[str, str], part: str | None, path: Path) -> str:
    violins = [name for name, instrument in instruments.items() if instrument == "violin"]
    if not violins or instruments.get(part or "", "violin") != "violin":
        raise DownbowError(f"{path}: only a violin is calibrated. To fit a pianist, use `downbow teach`.")
    chosen = [name for name in violins if part in (None, name)]
    if len(chosen) != 1:
        raise DownbowError(f"{path} holds {', '.join(violins)}. Choose one with --part.")
    return chosen[0]


def destination(
    config: PartTable, name: str, folder: Path, performer: str, output: Path | None
) -> tuple[Path, Calibration]:
    """Where a part's new calibration goes, and what is there now."""
    # The part's file is its own performer's, so a stand-in gets another.
    own = config.calibration if not config.performer or performer == config.performer else None
    target = output or own or _usual_file(folder, performer or name)
    earlier = _earlier(target, performer, chosen=output is not None)
    return target, earlier.model_copy(update={"performer": performer or earlier.performer})


def _usual_file(folder: Path, performer: str) -> Path:
    return folder / "calibrations" / f"{osc_name(performer)}.json"


def _earlier(target: Path, performer: str, chosen: bool) -> Calibration:
    """Checked before the player's time is spent. Nothing but a calibration is ever replaced."""
    if not target.exists():
        return Calibration()
    if target.is_dir():
        raise DownbowError(f"{target} is a folder. Name a file, as in -o {target / 'ada.json'}.")
    try:
        earlier = load_calibration(target)
    except DownbowError as error:
        raise DownbowError(f"{error} First move {target.name} away, or name another file with -o.") from error
    if not (performer and earlier.performer) or earlier.performer.casefold() == performer.casefold():
        return earlier
    if not chosen:
        raise DownbowError(f"{target} is the calibration of {earlier.performer}. Name a file for {performer} with -o.")
    return Calibration()


def keep_calibration(calibration: Calibration, sensors: frozenset[Sensor], target: Path) -> str:
    """Saves it, and returns what to tell the user."""
    previous = save_calibration(calibration, target)
    findings = "".join(f"{heading:<10} {finding}\n" for heading, finding in describe(calibration, sensors))
    return f"{findings}Saved {target}." + (f" The one before it is now {previous.name}." if previous else "")
