"""Reads the cards of Downbow 0.1.0, and keeps the digests that its sessions store."""

from typing import Any

from .card import Card

_FIELDS = {"format", "recipe", "classes", "branches", "window_s", "fixed_mount", "fusion", "still_below", "seed"}
_FIELDS |= {"material", "scores"}
_PIANO_FIELDS = {"hand_shapes", "resolution", "picture_share"}
# The SHA-256 of each small network that 0.1.0 shipped. Its digests did not name them.
UNNAMED_NETWORKS = {
    "f729526ec9205bd03c0234b8b7bd6f78f058528a71c43aadea1d1c3528089815",
    "5cfab4fb052a49d65f973062c08eab6778032dc65070e2287b517458cd697b95",
    "e1dfd91be3e4d413ee64e88bd56bd3092c861076aa2da99cb252d049bffc67e1",
    "a755945b6f8bd9424e1481fa170c57085fba8aed9e4f575cc34777e977d3fcb4",
}


def migrated(stored: dict[str, Any]) -> dict[str, Any]:
    """An old card names no instrument. It is a piano's if it has `plays`, and every front end had version 1."""
    if "instrument" in stored:
        return stored
    fields = {name: value for name, value in stored.items() if name not in ("plays", "streams")}
    sensors = stored["streams" if "plays" in stored else "still_below"]
    return fields | {"instrument": stored.get("plays", "violin"), "front_ends": dict.fromkeys(sensors, 1)}


def digested_fields(card: Card) -> dict[str, Any]:
    """The card as 0.1.0 would have written it, and whatever it says that 0.1.0 could not."""
    piano = card.instrument == "piano"
    fields = card.model_dump(mode="json", exclude_defaults=True)
    fields |= card.model_dump(mode="json", include=_FIELDS | _PIANO_FIELDS if piano else _FIELDS)
    if card.instrument in ("violin", "piano") and set(card.front_ends.values()) == {1}:
        del fields["instrument"], fields["front_ends"]
    return fields | ({"plays": "piano", "streams": sorted(card.front_ends)} if piano else {})
