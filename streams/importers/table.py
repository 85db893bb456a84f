"""Delimited text as spreadsheets and people save it: any usual separator, a title above the header, empty rows."""

import csv
import itertools
import math
import re
from array import array
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ..errors import DownbowError
from ..text import read_text

# Three hours at 200 Hz in a Myo log's long lines come to 330 MB.
MAX_BYTES = 512 << 20
_TITLE_LINES = 50
SEPARATORS = ",;\t|"
_TIME_OF_DAY = re.compile(r"(?:.*[ T])?(\d\d?):(\d\d?):(\d\d?)(?:([.,]\d+)|:(\d{1,3}))? ?(?:Z|[-+]\d\d:?\d\d)?")


@dataclass(frozen=True)
class Table:
    path: Path
    headings: list[str]
    rows: Iterator[tuple[int, list[str]]]
    """The line number and the cells of each row that is not empty; at least one cell for each column."""
    units: Sequence[str] = ()
    """From a row of their own, if there is one."""

    @property
    def columns(self) -> list[str]:
        return list(map(column_name, self.headings))


def column_name(heading: str) -> str:
    """Lower case, with `_` for spaces and no unit in brackets."""
    return "_".join(re.split(r"[(\[]", heading.strip().lower().lstrip("#"))[0].split())


def open_table(path: Path, is_header: Callable[[list[str]], bool], expected: str) -> Table:
    # A StringIO would hold four more bytes for each character.
    text = (line[0] for line in re.finditer(r".+\n?|\n", read_text(path, MAX_BYTES)))
    for number, line in enumerate(itertools.islice(text, _TITLE_LINES), 1):
        for separator in SEPARATORS:
            cells = next(csv.reader([line[:8192].replace("\0", "")], delimiter=separator, skipinitialspace=True), [])
            if is_header(cells):
                while not cells[-1].strip():
                    cells.pop()
                return Table(path, [cell.strip() for cell in cells], _rows(path, text, separator, number, cells))
    raise DownbowError(f"{path} has no header that Downbow knows. It needs {expected}.")


def with_row_of_units(table: Table) -> Table:
    """Loggers often give the units of a table of numbers in a row of their own, beneath the header."""
    first = list(itertools.islice(table.rows, 1))
    if first and not any(re.match(r"\W*\d", cell) for cell in first[0][1]):
        return replace(table, units=[cell.lower().strip("([ )]") for cell in first[0][1]])
    return replace(table, rows=itertools.chain(first, table.rows))


def _rows(
    path: Path, text: Iterator[str], separator: str, header_line: int, header: list[str]
) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(text, delimiter=separator, skipinitialspace=True, strict=True)
    width, line = len(header), header_line
    try:
        for cells in reader:
            line = header_line + reader.line_num
            if not "".join(cells).strip() or cells[0].startswith("# ") or cells[:width] == header:
                continue
            if len(cells) > width and "".join(cells[width:]).strip():
                raise DownbowError(
                    f"{path}, line {line}: {len(cells)} cells under a header of {width}. "
                    f"Remove the extra ones, or put quotes around any value that holds {separator!r}."
                )
            yield line, cells + [""] * (width - len(cells))
    except csv.Error as error:
        raise DownbowError(f"{path}, line {line + 1}: {error}. Check the quotes on that line.") from error


def number(cell: str) -> float:
    """A finite number, with a decimal point or a decimal comma."""
    value = float(cell.replace(",", ".").replace("−", "-"))
    if not math.isfinite(value):
        raise ValueError(cell)
    return value


def time_of_day_s(cell: str) -> float:
    """From 20:15:03.250 or 20:15:03:250, with or without a date before it."""
    if not (found := _TIME_OF_DAY.fullmatch(cell.strip().upper()[:60])):
        raise ValueError(cell)
    hours, minutes, seconds, fraction, milliseconds = (number(each) for each in found.groups("0"))
    return 3600 * hours + 60 * minutes + seconds + fraction + milliseconds / 1000


def read_numbers(
    table: Table, positions: Sequence[int], read_first: Callable[[str], float] = number
) -> tuple[NDArray[np.int64], NDArray[np.float64]]:
    """The line numbers (n,) and the values (n, len(positions)) of these columns."""
    readers = [(position, number if index else read_first) for index, position in enumerate(positions)]
    lines, values = array("q"), array("d")
    first_with: dict[str, tuple[int, str]] = {}
    for line, cells in table.rows:
        lines.append(line)
        for position, read in readers:
            cell = cells[position]
            try:
                values.append(read(cell))
            except ValueError:
                what = f"is {cell.strip()[:40]!r}, which is not a finite number" if cell.strip() else "is missing"
                raise DownbowError(
                    f"{table.path}, line {line}: {table.headings[position]} {what}. Mend or remove that line."
                ) from None
            mark = "." if "." in cell else "," if "," in cell else ""
            if mark not in first_with and read is number:
                first_with[mark] = line, cell
    if "." in first_with and "," in first_with:
        (line, cell), (other_line, other) = first_with[","], first_with["."]
        raise DownbowError(
            f"{table.path} has {cell!r} on line {line} and {other!r} on line {other_line}, so one of the marks may "
            "group thousands. Save it with one decimal mark and no grouping."
        )
    if len(lines) < 2:
        raise DownbowError(f"{table.path} has {'only one row' if lines else 'no rows'} of samples. Export it again.")
    return np.frombuffer(lines, np.int64), np.frombuffer(values).reshape(len(lines), len(positions))
