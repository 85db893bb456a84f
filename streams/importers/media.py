"""Opening audio and video files, with times counted from the file's own beginning."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ..errors import DownbowError, import_extra

# Landmarks and sound are held in memory while they are imported: 200 MB an hour.
MAX_SECONDS = 10 * 3600.0
# Streams end a little apart, and an edit list can hide some frames.
_SHORTFALL_S = 1.0
_REMEDY = "Copy it again, or convert it to MP4 or WAV."


@contextmanager
def open_media(path: Path) -> Iterator[Any]:
    av = import_extra("av", "audio")
    try:
        # A playlist can name addresses on the network, and nothing but the file itself was asked for.
        with av.open(str(path.absolute()), options={"protocol_whitelist": "file"}, metadata_errors="ignore") as media:
            if (media.duration or 0) / av.time_base > MAX_SECONDS:
                raise too_long(path)
            yield media
    except av.FFmpegError as error:
        raise damaged(path, error.strerror) from error


def timed_frames(path: Path, media: Any, stream: Any) -> Iterator[tuple[float, Any]]:
    """Each frame with the time at which a player shows or sounds it."""
    origin_s, end_s = (media.start_time or 0) / 1e6, 0.0
    for frame in media.decode(stream):
        time_s = end_s if frame.time is None else frame.time - origin_s
        if time_s > MAX_SECONDS:
            raise too_long(path)
        if stream.type == "audio":
            end_s = time_s + frame.samples / frame.sample_rate
        else:
            end_s = time_s + (float(frame.duration * stream.time_base) or 1 / float(stream.guessed_rate or 30))
        yield time_s, frame
    # Only a stream with a table of its frames knows its length; an MP3's is a guess.
    if stream.frames and stream.duration:
        promised_s = float(((stream.start_time or 0) + stream.duration) * stream.time_base) - origin_s
        if end_s < promised_s - _SHORTFALL_S:
            raise DownbowError(f"{path} is truncated: it breaks off at {end_s:.1f} of {promised_s:.1f} s. {_REMEDY}")


def damaged(path: Path, why: str) -> DownbowError:
    return DownbowError(f"{path} is truncated, damaged or not a media file ({why}). {_REMEDY}")


def too_long(path: Path) -> DownbowError:
    return DownbowError(f"{path} is longer than the limit of {MAX_SECONDS / 3600:g} hours. Split it.")
