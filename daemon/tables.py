"""What the tables of a show file have in common."""

from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, StrictInt, ValidationInfo


class Table(BaseModel):
    # Deferred, so that each table's validator is built once, inside the show's, and not also on its own.
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)


def _beside_the_show_file(path: Path, info: ValidationInfo) -> Path:
    if "\0" in str(path) or any(character in str(path) for character in "\b\t\n\f\r"):
        raise ValueError("a backslash between double quotes is an escape; write the path with / or in single quotes")
    try:
        return (info.context or {}).get("folder", Path()) / path.expanduser()
    except RuntimeError:
        raise ValueError(f"there is no home folder {path.parts[0]}") from None


Port = Annotated[StrictInt, Field(ge=1, le=65535)]
ShowPath = Annotated[Path, AfterValidator(_beside_the_show_file)]
