"""Names as users type them, and the one rule for those that become an element of an OSC address."""

import difflib
import re
import unicodedata
from collections.abc import Iterable
from urllib.parse import quote

from .errors import DownbowError


def clean_name(text: str) -> str:
    """A name as typed, without what cannot be seen: stray spaces, control characters, accents stored apart."""
    visible = re.sub(r"\x1b\[[\d;]*m|[\x00-\x1f\x7f\u200b\ufeff]", " ", text)
    return unicodedata.normalize("NFC", " ".join(visible.split()))


def osc_name(name: str) -> str:
    """`name` as one address element, with nothing that a receiver could take for a pattern or a path.

    Accents go ("Détaché" gives "Detache"), spaces and punctuation become "_", and other scripts are percent-encoded.
    """
    plain = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", name))
    return quote(re.sub(r"[^\w\-\x80-\U0010ffff]+", "_", plain), safe="", errors="replace") or "_"


def require_distinct(names: Iterable[str], what: str) -> None:
    """Refuse names that differ only in case, accents or punctuation: they are typing slips, or would share an address.

    `what` opens the message, as in "takes.csv: the labels".
    """
    seen: dict[str, str] = {}
    for name in names:
        other = seen.setdefault(osc_name(name.casefold().rstrip(".,;:")), name)
        if other != name:
            raise DownbowError(
                f"{what} {other!r} and {name!r} differ only in case, accents or punctuation. "
                "Spell them alike if they are the same, or rename one."
            )


def check_part_name(name: str) -> str:
    """Return `name` if it can open a part's addresses just as it is; raise ValueError otherwise."""
    if name == "downbow":
        raise ValueError("the name 'downbow' is kept for the daemon's own messages; choose another")
    if not re.fullmatch(r"[A-Za-z0-9_-]{1,64}", name):
        raise ValueError(f"a name takes up to 64 letters, digits, '-' and '_'; try {osc_name(name)[:64]!r}")
    return name


def suggest(given: str, known: Iterable[str]) -> str:
    names = list(known)
    if close := difflib.get_close_matches(given.lower()[:100], names, 1):
        return f"Did you mean {close[0]!r}?"
    return f"Use one of: {', '.join(names[:30])}{', …' if len(names) > 30 else ''}." if names else "There are none."
