"""Text files that users save or type."""

import re
from pathlib import Path

from .errors import DownbowError

# A spreadsheet runs a cell that opens with a sign, even in quotes. An apostrophe before it keeps it text.
_FORMULA = r"""['" ]*[-=+@]"""


def as_spreadsheet_text(text: str) -> str:
    return f"'{text}" if re.match(_FORMULA, text) else text


def from_spreadsheet_text(cell: str) -> str:
    return re.sub(f"^'(?={_FORMULA})", "", cell)


def read_text(path: Path, max_bytes: int) -> str:
    if not path.is_file():
        raise DownbowError(f"{path} is {'a folder, not a file' if path.is_dir() else 'not there'}. Check the path.")
    if path.stat().st_size > max_bytes:
        raise DownbowError(f"{path} is over the limit of {max_bytes >> 20} MB for a file of its kind. Split it.")
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise DownbowError(f"{path}, line {line}: this is not UTF-8 text. Save it as plain text in UTF-8.") from error
