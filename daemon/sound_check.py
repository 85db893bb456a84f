"""The sound check: everything that a show needs is tried once, and each fault comes with its remedy."""

import shutil
import statistics
import tempfile
from collections import defaultdict, deque
from collections.abc import Iterator
from contextlib import ExitStack, closing

from ..drivers.inbox import Inbox
from ..drivers.osc_packets import listen
from ..drivers.supervisor import LOW_BATTERY_PERCENT, SLOW_HZ, Status
from ..recognition.calibration import Calibration, load_calibration
from ..recognition.core import Core, Part
from ..recognition.model import load_model
from ..recognition.player import PlayerFinder
from ..streams.errors import DownbowError
from ..streams.liveness import LOST_AFTER_S
from ..streams.samples import SENSORS_OF, AudioBlock, Event, ImuSample, Landmarks, Sensor, sensor_of
from ..streams.units import doubtful_unit
from .clock import TICK_S, start_clock
from .finding import MIN_IN_VIEW, Finding
from .lineup import load_lineup, sheet_for
from .live import ready
from .midi_port import Direction, MidiDeviceTable, MidiPort
from .outputs.dmx import DmxTable
from .outputs.midi import MidiTable
from .outputs.osc import OscTable, datagram
from .piano_check import pianist_in_view, sound_level
from .recording import MIN_FREE_BYTES
from .sensors import Sensors
from .show import PartTable, Show

# Bluetooth's usual 15 ms passes. Beyond 40 ms, the error in a bow change's time can be heard.
MAX_JITTER_MS = 40.0
# Measured on recordings of the simulator's noisy 512×424 room, and of 50 Hz with its events.
BYTES_PER_HOUR = {"imu": 60e6, "depth": 17e9, "camera": 90e6, "audio": 130e6}
CONCERT_HOURS = 3.0


def sound_check(show: Show, seconds: float) -> Iterator[Finding]:
    yield Finding("pass", "show file", f"parts: {', '.join(show.parts)}")
    yield from (Finding("note", "show file", note) for note in show.warnings())
    calibrations = {}
    for name, part in show.parts.items():
        yield _model(name, part)
        calibrations[name], finding = _calibration(name, part)
        yield from [finding] if part.instrument == "violin" else []
    yield _disk(show)
    if show.control:
        try:
            listen(show.control.bind, show.control.port).close()
            yield Finding("pass", "control port", f"{show.control.bind} UDP port {show.control.port} is free")
        except DownbowError as error:
            yield Finding("FAIL", "control port", f"{error} Is the show already running?")
    for name, table in show.outputs.items():
        subject = f"output {name}"
        yield _midi(subject, table, "MidiOut") if isinstance(table, MidiTable) else _output(show, table, subject)
    if show.pedal:
        yield _midi("pedal", show.pedal, "MidiIn")
    if show.cues or show.pedal:
        yield _cues(show)
    yield from _sensors(show, calibrations, seconds)


def _model(name: str, part: PartTable) -> Finding:
    subject = f"{name} model"
    try:
        model = load_model(part.model, part.instrument)
        model.require(part.sensors, f"parts.{name}")
        Core({name: Part(model)})
    except DownbowError as error:
        return Finding("FAIL", subject, str(error))
    detail = f"{part.model or 'the starter'}: {', '.join(model.card.classes)}"
    if unused := set(part.sensors) - model.card.sensors:
        return Finding("note", subject, f"{detail}. It takes no {unused.pop()}; train one on both sensors to use it.")
    return Finding("pass", subject, detail)


def _calibration(name: str, part: PartTable) -> tuple[Calibration, Finding]:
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


def _disk(show: Show) -> Finding:
    folder, bad = show.record.folder, "FAIL" if show.record.start else "note"
    nearest = next(path for path in (folder, *folder.parents) if path.exists())
    try:
        tempfile.TemporaryFile(dir=nearest).close()
        free = max(shutil.disk_usage(nearest).free - MIN_FREE_BYTES, 0)
    except OSError as error:
        return Finding(bad, "disk", f"cannot write in {nearest} ({error.strerror}). Choose another record.folder.")
    hours = free / sum(BYTES_PER_HOUR[sensor] for _, sensor, _ in show.sensors())
    detail = f"{free / 1e9:.1f} GB for {folder}, or about {hours:.{int(hours < 10)}f} hours of recording"
    if hours >= CONCERT_HOURS:
        return Finding("pass", "disk", detail)
    return Finding(bad if hours < 1 else "note", "disk", f"{detail}. Free some space, or choose another record.folder.")


def _cues(show: Show) -> Finding:
    try:
        sheet = sheet_for(show, load_lineup(show))
    except DownbowError as error:
        return Finding("FAIL", "cues", str(error))
    look = "a panic look" if any(cue.kind == "panic" for cue in sheet.cues) else "no panic look, so panic is a blackout"
    return Finding("pass", "cues", f"{len(sheet.cues)} in {len(sheet.scenes)} scenes, with {look}")


def _midi(subject: str, table: MidiDeviceTable, direction: Direction) -> Finding:
    with closing(MidiPort(subject, table, direction)) as port:
        try:
            port.open()
        except DownbowError as error:
            return Finding("FAIL", subject, str(error))
    return Finding("pass", subject, f"{table.where} opens")


