"""Sessions of each kind, single-sector faults in them, and what the commands then make of the file."""

import logging
import os
from dataclasses import dataclass

from typer.testing import CliRunner

from downbow.cli.commands.sessions import app
from downbow.streams.errors import DownbowError
from downbow.streams.orders import Order
from downbow.streams.samples import ImuSample, Tick
from downbow.streams.session import open_session
from downbow.streams.session.codec import Header, Marker, PartInfo, encode, time_of
from downbow.streams.session.writer import SessionWriter
from downbow.streams.signals import Message
from downbow.streams.takes import Label

KINDS = ("closed", "crashed", "imported")
FAULTS = ("zeros", "garbage", "bit")


def sessions(*args):
    """Run `downbow sessions`, and return what it printed."""
    return CliRunner().invoke(app, ["sessions", *map(str, args)], catch_exceptions=False).output


def write(path, kind, seconds, rng):
    """IMU readings with three decimals, as loggers save them. A recording also has ticks, events and holds."""
    recorded = kind != "imported"
    header = Header({"violin": PartInfo("ada")}, "recorded" if recorded else "imported")
    with path.open("wb") as file:
        writer = SessionWriter(file, header)
        for start_s in range(0, seconds - 1, 4):
            writer.label("violin", Label(start_s, start_s + 1, "legato"))
        writer.mark(Marker(1.0, "bar 9"))
        for step in range(seconds * 50):
            time_s, values = step / 50, rng.normal(size=6).round(3).tolist()
            writer.add(ImuSample("violin", time_s, time_s, tuple(values[:3]), tuple(values[3:])))
            if recorded:
                writer.add(Tick(time_s))
                writer.add(Message(time_s, "/violin/energy", (rng.random(),)))
                if step % 100 == 60:
                    writer.add(Order("hold", step % 200 == 60, time_s))
                if step % 25 == 24:
                    writer.flush()
        writer.flush() if kind == "crashed" else writer.finish()
    stop_recording(path)
    return path


def stop_recording(path):
    os.utime(path, (0, 0))


def spoiled(data, fault, rng, sector=None, sector_bytes=4096):
    """A third of the faults fall in the first or the last two sectors, which hold the header and the summary."""
    count = -(-len(data) // sector_bytes)
    if sector is None:
        sector = rng.choice([0, 1, count - 2, count - 1]) if rng.random() < 1 / 3 else rng.integers(count)
    data, start = bytearray(data), sector * sector_bytes
    size = min(sector_bytes, len(data) - start)
    if fault == "bit":
        data[start + rng.integers(size)] ^= 1 << rng.integers(8)
    else:
        data[start : start + size] = bytes(size) if fault == "zeros" else rng.bytes(size)
    return bytes(data)


def samples(session):
    return {encode(entry): time_of(entry) for entry in session.entries(["imu", "depth", "camera", "audio"])}


@dataclass
class Outcome:
    lost_s: float
    """From the sample before the first that is lost to the one after the last."""
    wrong_samples: int
    description_kept: bool
    silent: bool
    """A reader lost something and did not say so."""
    shrunk: bool


def outcome(sound, data, folder):
    """What becomes of the session `sound` when its bytes are replaced by `data`."""
    path, mended, expected = folder / "spoiled.mcap", folder / "mended.mcap", samples(sound)
    path.write_bytes(data)
    stop_recording(path)
    mended.unlink(missing_ok=True)
    said, handler = [], logging.Handler()
    handler.emit = lambda record: said.append(record.getMessage())
    logging.getLogger("downbow").addHandler(handler)
    try:
        silent = samples(open_session(path)) != expected and not any("damaged" in line for line in said)
        sessions("repair", path, "-o", mended)
        shrunk = False
        for command in (["inspect"], ["label", "--performer", "bea"], ["label", "tremolo", "--end", "0.5"], ["merge"]):
            try:
                sessions(command[0], path, *command[1:])
            except DownbowError:
                shrunk |= command[0] != "merge" and path.read_bytes() != data
            shrunk |= path.stat().st_size < len(data)
    finally:
        logging.getLogger("downbow").removeHandler(handler)
    found = samples(repaired := open_session(mended, scan=True))
    assert not repaired.damage
    lost_s = [time_s for key, time_s in expected.items() if key not in found]
    described = [(x.header.parts, x.labels, x.markers) for x in (sound, repaired)]
    span_s = max(lost_s) - min(lost_s) + 0.04 if lost_s else 0.0
    return Outcome(span_s, len(found.keys() - expected.keys()), described[0] == described[1], silent, shrunk)
