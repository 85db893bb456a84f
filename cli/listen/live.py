"""Listening to a microphone: a show of one part and one output."""

import logging
from contextlib import closing
from typing import Any

from pydantic import ValidationError

from ...daemon.config.show import Show
from ...daemon.runtime.running_show import RunningShow
from ...daemon.system.os_signals import OsSignals
from ...drivers import supervisor
from ...drivers.microphone import SoundDevice
from ...streams.errors import DownbowError
from ...streams.kinds import STREAMS
from ...streams.samples import Sensor
from .options import ListenOptions
from .view import ListenView

# A driver's message names the show file's keys, and these are the options that stand for them.
_OPTIONS: dict[Sensor, dict[str, str]] = {
    "audio": {"`name`": "--device", "`channel`": "--channel"},
    "camera": {"`name`": "--camera-name", "`url`": "--camera-name", "`region`": "--region", "`bundles`": "--bundles"},
}


def listen_live(options: ListenOptions, device: str, camera_name: str) -> None:
    signals, part = OsSignals(), options.model.instrument.name
    show = _show_for(options, device, camera_name)
    source = (device or "the default microphone") + (f", channel {options.channel}" if options.channel else "")
    supervisor.log.addHandler(logging.NullHandler())  # The view says all that the drivers would.
    view = ListenView(options.model, show.parts[part].sensors, source, options.destination.where)
    with closing(RunningShow(show, also=[view])) as running:
        sensors = running.sensors
        running.engine.rig.tap = view.see
        running.run(lambda: signals.stop or sensors.conditions()[part, "audio"].state != "starting")
        if signals.stop:
            return
        if not (status := sensors.statuses()[part, "audio"]).delivering:
            raise DownbowError(f"The microphone cannot be used. {_with_options('audio', status.detail)}")
        end_s = running.clock() + options.seconds
        with view.shown():
            while not signals.stop and running.clock() < end_s:
                running.engine.step()
                for (_, sensor), condition in sensors.conditions().items():
                    if condition.state != "starting":
                        view.sensor_trouble(STREAMS[sensor].device, _with_options(sensor, condition.detail))


def _show_for(options: ListenOptions, device: str, camera_name: str) -> Show:
    name, folder = options.model.instrument.name, options.model_folder
    part: dict[str, Any] = {"instrument": name, "model": folder and folder.absolute()}
    part["audio"] = SoundDevice(name=device, channel=options.channel)
    if options.camera:
        part["camera"] = {
            "driver": "opencv",
            "url" if "://" in camera_name else "name": camera_name,
            "region": options.framing.region,
            "bundles": options.bundles and options.bundles.absolute(),
        }
    try:
        return Show.model_validate({"parts": {name: part}, "outputs": {"--osc": options.destination}})
    except ValidationError as error:
        raise DownbowError(_with_options("camera", error.errors()[0]["msg"].removeprefix("Value error, "))) from error


def _with_options(sensor: Sensor, message: str) -> str:
    for key, option in _OPTIONS[sensor].items():
        message = message.replace(key, option)
    return message
