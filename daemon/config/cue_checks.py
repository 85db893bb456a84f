"""Whether each cue fits the outputs and scenes of its show. What it listens to is checked in `sheet`."""

from collections.abc import Iterator, Mapping, Sequence

from ...streams.names import suggest
from .cues import VALUE, WHOLE_VALUE, CueConfig

_KEYS_OF = {
    "OSC": {"address", "args", "release"},
    "DMX": {"channel", "level", "fade_s", "fade_out_s"},
    "a MIDI note": {"channel", "note", "velocity"},
    "a MIDI controller": {"channel", "controller", "value", "release"},
}
_SENDING_KEYS = set().union(*_KEYS_OF.values())


def cue_faults(cues: Sequence[CueConfig], protocols: Mapping[str, str], scenes: Sequence[str]) -> Iterator[str]:
    """Each as "key: cause and remedy". `protocols` are by the output's name."""
    names, known_scenes = set[str](), set(scenes)
    for index, cue in enumerate(cues):
        at = f"cues[{index}]"
        if cue.name and cue.name.casefold() in names:
            yield f"{at}.name: another cue is called {cue.name!r}. Rename one of them."
        names.add((cue.name or "").casefold())
        for scene in cue.scene:
            if scene not in known_scenes:
                remedy = suggest(scene, scenes) if scenes else f'Add a table [scenes] with order = ["{scene}"].'
                yield f"{at}.scene: there is no scene {scene!r}. {remedy}"
        if cue.to in protocols:
            yield from (f"{at}.{fault}" for fault in _sending_faults(cue, protocols[cue.to]))
        else:
            remedy = suggest(cue.to, protocols) if protocols else f"Add a table [outputs.{cue.to}]."
            yield f"{at}.to: there is no output {cue.to!r}. {remedy}"


def _sending_faults(cue: CueConfig, protocol: str) -> Iterator[str]:
    midi = "a MIDI controller" if cue.note is None else "a MIDI note"
    what = {"osc": "OSC", "midi": midi}.get(protocol, "DMX")
    for key in sorted(cue.model_fields_set & _SENDING_KEYS - _KEYS_OF[what]):
        yield f"{key}: {cue.to!r} is sent {what}, which takes {', '.join(sorted(_KEYS_OF[what]))}. Remove it."
    if what == "OSC":
        if cue.address is None:
            yield 'address: missing. Add it, as in address = "/spark".'
        if (cue.follow or cue.range) and cue.args is not None and {VALUE, WHOLE_VALUE}.isdisjoint(cue.args):
            yield f'args: the value has no place. Put "{VALUE}" among them, or "{WHOLE_VALUE}" for a whole number.'
        return
    top = 255 if what == "DMX" else 127
    if cue.range and not 0 <= min(cue.range) <= max(cue.range) <= top:
        yield f"range: {what} runs from 0 to {top}. Keep within that."
    elif cue.range and max(cue.range) <= 1:
        yield f"range: {what} runs from 0 to {top}, so this would do nothing. For all of it, write [0, {top}]."
    if what == "DMX":
        if not cue.channel:
            yield "channel: missing. Add it, as in channel = 1 or channel = [1, 2, 3]."
        elif len(cue.level) not in (1, len(cue.channel)):
            yield f"level: needs one number, or one for each of the {len(cue.channel)} channels."
        return
    if cue.note is None and cue.controller is None:
        yield "note: missing. Add `note` or `controller`."
    if len(cue.channel) > 1 or max(cue.channel, default=1) > 16:
        yield "channel: MIDI takes one channel, from 1 to 16."
    if cue.follow and cue.note is not None:
        yield "note: a note cannot follow a value. Use `controller`."
    if isinstance(cue.release, list) and not (len(cue.release) == 1 and cue.release[0] in range(128)):
        yield "release: needs a whole number from 0 to 127, or false to leave the controller where it is."
