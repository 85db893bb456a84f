"""The `[console]` table."""

import re
from typing import Annotated

from pydantic import AfterValidator, Field

from ..tables import Port, Table

MAKE_TOKEN = 'python -c "import secrets; print(secrets.token_urlsafe(16))"'


def _check_token(token: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9_-]{12,128}", token):
        raise ValueError(f"takes 12 to 128 letters, digits, '-' and '_'. To make one, run: {MAKE_TOKEN}")
    return token


class ConsoleTable(Table):
    port: Port = 8765
    bind: str = Field(default="127.0.0.1", min_length=1)
    # Left out of dumps, because a show's settings are stored in its recordings, which get passed around.
    token: Annotated[str, AfterValidator(_check_token)] | None = Field(default=None, exclude=True, repr=False)
