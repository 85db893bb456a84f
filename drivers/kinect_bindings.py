"""The three Kinect V2 bindings, each giving 424×512 frames in millimetres, mirrored as the sensor sees them."""

import importlib
import time
from types import ModuleType
from typing import Any

import numpy as np

from ..streams.errors import DownbowError, install_command
from ..streams.samples import DEPTH_SHAPE
from .driver import POLL_S, Depth, Notice, Readings
from .inbox import Inbox
from .kinect_clock import FREENECT2_TICK_S

# pykinect2 cannot be waited on. A tenth of a frame.
PYKINECT2_POLL_S = 0.003

_INSTALL = f"run: {install_command('kinect')}"
_REMEDIES = {
    "kinect-next": f"Install Kinect for Windows SDK 2.0, then {_INSTALL}",
    "freenect2": f"Build libfreenect2 as docs/sensors.md describes, then {_INSTALL}",
    "pykinect2": "As published it fails on 64-bit Python and with a recent comtypes. "
    f'Use binding = "kinect-next" instead, and {_INSTALL}',
}


def open_binding(choice: str, platform: str) -> Readings:
    usual = ["kinect-next", "pykinect2"] if platform == "win32" else ["freenect2"]
    faults = []
    for name in usual if choice == "auto" else [choice]:
        module_name, read = _BINDINGS[name]
        try:
            module = importlib.import_module(module_name)
        except Exception as error:
            # Not only ImportError: pykinect2 raises AssertionError and SyntaxError.
            faults.append(f"{name} could not be imported ({type(error).__name__}: {error}). {_REMEDIES[name]}")
        else:
            yield Notice(f"using {name}")
            yield from read(module)
            return
    raise DownbowError(faults[0])


def _kinect_next(binding: ModuleType) -> Readings:
    try:
        kinect = binding.KinectSensor(binding.StreamType.DEPTH)
    except binding.KinectNotAvailableError as error:
        raise DownbowError(
            f"No Kinect is available ({error}). Check its power and USB 3 cable, and that SDK 2.0 is installed."
        ) from error
    try:
        while True:
            try:
                frame = kinect.wait_for_frames(int(POLL_S * 1000)).depth
            except binding.KinectTimeoutError:
                frame = None
            yield None if frame is None else Depth(frame.data.copy(), device_s=frame.relative_time_ns / 1e9)
    finally:
        kinect.close()


def _pykinect2(binding: ModuleType) -> Readings:
    # Its capture thread calls time.clock, which Python has removed, and swallows the error.
    time.__dict__.setdefault("clock", time.perf_counter)
    kinect = binding.PyKinectRuntime(importlib.import_module("pykinect2.PyKinectV2").FrameSourceTypes_Depth)
    last = np.empty(0)
    try:
        while True:
            time.sleep(PYKINECT2_POLL_S)
            flat = kinect.get_last_depth_frame() if kinect.has_new_depth_frame() else None
            # In the published version has_new_depth_frame stays true, so only the pixels can tell.
            if flat is None or np.array_equal(flat, last):
                yield None
            else:
                last = flat.copy()
                yield Depth(last.reshape(DEPTH_SHAPE))
    finally:
        kinect.close()


def _freenect2(binding: ModuleType) -> Readings:
    # The binding lists the USB devices once in a process, and would never see a Kinect that is plugged in later.
    vars(binding)["_FREENECT2_SINGLETON"] = None
    try:
        device = binding.Device()
    except binding.NoDeviceError as error:
        raise DownbowError(
            "No Kinect could be opened. Check its power and USB 3 cable, close other programs that use it, "
            "and see what `downbow devices` says."
        ) from error
    frames = Inbox()

    def keep_depth(kind: Any, frame: Any) -> None:
        # Called on libfreenect2's threads, for colour and infrared too. The pixels are in its memory.
        if kind is binding.FrameType.Depth and not getattr(frame, "status", 0):
            raw_mm = frame.to_array()
            depth_mm = np.where((raw_mm > 0) & (raw_mm < 65535), raw_mm, 0).round().astype(np.uint16)
            frames.put(Depth(depth_mm, device_s=frame.timestamp * FREENECT2_TICK_S), limit=2)

    try:
        device.start(keep_depth)
        while True:
            yield frames.get(POLL_S)
    finally:
        device.stop()
        device.close()


_BINDINGS = {
    "kinect-next": ("kinect_next", _kinect_next),
    "pykinect2": ("pykinect2.PyKinectRuntime", _pykinect2),
    "freenect2": ("freenect2", _freenect2),
}
