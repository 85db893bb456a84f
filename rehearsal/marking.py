"""A session's labels and markers while it is rehearsed. Each change is saved at once, and can be undone."""

import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace

from ..streams.atomic import editing
from ..streams.errors import DownbowError
from ..streams.names import clean_name, osc_name
from ..streams.session import Session, open_session
from ..streams.session.codec import Marker
from ..streams.session.corrections import Corrections, corrections_path, in_order, read_corrections, write_corrections
from ..streams.session.edit import with_labels
from ..streams.takes import Label, label_name

_UNDO_STEPS = 200
_EDIT_WAIT_S = 5.0


class Marking:
    def __init__(self, session: Session) -> None:
        self.session, self.version = session, 0
        self._now = _as_opened(session)
        self._before: deque[Corrections] = deque(maxlen=_UNDO_STEPS)
        self._lock = threading.Lock()

    @property
    def labels(self) -> dict[str, list[Label]]:
        return self._now.labels

    @property
    def markers(self) -> list[Marker]:
        return self._now.markers

    @property
    def can_undo(self) -> bool:
        return bool(self._before)

    def label(self, part: str, spans: Iterable[Label], known: Iterable[str] = ()) -> None:
        """An empty name unlabels. A name that is nearly one in use, or a `known` one, takes that spelling."""
        if part not in self.labels:
            raise DownbowError(f"{self.session.path} has no part {part[:64]!r}. Use one of: {', '.join(self.labels)}.")

        def change(now: Corrections) -> Corrections:
            labels, added = now.labels[part], []
            spelling = {osc_name(name.casefold()): name for name in (*known, *(label.name for label in labels))}
            for span in spans:
                start_s, end_s, name = max(span.start_s, 0.0), min(span.end_s, self.session.duration_s), span.name
                if not start_s < end_s:
                    raise DownbowError("A label needs a stretch of the session. Select one first.")
                name = (name := label_name(name)) and spelling.get(osc_name(name.casefold()), name)
                added.append(Label(start_s, end_s, name))
            return replace(now, labels=now.labels | {part: with_labels(labels, added)})

        self._change(change)

    def mark(self, time_s: float, text: str) -> None:
        new = Marker(max(0.0, min(time_s, self.session.duration_s)), clean_name(text))
        self._change(lambda now: replace(now, markers=in_order([*now.markers, new])))

    def unmark(self, marker: Marker) -> None:
        self._change(lambda now: replace(now, markers=[each for each in now.markers if each != marker]))

    def undo(self) -> None:
        with self._editing():
            if self._stored() != self._now:
                self._before.clear()
                raise DownbowError("Another program has changed the labels since, so nothing can be undone here.")
            if self._before:
                self._save(self._before[-1])
                self._before.pop()

    def _change(self, change: Callable[[Corrections], Corrections]) -> None:
        with self._editing():
            before = self._stored()
            self._save(change(before))
            self._before.append(before)

    def _stored(self) -> Corrections:
        """Another rehearsal may have saved since, and must not lose its work."""
        session = self.session
        length_s = None if session.damage else session.duration_s
        if stored := read_corrections(session.path, session.header, length_s):
            return stored.continued(_as_opened(session))
        return _as_opened(open_session(session.path) if session.index.closed or session.replaced else session)

    def _save(self, corrections: Corrections) -> None:
        write_corrections(self.session.path, self.session.header, self.session.duration_s, corrections)
        self._now, self.version = self._stored(), self.version + 1

    @contextmanager
    def _editing(self) -> Iterator[None]:
        try:
            with self._lock, editing(self.session.path, _EDIT_WAIT_S):
                yield
        except OSError as error:
            raise DownbowError(
                f"{corrections_path(self.session.path)} cannot be written ({error.strerror}), so nothing has changed. "
                "Check the folder's permissions and free space."
            ) from error


def _as_opened(session: Session) -> Corrections:
    return Corrections(session.labels, in_order(session.markers), session.duration_s)
