"""The sound check's look at what a microphone takes in, and at whether the part's own instrument is heard in it."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

import numpy as np

from ...daemon.config.parts import load_parts, make_core
from ...daemon.config.show import Show
from ...recognition.instruments import INSTRUMENTS
from ...recognition.strings.signals import PITCH
from ...streams.errors import DownbowError
from ...streams.input_watch import CLIPPED, SILENT_DB, SOUND_DB, InputWatch
from ...streams.samples import AudioBlock, Sample
from ...streams.signals import REST, Event
from ...streams.sound import nearest_note
from .finding import Finding

_LONGEST_S = 3600.0


def recognised(show: Show, samples: Sequence[Sample]) -> list[Event] | None:
    """All the parts together, since each microphone hears the others. None if a model is faulty."""
    with suppress(DownbowError):
        core = make_core(load_parts(show))
        return [event for sample in sorted(samples, key=lambda x: x.arrival_s) for event in core.push(sample)]
    return None


def check_microphone(
    part: str, instrument: str, blocks: Sequence[AudioBlock], events: Sequence[Event] | None
) -> Iterator[Finding]:
    subject, watch = f"{part} level", InputWatch(_LONGEST_S)
    for block in blocks:
        watch.see(block)
    loudest_db = watch.percentile_db(100)
    detail = f"its loudest is {-loudest_db:.0f} dB below full scale"
    if loudest_db < SILENT_DB:
        remedy = "If it stays so, check the mute, `channel`, and permission to use the microphone."
        yield Finding("note", subject, f"nothing but silence. Play while this runs. {remedy}")
        return
    if watch.clipped:
        yield Finding("FAIL", subject, CLIPPED)
    elif loudest_db < SOUND_DB:
        yield Finding("note", subject, f"{detail}. If the player was playing, turn the input's gain up.")
    else:
        yield Finding("pass", subject, detail)
    if events is not None:
        yield _heard(part, instrument, [event for event in events if event.part == part])


def _heard(part: str, instrument: str, events: Sequence[Event]) -> Finding:
    subject, facet = f"{part} heard", INSTRUMENTS[instrument].signals[0]
    if not (names := dict.fromkeys(x.label for x in events if x.signal == facet and x.label != REST)):
        remedy = "Have its player play while this runs. If they did, check `channel` and `instrument`."
        return Finding("note", subject, f"no {instrument} is heard. {remedy}")
    detail = ", ".join(names)
    if pitches := [event.value for event in events if event.signal == PITCH]:
        notes = dict.fromkeys(nearest_note(pitch)[0] for pitch in np.percentile(pitches, [5, 95]))
        detail += f", at {' to '.join(notes)}"
    return Finding("pass", subject, detail)
