import json
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from mcap.writer import Writer

from downbow.streams.errors import DownbowError
from downbow.streams.names import osc_name, require_distinct
from downbow.streams.orders import Order
from downbow.streams.samples import DepthFrame, ImuSample, Tick
from downbow.streams.session import find_sessions, open_session, read_takes, write_take
from downbow.streams.session.codec import DECODERS, FORMAT, Header, Marker, PartInfo, encode
from downbow.streams.session.container import ContainerWriter
from downbow.streams.session.writer import SessionWriter, write_session
from downbow.streams.signals import Message
from downbow.streams.takes import Label, Take

finite = st.floats(allow_nan=False, allow_infinity=False)


def imu(time_s, part="violin"):
    return ImuSample(part, time_s, time_s + 0.003, (0.1, time_s / 3, 1.0), (1 / 7, 2.0, -time_s))


def write_seconds(path, origin, seconds=5):
    """One chunk a second. Returns the file's size after each."""
    with path.open("wb") as file:
        writer, sizes = SessionWriter(file, Header({"violin": PartInfo("ada")}, origin)), []
        for second in range(seconds):
            for step in range(50):
                writer.add(imu(second + step / 50))
            writer.flush()
            sizes.append(file.tell())
        writer.finish()
    return sizes


@given(finite, finite, st.tuples(finite, finite, finite), st.tuples(finite, finite, finite))
def test_imu_values_come_back_exactly(time_s, arrival_s, accel, gyro):
    sample = ImuSample("violin", time_s, arrival_s, accel, gyro)
    assert DECODERS["imu"]("violin", memoryview(encode(sample)[1])) == sample


@given(arrays(np.uint16, array_shapes(min_dims=2, max_dims=2, max_side=40)), st.booleans())
def test_depth_is_lossless_at_any_size_and_layout(depth, mirrored):
    depth = depth[:, ::-1] if mirrored else depth
    before = depth.copy()
    frame = DECODERS["depth"]("violin", memoryview(encode(DepthFrame("violin", 1.0, 2.0, depth))[1]))
    assert np.array_equal(frame.depth_mm, before)
    assert np.array_equal(depth, before)


def test_a_take_comes_back_in_the_order_consumed_even_where_times_disagree(tmp_path):
    inputs = [imu(0.5), Tick(0.6), imu(0.1), Order("hold", True, 0.7), imu(0.2)]
    take = Take("x", "Zoë", "violin", frozenset({"imu"}), (Label(0, 1, "collé"),), lambda: iter(inputs), {"a": 1}, True)
    write_take(tmp_path / "x.mcap", take)
    (read,) = read_takes(tmp_path / "x.mcap")
    assert replace(read, inputs=take.inputs) == take
    assert list(read.inputs()) == list(read.inputs()) == inputs


def test_each_part_is_a_take_with_the_shared_ticks_and_without_the_events(tmp_path):
    event = Message(0.2, "/first/articulation", ("legato", 0.25))
    with write_session(tmp_path / "duo.mcap", Header({"first": PartInfo(), "second": PartInfo()})) as writer:
        for entry in (imu(0, "first"), imu(0.1, "second"), Tick(0.2), event):
            writer.add(entry)
        writer.mark(Marker(0.1, "bar 9"))
    first, second = read_takes(tmp_path / "duo.mcap")
    assert list(first.inputs()) == [imu(0, "first"), Tick(0.2)]
    assert list(second.inputs()) == [imu(0.1, "second"), Tick(0.2)]
    session = open_session(tmp_path / "duo.mcap")
    assert (list(session.events()), session.markers) == ([event], [Marker(0.1, "bar 9")])


def test_a_seek_reads_only_the_chunks_that_it_needs(tmp_path, caplog):
    path = tmp_path / "a.mcap"
    write_seconds(path, "imported")
    data = bytearray(path.read_bytes())
    data[open_session(path).index.chunks[0].offset + 100] ^= 0xFF
    path.write_bytes(data)
    assert next(open_session(path).entries(start_s=3.5)) == imu(3.5)
    assert not caplog.text
    assert len(list(open_session(path).inputs())) == 200
    assert "a.mcap is damaged. What cannot be read from 0.0 to 1.0 s is left out." in caplog.text


