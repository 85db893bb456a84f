"""Each source folder imports only the folders that docs/architecture.md allows it."""

import ast
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]
# A folder may import those in earlier layers, and none beside it in its own.
LAYERS = [
    ["streams"],
    ["drivers", "simulator", "recognition"],
    ["models"],
    ["calibration"],
    *([f"daemon/{name}"] for name in ("config", "outputs", "cues", "control", "runtime", "system")),
    ["console"],
    ["rehearsal"],
    ["api"],
    ["cli"],
]
FOLDERS = [folder for layer in LAYERS for folder in layer]


def module_of(file):
    return file.relative_to(ROOT).with_suffix("").as_posix().removesuffix("/__init__")


FILES = {module_of(file): file for folder in FOLDERS for file in (ROOT / folder).rglob("*.py")}


def imported_modules(file):
    package = ["downbow", *file.relative_to(ROOT).parent.parts]
    for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            paths = [alias.name.split(".") for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            base = package[: len(package) - node.level + 1] if node.level else []
            paths = [[*base, *(node.module.split(".") if node.module else []), alias.name] for alias in node.names]
        else:
            continue
        for path in (path[1:] for path in paths if path[0] == "downbow"):
            yield "/".join(path) if "/".join(path) in FILES else "/".join(path[:-1])


@pytest.mark.parametrize("folder", FOLDERS)
def test_imports_follow_the_layout(folder):
    depth = next(number for number, layer in enumerate(LAYERS) if folder in layer)
    allowed = tuple(f"{name}/" for name in (folder, *(name for layer in LAYERS[:depth] for name in layer)))
    files = list((ROOT / folder).rglob("*.py"))
    assert files
    assert [(file.name, x) for file in files for x in imported_modules(file) if not f"{x}/".startswith(allowed)] == []


def test_the_daemon_has_nothing_outside_its_subfolders():
    assert sorted(file.name for file in (ROOT / "daemon").glob("*.py")) == ["__init__.py", "__main__.py"]


def test_no_modules_import_each_other_in_a_circle():
    graph = {module: set(imported_modules(file)) - {module} for module, file in FILES.items()}
    assert set(TopologicalSorter(graph).static_order()) >= FILES.keys()


def test_only_the_command_line_prints():
    printing = [
        module
        for module, file in FILES.items()
        if not module.startswith("cli") and "__main__" not in (text := file.read_text(encoding="utf-8"))
        for node in ast.walk(ast.parse(text))
        if isinstance(node, ast.Call) and getattr(node.func, "id", None) == "print"
    ]
    assert printing == []
