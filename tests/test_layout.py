"""Each source folder imports only the folders that docs/architecture.md allows it."""

import ast
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]
MAY_IMPORT = {
    "streams": set(),
    "drivers": {"streams"},
    "simulator": {"streams"},
    "recognition": {"streams"},
    "models": {"streams", "recognition", "simulator"},
    "calibration": {"streams", "recognition", "models"},
    "daemon": {"streams", "drivers", "simulator", "recognition", "models", "calibration"},
}


def imported_folders(file):
    package = ["downbow", *file.relative_to(ROOT).parent.parts]
    for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            paths = [alias.name.split(".") for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            base = package[: len(package) - node.level + 1] if node.level else []
            paths = [[*base, *(node.module.split(".") if node.module else []), alias.name] for alias in node.names]
        else:
            continue
        yield from (path[1] for path in paths if path[0] == "downbow" and len(path) > 1)


@pytest.mark.parametrize("folder", MAY_IMPORT)
def test_imports_follow_the_layout(folder):
    files = list((ROOT / folder).rglob("*.py"))
    allowed = MAY_IMPORT[folder] | {folder}
    assert files
    assert [(file.name, name) for file in files for name in imported_folders(file) if name not in allowed] == []
