"""Reads a class's name as a posture and a technique."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...streams.samples import Floats
from ...streams.signals import REST

UNKNOWN = "unknown"
TECHNIQUES = ("scale", "arpeggio", "chord", "staccato", "rotation")
# These two are defined by what can be seen. Other postures, such as the paper's, may be audible.
VISIBLE_POSTURES = ("balanced", "strained")


def split_classes(classes: Sequence[str]) -> list[tuple[str, str]]:
    """The posture and technique of each. A name such as `glissando` or `left_hand` is all technique.

    `<posture>_<technique>` is known by a usual posture or technique, or by a technique that two names end in.
    """
    cuts = [name.rpartition("_")[::2] for name in classes]
    endings = Counter(technique for posture, technique in cuts if posture)
    postures = {x for x, end in cuts if x and end and (end.casefold() in TECHNIQUES or endings[end] > 1)}
    postures = sorted((postures | {*VISIBLE_POSTURES}) - {REST}, key=lambda name: (-len(name), name))

    def split(name: str) -> tuple[str, str]:
        for posture in postures:
            if name.startswith(f"{posture}_") and name[len(posture) + 1 :] not in ("", REST):
                return posture, name[len(posture) + 1 :]
        return UNKNOWN, name

    return [split(name) for name in classes]


def only_visible(classes: Sequence[str]) -> bool:
    """Whether no class has a posture that could be heard."""
    return {posture for posture, _ in split_classes(classes)} <= {*VISIBLE_POSTURES, UNKNOWN}


@dataclass(frozen=True, eq=False)
class Grouping:
    """The names of one facet, and which of them each class belongs to."""

    names: list[str]
    members: Floats
    """(classes, names) of 0 and 1."""


def groupings(classes: Sequence[str]) -> dict[str, Grouping]:
    """`rest` is the last class, and the last name of each facet. `unknown` is the posture before it."""
    postures, techniques = (list(column) for column in zip(*split_classes(classes), strict=True))
    postures[-1] = REST
    found = {}
    for facet, answers, last in (("posture", postures, [UNKNOWN, REST]), ("technique", techniques, [REST])):
        names = [*(name for name in dict.fromkeys(answers) if name not in last), *last]
        found[facet] = Grouping(names, np.eye(len(names))[[names.index(answer) for answer in answers]])
    return found
