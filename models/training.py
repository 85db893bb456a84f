"""From labelled takes to a model. TensorFlow is loaded only if there is a network to train."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from ..recognition.card import BranchName
from ..recognition.instruments import INSTRUMENTS
from ..recognition.model import Model, versions
from ..streams.errors import DownbowError
from ..streams.samples import Sensor
from ..streams.takes import Take
from .families import family_of, instrument_in
from .fitted import Fitted, assemble
from .labels import labelled, material_of, split
from .settings import Report, Settings, portion, silent

QUICK = 0.01  # the share of the progress bar for each fit but the last, which trains the networks


def train(takes: Sequence[Take], settings: Settings, report: Report = silent) -> Model:
    """Classes come from the labels, and branches from the streams that are present."""
    takes = labelled(takes)
    instrument = instrument_in(takes)
    family, start = family_of(instrument), settings.start_from
    if start:
        _check_start(start, takes, settings)
        settings = replace(settings, fixed_mount=settings.fixed_mount or start.card.fixed_mount)
    settings = replace(settings, window_s=settings.window_s or (start.card.window_s if start else family.window_s))

    fitted: dict[BranchName, Fitted] = {}
    sensors: set[Sensor] = set()
    card: dict[str, Any] = {name: getattr(settings, name) for name in ("recipe", "window_s", "fixed_mount", "seed")}
    plan, held_out = family.plan(takes, settings), ""
    for number, (fit, own, settings) in enumerate(plan):
        material, size = split(own, settings.seed), 1 - number * QUICK if number == len(plan) - 1 else QUICK
        result = fit(material, settings, portion(report, number * QUICK, size))
        fitted |= result.branches
        sensors |= set(result.sensors)
        card |= result.card
        start, held_out = settings.start_from, material.held_out
    card |= {"instrument": instrument, "front_ends": versions(INSTRUMENTS[instrument], sensors)}
    card["material"] = [*(start.card.material if start else []), material_of(takes, "trained")]
    report("Done", 1.0)
    return assemble(fitted, None, held_out, **card)


def _check_start(start: Model, takes: list[Take], settings: Settings) -> None:
    start.require_instrument(takes[0].instrument, "The model to start from")
    start.require({sensor for take in takes for sensor in take.sensors}, "The sessions", learning=True)
    if start.card.recipe != settings.recipe:
        raise DownbowError(f"The model to start from is of the {start.card.recipe} recipe. Use the same --recipe.")