@pytest.mark.parametrize("tail", [b"", bytes(4096)], ids=["killed", "power cut"])
def test_an_unclosed_recording_reads_up_to_its_last_flush_with_a_warning(tmp_path, caplog, tail):
    path = tmp_path / "a.mcap"
    sizes = write_seconds(path, "recorded")
    path.write_bytes(path.read_bytes()[: sizes[2] + (0 if tail else 100)] + tail)
    assert len(list(read_takes(path)[0].inputs())) == 150
    assert "never closed" in caplog.text and ("end is damaged" in caplog.text) == bool(tail)


def test_every_cut_or_flipped_byte_gives_a_message_or_the_right_samples(tmp_path, caplog):
    path = tmp_path / "a.mcap"
    write_seconds(path, "imported", seconds=2)
    whole, expected = path.read_bytes(), list(read_takes(path)[0].inputs())
    for at in [*range(0, 400, 3), *range(400, len(whole) - 400, 37), *range(len(whole) - 400, len(whole), 3)]:
        path.write_bytes(whole[:at])
        with pytest.raises(DownbowError, match=r"a\.mcap is (truncated|empty|not a session)"):
            read_takes(path)
        path.write_bytes(whole[:at] + bytes([whole[at] ^ 0x55]) + whole[at + 1 :])
        caplog.clear()
        (take,) = read_takes(path)
        assert (inputs := list(take.inputs())) in (expected, expected[:50], expected[50:])
        assert take.performer == "ada" and (inputs == expected or "a.mcap is damaged" in caplog.text)


@given(st.integers(0, 80), st.booleans())
def test_reading_ahead_gives_the_same_frames_up_to_the_same_damage(tmp_path_factory, count, damaged):
    path = tmp_path_factory.mktemp("ahead") / "a.mcap"
    with write_session(path, Header({"violin": PartInfo()})) as writer:
        for number in range(count):
            writer.add(DepthFrame("violin", number, number, np.full((3, 2), number, np.uint16)))
        if damaged:
            writer.add_raw("/violin/depth", count, bytes(40))
    frames = open_session(path).entries(read_ahead=True)
    assert [next(frames).depth_mm[2, 1] for _ in range(count)] == list(range(count))
    with pytest.raises(DownbowError if damaged else StopIteration):
        next(frames)


def test_foreign_files_are_named_as_such(tmp_path):
    (tmp_path / "text.mcap").write_text("t,ax,ay,az,gx,gy,gz")
    robot = Writer(str(tmp_path / "robot.mcap"))
    robot.start()
    robot.finish()
    for name, why in (("text", "not a session"), ("robot", "another program"), ("gone", "not there")):
        with pytest.raises(DownbowError, match=why):
            read_takes(tmp_path / f"{name}.mcap")


def test_a_newer_format_is_refused(tmp_path):
    with (tmp_path / "a.mcap").open("wb") as file:
        writer = ContainerWriter(file, "downbow")
        writer.add_note("downbow.session", {"json": json.dumps({"format": FORMAT + 1})})
        writer.finish()
    with pytest.raises(DownbowError, match="Upgrade"):
        read_takes(tmp_path / "a.mcap")


def test_folders_and_patterns_stand_for_their_sessions(tmp_path):
    for name in ("b.mcap", "a.mcap", "notes.txt"):
        (tmp_path / name).touch()
    assert find_sessions([tmp_path, tmp_path / "b*"]) == [tmp_path / name for name in ("a.mcap", "b.mcap", "b.mcap")]


@given(st.text())
def test_any_name_makes_one_plain_address_element(name):
    element = osc_name(name)
    assert element.isascii() and element.isprintable() and element
    assert not set(element) & set(" #*,/?[]{}")


def test_names_that_would_share_an_address_are_refused():
    assert osc_name("sautillé léger") == "sautille_leger"
    require_distinct(["連弓", "分弓", "legato", "legato"], "The labels")
    with pytest.raises(DownbowError, match="'Détaché' and 'detache'"):
        require_distinct(["Détaché", "detache"], "The labels")
