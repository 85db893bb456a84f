"""The label files of Audacity, Reaper and Sonic Visualiser, and tables like them.

A header says which column is which. Without one, the shape of the rows does:

    Audacity                     start, end, name
    Reaper                       M1 or R1, name, start, end, length
    Sonic Visualiser's regions   time, value, duration, name; its notes have a level before the name
    its instants and values      time, name; time, value, name
    its boxes                    start, end, two frequencies, name
"""

import csv
import itertools
import re
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple
from xml.parsers import expat

from ..errors import DownbowError
from ..text import as_spreadsheet_text, from_spreadsheet_text, read_text
from .table import column_name, number

_MAX_BYTES = 16 << 20
_SEPARATORS = "\t;|, "
_HEADINGS = {
    "start": r"(start|begin|onset)(_?time)?(_s|_sec|_seconds)?|time|position|frame",
    "end": r"(end|stop|offset)(_?time)?(_s|_sec|_seconds)?",
    "duration": r"(duration|length)(_s|_sec|_seconds)?",
    "name": r"name|label|text|annotation",
}
_REAPER_ID = r"(?i)[MR]\d+"
# Sonic Visualiser writes every time to the nanosecond, and values with as few digits as they need.
_NANOSECONDS = r"-?\d+[.,]\d{9}"
# A line with a number in a cell of its own, or at its start, is a faulty label and not a title.
_A_TIME = r'^\s*"?[-.\d]|[\t;|,]"?[.,]?\d[\d.,]{0,30}"?[\t;|,]'


class LabelLine(NamedTuple):
    """A point ends where it starts."""

    line: int
    start_s: float
    end_s: float
    text: str


class _Row(NamedTuple):
    line: int
    text: str
    separator: str
    cells: list[str]


# The position of the "start", the "name", and the "end" or "duration" if there is one.
LabelColumns = dict[str, int]


def audacity_line(start_s: float, end_s: float, name: str) -> str:
    """Audacity takes a name as it stands, so it gets quotes only if it would lose its own when read."""
    cell = as_spreadsheet_text(name)
    if _split(f"0\t{cell}", "\t")[-1] != cell and cell:
        cell = '"' + cell.replace('"', '""') + '"'
    return f"{start_s:.6f}\t{end_s:.6f}\t{cell}"


def read_spans(path: Path) -> list[LabelLine]:
    content = read_text(path, _MAX_BYTES)
    if re.match(r"\s*<(\?xml|!DOCTYPE sonic|sv>)", content):
        return _read_layer(path, content)
    rows: list[_Row] = []
    above: list[tuple[int, str]] = []
    layout, separator = None, ""
    for line, text in enumerate(content.split("\n"), 1):
        if not text.strip('\t ;,|"-') or text.startswith("\\"):  # A backslash gives a range of frequencies.
            continue
        if header := _header(path, line, text):
            if rows and header != (layout, separator):
                raise DownbowError(f"{path}, line {line}: a new table begins here. Give each one a file of its own.")
            (layout, separator), above = header, []
        elif text.startswith("# "):
            continue
        elif layout:
            rows.append(_Row(line, text, separator, _split(text, separator)))
        elif row := _row(line, text):
            rows.append(row)
        elif rows:
            raise _unreadable(path, line, text)
        else:
            above.append((line, text))
    for line, text in above:
        if not rows or re.search(_A_TIME, text):
            raise _unreadable(path, line, text)
    if not rows:
        return []
    whole_rest = layout is None
    layout = layout or _layout(path, rows)
    return [_span(path, row, layout, whole_rest) for row in rows]


