"""Rewrites the weights in recognition/bow/."""

from enum import StrEnum

import typer

from . import flutter, onset, sight, strokes


class Network(StrEnum):
    onset = "onset"
    flutter = "flutter"
    sight = "sight"
    strokes = "strokes"


def main(network: Network) -> None:
    """Fit the armband's judge of first strokes (onset) or reader of quick ones (flutter), or depth's reader of the bow
    (sight) and after it depth's judge of strokes (strokes)."""
    {"onset": onset, "flutter": flutter, "sight": sight, "strokes": strokes}[network].fit()


typer.run(main)
