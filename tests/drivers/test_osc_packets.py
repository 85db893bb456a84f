import struct
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pythonosc.osc_message_builder import build_msg
from sensor_bench import bundle

from downbow.drivers.osc_packets import MalformedOscError, arguments, listen, messages
from downbow.streams.errors import DownbowError

values = st.lists(
    st.floats(width=32, allow_nan=False)
    | st.integers(-(2**62), 2**62).filter(lambda number: number != -(2**31))
    | st.booleans()
    | st.binary(min_size=1, max_size=9)
    | st.text(st.characters(codec="utf-8", exclude_characters="\0"), max_size=9),
    max_size=8,
)


def decoded(packet):
    return [(address, list(arguments(raw))) for address, raw in messages(packet)]


@given(values, values)
def test_what_python_osc_sends_is_read_back_in_order(first, second):
    packet = bundle(bundle(), bundle(build_msg("/a", first).dgram), build_msg("/second/one", second).dgram)
    assert decoded(packet) == [("/a", first), ("/second/one", second)]


@given(values, st.lists(st.tuples(st.integers(0, 200), st.integers(0, 255))), st.integers(0, 200))
def test_a_damaged_packet_is_read_or_refused_and_nothing_else(args, changes, length):
    packet = bytearray(bundle(bundle(build_msg("/a", args).dgram), build_msg("/b", args).dgram))
    for at, byte in changes:
        packet[at % len(packet)] = byte
    for damaged in packet, packet[:length], packet[40:]:
        with suppress(MalformedOscError):
            assert all(address.startswith("/") for address, _ in decoded(bytes(damaged)))


def nested(depth):
    packet = b"/a\0\0"
    for _ in range(depth):
        packet = bundle(packet)
    return packet


@pytest.mark.parametrize(
    ("packet", "message"),
    [
        (b"", "address"),
        (b"/abc", "no end"),
        (b"/\xff\0\0", "UTF-8"),
        (b"/a\0\0,ff\0\0\0\0\0\x3f\x80", "cut short"),
        (b"/a\0\0,b\0\0\xff\xff\xff\xff", "cut short"),
        (b"/a\0\0,Z\0\0", "unknown"),
        (b"/a\0\0," + b"T" * 998 + b"\0", "more than 256"),
        (b"#bundle\0\0\0", "cut short"),
        (bundle() + struct.pack(">i", -4), "cut short"),
        (bundle(b""), "address"),
        (nested(3000), "nested"),
        (bundle(*[b"/a\0\0"] * 5000), "elements"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_malformed_packet_is_refused_with_the_reason(packet, message):
    with pytest.raises(MalformedOscError, match=message):
        decoded(packet)


def test_a_port_in_use_is_named_with_the_remedy():
    with listen("127.0.0.1", 0) as first, pytest.raises(DownbowError, match=r"UDP port \d+.*choose another"):
        listen(*first.getsockname())
