"""Where in a folder each imported session goes, so that it replaces only an earlier import of the same take.

Loggers and recorders use the same file names every day, so a name does not say which take a session holds. Two
sessions hold the same take if they agree in two of three things: the samples, the file, and the performer.
"""

import itertools
import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from ..errors import DownbowError
from ..session import Session, open_session
from ..session.codec import encode

REPLACED = "replaced"
_SAME_LENGTH_S = 1e-3


@dataclass(frozen=True)
class Placed:
    path: Path
    written: bool
    notes: list[str]
    """What the user would not expect."""


class Destination:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def relative(self, source: Path) -> str:
        """It stays the same when a whole project is moved or copied."""
        try:
            return Path(os.path.relpath(source.resolve(), self._folder.resolve())).as_posix()
        except ValueError:  # Another drive, on Windows.
            return source.resolve().as_posix()

    def place(self, sources: Mapping[Path, Path]) -> list[Placed]:
        """Move these drafts, each made from its source file, into the folder."""
        self._folder.mkdir(parents=True, exist_ok=True)
        # Windows and macOS take names that differ in case for one file.
        there = {path.stem.casefold(): path for path in self._folder.glob("*.mcap") if path.stat().st_size}
        earlier = [session for stem in sorted(there) if (session := _imported(there[stem]))]
        drafts = {path: open_session(path) for path in sources}
        matches: dict[Path, tuple[Session, bool]] = {}
        # Unchanged takes find their sessions first, so that a changed one cannot claim any of those.
        for unchanged, (path, draft) in itertools.product((True, False), drafts.items()):
            if path not in matches:
                same = (old for old in earlier if self._is_same(old, draft, sources[path].stem, unchanged))
                if old := next(same, None):
                    matches[path] = old, unchanged
                    earlier = [each for each in earlier if each is not old]
        placed = []
        for path, draft in drafts.items():
            if path in matches:
                placed.append(self._replace(*matches[path], draft))
                continue
            source = sources[path]
            stem = next(name for name in _names(source, draft) if name.casefold() not in there)
            there[stem.casefold()] = target = path.replace(self._folder / f"{stem}.mcap")
            notes = [f"from {source}, because {source.stem}.mcap holds another take."] if stem != source.stem else []
            placed.append(Placed(target, True, notes + _forearm_notes(draft)))
        return placed

    def _is_same(self, old: Session, draft: Session, stem: str, unchanged: bool) -> bool:
        (was,), (now,) = old.header.parts.values(), draft.header.parts.values()
        same_performer = was.performer.casefold() == now.performer.casefold()
        same_length = abs(old.duration_s - draft.duration_s) < _SAME_LENGTH_S
        if unchanged and not same_length and old.index.closed:
            return False
        if was.source is None:  # Version 0.1.0 did not note the file, and resampled sound in another way.
            if old.path.stem.casefold() != stem.casefold():
                return False
            resampled = same_performer and same_length and "audio" in old.sensors(*old.header.parts)
            return _same_samples(old, draft) if unchanged else resampled
        if not unchanged:
            return was.source == now.source and same_performer and old.header.origin == "imported"
        moved = same_performer and Path(was.source).stem == stem and not (self._folder / was.source).exists()
        return (was.source == now.source or moved) and _same_samples(old, draft)

    def _replace(self, old: Session, unchanged: bool, draft: Session) -> Placed:
        if old.header.origin != "imported":
            note = "left as it is, because it has been edited. To import it afresh, move it away."
            return Placed(old.path, False, [note])
        notes = _forearm_notes(draft)
        if not unchanged:
            (folder := self._folder / REPLACED).mkdir(exist_ok=True)
            copies = (folder / f"{old.path.stem}-{number}.mcap" for number in itertools.count(1))
            kept = old.path.replace(next(copy for copy in copies if not copy.exists()))
            notes.append(f"its samples have changed. The earlier session is now {kept}.")
        return Placed(draft.path.replace(old.path), True, notes)


def _imported(path: Path) -> Session | None:
    """What cannot be read may be a damaged concert, a newer Downbow's or another program's."""
    try:
        session = open_session(path, salvage=True)
    except DownbowError:
        return None
    return session if session.header.origin != "recorded" and len(session.header.parts) == 1 else None


def _same_samples(old: Session, draft: Session) -> bool:
    """A session that has lost its end is compared as far as it goes."""
    try:
        return all(encode(was) == encode(now) for was, now in zip(old.entries(), draft.entries(), strict=False))
    except DownbowError:
        return False


def _names(source: Path, draft: Session) -> Iterator[str]:
    (info,) = draft.header.parts.values()
    yield source.stem
    longer = f"{source.stem}-track{info.track}" if info.track else f"{source.resolve().parent.name}-{source.stem}"
    yield longer
    yield from (f"{longer}-{number}" for number in itertools.count(2))


def _forearm_notes(draft: Session) -> list[str]:
    axes = [info.forearm for info in draft.header.parts.values() if info.forearm != "x"]
    return [f"the sensor's {axis} axis is taken to lie along the forearm." for axis in axes]
