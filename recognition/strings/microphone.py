"""A string player's microphone: onsets, pitch and level at once, and an opinion of the articulation."""

import math
from collections.abc import Mapping
from functools import cache

import numpy as np

from ...streams.liveness import LOST_AFTER_S
from ...streams.samples import AUDIO_RATE_HZ, AudioBlock, Floats
from ..card import BranchName
from ..decision import DECISION_RATE_HZ
from ..front_end import FrontEnd, PartState, Rows, SensorFeed, SignalValue
from ..fusion import softmax
from ..head import UNAWARE
from ..network import Network, Opinion
from .bleed import Bleed
from .presence import PIZZICATO, SOUND, WEIGHTS, Presence, SoundOpinion
from .signals import LEVEL, ONSET, PITCH, WEAKEST
from .sound.listener import Graphs, Heard, Listener
from .sound.model import STARTER, load_sound_model
from .sound.neighbours import Neighbours
from .sound.spectrum import HOP, HOPS_PER_DECISION

GAP_S = 0.2  # blocks further apart than this are not one sound
OPENING_HOPS = 15  # When a microphone opens, the sound of the room seems to begin.
# No room is so quiet that a microphone's samples stay this close together for so long.
DEAD_RANGE, DEAD_AFTER_S = 2, 0.1

EMBEDDING, LOUDNESS = np.s_[..., :-1], np.s_[..., -1]

starter_sound = cache(load_sound_model)


class MicrophoneFeed(SensorFeed):
    """Rows are the embeddings of the articulation network, which is its `front`, each with the level."""

    rate_hz = DECISION_RATE_HZ

    def __post_init__(self) -> None:
        own = starter_sound().graphs
        self._listener = Listener(Graphs(own.pitch, own.onset, self.front or own.articulation))
        self._end_s = self._row_s = -math.inf

    @property
    def time_s(self) -> float:
        return self._row_s

    def wait(self, hops: int) -> None:
        self._listener.hear(np.zeros(hops * HOP, np.int16))

    def hear(self, block: AudioBlock) -> tuple[list[Heard], bool]:
        """The hops that the block completes, and whether the sound has begun again with them."""
        begins = block.time_s - len(block.pcm) / AUDIO_RATE_HZ - self._end_s > GAP_S
        if begins and self._end_s > -math.inf:
            self._listener.reset()
        self._end_s = block.time_s
        return self._listener.hear(block.pcm), begins

    def read(self, sample: AudioBlock) -> Rows:
        hops, begins = self.hear(sample)
        rows = []
        for hop in hops:
            if hop.embedding is not None:
                self._row_s = sample.time_s - hop.ago_s
                rows.append(np.append(hop.embedding, hop.level))
        return rows, begins

    def inputs(self, windows: Floats) -> dict[BranchName, Floats]:
        return {SOUND: windows[..., -1, :][EMBEDDING]}


class MicrophoneFrontEnd(FrontEnd):
    """A model with no branch for sound uses the starter's, which then says whether anyone plays, but not what."""

    sensor = "audio"
    signals = (ONSET, LEVEL, PITCH)
    branches = (SOUND,)
    feed = MicrophoneFeed
    front_file = "sound.front.tflite"
    new_front = STARTER / "articulation.tflite"
    shipped = (
        *(STARTER / name for name in ("pitch.tflite", "onset.tflite", "articulation.tflite")),
        *(STARTER / name for name in ("articulation.head.npz", "neighbours.weights.npz")),
        WEIGHTS,
    )

    def __init__(self, part: PartState) -> None:
        super().__init__(part)
        self._feed: MicrophoneFeed = self.new_feed()
        self._presence, self._bleed = part.shared(Presence), part.shared(Bleed)
        starter = starter_sound()
        self._neighbours = Neighbours(starter.neighbours, 2)
        self._head = self.networks[SOUND].head if self.networks else starter.head
        self._plucked = np.array(part.card.classes if self.networks else starter.classes)[:-1] == PIZZICATO
        self._embedding: Floats | None = None
        self._heard_s = self._varied_s = -math.inf
        self._last_sample, self._hops, self._pitched = 0, 0, False

    @classmethod
    def shipped_network(cls, classes: list[str]) -> Network:
        starter = starter_sound()
        return Network(b"", starter.head.among(starter.classes, classes), b"", starter.graphs.articulation)

    def push(self, sample: AudioBlock) -> list[SignalValue]:
        presence, found = self._presence, list[SignalValue]()
        if self._heard_s == -math.inf:
            self._take_a_turn()
        self._heard_s = sample.arrival_s
        if len(pcm := sample.pcm):
            if int(pcm.max(initial=self._last_sample)) - int(pcm.min(initial=self._last_sample)) > DEAD_RANGE:
                self._varied_s = sample.time_s
            self._last_sample = int(pcm[-1])
        presence.listening = sample.time_s - self._varied_s < DEAD_AFTER_S
        hops, begins = self._feed.hear(sample)
        self._hops = 0 if begins else self._hops
        lowest, highest = self.part.profile.pitches
        for hop in hops:
            time_s = sample.time_s - hop.ago_s
            self._bleed.push(time_s, hop.partials)
            if hop.embedding is not None:
                self._embedding, self._pitched = hop.embedding, hop.pitch is not None and hop.level > 0
            is_note = hop.pitch is not None or self._hops >= OPENING_HOPS
            if hop.onset and is_note and self._bleed.leads_the_rise():
                presence.hear_onset((ONSET, max(hop.onset, WEAKEST)), sample.arrival_s)
            found += presence.released(sample.arrival_s)
            sounding, self._hops = presence.sounding(sample.arrival_s), self._hops + 1
            if sounding and hop.pitch is not None and lowest <= hop.pitch <= highest:
                found.append((PITCH, hop.pitch))
            if self._hops % 2:
                found.append((LEVEL, min(hop.level, 1.0) if sounding else 0.0))
        return found

    def vet(self, found: list[SignalValue], arrival_s: float) -> list[SignalValue]:
        return self._presence.vet(found, arrival_s)

    def opinions(self, now_s: float) -> Mapping[BranchName, Opinion]:
        if self._embedding is None or now_s - self._heard_s > LOST_AFTER_S:
            return {}
        logits = self._head.logits(self._embedding)
        strings, doubt = 1.0 - float(softmax(logits)[-1]), self._bleed.doubt(self._neighbours)
        pitched = self._pitched and (doubt < 0.5 or strings < 0.5)
        plucked = float(softmax(logits[:-1])[self._plucked].sum())
        if not self.networks:
            logits = np.append(np.full(len(self.part.card.classes) - 1, UNAWARE), 0.0)
        return {SOUND: SoundOpinion(logits, playing=strings * (1 - doubt), plucked=plucked, pitched=pitched)}

    def _take_a_turn(self) -> None:
        """One interface delivers every part's block at once. So each part does its slow work in a different hop."""
        turn = sum(bool(bleed and bleed.has_heard) for bleed in (x.existing(Bleed) for x in self.part.others))
        self._feed.wait(turn % HOPS_PER_DECISION)
        self.part.decision_phase = turn % HOPS_PER_DECISION / HOPS_PER_DECISION

    def lose(self) -> list[SignalValue]:
        self._embedding, self._presence.listening = None, False
        return [(LEVEL, 0.0)]
