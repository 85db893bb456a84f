"""Text files that users save or type."""

from pathlib import Path

from .errors import DownbowError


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
