"""Stands in for kinect-next 3.0.0: waits time out, and a set of frames may lack its depth."""

import enum
import itertools
from types import SimpleNamespace

from stand_in_kinect import frames, note, setting

if setting("without") == "kinect-next":
    raise ModuleNotFoundError("No module named 'kinect_next'")

StreamType = enum.IntFlag("StreamType", "COLOR DEPTH")


class KinectNotAvailableError(Exception):
    pass


class KinectTimeoutError(Exception):
    pass


class KinectSensor:
    def __init__(self, streams):
        assert streams == StreamType.DEPTH
        if setting("fault") == "unplugged":
            note("look")
            raise KinectNotAvailableError("no sensor")
        self._frames, self._waits = frames(hotplug=True), itertools.count()

    def wait_for_frames(self, timeout_ms):
        if next(self._waits) % 10 == 0:
            return SimpleNamespace(depth=None)
        if (frame := next(self._frames)) is None:
            raise KinectTimeoutError(f"Timed out waiting for a frame ({timeout_ms} ms).")
        return SimpleNamespace(depth=SimpleNamespace(data=frame[1], relative_time_ns=round(frame[0] * 1e7) * 100))

    def close(self):
        note("close")
