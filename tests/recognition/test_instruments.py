from dataclasses import replace

import numpy as np
import pytest
from toy_front_end import HIT, LOUDNESS, DrumFrontEnd
from toy_instrument import DRUM

from downbow.recognition.core import Core, Part
from downbow.recognition.instruments import INSTRUMENTS, PIANO, VIOLIN
from downbow.recognition.model import load_model
from downbow.simulator import Passage, perform
from downbow.streams.errors import DownbowError
from downbow.streams.samples import AUDIO_BLOCK, AudioBlock, Tick
from downbow.streams.session import read_takes, write_take
from downbow.streams.session.writer import SessionWriter
from downbow.streams.takes import Take


def drumming(part, *peaks):
    """A second at each peak."""
    blocks = enumerate(np.repeat(peaks, 25), 1)
    return [AudioBlock(part, n / 25, n / 25, np.full(AUDIO_BLOCK, peak * 32768, np.int16)) for n, peak in blocks]


def events_of(parts, inputs):
    core = Core(parts)
    return [event for item in inputs for event in core.push(item)]


def test_a_new_instrument_sends_its_trigger_its_value_and_its_class(monkeypatch):
    monkeypatch.setitem(INSTRUMENTS, "drum", DRUM)
    part = Part(load_model(None, "drum"))
    assert [signal.name for signal in part.signals] == ["dynamic", "hit", "loudness"]
    assert part.signals[0].classes == ("soft", "loud", "rest")
    events = events_of({"tom": part}, [*drumming("tom", 0, 0.125, 0, 0.5), Tick(5.0)])
    assert [event.label for event in events if event.address == "/tom/dynamic"] == [
        "rest",
        "soft",
        "rest",
        "loud",
        "rest",
    ]
    assert [(event.time_s, event.value) for event in events if event.signal == HIT] == [(1.04, 0.125), (3.04, 0.5)]
    assert [event.value for event in events if event.signal == LOUDNESS][24::25] == [0, 0.125, 0, 0.5]


def test_a_new_front_end_gives_a_violin_a_microphone_and_changes_nothing_else(monkeypatch):
    class Meter(DrumFrontEnd):
        branches = ()

    bowing = list(perform([Passage("detache", 3.0)]).take(["imu"]).inputs())
    inputs = sorted([*bowing, *drumming("violin", 0, 0.5)], key=lambda sample: sample.arrival_s)
    model = load_model(None).narrowed(["accel", "gyro"])
    monkeypatch.setitem(INSTRUMENTS, "violin", replace(VIOLIN, front_ends=VIOLIN.front_ends[:2]))
    before, digest = events_of({"violin": Part(model)}, inputs), replace(model).digest
    monkeypatch.setitem(INSTRUMENTS, "violin", replace(VIOLIN, front_ends=(*VIOLIN.front_ends[:2], Meter)))
    after = events_of({"violin": Part(model)}, inputs)
    assert [event.value for event in after if event.address == "/violin/hit"] == [0.5]
    assert [event for event in after if event.signal not in (HIT, LOUDNESS)] == before
    assert replace(model).digest == digest


def test_an_instrument_can_use_the_models_of_its_own_family_alone(monkeypatch):
    monkeypatch.setitem(INSTRUMENTS, "rebec", replace(VIOLIN, name="rebec"))
    model = load_model(None, "rebec")
    assert (model.instrument.name, model.digest) == ("rebec", load_model(None).digest)
    with pytest.raises(DownbowError, match=r"is for the piano\. Choose a model for the rebec"):
        load_model(PIANO.starter, "rebec")


@pytest.mark.parametrize(("first_release", "instrument"), [(True, "piano"), (False, "violin")])
def test_a_session_declares_its_instrument_unless_the_first_release_wrote_it(
    tmp_path, monkeypatch, first_release, instrument
):
    """That release stored `violin` in a pianist's lessons."""
    note = SessionWriter._note
    if first_release:
        monkeypatch.setattr(
            SessionWriter, "_note", lambda self, name, x: note(self, name, {k: x[k] for k in x if k != "version"})
        )
    take = Take("lesson", "Eva", "eva", frozenset({"audio"}), (), lambda: iter(drumming("eva", 0.5)))
    write_take(tmp_path / "lesson.mcap", replace(take, instrument="violin"))
    assert [take.instrument for take in read_takes(tmp_path / "lesson.mcap")] == [instrument]
