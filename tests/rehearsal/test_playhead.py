import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from downbow.rehearsal.places import format_time, parse_place
from downbow.rehearsal.playhead import SLIP_S, Playhead
from downbow.streams.errors import DownbowError
from downbow.streams.session.codec import Marker

seconds, speeds = st.floats(0, 100), st.floats(0.05, 50)


@given(seconds, st.lists(st.tuples(seconds, st.sampled_from(["pause", "start"]) | speeds), max_size=30))
def test_the_place_is_the_sum_of_the_time_played_at_each_speed(place_s, steps):
    head, now_s, speed, running = Playhead(place_s), 0.0, 1.0, False
    for passed_s, step in steps:
        now_s, place_s = now_s + passed_s, place_s + passed_s * speed * running
        if step == "pause":
            head, running = head.paused(now_s, math.inf), False
        elif step == "start":
            head, running = head.started(now_s), True
        else:
            head, speed = head.at_speed(step, now_s, math.inf), step
        assert (head.place_s(now_s), head.running) == (pytest.approx(place_s, abs=1e-6), running)


@given(speeds, st.lists(st.tuples(st.floats(0, 1), st.sampled_from([0, 0, 0.01, 0.09, 0.5, 30])), max_size=50))
def test_nothing_is_early_and_a_stall_is_not_made_up_in_a_burst(speed, steps):
    head, now_s, time_s, played = Playhead(speed=speed).started(0.0), 0.0, 0.0, []
    for gap_s, stall_s in steps:
        time_s += gap_s
        now_s += max(head.wait_s(time_s, now_s), 0) + stall_s
        head = head.having_played(time_s, now_s)
        assert now_s >= time_s / speed - 1e-9
        assert all(now_s - then_s >= (time_s - was_s) / speed - SLIP_S - 1e-9 for then_s, was_s in played)
        played.append((now_s, time_s))


@given(seconds, seconds, seconds, speeds)
def test_it_waits_for_its_start_never_passes_its_stop_and_owes_nothing_after_a_pause(since_s, now_s, next_s, speed):
    head = Playhead(0.0, since_s, speed, stop_s=60.0)
    assert 0 <= head.place_s(now_s) <= (60 if now_s > since_s else 0)
    assert head.paused(now_s, next_s).started(500.0).wait_s(next_s, 500.0) >= 0


MARKERS = [Marker(5, "Allegro"), Marker(7, "bar 12"), Marker(9, "bar 13"), Marker(11, "allegro"), Marker(13, "40")]


@given(st.integers(0, 400_000))
def test_a_time_that_is_shown_can_be_typed(tenths):
    assert parse_place(format_time(tenths / 10), [], 0) == pytest.approx(tenths / 10)


@given(st.text())
def test_any_text_gives_a_place_or_a_message(text):
    try:
        assert 0 <= parse_place(text, MARKERS, 20) < math.inf
    except DownbowError as error:
        assert "marker" in str(error)


@pytest.mark.parametrize(
    ("text", "place_s"), [("83,5", 83.5), (" 40 s", 40), ("ALLEGRO", 5), ("r 13", 9), ("#5", 13), ("end", 20)]
)
def test_places_are_read_as_people_type_them(text, place_s):
    assert parse_place(text, MARKERS, 20) == place_s


@pytest.mark.parametrize(("text", "why"), [("bar", "several"), ("40", "both a time"), ("alegro", "mean 'allegro'")])
def test_a_doubtful_place_is_never_guessed(text, why):
    with pytest.raises(DownbowError, match=why):
        parse_place(text, MARKERS, 20)


def test_a_passage_ends_at_the_next_marker_of_that_name():
    assert parse_place("allegro", MARKERS, 20, after_s=5) == 11
