import json
import shutil

import pytest
from rehearsal_kit import HELD_S, write_concert
from stage_kit import downbow

from downbow.rehearsal.marking import Marking
from downbow.streams.errors import DownbowError
from downbow.streams.orders import Order
from downbow.streams.samples import Tick
from downbow.streams.session import open_session, read_takes
from downbow.streams.session.codec import Header, Marker, PartInfo
from downbow.streams.session.writer import SessionWriter
from downbow.streams.signals import Message
from downbow.streams.takes import Label


@pytest.fixture
def path(tmp_path):
    return write_concert(tmp_path / "concert.mcap")


def test_corrections_reach_every_command_without_touching_the_session(path):
    before, marking = path.read_bytes(), Marking(open_session(path))
    marking.label("violin", [Label(1, 9, "Détaché ")], known=["detache"])
    marking.label("violin", [Label(4, 5, "")])
    marking.mark(3, "bar 9")
    marking.label("violin", [Label(0, 99, "slip")])
    marking.undo()
    labels = (Label(1, 4, "detache"), Label(5, 9, "detache"))
    assert read_takes(path)[0].labels == labels and Marker(3, "bar 9") in open_session(path).markers
    assert path.read_bytes() == before
    downbow("sessions", "merge", path.parent)
    with pytest.raises(DownbowError, match="replaced while"):
        next(marking.session.inputs())
    assert [each.name for each in path.parent.iterdir()] == ["concert.mcap"] and read_takes(path)[0].labels == labels
    assert [control.time_s for control in open_session(path).controls] == list(HELD_S)


def test_two_rehearsals_of_one_session_keep_each_others_work(path):
    one, other = Marking(open_session(path)), Marking(open_session(path))
    one.label("violin", [Label(1, 2, "a")])
    other.label("violin", [Label(3, 4, "b")])
    with pytest.raises(DownbowError, match="Another program"):
        one.undo()
    assert [label.name for label in open_session(path).labels["violin"]] == ["a", "b"]


def test_what_is_recorded_after_a_correction_is_not_lost(tmp_path):
    """As when the first half is rehearsed in the interval."""
    with (path := tmp_path / "a.mcap").open("wb") as file:
        writer = SessionWriter(file, Header({"violin": PartInfo()}, "recorded", "2027-01-01T20:00:00"))
        writer.label_all("violin", "legato")
        writer.mark(Marker(1, "slip"))
        writer.add(Tick(10.0))
        writer.flush()
        marking = Marking(open_session(path))
        marking.unmark(Marker(1, "slip"))
        writer.mark(Marker(15, "scene: storm"))
        writer.add(Tick(20.0))
        writer.finish()
    marking.label("violin", [Label(0, 10, "a")])
    assert open_session(path).markers == [Marker(15, "scene: storm")]
    later = Marking(open_session(path))
    later.mark(2, "good")
    assert later.markers == open_session(path).markers == [Marker(2, "good"), Marker(15, "scene: storm")]
    assert open_session(path).labels["violin"] == [Label(0, 10, "a"), Label(10, 20, "legato")]
    later.unmark(Marker(15, "scene: storm"))
    assert open_session(path).markers == [Marker(2, "good")]


def test_corrections_that_were_typed_are_tidied_or_refused(path):
    Marking(open_session(path)).mark(1, "x")
    stored = json.loads((file := path.with_suffix(".labels.json")).read_text())

    def read(*spans):
        labels = [dict(zip(("start_s", "end_s", "name"), span, strict=True)) for span in spans]
        file.write_text(json.dumps(stored | {"labels": {"violin": labels}, "markers": stored["markers"][::-1]}))
        return open_session(path)

    session = read((5, 6, " Rest"), (1, 2, "legato "))
    assert session.labels["violin"] == [Label(1, 2, "legato"), Label(5, 6, "rest")]
    assert [marker.time_s for marker in session.markers] == [0, 1, 10, 20, 24]
    for spans, why in (
        ([(2, 1, "a")], "must end after it starts"),
        ([(1, 2, " ")], "needs a name"),
        ([(1, 2, None)], "no text"),
        ([("1,5", 2, "a")], "no time"),
        ([(1, 3, "a"), (2, 4, "b")], "overlaps"),
    ):
        with pytest.raises(DownbowError, match=rf"labels\.json.*{why}"):
            read(*spans)


def test_corrections_that_are_damaged_newer_or_another_sessions_are_refused(path):
    Marking(open_session(path)).mark(1, "x")
    file = path.with_suffix(".labels.json")
    downbow("sessions", "trim", path, "--end", "5", "-o", path.with_stem("cut"))
    shutil.copy(file, path.with_name("cut.labels.json"))
    with pytest.raises(DownbowError, match="another session"):
        open_session(path.with_stem("cut"))
    good = file.read_text()
    newer, timeless = good.replace('"format": 1', '"format": 2'), good.replace("10.0", "NaN")
    for text, why in (
        (good[:40], r"labels.json, line \d"),
        ("[]", "not hold"),
        (timeless, "no time"),
        (newer, "Upgrade"),
    ):
        file.write_text(text)
        with pytest.raises(DownbowError, match=why):
            open_session(path)


def test_a_crashed_recording_knows_its_holds_and_announcements_without_being_read(tmp_path):
    outline = [Message(0.0, "/violin/articulation", ("légato\n", 1.0)), Order("hold", True, 1.0)]
    with (tmp_path / "a.mcap").open("wb") as file:
        writer = SessionWriter(file, Header({"violin": PartInfo()}, "recorded"))
        for entry in (*outline, Message(1.5, "/violin/down", (1.0,)), Tick(9.0)):
            writer.add(entry)
            writer.flush()
    session = open_session(tmp_path / "a.mcap")
    assert (session.outline, session.controls_on(1), session.controls_on(8)) == (
        outline,
        [],
        [Order("hold", True, 8)],
    )
