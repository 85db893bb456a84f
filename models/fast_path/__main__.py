"""Rewrites the weights in recognition/bow/."""

from enum import StrEnum

import typer

from . import flutter, onset, sight


class Network(StrEnum):
    onset = "onset"
    flutter = "flutter"
    sight = "sight"


def main(network: Network) -> None:
    """Fit the judge of first strokes (onset), or the reader of quick strokes (flutter) or of depth (sight)."""
    {Network.onset: onset.fit, Network.flutter: flutter.fit, Network.sight: sight.fit}[network]()


typer.run(main)
