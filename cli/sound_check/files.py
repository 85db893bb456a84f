"""The sound check's look at models, calibrations, cues and the disk."""

import shutil
import tempfile

from ...daemon.config.parts import load_parts
from ...daemon.config.show import PartConfig, Show
from ...daemon.cues.sheet import sheet_for
from ...daemon.runtime.recording import MIN_FREE_BYTES
from ...recognition.calibration import Calibration, load_calibration
from ...recognition.core import Core, Part
from ...recognition.model import load_model
from ...streams.errors import DownbowError
from ...streams.kinds import STREAMS
from .finding import Finding

CONCERT_HOURS = 3.0


def check_model(name: str, part: PartConfig) -> Finding:
    subject = f"{name} model"
    try:
        model = load_model(part.model, part.instrument)
        model.require(part.sensors, f"parts.{name}")
        Core({name: Part(model)})
    except DownbowError as error:
        return Finding("FAIL", subject, str(error))
    detail = f"{part.model or 'the starter'}: {', '.join(model.classes_for(part.sensors))}"
    # Without networks of the model, a front end that sends signals still works.
    useful = model.card.sensors | {x.sensor for x in model.instrument.front_ends if not x.branches and x.signals}
    if unused := set(part.sensors) - useful:
        return Finding("note", subject, f"{detail}. It takes no {unused.pop()}; train one on both sensors to use it.")
    return Finding("pass", subject, detail)


def check_calibration(name: str, part: PartConfig) -> tuple[Calibration, Finding]:
    subject = f"{name} calibration"
    if part.calibration is None:
        return Calibration(), Finding("note", subject, "none, so down bow is a guess. Run `downbow calibrate`.")
    try:
        calibration = load_calibration(part.calibration)
    except DownbowError as error:
        return Calibration(), Finding("FAIL", subject, str(error))
    if part.performer and calibration.performer and part.performer.casefold() != calibration.performer.casefold():
        detail = f"it is {calibration.performer}'s, but {part.performer} plays. Run `downbow calibrate`."
        return calibration, Finding("FAIL", subject, detail)
    return calibration, Finding("pass", subject, str(part.calibration))


def check_disk(show: Show) -> Finding:
    folder, bad = show.record.folder, "FAIL" if show.record.start else "note"
    nearest = next(path for path in (folder, *folder.parents) if path.exists())
    try:
        tempfile.TemporaryFile(dir=nearest).close()
        free = max(shutil.disk_usage(nearest).free - MIN_FREE_BYTES, 0)
    except OSError as error:
        return Finding(bad, "disk", f"cannot write in {nearest} ({error.strerror}). Choose another record.folder.")
    hours = free / sum(STREAMS[sensor].bytes_per_hour for _, sensor, _ in show.sensors())
    detail = f"{free / 1e9:.1f} GB for {folder}, or about {hours:.{int(hours < 10)}f} hours of recording"
    if hours >= CONCERT_HOURS:
        return Finding("pass", "disk", detail)
    return Finding(bad if hours < 1 else "note", "disk", f"{detail}. Free some space, or choose another record.folder.")


def check_cues(show: Show) -> Finding:
    try:
        sheet = sheet_for(show, load_parts(show))
    except DownbowError as error:
        return Finding("FAIL", "cues", str(error))
    look = "a panic look" if any(cue.kind == "panic" for cue in sheet.cues) else "no panic look, so panic is a blackout"
    return Finding("pass", "cues", f"{len(sheet.cues)} in {len(sheet.scenes)} scenes, with {look}")
