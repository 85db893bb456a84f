"""Several senders on one port. Each sample carries its sender's number in every value but the gyro's z."""

import itertools
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pythonosc.osc_message_builder import build_msg

from downbow.drivers.driver import Imu
from downbow.drivers.osc import Decoder, Osc

LAYOUTS = {
    "one message": {"address": "/*/imu"},
    "two messages": {"accel_address": "/*/accel", "gyro_address": "/*/gyro"},
    "six messages": {"accel_address": "/*/accel/*", "gyro_address": "/*/gyro/*"},
}
each_layout = pytest.mark.parametrize("layout", LAYOUTS)


def split(layout, name, row):
    if layout == "one message":
        return [(f"/{name}/imu", row)]
    if layout == "two messages":
        return [(f"/{name}/accel", row[:3]), (f"/{name}/gyro", row[3:])]
    return [(f"/{name}/{half}/{axis}", [row.pop(0)]) for half in ("accel", "gyro") for axis in "xyz"]


def phone(number, *spans_s, host="a", port=None, name="id", playing=True):
    return number, spans_s, host, port or itertools.repeat(number), name, playing


def heard(layout, *phones):
    """The sender of the sample that is used at each 0.02 s, as a dict by time."""
    packets = []
    for number, spans_s, host, ports, name, playing in phones:
        for step in (step for start, end in spans_s for step in range(round(start * 50), round(end * 50))):
            for order, (address, values) in enumerate(split(layout, name, [number] * 5 + [90 * playing])):
                sent_s = step / 50 + order * 1e-4 + number * 1e-5
                packets.append((sent_s, build_msg(address, values).dgram, (host, next(ports))))
    decoder, used = Decoder(Osc(port=1, **LAYOUTS[layout]).layout()), {}
    for sent_s, packet, sender in sorted(packets):
        for reading in decoder.decode(packet, sender, sent_s):
            if isinstance(reading, Imu):
                used.setdefault(round(sent_s, 2), set()).update(reading.accel_g, reading.gyro_dps[:2])
    return used


def during(used, start_s, end_s):
    """Who was used at each moment: 0 for nobody, and -1 for a mixture."""
    moments = (used.get(round(step / 50, 2), {0}) for step in range(round(start_s * 50), round(end_s * 50)))
    return {min(each) if len(each) == 1 else -1 for each in moments}


OTHERS = pytest.mark.parametrize("other", [{}, {"host": "b"}, {"name": "other"}], ids=["port", "host", "address"])


@each_layout
@OTHERS
def test_two_players_are_never_mixed(layout, other):
    used = heard(layout, phone(1, (0, 2), (2.7, 4)), phone(2, (1, 4), **other))
    assert (during(used, 0, 2), during(used, 2, 2.7), during(used, 2.7, 4)) == ({1}, {0}, {1})


@each_layout
def test_of_two_senders_that_start_together_one_is_kept(layout):
    assert during(heard(layout, phone(1, (0, 2)), phone(2, (0, 2))), 0.1, 2) == {1}


@each_layout
@OTHERS
@pytest.mark.parametrize("idle_from_s", [0, 0.5, 1.6])
def test_an_idle_phone_does_not_keep_the_part(layout, other, idle_from_s):
    used = heard(layout, phone(1, (0.2, 1), (1.7, 3)), phone(2, (idle_from_s, 3), playing=False, **other))
    assert during(used, 0.7, 1) == during(used, 1.7, 3) == {1}


@each_layout
@OTHERS
@pytest.mark.parametrize("playing", [True, False])
def test_a_phone_that_restarts_gets_back_in_past_an_idle_one(layout, other, playing):
    idle = phone(2, (0.5, 7), host="c", playing=False)
    used = heard(layout, phone(1, (0, 1)), idle, phone(3, (6, 7), playing=playing, **other))
    assert (during(used, 1, 6), during(used, 6, 7)) == ({0}, {3})


def test_a_spare_takes_over_once_it_is_played_and_gives_way_when_the_first_is_back():
    used = heard("one message", phone(1, (0, 1), (6, 7)), phone(2, (0.5, 7), host="b"))
    assert (during(used, 1, 3.9), during(used, 4.1, 6), during(used, 6, 7)) == ({0}, {2}, {1})


@each_layout
def test_a_program_that_opens_a_socket_for_each_packet_is_one_sender(layout):
    ports = iter(random.Random(0).sample(range(30_000, 60_000), 1000))
    used = heard(layout, phone(1, (0, 3), port=ports), phone(2, (1, 3), host="b"))
    assert during(used, 0, 3) == {1}


def test_a_sensor_with_a_socket_for_each_half_is_one_sender():
    assert during(heard("two messages", phone(1, (0, 1), port=itertools.cycle([7, 8]))), 0, 1) == {1}


@given(st.sampled_from(["two messages", "six messages"]), st.sets(st.integers(0, 17), max_size=5))
def test_after_lost_messages_each_sample_is_again_made_of_its_own(layout, lost):
    decoder, last = Decoder(Osc(port=1, **LAYOUTS[layout]).layout()), None
    sent = [(step, message) for step in range(12) for message in split(layout, "id", [step] * 6)]
    for count, (step, (address, values)) in enumerate(sent):
        if count not in lost:
            (last,) = decoder.decode(build_msg(address, values).dgram, ("a", 1), step / 50 + count * 1e-5)
    assert last == Imu((11, 11, 11), (11, 11, 11))
