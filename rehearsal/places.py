"""Places and speeds as a user types and reads them."""

import math
import re
from collections.abc import Sequence

from ..drivers.naming import matching
from ..streams.errors import DownbowError
from ..streams.names import clean_name, suggest
from ..streams.session.codec import Marker

_TIME = re.compile(r"(?:(?:(\d{1,4}):)?(\d{1,6}):)?(\d{1,9}(?:[.,]\d*)?|[.,]\d+) ?s?", re.IGNORECASE)


def format_time(time_s: float, decimals: int = 1) -> str:
    minutes, seconds = divmod(round(time_s, decimals), 60)
    hours, minutes = divmod(int(minutes), 60)
    return f"{f'{hours}:{minutes:02}' if hours else minutes}:{seconds:0{3 + decimals if decimals else 2}.{decimals}f}"


def parse_place(text: str, markers: Sequence[Marker], duration_s: float, after_s: float = -math.inf) -> float:
    """Seconds, M:SS, H:MM:SS, a marker's text or `#` and its number. Of markers alike, the first after `after_s`."""
    text, texts = clean_name(text), [marker.text for marker in markers]
    if found := _TIME.fullmatch(text):
        if text in texts:
            raise DownbowError(
                f"{text!r} is both a time and a marker. Give '{text} s' for the one, "
                f"or '#{texts.index(text) + 1}' for the other."
            )
        hours, minutes, seconds = (float((each or "0").replace(",", ".")) for each in found.groups())
        return 3600 * hours + 60 * minutes + seconds
    if (found := re.fullmatch(r"#(\d{1,9})", text)) and 1 <= int(found[1]) <= len(markers):
        return markers[int(found[1]) - 1].time_s
    if text.casefold() in ("start", "end") and text.casefold() not in map(str.casefold, texts):
        return 0.0 if text.casefold() == "start" else duration_s
    named = [markers[index] for index in matching(text, texts)] if text else []
    if not named:
        known = suggest(text, filter(None, texts)) if any(texts) else "This session has no named markers."
        raise DownbowError(f"{text[:60]!r} is neither a time, such as 83.5 or 1:23.5, nor a marker. {known}")
    if len({marker.text.casefold() for marker in named}) > 1:
        listed = ", ".join(f"{marker.text!r} at {format_time(marker.time_s)}" for marker in named[:5])
        raise DownbowError(f"{text!r} fits several markers: {listed}. Give more of its text, or its time.")
    return next((marker for marker in named if marker.time_s > after_s), named[0]).time_s


def parse_speed(text: str) -> float:
    if text.strip().lower() == "max":
        return math.inf
    try:
        speed = float(text.lower().replace(",", ".").rstrip("x×"))
    except ValueError:
        speed = math.nan
    if not 0.001 <= speed < math.inf:
        raise DownbowError(f"--speed takes a number above 0, such as 1 or 0.5, or max, and not {text!r}.")
    return speed


def neighbour(times_s: Sequence[float], place_s: float, forwards: bool, running: bool) -> float | None:
    """The next of these times, or the one before. While playing, one just passed is stepped over."""
    if forwards:
        return min((time_s for time_s in times_s if time_s > place_s + 1e-3), default=None)
    return max((time_s for time_s in times_s if time_s < place_s - (1.0 if running else 1e-3)), default=None)
