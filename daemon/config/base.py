"""What the tables of a show file have in common."""

from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field, StrictInt


class Config(BaseModel):
    # Deferred, so that each table's validator is built once, inside the show's, and not also on its own.
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)


Port = Annotated[StrictInt, Field(ge=1, le=65535)]
SevenBits = Annotated[StrictInt, Field(ge=0, le=127)]
