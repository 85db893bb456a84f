"""Exceptions that a show goes on from: those of a part, a cue or an output."""

import logging
from collections.abc import Callable
from typing import Any

from ...drivers.throttle import ThrottledLog

log = logging.getLogger(__name__)
# Trouble is reported for this long after it happens, so that the report does not flicker.
REPORTED_FOR_S = 2.0


class Faults:
    """For one thread."""

    def __init__(self) -> None:
        self._new: dict[str, str] = {}
        self._dated: dict[str, tuple[float, str]] = {}
        self._log = ThrottledLog(log)

    def attempt(self, what: str, work: Callable[..., Any], *args: object) -> Any:
        """The result of `work`, or None if it fails."""
        try:
            return work(*args)
        except Exception as error:
            self._note(what, f"It failed ({type(error).__name__}: {error}). The rest of the show goes on.", error)

    def restarted(self, part: str, error: Exception) -> None:
        why = f"Its recognition failed ({type(error).__name__}: {error}) and was restarted. The other parts go on."
        self._note(part, why, error)

    def recent(self, now_s: float) -> dict[str, str]:
        """What has just failed, and why."""
        self._dated |= {what: (now_s, why) for what, why in self._new.items()}
        self._new.clear()
        return {what: why for what, (time_s, why) in self._dated.items() if now_s - time_s < REPORTED_FOR_S}

    def _note(self, what: str, why: str, error: Exception) -> None:
        self._new[what] = why
        self._log.log(logging.ERROR, what, "%s: %s", what, why, error=error)
