"""Stands in for freenect2 0.2.3: no hotplug, one listing of devices a process, and frames in reused native memory."""

import enum
import threading
from types import SimpleNamespace

import numpy as np
from stand_in_kinect import frames, note, setting

_FREENECT2_SINGLETON = None
FrameType = enum.Enum("FrameType", "Color Ir Depth")


class NoDeviceError(RuntimeError):
    pass


class Device:
    def __init__(self):
        global _FREENECT2_SINGLETON
        print("[Info] [Freenect2Impl] enumerating devices...", flush=True)
        if _FREENECT2_SINGLETON is None:
            _FREENECT2_SINGLETON = {"found": setting("fault") != "unplugged"}
        if not _FREENECT2_SINGLETON["found"]:
            note("look")
            raise NoDeviceError

    def start(self, frame_listener):
        threading.Thread(target=self._capture, args=[frame_listener], daemon=True).start()

    def _capture(self, listener):
        memory = np.empty((424, 512), np.float32)
        ticks_per_s, first_tick = setting("ticks_per_s", 8000), setting("first_tick", 0)
        for sensor_s, picture in filter(None, frames(hotplug=False)):
            timestamp = (first_tick + round(sensor_s * ticks_per_s)) % 2**32
            frame = SimpleNamespace(to_array=lambda: memory, timestamp=timestamp, status=0)
            listener(FrameType.Color, None)
            memory[:] = picture
            memory[0, :4] = np.nan, np.inf, -1, 0
            listener(FrameType.Depth, frame)
            memory[:] = 9
            listener(FrameType.Ir, frame)

    def stop(self):
        pass

    def close(self):
        note("close")
