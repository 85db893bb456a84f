import io

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from downbow.streams import wire
from downbow.streams.samples import DepthFrame, ImuSample, Input

PLAIN = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text(),
    lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner),
    max_leaves=8,
)
ARRAYS = arrays(st.sampled_from([np.uint8, np.int16, np.float32]), array_shapes(min_side=0))


@given(PLAIN, st.lists(ARRAYS, max_size=3))
def test_messages_come_back_as_they_were_sent(plain, some):
    pipe = io.BytesIO(wire.encode([plain, [each.T for each in some]]) + wire.encode(["next"]))
    got, got_arrays = wire.read(pipe)
    assert got == plain
    for before, after in zip(some, got_arrays, strict=True):
        np.testing.assert_array_equal(after, before.T, strict=True)
    assert (wire.read(pipe), wire.read(pipe)) == (["next"], None)


def test_samples_cross_whole_and_half_a_message_is_the_end():
    imu, depth_mm = ImuSample("violin", 1.0, 1.5, (0.0, 0.5, 1.0), (3.0, 2.0, 1.0)), np.eye(4, dtype=np.uint16)
    data = wire.encode([imu, DepthFrame("violin", 2.0, 2.5, depth_mm)])
    got_imu, got_frame = wire.read(io.BytesIO(data), Input)
    assert got_imu == imu and (got_frame.depth_mm == depth_mm).all()
    assert {wire.read(io.BytesIO(data[:length])) for length in range(len(data))} == {None}
