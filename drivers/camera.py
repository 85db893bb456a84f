"""A webcam or a network camera, through OpenCV. Its pictures stay in the child process; only landmarks leave it."""

import json
import os
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from typing import TYPE_CHECKING, Any, Literal, Self
from urllib.parse import urlsplit

from pydantic import Field, SerializationInfo, field_serializer, model_validator

from ..streams.errors import DownbowError, import_extra
from ..streams.framing import Framing
from ..streams.launcher import lower_priority
from ..streams.show_path import ShowPath
from .driver import POLL_S, Driver, Found, Notice, Patience, Readings, Sight
from .naming import choose

if TYPE_CHECKING:
    from ..streams.samples import Sensor

OPEN_TIMEOUT_S = 5
READ_TIMEOUT_S = 2
_ENVIRONMENT = {
    # A stalled read would block for 10 s, and MSMF take up to 20 s to open.
    "OPENCV_VIDEOIO_V4L_SELECT_TIMEOUT": str(READ_TIMEOUT_S),
    "OPENCV_VIDEOIO_MSMF_ENABLE_HW_TRANSFORMS": "0",
    # FFmpeg would study the stream for 5 s and then play that backlog.
    "OPENCV_FFMPEG_CAPTURE_OPTIONS": "fflags;nobuffer|flags;low_delay|analyzeduration;100000",
    # A proxy that is set for the web was not asked to see the stage.
    "no_proxy": "*",
}


