"""Ready-made scripts for the pianist: random ones to train on, and the demo's."""

from collections.abc import Iterator
from itertools import count

from ..curves import seeded
from ..script import SHORTEST_S
from .performance import Performance, perform
from .pianist import Pianist
from .script import FAULTS, PAUSES, TECHNIQUES, Passage

DEMO_SCRIPT = (
    Passage("ready", 1.5),
    Passage("scale", 6.0, None, 8.0, 0.6),
    Passage("chord", 7.0, None, 2.2, 0.7),
    Passage("arpeggio", 6.0, "dropped_wrist", 8.0, 0.6),
    Passage("staccato", 5.0, None, 4.0, 0.6),
    Passage("rotation", 5.0, "lifted_shoulder", 9.0, 0.6),
    Passage("chord", 5.0, "forward_head", 3.0, 0.9),
    Passage("lap", 7.5),
    Passage("page_turn", 4.0),
    Passage("ready", 4.0),
)


def demo_performances(seed: int = 0) -> Iterator[Performance]:
    """The demo's script over and over, never twice alike. A round is as long as the violinist's."""
    start_s = 0.0
    for round_ in count(seed):
        performance = perform(DEMO_SCRIPT, Pianist("simulated-demo-pianist"), None, round_, start_s)
        start_s = performance.end_s
        yield performance


def random_programme(seed: int, seconds: float, rest_share: float = 0.2) -> list[Passage]:
    """Every technique in turn, half of them strained, with `rest_share` of the passages given to pauses."""
    rng, script, left_s = seeded(seed, 28), list[Passage](), seconds
    Passage(PAUSES[0], seconds)  # refuses a length that cannot be played
    techniques = (TECHNIQUES[index] for _ in count() for index in rng.permutation(len(TECHNIQUES)))
    while left_s > 0:
        length_s = round(rng.uniform(2.5, 4.5), 1)
        length_s = left_s if left_s - length_s < 2 * SHORTEST_S else length_s
        activity = str(rng.choice(PAUSES)) if rng.random() < rest_share else next(techniques)
        script.append(Passage(activity, length_s, str(rng.choice(FAULTS)) if rng.random() < 0.5 else None))
        left_s -= length_s
    return script
