"""Sessions as the plain files that `downbow import` reads."""

import csv
import wave
import zipfile
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from ..atomic import atomic
from ..errors import DownbowError
from ..importers.label_formats import audacity_line
from ..samples import AUDIO_RATE_HZ, AudioBlock, DepthFrame, ImuSample, Landmarks
from ..text import as_spreadsheet_text
from .reader import Session

_SLIP_S = 0.02


def export(sessions: Sequence[Session], folder: Path) -> None:
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise DownbowError(f"{folder} is there already, and is not an empty folder. Export to a new one.")
    with atomic(folder.resolve()) as draft:
        draft.mkdir()
        rows = [["performer", "labels", "imu", "depth", "audio", "hand", "forearm", "instrument"]]
        for session in sessions:
            parts = [part for part in session.header.parts if session.sensors(part)]
            for part in parts:
                stem = f"{session.path.stem}-{part}" if len(parts) > 1 else session.path.stem
                rows.append(_export_part(session, part, draft, stem))
            if session.has_events:
                _write_events(session, draft / f"{session.path.stem}.jsonl")
        with (draft / "takes.csv").open("x", encoding="utf-8-sig", newline="") as file:
            csv.writer(file).writerows(rows)
        if folder.exists():
            folder.resolve().rmdir()


def _export_part(session: Session, part: str, folder: Path, stem: str) -> list[str]:
    labels = imu = depth = audio = hand = ""
    spans = [(label.start_s, label.end_s, label.name) for label in session.labels[part]]
    spans += [(marker.time_s, marker.time_s, marker.text) for marker in session.markers]
    if spans:
        labels = f"{stem}.labels.txt"
        _write_lines(folder / labels, (audacity_line(*span) for span in sorted(spans)))
    if "imu" in session.sensors(part):
        imu = f"{stem}.csv" if stem.lower() != "takes" else f"{stem}.imu.csv"
        samples = (entry for entry in session.entries(["imu"], part) if isinstance(entry, ImuSample))
        with (folder / imu).open("x", encoding="utf-8", newline="") as file:
            file.write("t,ax,ay,az,gx,gy,gz\r\n")
            csv.writer(file).writerows((sample.time_s, *sample.accel_g, *sample.gyro_dps) for sample in samples)
    if "depth" in session.sensors(part):
        depth = f"{stem}.npz"
        _write_depth(session, part, folder / depth)
    if "audio" in session.sensors(part):
        audio = f"{stem}.wav"
        _write_sound(session, part, folder / audio)
    if "camera" in session.sensors(part):
        hand = f"{stem}.hand.npz" if depth else f"{stem}.npz"
        _write_landmarks(session, part, folder / hand)
    info = session.header.parts[part]
    files = [name if name[:1].isalnum() or not name else f"./{name}" for name in (labels, imu, depth, audio, hand)]
    return [as_spreadsheet_text(info.performer or "unknown"), *files, info.forearm if imu else "", info.instrument]


def _write_lines(path: Path, lines: Iterable[str]) -> None:
    with path.open("x", encoding="utf-8") as file:
        file.writelines(f"{line}\n" for line in lines)


def _write_events(session: Session, path: Path) -> None:
    with path.open("xb") as file:
        file.writelines(b"\n".join([*session.event_lines(chunk), b""]) for chunk in session.index.chunks)


def _write_sound(session: Session, part: str, path: Path) -> None:
    """From the session's second 0, with silence wherever the microphone was lost."""
    with path.open("xb") as file, wave.open(file, "wb") as sound:
        sound.setparams((1, 2, AUDIO_RATE_HZ, 0, "NONE", ""))
        for block in session.entries(["audio"], part):
            assert isinstance(block, AudioBlock)
            behind = round(block.time_s * AUDIO_RATE_HZ) - len(block.pcm) - sound.tell()
            # Small differences are the clock's corrections, and mending each would click.
            if sound.tell() and abs(behind) <= _SLIP_S * AUDIO_RATE_HZ:
                behind = 0
            sound.writeframesraw(bytes(2 * max(behind, 0)) + block.pcm[max(-behind, 0) :].tobytes())


def _write_landmarks(session: Session, part: str, path: Path) -> None:
    frames = [frame for frame in session.entries(["camera"], part) if isinstance(frame, Landmarks)]
    with path.open("xb") as file:
        np.savez_compressed(
            file,
            t=[frame.time_s for frame in frames],
            landmarks=[frame.hand for frame in frames],
            pose=[frame.pose for frame in frames],
            left=[frame.side == "left" for frame in frames],
            aspect=[frame.aspect for frame in frames],
        )


def _write_depth(session: Session, part: str, path: Path) -> None:
    count, times_s, shape = session.count(f"/{part}/depth"), [], None
    with zipfile.ZipFile(path, "x", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        with archive.open("depth_mm.npy", "w", force_zip64=True) as stream:
            for frame in session.entries(["depth"], part):
                assert isinstance(frame, DepthFrame)
                if shape is None:
                    shape = frame.depth_mm.shape
                    header = {"descr": "<u2", "fortran_order": False, "shape": (count, *shape)}
                    np.lib.format.write_array_header_1_0(stream, header)
                elif frame.depth_mm.shape != shape:
                    raise DownbowError(
                        f"{session.path}: the frames change size at {frame.time_s:.1f} s. Trim it there."
                    )
                stream.write(frame.depth_mm.astype("<u2").tobytes())
                times_s.append(frame.time_s)
        with archive.open("t.npy", "w") as stream:
            np.lib.format.write_array(stream, np.array(times_s))
