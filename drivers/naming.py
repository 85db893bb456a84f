"""Choosing a device by its name, since its number changes whenever something is plugged in."""

from collections.abc import Sequence

from ..streams.errors import DownbowError


def plain(name: str) -> str:
    return " ".join(name.casefold().split())


def matching(wanted: str, names: Sequence[str]) -> list[int]:
    """Those with exactly this name, or failing that with it as a part, whatever the letter case."""
    exact = [index for index, name in enumerate(names) if plain(name) == plain(wanted)]
    return exact or [index for index, name in enumerate(names) if plain(wanted) in plain(name)]


def choose(wanted: str, names: Sequence[str], kind: str) -> int:
    """The index of the one device that `wanted` names. It never settles for another."""
    found = matching(wanted, names)
    if len(found) == 1:
        return found[0]
    if not names:
        raise DownbowError(f"No {kind} is attached. Plug it in, and check that this program is allowed to use it.")
    listed = ", ".join(repr(names[index]) for index in found or range(len(names)))
    if found:
        raise DownbowError(f"There is more than one such {kind}: {listed}. Set `name` as `downbow devices` gives it.")
    raise DownbowError(f"No {kind} is named {wanted!r}. Plug it in, or set `name` to one of: {listed}.")
