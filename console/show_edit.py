"""Sets one key in a show file, and leaves its comments, layout and permissions as they are."""

import codecs
import shutil
import stat
import tomllib
from collections.abc import Sequence
from functools import reduce
from operator import getitem
from pathlib import Path
from typing import Any

import tomlkit

from ..daemon.config.show import load_show
from ..streams.atomic import atomic
from ..streams.errors import DownbowError


def set_key(path: Path, keys: Sequence[str], value: str | dict[str, float] | None) -> None:
    """None removes it."""
    load_show(path)  # A file that is in the middle of being edited is left alone.
    path, item = path.resolve(), value
    if isinstance(value, dict):
        (item := tomlkit.inline_table()).update(value)
    stored = path.read_bytes()
    text = stored.decode("utf-8-sig").replace("\r\n", "\n")
    try:
        document, wanted = tomlkit.parse(text), tomllib.loads(text)
        tables: list[Any] = [reduce(getitem, keys[:-1], each) for each in (document, wanted)]
        if tables[1].get(keys[-1]) == value:
            return
        if value is None:
            del tables[0][keys[-1]], tables[1][keys[-1]]
        else:
            tables[0][keys[-1]], tables[1][keys[-1]] = item, value
        text = document.as_string()
        if tomllib.loads(text) != wanted:
            raise ValueError
    except (KeyError, ValueError):
        raise DownbowError(f"{path} has no table {'.'.join(keys[:-1])} that can be added to.") from None
    if not path.stat().st_mode & stat.S_IWUSR:  # Replacing it would take only the folder's permission.
        raise DownbowError(f"{path} is write-protected.")
    text = text.replace("\n", "\r\n") if b"\r\n" in stored else text
    with atomic(path) as draft:
        draft.write_bytes(text.encode("utf-8-sig" if stored.startswith(codecs.BOM_UTF8) else "utf-8"))
        shutil.copymode(path, draft)
