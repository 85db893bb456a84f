"""A TAKES.csv, which names each take's performer, labels and files, and its import as sessions."""

import difflib
import heapq
import logging
import re
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import cast, get_args

from ..axes import ImuAxis
from ..errors import DownbowError
from ..framing import Framing, Side, parse_region
from ..liveness import LOST_AFTER_S
from ..names import clean_name, require_distinct
from ..samples import AUDIO_BLOCK, Input, InstrumentName, Sample, Tick
from ..session.codec import Header, Marker, PartInfo, time_of
from ..session.writer import write_session
from ..takes import Label
from ..text import from_spreadsheet_text
from .audio import AudioTrack
from .depth import DepthTrack, read_depth
from .destination import Destination, Placed
from .hand import HandTrack
from .imu import ImuTrack, Units, read_imu
from .labels import cut_labels, label_name, read_label_track
from .piano import ReadVideo, read_piano
from .table import column_name, open_table

# In the order that decides which one names the session.
_FILE_COLUMNS = ("imu", "depth", "video", "audio", "hand")
_COLUMNS = ("performer", "label", "labels", "region", "side", "track", "forearm", *_FILE_COLUMNS)
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Row:
    where: str
    stem: str
    performer: str
    label: str
    labels: Path | None
    files: dict[str, Path]
    """By column."""
    framing: Framing
    track: int | None = None
    forearm: ImuAxis | None = None

    @property
    def source(self) -> Path:
        return next(iter(self.files.values()))

    @property
    def instrument(self) -> InstrumentName:
        return "violin" if {"imu", "depth"} & self.files.keys() else "piano"


def read_take_list(path: Path, framing: Framing | None = None) -> list[Row]:
    """`framing` is for the videos whose rows give none."""
    framing = framing or Framing()
    table = open_table(
        path,
        lambda cells: "performer" in (found := set(map(column_name, cells))) and len(found - {""}) > 1,
        "the column performer, one of imu, depth, video, audio and hand, and optionally label or labels",
    )
    columns = table.columns
    if twice := next((name for name in columns if name and columns.count(name) > 1), None):
        raise DownbowError(f"{path}: the column {twice!r} comes twice. Remove one.")
    for column in set(columns).difference(_COLUMNS):
        for meant in set(difflib.get_close_matches(column, _COLUMNS, 1, 0.65)).difference(columns):
            log.warning("%s: the column %r is ignored. Did you mean %r?", path, column, meant)
    rows: dict[tuple[Path, int | None], Row] = {}
    for line, cells in table.rows:
        by_column = dict(zip(columns, map(str.strip, cells), strict=False))
        row = _row(f"{path}, line {line}", path.parent, by_column, framing)
        if (other := rows.setdefault((row.source.resolve(), row.track), row)) is not row:
            raise DownbowError(f"{row.where}: {row.stem}.mcap would also come from {other.where}. Remove one row.")
    if not rows:
        raise DownbowError(f"{path} lists no takes. Add a row for each under the header.")
    require_distinct((row.performer for row in rows.values()), f"{path}: the performers")
    return list(rows.values())


def _row(where: str, folder: Path, cells: dict[str, str], framing: Framing) -> Row:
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
    stem = next(iter(files.values())).stem
    label = label_name(from_spreadsheet_text(cells.get("label", "")))
    track, forearm = _track(where, cells.get("track", ""), files), _forearm(where, cells.get("forearm", ""))
    row = Row(where, stem, performer, label, file("labels"), files, framing, track, forearm)
    if row.instrument == "violin" and (unused := [column for column in files if column not in ("imu", "depth")]):
        log.warning("%s: a violin's row leaves out %s. Give the piano a row of its own.", where, " and ".join(unused))
    return row


def _track(where: str, cell: str, files: dict[str, Path]) -> int | None:
    if not cell or not files.keys() & {"audio", "video"}:
        return None
    if not (found := re.fullmatch(r"0*([1-9]\d{0,3})([.,]0+)?", cell)):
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
    audio_block: Callable[[str], int] = lambda _: AUDIO_BLOCK,
) -> list[Placed]:
    """Write a session for every row, or none at all. `audio_block` gives the length of an instrument's blocks."""
    destination = Destination(folder)
    nearest = next(path for path in (folder.absolute(), *folder.absolute().parents) if path.exists())
    with tempfile.TemporaryDirectory(prefix=".importing-", dir=nearest) as scratch:
        names: dict[str, None] = {}
        drafts = {Path(scratch, f"{number}.mcap"): row for number, row in enumerate(rows)}
        for draft, row in drafts.items():
            source = destination.relative(row.source)
            labels = _import_row(row, draft, source, units, read_video, audio_block(row.instrument))
            names |= dict.fromkeys(label.name for label in labels)
            on_row()
        require_distinct(names, "The labels")
        return destination.place({draft: row.source for draft, row in drafts.items()})


def _import_row(
    row: Row, path: Path, source: str, units: Units, read_video: ReadVideo | None, block: int
) -> list[Label]:
    if row.labels:
        read_label_track(row.labels)  # A video takes minutes, so a faulty line is found first.
    part, files = row.instrument, row.files
    named: dict[str, ImuTrack | DepthTrack | HandTrack | AudioTrack] = {}
    forearm: ImuAxis = "x"
    if "imu" in files:
        named["the IMU"] = imu = read_imu(files["imu"], units)
        forearm = row.forearm or imu.forearm
    if "depth" in files:
        named["depth"] = read_depth(files["depth"])
    if part == "piano":
        named |= read_piano(files, row.framing, row.track, read_video)
    tracks = [replace(track, block=block) if isinstance(track, AudioTrack) else track for track in named.values()]
    starts_s, ends_s = ([float(track.time_s[at]) for track in tracks] for at in (0, -1))
    if max(starts_s) > min(ends_s):
        first, second = named
        raise DownbowError(
            f"{row.where}: {first} runs from {starts_s[0]:.10g} to {ends_s[0]:.10g} s and {second} from "
            f"{starts_s[1]:.10g} to {ends_s[1]:.10g} s, so they never meet. Put both on one clock."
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
