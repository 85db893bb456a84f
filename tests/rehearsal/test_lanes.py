import re
import shutil
from contextlib import closing
from dataclasses import replace

from event_kit import event_at
from hypothesis import given
from hypothesis import strategies as st
from rehearsal_kit import write_concert
from sensor_bench import eventually
from stage_kit import detache, downbow

from downbow.recognition.calibration import Calibration, DepthRegion, save_calibration
from downbow.recognition.instruments import INSTRUMENTS, VIOLIN
from downbow.recognition.strings.signals import ARTICULATION
from downbow.rehearsal.lanes import Difference, EventLanes, differences, is_notable
from downbow.rehearsal.model_choice import ModelChoice, parts_for
from downbow.rehearsal.precompute import EventReader, Precomputation
from downbow.rehearsal.readings import AsSent, Rerecognised, stored_events
from downbow.streams.session import open_session, write_take
from downbow.streams.session.codec import Header, PartInfo
from downbow.streams.session.writer import write_session
from downbow.streams.signals import Event, Message
from downbow.streams.takes import Label

SOURCE = "violin", ARTICULATION


def said(*changes):
    return [
        event_at(time_s, f"/violin/{name}", (0.5,)) if name in ("down", "up") else Event(time_s, *SOURCE, (name, 1.0))
        for time_s, name in sorted(changes)
    ]


def test_onsets_are_kept_for_the_timeline_and_are_no_bow_changes():
    lanes = filled([event_at(time_s, "/violin/onset", (0.5,)) for time_s in (1.0, 2.0, 3.0)])
    lanes.fill(1.5, 2.5, [event_at(2.2, "/violin/onset", (0.5,))])
    assert [time_s for time_s, _ in lanes.onsets_in("violin", 0.0, 2.9)] == [1.0, 2.2]
    assert differences(lanes, filled([]), 0, 50) == []


def filled(events, end_s=50):
    (lanes := EventLanes()).fill(0, end_s, events)
    return lanes


changes = st.dictionaries(st.integers(1, 49), st.sampled_from(["a", "b", "rest", "down", "up"]))


@given(changes, st.permutations(range(0, 50, 10)), st.integers(0, 48))
def test_lanes_filled_in_any_order_show_the_same_whole_spans(changes, blocks, start_s):
    events, lanes = said((0, "rest"), *changes.items()), EventLanes()
    for block in [*blocks, blocks[0]]:
        lanes.fill(block, block + 10, events)
    whole = filled(events)
    expected = [span for span in whole.spans(SOURCE, 0, 50) if span.end_s > start_s and span.start_s < start_s + 2]
    assert lanes.spans(SOURCE, start_s, start_s + 2) == expected
    assert (lanes.strokes, differences(lanes, whole, 0, 50)) == (whole.strokes, [])


def test_differences_are_in_what_is_said_and_not_in_a_moments_timing():
    first = filled(said((0, "rest"), (1, "a"), (2, "down"), (3, "up"), (10, "b"), (20, "a")))
    second = filled(said((0, "rest"), (1.1, "a"), (2.03, "down"), (14, "b")), end_s=20)
    assert differences(first, second, 0, 50) == [
        Difference(3, 3, "violin", "bow", "up", "none"),
        Difference(10, 14, "violin", "articulation", "b", "a"),
    ]


def test_a_pianists_accepted_labels_are_the_models_own_classes():
    names = [(0, "technique", "scale"), (0, "posture", "unknown"), (4, "posture", "strained")]
    lanes = filled([event_at(time_s, f"/piano/{facet}", (name, 1.0)) for time_s, facet, name in names])
    assert lanes.labels("piano", INSTRUMENTS["piano"], 0, 50) == [Label(0, 4, "scale"), Label(4, 50, "strained_scale")]


def test_reading_block_by_block_finds_what_one_pass_does(tmp_path):
    session, lanes = open_session(write_concert(tmp_path / "a.mcap")), EventLanes()
    cursor, whole = (
        EventReader(session, AsSent()),
        filled(filter(is_notable, stored_events(session).read(session.events())), 30),
    )
    for start_s in (15, 20, 25, 0, 5, 10):
        lanes.fill(start_s, start_s + 5, cursor.read(start_s, start_s + 5))
    assert (lanes.spans(SOURCE, 0, 30), lanes.strokes) == (whole.spans(SOURCE, 0, 30), whole.strokes)


def test_the_terminal_lists_where_a_model_departs_from_what_was_sent(tmp_path):
    concert = open_session(write_concert(tmp_path / "a.mcap"))
    told = downbow("replay", concert.path, "--against", "sent", "--to", "12")
    assert "differs for 0.0 s" in told and "0 only from starter, 0 only from as sent" in told
    with write_session(tmp_path / "b.mcap", Header({"violin": PartInfo()})) as writer:
        for entry in concert.entries(end_s=19):
            renamed = isinstance(entry, Message) and entry.args[0] == "legato"
            writer.add(Message(entry.time_s, entry.address, ("flautando", 1.0)) if renamed else entry)
    told = downbow("replay", tmp_path / "b.mcap", "--against", "sent", "--from", "14")
    assert re.search(r"0:14.0 to 0:19.0 +violin articulation: legato against flautando", told)


def test_another_shows_sensors_and_calibration_are_what_is_compared(tmp_path):
    write_take(tmp_path / "a.mcap", detache().take(depth_shape=(106, 128)))
    save_calibration(Calibration(region=DepthRegion(right=0.1, bottom=0.1)), tmp_path / "corner.json")
    show = tmp_path / "other.toml"
    show.write_text('[parts.violin]\ndepth = { driver = "kinect" }\ncalibration = "corner.json"\n')
    told = downbow("replay", tmp_path / "a.mcap", "--against", show)
    assert "detache against rest" in told and "violin bow: down against none" in told


def test_reading_ahead_uses_the_model_that_is_playing_or_says_that_it_has_changed(tmp_path):
    session, folder = (
        open_session(write_concert(tmp_path / "a.mcap")),
        shutil.copytree(VIOLIN.starter, tmp_path / "ada"),
    )
    loaded = parts_for(session, ModelChoice([folder], None))
    with closing(Precomputation(session, {"ada": Rerecognised(loaded)}, lambda: 0.0)) as ahead:
        eventually(lambda: ahead.share == 1 or ahead.failure, 60)
    here = filled(EventReader(session, Rerecognised(loaded)).read(0.0, session.duration_s), session.duration_s)
    names = [[span.name for span in lanes.spans(SOURCE, 0, 30)] for lanes in (ahead.lanes["ada"], here)]
    assert not ahead.failure and names[0] == names[1] and "legato" in names[0]
    assert differences(ahead.lanes["ada"], here, 0, 30, True) == []

    older = {name: replace(x, info=replace(x.info, model_digest="older")) for name, x in loaded.items()}
    with closing(Precomputation(session, {"ada": Rerecognised(older)}, lambda: 0.0)) as ahead:
        assert "ada has changed since the replay began" in eventually(lambda: ahead.failure, 60)
