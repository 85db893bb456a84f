"""Ready-made scripts: random ones to train on, and the demo's."""

from collections.abc import Iterator, Sequence
from itertools import count

from ..streams.errors import DownbowError
from .curves import seeded
from .performance import Performance, perform
from .player import Band, Player
from .room import Box, Room
from .script import ARTICULATIONS, BOW_SET, EVERYDAY, LONGEST_S, NON_PLAYING, PIZZICATO, SHORTEST_S, Passage

DEMO_SCRIPT = (
    Passage(BOW_SET, 1.5),
    Passage("detache", 6.0, 2.6, 0.6),
    Passage("legato", 5.5, 0.57, 0.7),
    Passage(PIZZICATO, 4.5, 2.5, 0.7),
    Passage("martele", 4.5, 1.33, 0.7),
    Passage("spiccato", 4.5, 4.6, 0.6),
    Passage("sautille", 4.5, 8.4, 0.6),
    Passage("tremolo", 4.5, 13.0, 0.7),
    Passage(BOW_SET, 1.0),
    Passage("lower_violin", 2.5),
    Passage("take_bow", 4.0, dynamics=0.5),
    Passage("page_turn", 4.0, dynamics=0.5),
    Passage("raise_violin", 2.5),
    Passage("ready", 1.5),
)
DEMO_PLAYER = Player(name="simulated-demo", band=Band(accel_bias_g=(0.01, -0.02, 0.01), gyro_bias_dps=(0.4, -0.6, 0.3)))
DEMO_ROOM = Room(
    camera_yaw_deg=15.0,
    furniture=(
        Box((-0.55, 0.8, 1.0), (0.48, 0.02, 0.32), 25.0, -20.0),
        Box((-0.55, 0.8, 0.5), (0.025, 0.025, 1.0)),
        Box((1.6, -1.2, 0.55), (0.6, 0.5, 1.1), 20.0),
    ),
)


def demo_performances(seed: int = 0) -> Iterator[Performance]:
    """The demo's script over and over, never twice alike, each round carrying on from the one before."""
    performance = None
    for round_ in count(seed):
        performance = perform(DEMO_SCRIPT, DEMO_PLAYER, DEMO_ROOM, round_, after=performance)
        yield performance


def random_programme(
    seed: int,
    seconds: float,
    rest_share: float = 0.35,
    articulations: Sequence[str] = ARTICULATIONS,
    non_playing: Sequence[str] = NON_PLAYING,
) -> list[Passage]:
    """Spells of playing and of not playing, with `rest_share` of the time not playing on average.

    Activities are dealt like cards, so that even a short programme holds a fair mix.
    """
    if not SHORTEST_S <= seconds <= LONGEST_S:
        raise DownbowError(f"A programme cannot last {seconds} s. Use {SHORTEST_S:g} to {LONGEST_S:g}.")
    rng = seeded(seed, 6)

    def deal(names: Sequence[str]) -> Iterator[str]:
        while True:
            yield from (names[int(index)] for index in rng.permutation(len(names)))

    # Marching is the movement most easily taken for bowing, so it is dealt twice.
    everyday = [*non_playing, *(name for name in non_playing if name == "march")]
    played, done = deal(articulations or ARTICULATIONS), deal(everyday or NON_PLAYING)
    rest_share = 1.0 if not articulations else rest_share if non_playing else 0.0
    script: list[Passage] = []
    left_s = seconds
    while left_s > 0.0:
        resting, violin = rng.random() < rest_share, rng.random() < 0.5
        spell = [next(done if resting else played) for _ in range(rng.integers(1, 5))]
        lengths_s = rng.uniform(3.0, 7.0, len(spell)).round(1).tolist()
        if not resting and rest_share and not (script and script[-1].at_the_string) and rng.random() < 0.6:
            spell, lengths_s = [BOW_SET, *spell], [round(rng.uniform(0.5, 1.5), 1), *lengths_s]
        for name, length_s in zip(spell, lengths_s, strict=True):
            if left_s > 0.0:
                length_s = left_s if left_s - length_s < 2.0 * SHORTEST_S else length_s
                script.append(Passage(name, length_s, violin=violin or name not in EVERYDAY))
                left_s -= length_s
    return script
