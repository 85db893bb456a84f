"""Sessions as the plain files that `downbow import` reads."""

import csv
import zipfile
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from .atomic import atomic
from .errors import DownbowError
from .samples import DepthFrame, ImuSample
from .session import Session
from .session_codec import event_json


def export(sessions: Sequence[Session], folder: Path) -> None:
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise DownbowError(f"{folder} is there already, and is not an empty folder. Export to a new one.")
    with atomic(folder.resolve()) as draft:
        draft.mkdir()
        rows = [["performer", "labels", "imu", "depth"]]
        for session in sessions:
            parts = [part for part in session.header.parts if session.sensors(part)]
            for part in parts:
                stem = session.path.stem + f"-{part}" * (len(parts) > 1)
                rows.append(_export_part(session, part, draft, stem))
            if session.has_events:
                _write_lines(draft / f"{session.path.stem}.jsonl", map(event_json, session.events()))
        with (draft / "takes.csv").open("x", encoding="utf-8-sig", newline="") as file:
            csv.writer(file).writerows(rows)
        if folder.exists():
            folder.resolve().rmdir()


def _export_part(session: Session, part: str, folder: Path, stem: str) -> list[str]:
    labels = imu = depth = ""
    spans = [(label.start_s, label.end_s, label.name) for label in session.labels[part]]
    spans += [(marker.time_s, marker.time_s, marker.text) for marker in session.markers]
    if spans:
        labels = f"{stem}.labels.txt"
        _write_lines(folder / labels, (f"{start_s:.6f}\t{end_s:.6f}\t{text}" for start_s, end_s, text in sorted(spans)))
    if "imu" in session.sensors(part):
        imu = f"{stem}.csv" if stem.lower() != "takes" else f"{stem}.imu.csv"
        samples = (entry for entry in session.entries(["imu"], part) if isinstance(entry, ImuSample))
        with (folder / imu).open("x", encoding="utf-8", newline="") as file:
            file.write("t,ax,ay,az,gx,gy,gz\r\n")
            csv.writer(file).writerows((sample.time_s, *sample.accel_g, *sample.gyro_dps) for sample in samples)
    if "depth" in session.sensors(part):
        depth = f"{stem}.npz"
        _write_depth(session, part, folder / depth)
    # A spreadsheet runs a cell that opens with a sign as a formula.
    performer = session.header.parts[part].performer or "unknown"
    files = [name if name[:1].isalnum() or not name else f"./{name}" for name in (labels, imu, depth)]
    return [f"'{performer}" if performer[0] in "=+-@" else performer, *files]


def _write_lines(path: Path, lines: Iterable[str]) -> None:
    with path.open("x", encoding="utf-8") as file:
        file.writelines(f"{line}\n" for line in lines)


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
