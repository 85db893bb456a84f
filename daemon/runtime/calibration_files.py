"""Where a performer's calibration is kept, and saving it there."""

from collections.abc import Collection
from pathlib import Path

from ...calibration.measure import describe
from ...recognition.calibration import Calibration, load_calibration, save_calibration
from ...recognition.instruments import INSTRUMENTS
from ...streams.errors import DownbowError
from ...streams.names import osc_name
from ...streams.samples import Sensor
from ..config.show import PartConfig


def sensors_to_calibrate(
    part: str, instrument: str, sensors: Collection[Sensor], trouble: str = ""
) -> frozenset[Sensor]:
    """`trouble` says why the part's other sensors are not among these."""
    if measured := INSTRUMENTS[instrument].to_calibrate(sensors):
        return measured
    remedy = trouble or "To fit Downbow to its player, use `downbow teach`."
    raise DownbowError(f"{part} has nothing to calibrate: only an armband or a depth camera needs it. {remedy}")


def destination(
    config: PartConfig, name: str, folder: Path, performer: str, output: Path | None
) -> tuple[Path, Calibration]:
    """Where a part's new calibration goes, and what is there now."""
    # The part's file is its own performer's, so a stand-in gets another.
    own = config.calibration if not config.performer or performer == config.performer else None
    target = output or own or usual_file(folder, performer or name)
    earlier = earlier_calibration(target, performer, chosen=output is not None)
    return target, earlier.model_copy(update={"performer": performer or earlier.performer})


def usual_file(folder: Path, performer: str) -> Path:
    return folder / "calibrations" / f"{osc_name(performer)}.json"


def earlier_calibration(target: Path, performer: str, chosen: bool) -> Calibration:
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