def _output(show: Show, table: OscTable | DmxTable, subject: str) -> Finding:
    where = f"{table.destination} port {table.port}"
    try:
        family, address = table.look_up()
    except DownbowError as error:
        return Finding("FAIL", subject, str(error))
    with ExitStack() as stack:
        try:
            probe = stack.enter_context(table.open_socket(family))
            probe.connect(address)
            local = probe.getsockname()[0] == address[0]
            if local and (owner := show.owners().get(f"UDP port {table.port}")):
                return Finding(
                    "FAIL", subject, f"{where} is where {owner} listens. Give it the receiving program's port."
                )
            if not isinstance(table, OscTable):
                return Finding("pass", subject, f"{where} has a route; nothing was sent, as a frame would move lights")
            if not table.passes("/downbow/heartbeat"):
                return Finding("pass", subject, f"{where} has a route; nothing was sent, as it skips the heartbeat")
            # Only a connected socket hears that nobody is listening.
            probe.settimeout(0.3)
            probe.send(datagram(Event(0.0, "/downbow/heartbeat", (0.0,))))
            probe.recv(1)
        except TimeoutError:
            pass
        except ConnectionError:
            return Finding(
                "FAIL", subject, f"nothing listens on {where}. Start the receiving program, or mend the port."
            )
        except OSError as error:
            if getattr(error, "winerror", None) != 10040:  # Windows reports a reply longer than the buffer.
                return Finding("FAIL", subject, table.why_unsendable(error))
        else:
            return Finding("pass", subject, f"{where} answers")
    return Finding("pass", subject, f"{where} did not refuse a heartbeat; see that it arrived")


def _sensors(show: Show, calibrations: dict[str, Calibration], seconds: float) -> Iterator[Finding]:
    clock, inbox = start_clock(), Inbox()
    finders = {name: PlayerFinder(calibration.region) for name, calibration in calibrations.items()}
    distances_mm: dict[str, list[float | None]] = defaultdict(list)
    readings: dict[str, deque[tuple[float, ...]]] = defaultdict(lambda: deque(maxlen=1000))
    sights: dict[str, list[Landmarks]] = defaultdict(list)
    sounds: dict[str, list[AudioBlock]] = defaultdict(list)
    last_s: dict[tuple[str, Sensor], float] = {}
    gaps_s: dict[tuple[str, Sensor], float] = defaultdict(float)
    with closing(Sensors(clock, inbox)) as sensors:
        sensors.change(show.sensors())
        while not ready(sensors, clock):
            inbox.get(TICK_S)
        end_s = clock() + (seconds if sensors.alive() else 0.0)
        while clock() < end_s:
            if (sample := inbox.get(TICK_S)) is None:
                continue
            key = sample.part, sensor_of(sample)
            gaps_s[key] = max(gaps_s[key], sample.arrival_s - last_s.get(key, sample.arrival_s))
            last_s[key] = sample.arrival_s
            if isinstance(sample, ImuSample):
                readings[sample.part].append(sample.accel_g + sample.gyro_dps)
            elif isinstance(sample, Landmarks):
                sights[sample.part].append(sample)
            elif isinstance(sample, AudioBlock):
                sounds[sample.part].append(sample)
            else:
                view = finders[sample.part].see(sample)
                distances_mm[sample.part].append(view.distance_mm if view else None)
        statuses = sensors.statuses()
    for part, sensor, driver in show.sensors():
        status, subject = statuses[part, sensor], f"{part} {sensor}"
        yield _stream(subject, sensor, status, gaps_s[part, sensor], driver.slow_remedy)
        if sensor == "imu" and readings[part] and (doubt := doubtful_unit(readings[part])):
            yield Finding("FAIL", f"{part} units", f"{doubt[1]}. Set `{doubt[0]}_unit` in the sensor's table.")
        if sensor == "depth" and distances_mm[part]:
            yield _in_view(part, distances_mm[part])
        if sensor == "camera" and sights[part]:
            yield pianist_in_view(part, sights[part])
        if sensor == "audio" and sounds[part]:
            yield sound_level(part, sounds[part])


def _stream(subject: str, sensor: Sensor, status: Status, gap_s: float, slow_remedy: str) -> Finding:
    if status.state != "alive":
        return Finding("FAIL", subject, status.detail)
    detail = f"{status.rate_hz:.0f} a second, jitter {status.jitter_ms:.0f} ms"
    if status.battery_percent is not None:
        detail += f", battery {status.battery_percent}%"
    if gap_s > LOST_AFTER_S:
        return Finding("FAIL", subject, f"{detail}, but it dropped out for {gap_s:.1f} s. Check its power and link.")
    if status.rate_hz < SLOW_HZ[sensor]:
        return Finding("FAIL", subject, f"{detail}: under {SLOW_HZ[sensor]:.0f} a second is too slow. {slow_remedy}")
    if status.jitter_ms > MAX_JITTER_MS and sensor in SENSORS_OF["violin"]:
        remedy = "Bring the receiver nearer, use a quieter radio channel, or close other programs."
        return Finding("FAIL", subject, f"{detail}: over {MAX_JITTER_MS:.0f} ms is too uneven. {remedy}")
    if status.battery_percent is not None and status.battery_percent < 50:
        return Finding(
            "FAIL" if status.battery_percent <= LOW_BATTERY_PERCENT else "note", subject, f"{detail}. Charge it."
        )
    if status.rejected:
        return Finding("note", subject, f"{detail}; {status.rejected} packets were left out. `downbow run` logs why.")
    return Finding("pass", subject, detail)


def _in_view(part: str, distances_mm: list[float | None]) -> Finding:
    seen_mm = [distance_mm for distance_mm in distances_mm if distance_mm]
    if len(seen_mm) >= MIN_IN_VIEW * len(distances_mm):
        return Finding(
            "pass", f"{part} in view", f"someone is {statistics.median(seen_mm) / 1000:.1f} m from the camera"
        )
    return Finding(
        "FAIL",
        f"{part} in view",
        f"the player is found in {len(seen_mm) / len(distances_mm):.0%} of frames. Have them stand 1.5 to 3.5 m in "
        "front of the camera, or run `downbow calibrate` if either has moved.",
    )
