"""The sound check: everything that a show needs is tried once, and each fault comes with its remedy."""

from collections.abc import Iterator

from ...daemon.config.show import Show
from ...recognition.instruments import INSTRUMENTS
from .files import check_calibration, check_cues, check_disk, check_model
from .finding import Finding
from .ports import check_ports
from .sensors import check_sensors


def sound_check(show: Show, seconds: float) -> Iterator[Finding]:
    yield Finding("pass", "show file", f"parts: {', '.join(show.parts)}")
    yield from (Finding("note", "show file", note) for note in show.warnings())
    calibrations = {}
    for name, part in show.parts.items():
        yield check_model(name, part)
        calibrations[name], finding = check_calibration(name, part)
        if part.calibration or INSTRUMENTS[part.instrument].to_calibrate(part.sensors):
            yield finding
    yield check_disk(show)
    yield from check_ports(show)
    if show.cues or show.pedal:
        yield check_cues(show)
    yield from check_sensors(show, calibrations, seconds)
