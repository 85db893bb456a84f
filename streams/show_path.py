"""A path in a show file, which counts from that file's folder."""

from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, ValidationInfo


def _beside_the_show_file(path: Path, info: ValidationInfo) -> Path:
    if "\0" in str(path) or any(character in str(path) for character in "\b\t\n\f\r"):
        raise ValueError("a backslash between double quotes is an escape; write the path with / or in single quotes")
    try:
        return (info.context or {}).get("folder", Path()) / path.expanduser()
    except RuntimeError:
        raise ValueError(f"there is no home folder {path.parts[0]}") from None


ShowPath = Annotated[Path, AfterValidator(_beside_the_show_file)]
