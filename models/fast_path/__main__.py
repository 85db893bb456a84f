"""Rewrites the weights in recognition/bow/."""

from enum import StrEnum

import typer

from . import onset, sight


class Network(StrEnum):
    onset = "onset"
    sight = "sight"


def main(network: Network) -> None:
    """Fit the judge of first strokes (onset) or the reader of bow speed from depth (sight)."""
    {Network.onset: onset.fit, Network.sight: sight.fit}[network]()


typer.run(main)
