import json
import os
import shutil
import struct
import threading
from concurrent.futures import ThreadPoolExecutor
from importlib.metadata import version
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from mcap.reader import NonSeekingReader, make_reader
from mcap.records import MessageIndex
from mcap.stream_reader import StreamReader
from session_faults import samples, sessions, stop_recording, write

from downbow.cli.commands import sessions as commands
from downbow.rehearsal.marking import Marking
from downbow.streams.atomic import atomic, editing
from downbow.streams.encodings import Layout
from downbow.streams.errors import DownbowError
from downbow.streams.samples import Tick
from downbow.streams.session import open_session
from downbow.streams.session.codec import Header, PartInfo
from downbow.streams.session.edit import with_labels
from downbow.streams.session.records import MetadataRecord
from downbow.streams.session.writer import write_session
from downbow.streams.takes import Label

RELEASED = Path(__file__).parents[2] / "released/sessions"


@pytest.fixture
def path(tmp_path):
    return write(tmp_path / "a.mcap", "closed", 8, np.random.default_rng(0))


def raw(path):
    return [(topic, time_s, bytes(data)) for topic, time_s, data in open_session(path).raw_between()]


def test_simultaneous_edits_and_corrections_are_all_kept(path):
    ready = threading.Barrier(6)

    def edit(number):
        marking = Marking(open_session(path))
        ready.wait()
        if number % 2:
            marking.label("violin", [Label(number, number + 1, f"n{number}")])
        else:
            commands.label(path, f"n{number}", number, number + 1)

    with ThreadPoolExecutor(6) as threads:
        list(threads.map(edit, range(6)))
    assert open_session(path).labels["violin"] == [Label(n, n + 1, f"n{n}") for n in range(6)]
    assert {file.name for file in path.parent.iterdir()} <= {"a.mcap", "a.labels.json"}


def test_an_edit_that_cannot_wait_says_so(path):
    with editing(path), pytest.raises(DownbowError, match="Another program is editing"), editing(path, 0):
        pass


def test_read_only_sessions_and_corrections_are_left_as_they_are(path):
    (marking := Marking(open_session(path))).mark(2, "x")
    for locked in (path, corrections := path.with_suffix(".labels.json")):
        locked.chmod(0o444)
        before = path.read_bytes(), corrections.read_bytes()
        for command in (["label", path, "--performer", "bo"], ["merge", path]):
            with pytest.raises(PermissionError, match="read-only"):
                sessions(*command)
        if locked == corrections:
            with pytest.raises(DownbowError, match="read-only"):
                marking.mark(3, "y")
        assert (path.read_bytes(), corrections.read_bytes()) == before and locked.stat().st_mode & 0o777 == 0o444
        locked.chmod(0o644)


@pytest.mark.skipif(os.name == "nt", reason="Windows has no such permissions")
def test_a_private_file_stays_private(path):
    path.chmod(0o600)
    with atomic(path) as draft:
        draft.write_text("new")
    assert path.stat().st_mode & 0o777 == 0o600


spans = st.lists(st.builds(Label, st.integers(0, 20), st.integers(0, 20), st.sampled_from(["a", "b", ""])))


@given(spans, spans)
def test_each_moment_takes_the_last_label_given_to_it(first, second):
    labels = with_labels(with_labels([], first), second)
    assert labels == sorted(labels, key=lambda label: label.start_s)
    for time_s in range(20):
        given_names = [x.name for x in first + second if x.start_s <= time_s < x.end_s]
        assert [x.name for x in labels if x.start_s <= time_s < x.end_s] == [x for x in given_names[-1:] if x]


@pytest.mark.timeout(30)
def test_twenty_thousand_labels_are_merged_without_comparing_each_pair():
    old, new = ([Label(n + shift, n + shift + 0.5, "a") for n in range(20_000)] for shift in (0, 0.25))
    assert len(with_labels(old, new)) == 40_000


@pytest.mark.parametrize("torn_bytes", [0, 300])
def test_a_crashed_recording_is_labelled_and_loses_no_byte(tmp_path, torn_bytes):
    data = write(path := tmp_path / "a.mcap", "crashed", 8, np.random.default_rng(0)).read_bytes()
    path.write_bytes(data[: open_session(path).index.chunks[-1].offset + torn_bytes] if torn_bytes else data)
    before, outline, size = raw(path), open_session(path).outline, path.stat().st_size
    with pytest.raises(DownbowError, match="still to be recording"):
        sessions("label", path, "--performer", "bo")
    stop_recording(path)
    sessions("label", path, "--performer", "bo")
    edited = open_session(path, scan=True)
    assert (raw(path), edited.outline, edited.damage) == (before, outline, {}) and path.stat().st_size > size
    assert ("downbow.torn" in [note.name for note in edited.index.notes]) == bool(torn_bytes)


