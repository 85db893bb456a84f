"""An evaluation's figures, as tables in the terminal."""

from typing import Any

from rich.console import Console
from rich.markup import escape
from rich.table import Table

SHOWN_DELAYS_S = (0.3, 0.5, 0.8, 1.0, 1.5, 2.0, 2.5)


def print_figures(figures: dict[str, Any]) -> None:
    Console().print(*_tables(figures))
    if seen := figures["seen_performers"]:
        print(f"The model has learnt from {', '.join(seen)}, so expect less with a new player.")
    if unknown := figures["unknown_labels"]:
        print(f"The model has no class for {', '.join(unknown)}, so those takes count as wrong.")


def _tables(figures: dict[str, Any]) -> list[Table]:
    mark = " (simulated)" if figures["simulated"] else ""
    columns = list(figures["accuracy"])
    headings = [name.replace("+", "\n+ ") for name in columns]
    accuracy = Table("performer", *headings, title=f"Takes named correctly, of {len(figures['takes'])}{mark}")
    for performer, shares in (*figures["performers"].items(), ("all", figures["accuracy"])):
        accuracy.add_row(escape(performer), *(f"{shares[name]:.1%}" if name in shares else "" for name in columns))
    if facets := figures.get("facets"):
        accuracy.caption = ", ".join(f"{facet} alone {share:.1%}" for facet, share in facets.items())
    shown = [each for each in figures["after_change"] if each["t"] in SHOWN_DELAYS_S]
    timing = Table(*(f"{each['t']} s" for each in shown), title=f"Announced correctly, by time since a change{mark}")
    timing.add_row(*(f"{each['accuracy']:.1%}" for each in shown))
    return [accuracy, timing] if shown else [accuracy]
