"""Long recordings for the replay benchmarks, made by repeating one simulated passage."""

import struct
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))

from downbow.daemon.config.parts import loaded_part, make_core
from downbow.daemon.runtime.recording import FLUSH_S
from downbow.recognition.calibration import Calibration
from downbow.recognition.model import load_model
from downbow.simulator import Passage, perform
from downbow.simulator.programmes import DEMO_PLAYER, DEMO_ROOM
from downbow.streams.orders import Order
from downbow.streams.session.codec import Header, Marker, PartInfo, counted_from, encode, time_of
from downbow.streams.session.writer import SessionWriter
from downbow.streams.signals import Event

SCRIPT = [Passage(name, 3.0) for name in ("detache", "tremolo", "legato", "martele", "spiccato")]
PASSAGE_S = 15.0
_TIMES = struct.Struct("<2d")


def write_long(path, seconds, sensors, events=lambda event: True):
    """As the recorder writes it, with the events that are wanted, a marker each minute and a hold every ten.

    Returns the size that the file would have had after a crash.
    """
    core, passage = make_core({"violin": loaded_part(load_model(None), Calibration(), sensors, "")}), []
    for item in perform(SCRIPT, DEMO_PLAYER, DEMO_ROOM).take(sensors).inputs():
        passage.append((item, *encode(item)))
        passage += [(event, "", b"") for event in core.push(item) if events(event)]
    with path.open("wb") as file:
        writer, flushed_s = SessionWriter(file, Header({"violin": PartInfo()}, "recorded", simulated=True)), 0.0
        for start_s in (count * PASSAGE_S for count in range(round(seconds / PASSAGE_S))):
            if start_s % 60 == 0:
                writer.mark(Marker(start_s, f"minute {start_s / 60:g}"))
            if start_s % 600 in (540, 555):
                writer.add(Order("hold", start_s % 600 == 540, start_s))
            for entry, topic, data in passage:
                time_s = start_s + time_of(entry)
                if isinstance(entry, Event):
                    writer.add(counted_from(-start_s, entry))
                else:  # A sample opens with its two times, so the rest need not be encoded again.
                    writer.add_raw(topic, time_s, _TIMES.pack(start_s + entry.time_s, time_s) + data[_TIMES.size :])
                if time_s - flushed_s >= FLUSH_S:
                    flushed_s = time_s
                    writer.flush()
        writer.flush()
        crashed_bytes = file.tell()
        writer.finish()
    return crashed_bytes