def _split(text: str, separator: str) -> list[str]:
    """Quotes that a spreadsheet or a CSV writer added are taken off. Those that are part of a name stay."""
    text = text.strip(" ")
    cells = text.split(separator) if separator != " " else text.split()
    # Between tabs, only a program that quotes every cell would put quotes round a name with no quote or tab in it.
    if separator != "\t" or text.startswith('"') or re.search(r'\t"[^\t"]*(""|\t.*"$)', text):
        with suppress(csv.Error):
            cells = next(csv.reader([text], delimiter=separator, skipinitialspace=True, strict=True))
    while cells and not cells[-1].strip():
        cells.pop()
    return cells


def _header(path: Path, line: int, text: str) -> tuple[LabelColumns, str] | None:
    if re.match(r'\s*"?[-.\d]', text):
        return None
    for separator in _SEPARATORS:
        headings = _split(text[:1000], separator)
        names = list(map(column_name, headings))
        layout = {
            role: position
            for role, words in _HEADINGS.items()
            for position in reversed(range(len(names)))
            if re.fullmatch(words, names[position])
        }
        # A title may have such words too, but then it has others.
        if {"start", "name"} <= layout.keys() and (separator != " " or len(names) <= len(layout) + 2):
            if text.startswith("# ") and names[0]:
                continue
            start = headings[layout["start"]]
            if re.search(r"(?i)frame|sample|\b(ms|milli\w*|beats?|bars?)\b", start):
                raise DownbowError(f"{path}, line {line}: {start!r} is not in seconds. Export it again in seconds.")
            # An end under a heading that is not known would turn every region into a point.
            if len(layout) > 2 or len(names) == 2 or {"value", "height", ""} & set(names):
                return layout, separator
    return None


def _row(line: int, text: str) -> _Row | None:
    """Split at the separator that gives it two times, or else one."""
    separators = [separator for separator in _SEPARATORS if separator in text.strip()] or ["\t"]
    rows = [_Row(line, text, separator, _split(text.strip(), separator)) for separator in separators]
    for row in rows:
        if len(row.cells) > 2 and re.fullmatch(_REAPER_ID, row.cells[0].strip()):
            return row
    return next((row for wanted in (2, 1) for row in rows if _leading_numbers(row) >= wanted), None)


def _leading_numbers(row: _Row) -> int:
    pattern = r"\s*[-+−]?[\d.,:]*\d\.?([eE][-+]?\d+)?\s*"
    return len(list(itertools.takewhile(lambda cell: len(cell) < 40 and re.fullmatch(pattern, cell), row.cells[:6])))


def _layout(path: Path, rows: list[_Row]) -> LabelColumns:
    def precise(position: int) -> bool:
        return all(re.fullmatch(_NANOSECONDS, "".join(row.cells[position : position + 1]).strip()) for row in rows)

    if re.fullmatch(_REAPER_ID, rows[0].cells[0].strip()):
        return {"name": 1, "start": 2, "end": 3}
    # A name may be a number too, and between spaces it may begin with one.
    numbers = min(min(_leading_numbers(row), max(len(row.cells) - 1, 1)) for row in rows)
    if _leading_numbers(rows[0]) > 2 and precise(2) and not precise(1):
        return {"start": 0, "duration": 2, "name": max(numbers, 3)}
    if precise(0) and not precise(1):
        return {"start": 0, "name": numbers}
    if precise(1) and numbers == 4:
        return {"start": 0, "end": 1, "name": 4}
    if all(_leading_numbers(row) == 1 for row in rows):
        return {"start": 0, "name": 1}
    wide = next(
        (row for row in rows if _leading_numbers(row) > 2 and len(row.cells) > 3 and row.separator != " "), None
    )
    if wide is None:
        return {"start": 0, "end": 1, "name": 2}
    # A spreadsheet drops Sonic Visualiser's zeros. Whole numbers between commas may be halves of decimal ones.
    regions = {"start": 0, "duration": 2, "name": 3}
    if numbers == 3 and (wide.separator != "," or any("." in "".join(row.cells[:3]) for row in rows)):
        spans = [_span(path, row, regions, True) for row in rows]
        ends_s = [_seconds(path, row, 1) for row in rows]
        agree = all(abs(span.end_s - end_s) < 2e-3 for span, end_s in zip(spans, ends_s, strict=True))
        if agree or any(end_s < span.start_s for span, end_s in zip(spans, ends_s, strict=True)):
            return regions
    raise DownbowError(
        f"{path}, line {wide.line}: {wide.text.strip()[:60]!r} has more numbers than a start and an end. "
        "Add a header that says which is which, such as time,value,duration,label."
    )


