"""A player's video, sound and landmarks together. Their times count from the beginning of their files."""

import logging
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np

from ..errors import DownbowError, import_extra
from ..framing import Framing
from .audio import PLAIN_SUFFIXES, AudioTrack, read_audio
from .hand import HandTrack, read_hand
from .media import open_media

# Finding landmarks is a driver's work, which this folder may not import.
ReadVideo = Callable[[Path, Framing], HandTrack]
_SAME_FRAME_S = 0.05
log = logging.getLogger(__name__)


def read_audio_video(
    files: Mapping[str, Path], framing: Framing, track: int | None, read_video: ReadVideo | None
) -> dict[str, HandTrack | AudioTrack]:
    """`files` are by column, and the tracks by the words that a message calls them."""
    tracks: dict[str, HandTrack | AudioTrack] = {}
    if "video" in files:
        import_extra("av", "piano")  # Its sound is read first, and would ask for just the smaller extra.
    hand = read_hand(files["hand"]) if "hand" in files else None
    if hand and framing.bowed and "video" not in files and np.isnan(hand.pose).all():
        raise DownbowError(f"{files['hand']} has no `pose`, which the bow is followed from. Give the video instead.")
    if source := files.get("audio") or files.get("video"):
        if sound := read_audio(source, track):
            tracks["the sound"] = sound
        elif "audio" in files or track:
            raise DownbowError(f"{source} has no sound. Name another file, or leave 'audio' and 'track' empty.")
    if video := files.get("video"):
        assert read_video
        seen = read_video(video, framing)
        if (share := np.isfinite((seen.hand if framing.close_up else seen.pose)[:, 0, 0]).mean()) < 0.5:
            log.warning(
                "%s: a person is found in only %.0f%% of frames. See why with `downbow import --overlays`; for a "
                "pianist's hand alone, pass --close-up.",
                video,
                100 * share,
            )
        tracks["the video"] = _with_hand(seen, hand, files["hand"]) if hand else seen
    elif hand:
        tracks["the hand"] = hand
    return tracks


def contents_of(path: Path) -> tuple[bool, bool]:
    """Whether a file has sound, and whether it has a moving picture. An album's cover is none."""
    if path.suffix.lower() in PLAIN_SUFFIXES:
        return True, False
    with open_media(path) as media:
        pictures = [each for each in media.streams.video if not each.disposition & each.disposition.attached_pic]
        return any(each.codec_context for each in media.streams.audio), bool(pictures)


def _with_hand(video: HandTrack, given: HandTrack, path: Path) -> HandTrack:
    """The video's pose with the hand that was found in it elsewhere."""
    nearest = np.searchsorted((given.time_s[1:] + given.time_s[:-1]) / 2, video.time_s)
    near = np.abs(given.time_s[nearest] - video.time_s) <= _SAME_FRAME_S
    if not near.any():
        raise DownbowError(f"{path}: none of its times falls within the video. Count t from the video's beginning.")
    return replace(video, hand=np.where(near[:, None, None], given.hand[nearest], np.float32(np.nan)))
