"""The bytes of each type of sample, in a session file and over LSL. docs/sessions.md describes the same layouts."""

import math
import struct
from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
import zstandard

from .samples import HAND_SHAPE, POSE_SHAPE, AudioBlock, DepthFrame, ImuSample, Landmarks, Sensor

# Twice a full chunk with the largest frame that a session takes. Anything longer is damage.
MAX_RECORD_BYTES = 80 << 20
MAX_DEPTH_SIDE = 4096
_BAND_ROWS = 24
_IMU = struct.Struct("<8d")
_DEPTH = struct.Struct("<2d2H")
_LANDMARKS = struct.Struct("<3d?")
_POSE_VALUES = math.prod(POSE_SHAPE)
_AUDIO = struct.Struct("<2d")


@dataclass(frozen=True)
class Layout:
    """What a file says about the messages of one topic. It lets an edit keep a kind that it cannot decode."""

    encoding: str
    times: int = 0
    """How many float64 times open each message. A JSON message has its time under the key `t`."""
    schema_name: str = ""
    schema_encoding: str = ""
    schema: str = ""


@dataclass(frozen=True)
class Codec:
    encode: Callable[[Any], bytes]
    decode: Callable[..., Any]
    """Takes the part and the data."""
    layout: Layout


def inflate(packed: bytes | memoryview) -> bytes:
    if zstandard.frame_content_size(packed) > MAX_RECORD_BYTES:
        raise ValueError("compressed data claims an impossible size")
    return zstandard.decompress(packed, MAX_RECORD_BYTES)


def guess_sensor(data: memoryview) -> Sensor | None:
    """By the sizes that Downbow 0.1.0 wrote, whose blocks of sound all have 640 samples."""
    if data[_DEPTH.size : _DEPTH.size + 4] == zstandard.FRAME_HEADER:
        return "depth"
    camera_bytes = _LANDMARKS.size + 4 * (_POSE_VALUES + math.prod(HAND_SHAPE))
    sizes: dict[int, Sensor] = {_IMU.size: "imu", camera_bytes: "camera", _AUDIO.size + 2 * 640: "audio"}
    return sizes.get(len(data))


def _encode_imu(sample: ImuSample) -> bytes:
    return _IMU.pack(sample.time_s, sample.arrival_s, *sample.accel_g, *sample.gyro_dps)


def _encode_landmarks(frame: Landmarks) -> bytes:
    head = _LANDMARKS.pack(frame.time_s, frame.arrival_s, frame.aspect, frame.side == "left")
    return head + np.append(frame.pose, frame.hand).astype("<f4").tobytes()


def _encode_audio(block: AudioBlock) -> bytes:
    return _AUDIO.pack(block.time_s, block.arrival_s) + block.pcm.astype("<i2").tobytes()


def _encode_depth(frame: DepthFrame) -> bytes:
    # Neighbouring rows differ by little. Centred on 128, their differences leave the high bytes almost all zero, and
    # zstd packs the two byte planes to half of what it makes of the raw frame, in half the time.
    depth = frame.depth_mm
    steps = np.empty(depth.shape, "<u2")
    steps[0] = depth[0]
    np.subtract(depth[1:], depth[:-1], out=steps[1:])
    steps += 128
    planes = np.empty((2, *depth.shape), np.uint8)
    planes[0] = steps
    steps >>= 8
    planes[1] = steps
    return _DEPTH.pack(frame.time_s, frame.arrival_s, *depth.shape) + zstandard.compress(planes.data, 1)


def inflate_depth(data: memoryview) -> bytes:
    """Half of the work of decoding a frame, and one call that leaves the interpreter free."""
    return inflate(data[_DEPTH.size :])


def _decode_depth(part: str, data: memoryview, planes: bytes | None = None) -> DepthFrame:
    time_s, arrival_s, height, width = _DEPTH.unpack_from(data)
    low, high = np.frombuffer(planes or inflate_depth(data), np.uint8).reshape(2, height, width)
    # Summing down the rows of all bands at once takes a tenth of the calls of row by row, and cumsum is slower still.
    bands = np.empty((-(-height // _BAND_ROWS), _BAND_ROWS, width), np.uint16)
    depth = bands.reshape(-1, width)[:height]
    np.multiply(high, 256, out=depth, dtype=np.uint16)
    depth += low
    depth -= 128
    for above, row in pairwise(bands.swapaxes(0, 1)):
        row += above
    for above, band in pairwise(bands):
        band += above[-1].copy()
    return DepthFrame(part, time_s, arrival_s, depth)


def _decode_imu(part: str, data: memoryview) -> ImuSample:
    values = _IMU.unpack(data)
    return ImuSample(part, values[0], values[1], values[2:5], values[5:])


def _decode_landmarks(part: str, data: memoryview) -> Landmarks:
    time_s, arrival_s, aspect, left = _LANDMARKS.unpack_from(data)
    values = np.frombuffer(data[_LANDMARKS.size :], "<f4").astype(np.float32)
    pose, hand = values[:_POSE_VALUES].reshape(POSE_SHAPE), values[_POSE_VALUES:].reshape(HAND_SHAPE)
    return Landmarks(part, time_s, arrival_s, pose, hand, "left" if left else "right", aspect)


def _decode_audio(part: str, data: memoryview) -> AudioBlock:
    time_s, arrival_s = _AUDIO.unpack_from(data)
    return AudioBlock(part, time_s, arrival_s, np.frombuffer(data[_AUDIO.size :], "<i2").astype(np.int16))


def _ros(name: str, times: int, *fields: str) -> Layout:
    """A ROS 1 message is its fields packed little-endian, so Foxglove can plot these bytes as they are."""
    time_fields = ["float64 time_s", "float64 arrival_s"][:times]
    return Layout("ros1", times, f"downbow/{name}", "ros1msg", "\n".join([*time_fields, *fields]))


_IMU_LAYOUT = _ros("Imu", 2, *(f"float64 {x}" for x in ("ax_g", "ay_g", "az_g", "gx_dps", "gy_dps", "gz_dps")))
_LANDMARKS_LAYOUT = _ros(
    "Landmarks",
    2,
    "float64 aspect",
    "bool left",
    f"float32[{_POSE_VALUES}] pose",
    f"float32[{math.prod(HAND_SHAPE)}] hand",
)
IMU_CODEC = Codec(_encode_imu, _decode_imu, _IMU_LAYOUT)
DEPTH_CODEC = Codec(_encode_depth, _decode_depth, Layout("downbow.depth", 2))
LANDMARKS_CODEC = Codec(_encode_landmarks, _decode_landmarks, _LANDMARKS_LAYOUT)
AUDIO_CODEC = Codec(_encode_audio, _decode_audio, Layout("downbow.audio", 2))
