"""Calibrates a part of a show or of a session, at the terminal."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from pathlib import Path

from ..calibration.measure import measure, measure_live
from ..daemon.config.show import load_show
from ..daemon.runtime.calibration_files import (
    destination,
    earlier_calibration,
    keep_calibration,
    sensors_to_calibrate,
    usual_file,
)
from ..recognition.instruments import INSTRUMENTS
from ..streams.errors import DownbowError
from ..streams.samples import Sensor
from ..streams.session import read_takes
from .prompt_terminal import prompting, say_how_to_use


def calibrate_show(path: Path, part: str | None, performer: str, output: Path | None, wait_s: float) -> None:
    show = load_show(path)
    name = _part_to_calibrate({name: (x.instrument, x.sensors) for name, x in show.parts.items()}, part, path)
    config = show.parts[name]
    performer = performer or config.performer
    target, earlier = destination(config, name, path.parent, performer, output)
    with prompting(path, name) as (live, terminal):
        sensors = sensors_to_calibrate(name, config.instrument, live.sensors, live.troubles)
        calibration = measure_live(live.inputs, sensors, earlier, wait_s, terminal, config.instrument)
    print(keep_calibration(calibration, sensors, target))
    if config.calibration and config.calibration.resolve() == target.resolve():
        print("A running show picks it up when it is reloaded or restarted.")
    else:
        say_how_to_use("calibration", target, path.parent, f"[parts.{name}] in {path}")


def calibrate_session(path: Path, part: str | None, performer: str, output: Path | None) -> None:
    takes = {take.part: take for take in read_takes(path)}
    take = takes[_part_to_calibrate({name: (x.instrument, x.sensors) for name, x in takes.items()}, part, path)]
    sensors = sensors_to_calibrate(take.part, take.instrument, take.sensors)
    take = replace(take, performer=performer or take.performer, sensors=sensors)
    target = output or usual_file(Path(), take.performer or take.part)
    earlier = earlier_calibration(target, take.performer, chosen=output is not None)
    try:
        calibration = measure(take, earlier)
    except DownbowError as error:
        raise DownbowError(f"{path}: {error}") from error
    print(keep_calibration(calibration, take.sensors, target))
    say_how_to_use("calibration", target, None, "the part in your show file")


def _part_to_calibrate(parts: Mapping[str, tuple[str, Collection[Sensor]]], part: str | None, path: Path) -> str:
    """`parts` give each one's instrument and sensors."""
    able = [name for name, (instrument, sensors) in parts.items() if INSTRUMENTS[instrument].to_calibrate(sensors)]
    if part in parts or not able:
        name = part if part and part in parts else next(iter(parts))
        sensors_to_calibrate(name, *parts[name])
    chosen = [name for name in able if part in (None, name)]
    if len(chosen) != 1:
        raise DownbowError(f"{path} holds {', '.join(able)}. Choose one with --part.")
    return chosen[0]
