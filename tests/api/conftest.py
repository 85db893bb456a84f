import heapq

import numpy as np
import pytest
import soundfile
import soxr

from downbow import api
from downbow.simulator import Passage, perform, piano
from downbow.streams.session import Header, Marker, PartInfo, write_take
from downbow.streams.session.codec import time_of
from downbow.streams.session.writer import write_session
from downbow.streams.signals import Message


@pytest.fixture(scope="session")
def violinist():
    return perform([Passage("detache", 8, 2.6, 0.7), Passage("tremolo", 8)], seed=1)


@pytest.fixture(scope="session")
def pianist():
    return piano.perform([piano.Passage(piano.TECHNIQUES[0], 3)], seed=1)


@pytest.fixture(scope="session")
def folder(tmp_path_factory, violinist, pianist):
    """The files that docs/python.md reads."""
    folder = tmp_path_factory.mktemp("api")
    write_take(folder / "take.mcap", violinist.take(["imu"]))
    short = perform([Passage("detache", 3)], seed=2).take(depth_shape=(106, 128))
    takes = [short, pianist.take()]
    header = Header({x.part: PartInfo(x.performer, instrument=x.instrument) for x in takes})
    with write_session(folder / "duo.mcap", header) as writer:
        writer.mark(Marker(1.0, "bar 2"))
        writer.add(Message(0.0, "/violin/down", (0.5,)))
        for take in takes:
            writer.label(take.part, take.labels[0])
        for item in heapq.merge(*(take.inputs() for take in takes), key=time_of):
            writer.add(item)
    sound = soxr.resample(pianist.pcm / 32768, 16000, 44100)
    soundfile.write(folder / "piano.wav", np.column_stack([sound, 0.7 * sound]), 44100)
    return folder


@pytest.fixture
def imu(folder):
    return api.load(folder / "take.mcap").imu()