class CameraDriver(Driver, Framing):
    sensors = ("camera",)
    isolated = True
    # The driver notices a stalled or frozen camera within 2 s, so this is for a hang in MediaPipe.
    patience = Patience(grace_s=40.0, stall_s=10.0, settling_stall_s=10.0)
    slow_remedy = "Give it more light, a smaller `width` and `height`, or a computer with less else to do."

    driver: Literal["opencv"] = "opencv"
    name: str = ""
    """May be left out if there is only one camera."""
    url: str | None = None
    width: int = Field(1280, ge=160, le=4096)
    height: int = Field(720, ge=120, le=4096)
    fps: int = Field(30, ge=5, le=120)
    delay_s: float = Field(0.0, ge=0, le=0.3)
    """How old a picture is when it reaches this computer."""
    bundles: ShowPath | None = None

    @model_validator(mode="after")
    def _is_one_camera(self) -> Self:
        if self.url is not None:
            if self.name:
                raise ValueError("has both `name` and `url`; keep one")
            address = urlsplit(self.url)
            if address.scheme not in ("http", "https", "rtsp", "rtsps") or not address.hostname:
                raise ValueError("`url` takes a camera's http:// or rtsp:// address; a file goes to `downbow import`")
        return self

    @field_serializer("url")
    def _without_secrets(self, url: str | None, info: SerializationInfo) -> str | None:
        """A show's settings are stored in its recordings, which get passed around."""
        return url if url is None or info.round_trip else self._shown

    @property
    def _shown(self) -> str:
        address = urlsplit(self.url or "")
        return f"{address.scheme}://{address.netloc.rpartition('@')[2]}" if self.url else self.name

    def claims(self) -> set[str]:
        return set() if self.url else {f"the camera {self.name.casefold()}".rstrip()}

    def silence_remedy(self) -> str:
        return "Check the camera's cable or network, and that no other program is using it."

    def readings(self, sensor: "Sensor") -> Readings:
        for key, value in _ENVIRONMENT.items():
            os.environ[key] = value if key == "no_proxy" else os.environ.get(key, value)
        from .camera_feed import Feed
        from .landmarks.bundles import require_bundles
        from .landmarks.tracker import Tracker, import_opencv, upright

        cv2, bundles = import_opencv(), require_bundles(self.bundles)
        capture, name = self._open(cv2)
        notices = list(self._read_back(cv2, capture, name))

        def analyse(tracker: Tracker) -> Sight | None:
            if (frame := feed.newest(POLL_S)) is None:
                return None
            picture = upright(cv2.cvtColor(frame.bgr, cv2.COLOR_BGR2RGB), self)
            body = tracker.body(picture, frame.captured_s)
            hand, aspect = tracker.hand(picture, body), picture.shape[1] / picture.shape[0]
            return Sight(body.pose, hand, body.side, aspect, frame.captured_s - self.delay_s)

        # The feed's thread keeps its priority: if it fell behind, old frames would queue up inside the system.
        with closing(Feed(capture, cv2)) as feed, ThreadPoolExecutor(1, initializer=lower_priority) as analyst:
            yield from notices
            with closing(analyst.submit(Tracker, self, bundles).result()) as tracker:
                while True:
                    yield analyst.submit(analyse, tracker).result()

    def _open(self, cv2: Any) -> tuple[Any, str]:
        if self.url:
            timeouts = [cv2.CAP_PROP_OPEN_TIMEOUT_MSEC, 1000 * OPEN_TIMEOUT_S]
            timeouts += [cv2.CAP_PROP_READ_TIMEOUT_MSEC, 1000 * READ_TIMEOUT_S]
            # Each further decoding thread holds back a frame.
            capture = cv2.VideoCapture(self.url, cv2.CAP_FFMPEG, [*timeouts, cv2.CAP_PROP_N_THREADS, 1])
            if not capture.isOpened():
                raise DownbowError(f"{self._shown} gives no video. Check the camera's power, its network and `url`.")
            return capture, self._shown
        cameras = _attached(cv2)
        # Two of one make have one name, and are told apart by their paths, or by links such as /dev/v4l/by-path/.
        paths = self.name, os.path.realpath(self.name)
        camera = next((camera for camera in cameras if self.name and camera.path in paths), None)
        camera = camera or cameras[choose(self.name, [camera.name for camera in cameras], "camera")]
        capture = cv2.VideoCapture(camera.index, camera.backend)
        if not capture.isOpened():
            raise DownbowError(
                f"{camera.name} cannot be opened. Close other programs that use it, and check this user's permission."
            )
        # Uncompressed, USB 2 carries only 10 frames of this size a second. DirectShow forgets the format when the size
        # changes, and V4L2 chooses among the sizes of the format that it has, so it is asked for on both sides.
        mjpg = cv2.CAP_PROP_FOURCC, cv2.VideoWriter.fourcc(*"MJPG")
        size = (cv2.CAP_PROP_FRAME_WIDTH, self.width), (cv2.CAP_PROP_FRAME_HEIGHT, self.height)
        for setting in (mjpg, *size, (cv2.CAP_PROP_FPS, self.fps), mjpg):
            capture.set(*setting)
        return capture, camera.name

    def _read_back(self, cv2: Any, capture: Any, name: str) -> Iterator[Notice]:
        width, height, fps, code = (
            round(capture.get(key))
            for key in (cv2.CAP_PROP_FRAME_WIDTH, cv2.CAP_PROP_FRAME_HEIGHT, cv2.CAP_PROP_FPS, cv2.CAP_PROP_FOURCC)
        )
        if self.url:  # The rate of a stream is FFmpeg's guess.
            yield Notice(f"{name}, {width}×{height}")
            return
        form = (code % 2**32).to_bytes(4, "little").decode("latin-1")
        mode = f"{width}×{height} at {fps} frames a second" + (f" as {form}" if form.strip().isalnum() else "")
        if (width, height) == (self.width, self.height) and not 0 < fps < self.fps:
            yield Notice(f"{name}, {mode}")
        else:
            asked = f"{self.width}×{self.height} at {self.fps} as MJPG"
            yield Notice(f"{name} gives {mode}, and not {asked}. Try another `width` and `height`.", warning=True)

    @classmethod
    def find(cls, search: bool) -> list[Found] | None:
        from .landmarks.tracker import import_opencv

        cameras, found = _attached(import_opencv()), []
        for camera in cameras:
            twin = sum(other.name == camera.name for other in cameras) > 1
            name = json.dumps(camera.path if twin else camera.name, ensure_ascii=False)
            found.append(Found(camera.name, f'camera = {{ driver = "opencv", name = {name} }}'))
        return found


def _attached(cv2: Any) -> list[Any]:
    """OpenCV itself knows cameras only by number."""
    backend = {"win32": cv2.CAP_MSMF, "darwin": cv2.CAP_AVFOUNDATION}.get(sys.platform, cv2.CAP_V4L2)
    return import_extra("cv2_enumerate_cameras", "piano").enumerate_cameras(backend)