def _span(path: Path, row: _Row, layout: LabelColumns, whole_rest: bool) -> LabelLine:
    """With `whole_rest`, a name in the last column keeps any separators that are in it."""
    cells = row.cells + [""] * (max(layout.values()) + 1 - len(row.cells))
    row, at = row._replace(cells=cells), layout["name"]
    last = at == max(layout.values())
    name = cells[at]
    if last and len(cells) > at + 1 and (whole_rest or row.separator == " "):
        name = row.text.strip().split(row.separator.strip(" ") or None, at)[-1].strip(row.separator)
    start_s = end_s = _seconds(path, row, layout["start"])
    if "end" in layout and cells[layout["end"]].strip():
        end_s = _seconds(path, row, layout["end"])
    elif "duration" in layout and cells[layout["duration"]].strip():
        end_s = round(start_s + _seconds(path, row, layout["duration"]), 9)
    if re.fullmatch(_REAPER_ID, kind := cells[0].strip()) and at and kind[0] in "Rr" and end_s == start_s:
        raise DownbowError(f"{path}, line {row.line}: the region has no end. Export it with the End column.")
    return LabelLine(row.line, start_s, end_s, from_spreadsheet_text(name.strip()))


def _seconds(path: Path, row: _Row, position: int) -> float:
    """From seconds, minutes:seconds or hours:minutes:seconds."""
    cell = row.cells[position].strip()
    for pattern, what in ((r"\d+\.\d+\.\d+", "measures and beats"), (r"\d+:\d+:\d+[:;]\d+", "frames of timecode")):
        if re.fullmatch(pattern, cell):
            raise DownbowError(
                f"{path}, line {row.line}: {cell[:40]!r} is in {what}, and the file does not say how long they last. "
                "In Reaper, set the ruler to Seconds or Minutes:Seconds, and export again."
            )
    try:
        parts = cell.lstrip("-").split(":", 2) if ":" in cell else [cell]
        sign = -1 if ":" in cell and cell.startswith("-") else 1
        return sign * sum(number(part) * 60**power for power, part in enumerate(reversed(parts)))
    except ValueError:
        raise _unreadable(path, row.line, row.text) from None


def _read_layer(path: Path, content: str) -> list[LabelLine]:
    """Sonic Visualiser's own .svl: points in samples, under a model that gives their rate."""
    parser, rates_hz, spans = expat.ParserCreate(), [], []

    def element(tag: str, values: dict[str, str]) -> None:
        if tag == "model":
            rates_hz.append(number(values["sampleRate"]))
        elif tag == "point":
            start, length = number(values["frame"]), number(values.get("duration", "0"))
            start_s, end_s = start / rates_hz[-1], (start + length) / rates_hz[-1]
            spans.append(LabelLine(parser.CurrentLineNumber, start_s, end_s, values.get("label", "")))

    parser.StartElementHandler = element
    try:
        parser.Parse(content.lstrip(), True)
    except (expat.ExpatError, LookupError, ValueError, ZeroDivisionError) as error:
        raise DownbowError(f"{path} is not a layer of Sonic Visualiser's ({error}). Export it again as CSV.") from error
    return spans


def _unreadable(path: Path, line: int, text: str) -> DownbowError:
    return DownbowError(
        f"{path}, line {line}: {text.strip()[:60]!r} is not a label. "
        "A line needs a start and an end in seconds and then a name, separated by tabs."
    )
