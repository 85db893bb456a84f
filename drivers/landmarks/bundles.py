"""MediaPipe's model bundles: where they are kept, and the one command that may download them."""

import zipfile
import zlib
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from ...streams.atomic import atomic
from ...streams.errors import DownbowError

OFFICIAL = "https://storage.googleapis.com/mediapipe-models"
# The largest that Google offers, the heavy pose model, has 31 MB.
MAX_BYTES = 128 << 20
TIMEOUT_S = 30.0
_OFFLINE = "Try again, or copy the files from another computer and run `downbow models fetch --from DIR`."


@dataclass(frozen=True)
class Bundle:
    name: str
    remote: str
    members: tuple[str, ...]

    @property
    def file(self) -> str:
        return f"{self.name}.task"


POSE = Bundle(
    "pose_landmarker",
    "pose_landmarker/pose_landmarker_full/float16/1/pose_landmarker_full.task",
    ("pose_detector.tflite", "pose_landmarks_detector.tflite"),
)
HAND = Bundle(
    "hand_landmarker",
    "hand_landmarker/hand_landmarker/float16/1/hand_landmarker.task",
    ("hand_detector.tflite", "hand_landmarks_detector.tflite"),
)
BUNDLES = POSE, HAND


def default_folder() -> Path:
    from platformdirs import user_data_path

    return user_data_path("downbow", appauthor=False) / "mediapipe"


def require_bundles(folder: Path | None) -> Path:
    """The folder that holds them, checked."""
    fetch = f"`downbow models fetch{f' --to {folder}' if folder else ''}`"
    folder = folder or default_folder()
    for bundle in BUNDLES:
        if not (folder / bundle.file).is_file():
            raise DownbowError(
                f"MediaPipe's {bundle.file} is not in {folder}. Run {fetch} while online, or with --from DIR."
            )
        _check(bundle, folder / bundle.file, str(folder / bundle.file), f"Run {fetch} again.")
    return folder


def installed(folder: Path) -> bool:
    try:
        require_bundles(folder)
    except DownbowError:
        return False
    return True


def install(source: str, folder: Path) -> None:
    """From a folder, or from a server that is laid out like Google's. Both bundles arrive, or neither does."""
    with ExitStack() as stack:
        for bundle in BUNDLES:
            draft = stack.enter_context(atomic(folder / bundle.file))
            if source.startswith(("https://", "http://")):
                origin, remedy = f"{source.rstrip('/')}/{bundle.remote}", _OFFLINE
                _download(origin, draft)
            else:
                origin, remedy = str(_find(bundle, Path(source).expanduser())), "Copy it again."
                with Path(origin).open("rb") as file:
                    _copy(file, draft, origin)
            _check(bundle, draft, origin, remedy)


def _find(bundle: Bundle, folder: Path) -> Path:
    names = dict.fromkeys([bundle.file, bundle.remote.rpartition("/")[2], f"{bundle.name}_lite.task"])
    for path in filter(Path.is_file, (folder / name for name in names)):
        return path
    raise DownbowError(f"{folder} has no {bundle.file}. Name the folder that holds {POSE.file} and {HAND.file}.")


def _download(url: str, target: Path) -> None:
    from http.client import HTTPException
    from urllib.request import urlopen

    try:
        with urlopen(url, timeout=TIMEOUT_S) as response:
            _copy(response, target, url)
    except (OSError, HTTPException, ValueError) as error:
        raise DownbowError(f"{url} could not be downloaded ({error}). {_OFFLINE}") from error


def _copy(source: IO[bytes], target: Path, origin: str) -> None:
    with target.open("wb") as file:
        while piece := source.read(1 << 20):
            file.write(piece)
            if file.tell() > MAX_BYTES:
                raise DownbowError(f"{origin} is over {MAX_BYTES >> 20} MB, so it is not a bundle. Check the source.")


def _check(bundle: Bundle, path: Path, origin: str, remedy: str) -> None:
    """A bundle is a zip file, with a checksum for each network."""
    try:
        with zipfile.ZipFile(path) as archive:
            for member in bundle.members:
                if archive.getinfo(member).file_size > MAX_BYTES or archive.read(member)[4:8] != b"TFL3":
                    raise KeyError(f"{member} is not a network")
    except (zipfile.BadZipFile, zlib.error, KeyError, EOFError, RuntimeError) as error:
        raise DownbowError(f"{origin} is damaged, or is not MediaPipe's {bundle.name} ({error}). {remedy}") from error
