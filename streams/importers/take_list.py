"""A TAKES.csv, which names each take's performer, labels and files, and its import as sessions."""

import difflib
import heapq
import logging
import re
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Protocol, cast, get_args

import numpy as np

from ..axes import ImuAxis
from ..errors import DownbowError
from ..framing import Framing, Side, parse_region
from ..liveness import LOST_AFTER_S
from ..names import clean_name, require_distinct
from ..samples import Input, Sample, Sensor, Tick
from ..session.codec import Header, Marker, PartInfo, time_of
from ..session.writer import write_session
from ..takes import Label
from ..text import from_spreadsheet_text
from ..undeclared import instrument_of
from .audio import AudioTrack
from .audio_video import ReadVideo, read_audio_video
from .depth import DepthTrack, read_depth
from .destination import Destination, Placed
from .hand import HandTrack
from .imu import ImuTrack, Units, read_imu
from .labels import cut_labels, label_name, read_label_track
from .table import column_name, open_table

# In the order that decides which one names the session.
_FILE_COLUMNS: dict[str, Sensor] = {
    "imu": "imu",
    "depth": "depth",
    "video": "camera",
    "audio": "audio",
    "hand": "camera",
}
_COLUMNS = ("performer", "instrument", "label", "labels", "region", "side", "track", "forearm", *_FILE_COLUMNS)
log = logging.getLogger(__name__)
Track = ImuTrack | DepthTrack | HandTrack | AudioTrack


class RowInstrument(Protocol):
    """What an import must know of an instrument. They are listed in `recognition`, which this folder may not import."""

    @property
    def name(self) -> str: ...
    @property
    def sensors(self) -> tuple[Sensor, ...]: ...
    @property
    def audio_block(self) -> int: ...
    @property
    def bowed(self) -> bool: ...


@dataclass(frozen=True)
class Row:
    where: str
    performer: str
    instrument: RowInstrument
    files: dict[str, Path]
    """By column."""
    framing: Framing
    label: str = ""
    labels: Path | None = None
    track: int | None = None
    forearm: ImuAxis | None = None

    @property
    def source(self) -> Path:
        return next(iter(self.files.values()))


def read_take_list(
    path: Path, instrument_named: Callable[[str], RowInstrument], framing: Framing | None = None
) -> list[Row]:
    """`framing` is for the videos whose rows give none."""
    framing = framing or Framing()
    table = open_table(
        path,
        lambda cells: "performer" in (found := set(map(column_name, cells))) and len(found - {""}) > 1,
        "the column performer, one of imu, depth, video, audio and hand, and optionally instrument, label or labels",
    )
    columns = table.columns
    if twice := next((name for name in columns if name and columns.count(name) > 1), None):
        raise DownbowError(f"{path}: the column {twice!r} comes twice. Remove one.")
    for column in set(columns).difference(_COLUMNS):
        for meant in set(difflib.get_close_matches(column, _COLUMNS, 1, 0.65)).difference(columns):
            log.warning("%s: the column %r is ignored. Did you mean %r?", path, column, meant)
    rows: dict[tuple[Path, int | None, str], Row] = {}
    for line, cells in table.rows:
        by_column = dict(zip(columns, map(str.strip, cells), strict=False))
        row = _row(f"{path}, line {line}", path.parent, by_column, framing, instrument_named)
        if (other := rows.setdefault((row.source.resolve(), row.track, row.instrument.name), row)) is not row:
            stem = row.source.stem
            raise DownbowError(f"{row.where}: {stem}.mcap would also come from {other.where}. Remove one row.")
    if not rows:
        raise DownbowError(f"{path} lists no takes. Add a row for each under the header.")
    require_distinct((row.performer for row in rows.values()), f"{path}: the performers")
    return list(rows.values())


