"""Session files. `codec` has what they hold, `reader` and `writer` are the ways in and out, and `edit` changes them."""

import importlib
from typing import TYPE_CHECKING, Any

from .codec import INPUT_KINDS, Header, Marker, PartInfo

if TYPE_CHECKING:
    from .reader import Session, find_sessions, open_session, read_takes, require_distinct_stems, write_take

__all__ = [
    "INPUT_KINDS",
    "Header",
    "Marker",
    "PartInfo",
    "Session",
    "find_sessions",
    "open_session",
    "read_takes",
    "require_distinct_stems",
    "write_take",
]


def __getattr__(name: str) -> Any:
    """The reader is imported on first use: it needs the importers, and they need the codec."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(".reader", __name__), name)
