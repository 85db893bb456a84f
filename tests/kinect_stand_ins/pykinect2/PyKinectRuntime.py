"""Flat frames with no timestamp, a call to `time.clock`, and a `has_new_depth_frame` that stays true."""

import threading
import time

from stand_in_kinect import frames, note

from . import PyKinectV2


class PyKinectRuntime:
    def __init__(self, frame_source_types):
        assert frame_source_types == PyKinectV2.FrameSourceTypes_Depth
        self._opened = self._frame_time = time.clock()
        threading.Thread(target=self._capture, daemon=True).start()

    def _capture(self):
        for _, picture in filter(None, frames(hotplug=True)):
            self._picture = picture
            self._frame_time = time.clock()

    def has_new_depth_frame(self):
        return self._frame_time > self._opened

    def get_last_depth_frame(self):
        return self._picture.flatten()

    def close(self):
        note("close")