def _row(
    where: str, folder: Path, cells: dict[str, str], framing: Framing, instrument_named: Callable[[str], RowInstrument]
) -> Row:
    def file(column: str) -> Path | None:
        if not cells.get(column):
            return None
        path = folder / cells[column].replace("\\", "/")
        if not path.is_file():
            raise DownbowError(f"{where}: the {column} file {path} is not there. Paths are relative to the list.")
        return path

    files = {column: path for column in _FILE_COLUMNS if (path := file(column))}
    if not files:
        raise DownbowError(f"{where}: the row names no file. Give it one under {', '.join(map(repr, _FILE_COLUMNS))}.")
    if not (performer := clean_name(from_spreadsheet_text(cells["performer"]))):
        raise DownbowError(f"{where}: the performer is missing. Say who played.")
    if cells.get("label") and cells.get("labels"):
        raise DownbowError(f"{where}: the row has both 'label' and 'labels'. Keep one.")
    framing = _framing(where, cells, framing) if "video" in files else framing
    try:
        instrument = instrument_named(cells.get("instrument") or instrument_of(map(_FILE_COLUMNS.__getitem__, files)))
    except DownbowError as error:
        raise DownbowError(f"{where}: {error}") from error
    if foreign := [column for column in files if _FILE_COLUMNS[column] not in instrument.sensors]:
        raise DownbowError(f"{where}: a {instrument.name} takes no {foreign[0]!r}. Give that file a row of its own.")
    label = label_name(from_spreadsheet_text(cells.get("label", "")))
    track, forearm = _track(where, cells.get("track", ""), files), _forearm(where, cells.get("forearm", ""))
    return Row(where, performer, instrument, files, framing, label, file("labels"), track, forearm)


def _track(where: str, cell: str, files: dict[str, Path]) -> int | None:
    if not cell or not files.keys() & {"audio", "video"}:
        return None
    if not (found := re.fullmatch(r"0*([1-9]\d{0,3})([.,]0+)?([eE]\+?0+)?", cell)):
        raise DownbowError(f"{where}: the track is {cell[:40]!r}. Write one channel's number, counted from 1.")
    return int(found[1])


def _forearm(where: str, cell: str) -> ImuAxis | None:
    if cell and cell.lower() not in get_args(ImuAxis):
        raise DownbowError(f"{where}: the forearm is {cell[:40]!r}. Write x, y or z: the sensor's axis along it.")
    return cast(ImuAxis, cell.lower()) if cell else None


def _framing(where: str, cells: dict[str, str], framing: Framing) -> Framing:
    side = cells.get("side", "").lower() or framing.side
    if side not in get_args(Side):
        raise DownbowError(f"{where}: the side is {side[:40]!r}. Write left or right, or leave it empty.")
    region = parse_region(cells["region"], where) if cells.get("region") else framing.region
    return framing.model_copy(update={"side": side, "region": region})


def import_rows(
    rows: Sequence[Row],
    folder: Path,
    units: Units,
    on_row: Callable[[], None] = lambda: None,
    read_video: ReadVideo | None = None,
) -> list[Placed]:
    """Write a session for every row, or none at all."""
    destination = Destination(folder)
    nearest = next(path for path in (folder.absolute(), *folder.absolute().parents) if path.exists())
    with tempfile.TemporaryDirectory(prefix=".importing-", dir=nearest) as scratch:
        names: dict[str, None] = {}
        drafts = {Path(scratch, f"{number}.mcap"): row for number, row in enumerate(rows)}
        for draft, row in drafts.items():
            source = destination.relative(row.source)
            labels = _import_row(row, draft, source, units, read_video)
            names |= dict.fromkeys(label.name for label in labels)
            on_row()
        require_distinct(names, "The labels")
        return destination.place({draft: row.source for draft, row in drafts.items()})


