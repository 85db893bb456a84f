"""Session files. `codec` has what they hold, `reader` and `writer` are the ways in and out, and `edit` changes them."""

from .codec import INPUT_KINDS, Header, Marker, PartInfo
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
