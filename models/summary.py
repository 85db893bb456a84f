"""An evaluation as JSON and as a picture."""

from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np

from ..recognition.piano.classes import UNKNOWN, split_classes
from ..streams.atomic import atomic
from ..streams.errors import import_extra
from .evaluation import DELAYS_S, FUSED, Evaluation, ScoredSpan


def _accuracy(spans: list[ScoredSpan]) -> dict[str, float]:
    names = list({name for span in spans for name in span.predicted})
    names.sort(key=lambda name: (name == FUSED, name.count("+"), "depth" not in name, name))
    return {
        name: round(float(np.mean([x.predicted[name] == x.label.name for x in spans if name in x.predicted])), 4)
        for name in names
    }


def _by_facet(spans: list[ScoredSpan], classes: list[str]) -> dict[str, float]:
    """Posture and technique apart, each over the spans whose label names one."""
    halves = dict(zip(classes, split_classes(classes), strict=True))
    shares = {}
    for index, facet in enumerate(("posture", "technique")):
        pairs = [(halves[span.label.name][index], halves[span.predicted[FUSED]][index]) for span in spans]
        if right := [true == said for true, said in pairs if true != UNKNOWN]:
            shares[facet] = round(float(np.mean(right)), 4)
    return shares


def summary(evaluation: Evaluation) -> dict[str, Any]:
    spans = evaluation.spans
    confusions = Counter((span.label.name, span.predicted[FUSED]) for span in spans)
    classes = sorted({name for pair in confusions for name in pair})
    after_change = np.mean(evaluation.after_change, axis=0).round(4).tolist() if evaluation.after_change else []
    return {
        "simulated": evaluation.simulated,
        "seen_performers": evaluation.seen_performers,
        "unknown_labels": sorted({span.label.name for span in spans if not span.known}),
        "accuracy": _accuracy(spans),
        **({"facets": _by_facet(spans, classes)} if evaluation.facets else {}),
        "performers": {
            performer: _accuracy([span for span in spans if span.performer == performer])
            for performer in sorted({span.performer for span in spans})
        },
        "confusion": {"classes": classes, "counts": [[confusions[true, said] for said in classes] for true in classes]},
        "after_change": [{"t": t, "accuracy": share} for t, share in zip(DELAYS_S, after_change, strict=False)],
        "takes": [
            {
                "session": span.session,
                "performer": span.performer,
                "start_s": span.label.start_s,
                "label": span.label.name,
                "predicted": span.predicted[FUSED],
            }
            for span in spans
        ],
    }


def draw(figures: dict[str, Any], path: Path) -> None:
    """The confusion matrix and, if there were changes to time, accuracy against the time since."""
    classes, counts = figures["confusion"]["classes"], np.array(figures["confusion"]["counts"])
    side, timed = min(max(5.5, 0.3 * len(classes) + 2), 30), figures["after_change"]
    figure = import_extra("matplotlib.figure", "train").Figure((side * (2 if timed else 1), side), layout="constrained")
    matrix, *others = figure.subplots(1, 2 if timed else 1, squeeze=False)[0]
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    matrix.imshow(shares, cmap="Blues", vmin=0, vmax=1)
    for row, column in np.argwhere(counts):
        colour = "white" if shares[row, column] > 0.5 else "black"
        matrix.text(column, row, counts[row, column], ha="center", va="center", color=colour)
    matrix.set_xticks(range(len(classes)), classes, rotation=60, ha="right", parse_math=False)
    matrix.set_yticks(range(len(classes)), classes, parse_math=False)
    matrix.set(xlabel="recognised as", ylabel="label", title="Takes (simulated)" if figures["simulated"] else "Takes")
    for curve in others:
        curve.plot([each["t"] for each in timed], [100 * each["accuracy"] for each in timed])
        curve.set(xlabel="seconds since the change", ylabel="% correct", ylim=(0, 101), title="Announcements")
        curve.grid(alpha=0.3)
    with atomic(path) as draft:
        figure.savefig(draft, dpi=110, format=path.suffix[1:].lower())
