"""Fits, on the simulator, how a string player's sound and movement are weighed against each other."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from ...recognition.card import groups, key
from ...recognition.core import Core
from ...recognition.decision import DECISION_RATE_HZ
from ...recognition.model import Model
from ...recognition.part import Part, Verdict
from ...recognition.strings.presence import SOUND, SoundOpinion, features
from ...recognition.strings.signals import DOWN, UP
from ...simulator import ARTICULATIONS, HALF_DEPTH_SHAPE, Performance, Player, Room, perform, random_programme
from ...streams.samples import Floats, Sensor
from ...streams.signals import REST
from ..fusion_weights import fitted_weights
from ..tracks import UNLABELLED, Ints

FIRST_SEED, PLAYERS, FILMED, SECONDS = 800_000, 30, 10, 24.0  # clear of the starter's players and the benchmarks'
SETTLING_S = 0.3  # after a passage begins, no answer is wrong yet
# Real players are further from what the armband's networks know than simulated ones. So this share of the bowing is
# shown as if the arm were doubtful, and this share of the spiccato as détaché, as a real hand-worn sensor called it.
DOUBTED, MISTAKEN = 0.15, 0.4


@dataclass(frozen=True)
class _Run:
    """What one sensor made of a performance, at each decision."""

    verdicts: list[Verdict]
    stroke_ages_s: Floats
    labels: Ints


def fit_fusion(model: Model) -> tuple[dict[str, list[float]], list[float]]:
    """The exponents of each group of branches that has sound in it, and the weights of `Presence`."""
    heard, seen = [], []
    for number in range(PLAYERS):
        seed = FIRST_SEED + number
        performance = perform(random_programme(seed, SECONDS), Player.random(seed, True), Room.random(seed), seed)
        heard.append(_run(performance, "audio", model))
        sensors: list[Sensor] = ["imu", "depth"] if number < FILMED else ["imu"]
        seen += [(number, _run(performance, sensor, model)) for sensor in sensors]
    rng = np.random.default_rng(0)
    return _exponents(model, [*enumerate(heard), *seen], rng), _presence(model, heard, seen, rng)


def _run(performance: Performance, sensor: Sensor, model: Model) -> _Run:
    verdicts: list[Verdict] = []
    core, inputs = Core({"violin": Part(model)}, verdicts.append), performance.take([sensor], HALF_DEPTH_SHAPE).inputs()
    strokes_s = np.array([-np.inf])
    for event in (event for item in inputs for event in core.push(item)):
        if event.signal in (DOWN, UP) and all(each.announced == REST for each in verdicts[-1:]):
            strokes_s = np.append(strokes_s, event.time_s)
    times_s = np.arange(1, SECONDS * DECISION_RATE_HZ) / DECISION_RATE_HZ
    labels = np.full(len(times_s), UNLABELLED)
    for label, before in zip(performance.labels, [None, *performance.labels], strict=False):
        start_s = label.start_s + (0 if before and before.name == label.name else SETTLING_S)
        labels[(times_s >= start_s) & (times_s < label.end_s)] = model.card.classes.index(label.name)
    latest = np.searchsorted([each.time_s for each in verdicts], times_s, "right") - 1
    ages_s = times_s - strokes_s[np.searchsorted(strokes_s, times_s, "right") - 1]
    return _Run([verdicts[max(index, 0)] for index in latest], ages_s, labels)


def _exponents(model: Model, runs: list[tuple[int, _Run]], rng: np.random.Generator) -> dict[str, list[float]]:
    classes, validation = model.card.classes, {}
    spiccato, detache = classes.index("spiccato"), classes.index("detache")
    bowed = [classes.index(name) for name in ARTICULATIONS]
    mistaken = rng.random(PLAYERS * 2**16) < MISTAKEN
    for name in model.card.branches:
        found = [
            (number * 2**16 + step, verdict.opinions[name].logits[:-1], label)
            for number, run in runs
            for step, (verdict, label) in enumerate(zip(run.verdicts, run.labels, strict=True))
            if name in verdict.opinions and label in bowed
        ]
        moments, logits, labels = map(np.array, zip(*found, strict=True))
        if name != SOUND:
            rows = np.flatnonzero((labels == spiccato) & mistaken[moments])[:, None]
            logits[rows, [spiccato, detache]] = logits[rows, [detache, spiccato]]
        validation[name] = moments, logits, labels
    fitted = fitted_weights(model.card.branches, validation)
    return {key(group): fitted[key(group)] for group in groups(model.card.branches) if SOUND in group and group[1:]}


def _presence(model: Model, heard: list[_Run], seen: list[tuple[int, _Run]], rng: np.random.Generator) -> list[float]:
    """Logistic regression. Each arm is paired with its own sound, and with a stranger's while one of the two rests."""
    rest, rows = model.card.classes.index(REST), []
    for number, arm in seen:
        rows += _moments(arm, heard[number], rest, rng)
        rows += [row for row in _moments(arm, heard[number - 1], rest, rng) if not row[1]]
    cues, bowing = map(np.array, zip(*rows, strict=True))

    def loss(weights: Floats) -> tuple[float, Floats]:
        logits = cues @ weights
        return float(np.mean(np.logaddexp(0, logits) - bowing * logits)), (expit(logits) - bowing) @ cues / len(cues)

    # More evidence never makes playing less likely.
    bounds = [(None, None), *[(0, None)] * (cues.shape[1] - 1)]
    return minimize(loss, np.zeros(cues.shape[1]), jac=True, bounds=bounds).x.round(3).tolist()


def _moments(arm: _Run, sound: _Run, rest: int, rng: np.random.Generator) -> Iterator[tuple[Floats, bool]]:
    for step in np.flatnonzero((arm.labels >= 0) & (sound.labels >= 0)).tolist():
        verdict, heard = arm.verdicts[step], sound.verdicts[step].opinions.get(SOUND)
        if isinstance(heard, SoundOpinion) and any(x.familiar or x.still for x in verdict.opinions.values()):
            moving = 1.0 - float(verdict.probabilities[-1])
            if arm.labels[step] != rest and rng.random() < DOUBTED:
                moving *= rng.random() ** 2
            cues = features(moving, heard.bowed(heard.plucked), float(arm.stroke_ages_s[step]))
            yield cues, bool(arm.labels[step] != rest and sound.labels[step] != rest)
