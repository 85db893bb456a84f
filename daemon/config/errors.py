"""Pydantic's faults in a show file, reworded with the key and a suggestion."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, cast, get_args, get_origin

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from ...streams.kinds import STREAMS
from ...streams.names import suggest
from ...streams.samples import Sensor

MOST_FAULTS = 10
_WANTED = {
    "int": "a whole number, without quotes",
    "float": "a number",
    "bool": "true or false",
    "string": "text in quotes",
    "path": "a path in quotes",
    "list": "a list in [brackets]",
    "tuple": "a list in [brackets]",
    "dict": "a table",
    "model": "a table",
}


def explain_faults(path: Path, root: type[BaseModel], error: ValidationError) -> str:
    faults = error.errors()
    # A newer format explains every other fault, and a misspelt key explains the missing one beside it.
    faults = [fault for fault in faults if fault["loc"] == ("format",)] or faults
    faults = sorted(faults, key=lambda fault: fault["type"] == "missing")[:MOST_FAULTS]
    lines: list[str] = []
    for fault in faults:
        key, known = _follow(root, fault["loc"])
        if fault["type"] != "missing" or not any(f"Did you mean {fault['loc'][-1]!r}" in line for line in lines):
            lines.append(f"{path}: {key}: {_reword(fault, known)}" if key else f"{path}: {_reword(fault, known)}")
    return "\n".join(lines)


def _reword(fault: ErrorDetails, known: list[str]) -> str:
    kind, given, context = fault["type"], fault["input"], fault.get("ctx", {})
    if kind == "extra_forbidden":
        return f"unknown key. {suggest(str(fault['loc'][-1]), known)}"
    if kind == "missing" or (kind == "too_short" and isinstance(given, dict)):
        return "missing. Add it; `downbow init` writes an example."
    if kind == "union_tag_not_found":
        stream = STREAMS.get(cast(Sensor, fault["loc"][-1]), STREAMS["imu"])
        return f"needs a driver, as in {{ {stream.example} }}."
    if kind == "union_tag_invalid":
        what = context["discriminator"].strip("'")
        return f"unknown {what} {context['tag']!r}. {suggest(context['tag'], _quoted(context['expected_tags']))}"
    if kind == "literal_error" and _quoted(context["expected"]):
        return f"{given!r} is not known. {suggest(str(given), _quoted(context['expected']))}"
    if kind in ("too_long", "too_short"):
        most = context.get("max_length")
        return f"takes at most {most} entries." if most else "needs at least one entry."
    if kind == "value_error":
        return f"{str(context['error']).rstrip('.')}."
    wanted = _WANTED.get(kind.split("_")[0]) if kind.endswith(("_type", "_parsing", "_from_float")) else None
    said = f"needs {wanted}" if wanted else fault["msg"].replace("Input should", "must")
    return f"{said}, and not {repr(given)[:60]}."


def _quoted(text: str) -> list[str]:
    return re.findall(r"'([^']*)'", text)


def _follow(root: type[BaseModel], location: Iterable[int | str]) -> tuple[str, list[str]]:
    """The dotted key as the user wrote it, and the keys that its table takes."""
    steps: list[str] = []
    known: list[str] = []
    annotation: Any = root
    for step in location:
        tables = list(_tables_in(annotation))
        tagged = [table for table in tables if step in _drivers_of(table)]
        if get_origin(annotation) is dict:
            annotation = get_args(annotation)[1]
        elif tagged:  # Pydantic puts the driver's or the protocol's name into the path.
            annotation = tagged[0]
            continue
        elif tables:
            fields = tables[0].model_fields
            known, annotation = list(fields), fields[step].annotation if step in fields else None
        if step != "[key]":
            steps.append(f"[{step}]" if isinstance(step, int) else f".{step}")
    return "".join(steps).lstrip("."), known


def _tables_in(annotation: Any) -> Iterator[type[BaseModel]]:
    if get_origin(annotation) is None and isinstance(annotation, type) and issubclass(annotation, BaseModel):
        yield annotation
    for inner in get_args(annotation):
        yield from _tables_in(inner)


def _drivers_of(table: type[BaseModel]) -> tuple[str, ...]:
    field = table.model_fields.get("driver") or table.model_fields.get("protocol")
    return get_args(field.annotation) if field else ()