def test_a_kind_from_a_later_version_is_skipped_by_readers_and_kept_by_edits(tmp_path):
    layout = Layout("ros1", 1, "downbow/Breath", "ros1msg", "float64 time_s\nfloat64 flow")
    with write_session(path := tmp_path / "a.mcap", Header({"violin": PartInfo()})) as writer:
        writer.declare("/violin/breath", layout)
        writer.copy_note(MetadataRecord("downbow.later", {"json": "1"}, 0, None))
        writer.copy_note(MetadataRecord("downbow.outline.piece", {"lines": 'later {"t": 1}'}, 0, None))
        for second in range(4):
            writer.add(Tick(second))
            writer.add_raw("/violin/breath", second, struct.pack("<2d", second, 0.5))
    before = raw(path)
    assert list(open_session(path).entries()) == [Tick(second) for second in range(4)]
    assert open_session(path).outline == []
    sessions("inspect", path)
    sessions("label", path, "legato")
    sessions("repair", path, "-o", mended := tmp_path / "mended.mcap")
    for edited in (path, mended):
        index = open_session(edited).index
        assert raw(edited) == before and index.layouts["/violin/breath"] == layout
        assert "downbow.later" in [note.name for note in index.notes]
    sessions("trim", path, "--start", "2.5", "-o", tmp_path / "cut.mcap")
    assert raw(tmp_path / "cut.mcap")[1:] == [("/violin/breath", 0.5, struct.pack("<2d", 0.5, 0.5))]


def test_inspect_shows_the_version_that_wrote_a_session(path):
    assert f"written by Downbow {version('downbow')}\n" in sessions("inspect", path)
    with write_session(path, Header({"violin": PartInfo()}, version="0.0.9")) as writer:
        writer.add(Tick(1.0))
    sessions("label", path, "legato")
    assert json.loads(sessions("inspect", path, "--json"))["version"] == "0.0.9"


@pytest.mark.parametrize("source", ["new", "edited", "trimmed", "old and edited"])
def test_the_official_readers_seek_by_topic_and_time_and_decode_the_imu(path, source):
    if source == "old and edited":
        shutil.copyfile(RELEASED / "closed.mcap", path)
    if source == "trimmed":
        sessions("trim", path, "--start", "0.99", "-o", path := path.with_stem("cut"))
    elif source != "new":
        before = samples(open_session(path))
        sessions("label", path, "--performer", "bo", "--part", "violin")
        assert samples(open_session(path)) == before
    messages = raw(path)
    topic = next(topic for topic, *_ in messages if topic.endswith("/imu"))
    expected = [x for x in open_session(path).entries(["imu"], topic.split("/")[1]) if 2 <= round(x.arrival_s, 9) < 3]
    with path.open("rb") as file:
        reader = make_reader(file, validate_crcs=True)
        statistics = reader.get_summary().statistics
        assert statistics.message_count == len(messages)
        assert statistics.message_start_time == round(messages[0][1] * 1e9)
        assert all(chunk.message_index_offsets for chunk in reader.get_summary().chunk_indexes)
        found = list(reader.iter_messages([topic], starting_at=2 * 10**9, ending_before=3 * 10**9))
        assert len(found) == len(expected) > 40
        for (schema, channel, message), sample in zip(found, expected, strict=True):
            assert (schema.encoding, channel.message_encoding) == ("ros1msg", "ros1")
            names = [line.removeprefix("float64 ") for line in schema.data.decode().splitlines()]
            values = dict(zip(names, struct.unpack("<8d", message.data), strict=True))
            assert (values["ax_g"], values["gz_dps"]) == (sample.accel_g[0], sample.gyro_dps[2])
        file.seek(0)
        assert len(list(NonSeekingReader(file, validate_crcs=True).iter_messages())) == len(messages)
        file.seek(0)
        indexes = [record for record in StreamReader(file).records if isinstance(record, MessageIndex)]
        assert sum(len(index.records) for index in indexes) == len(messages)