def _import_row(row: Row, path: Path, source: str, units: Units, read_video: ReadVideo | None) -> list[Label]:
    if row.labels:
        read_label_track(row.labels)  # A video takes minutes, so a faulty line is found first.
    part, files = row.instrument.name, row.files
    named: dict[str, Track] = {}
    forearm: ImuAxis = "x"
    if "imu" in files:
        named["the IMU"] = imu = read_imu(files["imu"], units)
        forearm = row.forearm or imu.forearm
    if "depth" in files:
        named["depth"] = read_depth(files["depth"])
    named |= _media_tracks(row, read_video, min((float(track.time_s[0]) for track in named.values()), default=0.0))
    tracks = list(named.values())
    starts_s, ends_s = ([float(track.time_s[at]) for track in tracks] for at in (0, -1))
    if max(starts_s) > min(ends_s):
        names, (first, second) = list(named), sorted([np.argmax(starts_s), np.argmin(ends_s)])
        raise DownbowError(
            f"{row.where}: {names[first]} runs from {starts_s[first]:.10g} to {ends_s[first]:.10g} s and "
            f"{names[second]} from {starts_s[second]:.10g} to {ends_s[second]:.10g} s, so they never meet. "
            "Put both on one clock."
        )
    origin_s, end_s = min(starts_s), max(ends_s)
    labels, markers = [Label(0.0, end_s - origin_s, row.label)] if row.label else [], []
    if row.labels:
        labels, markers = labels_between(row.labels, origin_s, end_s)
    info = PartInfo(row.performer, instrument=part, forearm=forearm, source=source, track=row.track)
    with write_session(path, Header({part: info})) as writer:
        for label in labels:
            writer.label(part, label)
        for marker in markers:
            writer.mark(marker)
        for item in with_ticks(heapq.merge(*(track.samples(part, origin_s) for track in tracks), key=time_of)):
            writer.add(item)
    return labels


def _media_tracks(row: Row, read_video: ReadVideo | None, logged_from_s: float) -> dict[str, Track]:
    """`logged_from_s` is the time of the row's first IMU sample or depth frame."""
    bowed = row.instrument.bowed  # One list can hold a pianist's close-ups too.
    framing = row.framing.model_copy(update={"bowed": bowed, "close_up": row.framing.close_up and not bowed})
    tracks = read_audio_video(row.files, framing, row.track, read_video)
    # A recorder's file has no clock of its own, whereas a logger may give the time of day.
    ends_s = [track.time_s[-1] for track in tracks.values()]
    shift_s = logged_from_s if ends_s and logged_from_s > max(ends_s) else 0.0
    if shift_s:
        what = " and ".join(tracks)
        log.warning("%s: the log begins at %.10g s, which is taken as the start of %s.", row.where, shift_s, what)
    return {
        name: replace(track, start_s=track.start_s + shift_s, block=row.instrument.audio_block)
        if isinstance(track, AudioTrack)
        else replace(track, time_s=track.time_s + shift_s)
        for name, track in tracks.items()
    }


def with_ticks(samples: Iterable[Sample], last_s: float = 0.0) -> Iterator[Input]:
    """Ticks at the start of each long gap, so that a replay notices the silence when a live run would have."""
    for sample in samples:
        if (gap_s := sample.arrival_s - last_s) > LOST_AFTER_S:
            yield from (Tick(last_s + tenth / 10) for tenth in range(1, min(int(gap_s * 10), 21)))
        last_s = sample.arrival_s
        yield sample


def labels_between(path: Path, start_s: float, end_s: float) -> tuple[list[Label], list[Marker]]:
    """A label track for samples between these times, counted from the first."""
    labels, markers = read_label_track(path)
    # Audacity counts from 0, whereas samples may carry the time of day.
    if all(label.end_s <= start_s for label in labels) and all(marker.time_s < start_s for marker in markers):
        start_s, end_s = 0.0, end_s - start_s
    for label in labels:
        if not cut_labels([label], start_s, end_s):
            raise DownbowError(
                f"{path}: {label.name!r} at {label.start_s:.10g} s lies outside the take, which runs from "
                f"{start_s:.10g} to {end_s:.10g} s. Give times in seconds, and check that this is the take's track."
            )
    return cut_labels(labels, start_s, end_s), [Marker(marker.time_s - start_s, marker.text) for marker in markers]
