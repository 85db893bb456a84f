"""A model folder: `card.json`, and for each branch a LiteRT graph, its head and the weights to train on from."""

import hashlib
import io
import json
import zipfile
from collections.abc import Collection, Mapping
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from pydantic import ValidationError

from ..streams.atomic import atomic
from ..streams.errors import DownbowError
from ..streams.samples import Instrument
from .card import FORMAT, BranchName, Card
from .head import Head
from .piano.card import PianoCard

STARTER = Path(__file__).resolve().parents[1] / "models" / "starter"
PIANO_STARTER = STARTER.parent / "piano" / "starter"
FRONTS: dict[BranchName, str] = {"depth": "depth.front.tflite", "sound": "sound.front.npz"}
SENSOR_WORDS = {"imu": "an IMU", "depth": "depth", "camera": "a camera", "audio": "sound"}


@dataclass(frozen=True)
class Network:
    graph: bytes
    """Empty if the head reads features that need no network."""
    head: Head
    weights: bytes
    """An `.npz` of the Keras variables in order. Only training reads it."""
    front: bytes = b""
    """A small network, fitted beforehand, whose output the graph was trained on. The branches in `FRONTS` have one."""


@dataclass(frozen=True)
class Model:
    card: Card
    networks: Mapping[BranchName, Network]

    @cached_property
    def digest(self) -> str:
        """Identifies the model in the sessions that it recorded."""
        digest = hashlib.sha256(json.dumps(self.card.model_dump(mode="json"), sort_keys=True).encode())
        for network in self.networks.values():
            digest.update(network.front + network.graph)
            digest.update(b"".join(array.tobytes() for array in asdict(network.head).values()))
        return digest.hexdigest()

    @property
    def sight(self) -> bytes:
        """The reader of the bow that the depth network was trained with, if there is one."""
        return self.networks["depth"].front if "depth" in self.networks else b""

    def require(self, sensors: Collection[str], source: str) -> None:
        if self.card.sensors.isdisjoint(sensors):
            needed = " or ".join(SENSOR_WORDS[sensor] for sensor in sorted(self.card.sensors))
            present = " and ".join(sorted(sensors)) or "no sensor"
            raise DownbowError(
                f"{source}: the model needs {needed}, but this has {present}. "
                "Add that stream, or choose a model that was trained on this one."
            )


def load_model(folder: Path | None, instrument: Instrument = "violin") -> Model:
    """The instrument's starter model if no folder is given."""
    folder = folder or (STARTER if instrument == "violin" else PIANO_STARTER)
    if not (folder / "card.json").is_file():
        raise DownbowError(f"{folder}: not a model, as it has no card.json. Name a folder written by train or teach.")
    remedy = "Restore the folder from a copy, or train the model again."
    try:
        stored = json.loads((folder / "card.json").read_bytes())
        if isinstance(stored["format"], int) and stored["format"] > FORMAT:
            raise DownbowError(f"{folder}: model format {stored['format']} is from a newer Downbow. Upgrade Downbow.")
        checksums = stored.pop("checksums")
        card = (PianoCard if "plays" in stored else Card).model_validate(stored)
        files = {name: (folder / name).read_bytes() for branch in card.branches for name in _file_names(branch)}
        for name, content in files.items():
            if hashlib.sha256(content).hexdigest() != checksums[name]:
                raise DownbowError(f"{folder / name}: the file is damaged or from another model. {remedy}")
        model = Model(card, {name: _network(*(files[file] for file in _file_names(name))) for name in card.branches})
    except ValidationError as error:
        fault = error.errors()[0]
        where = ".".join(map(str, fault["loc"])) or "card"
        raise DownbowError(f"{folder / 'card.json'}: {where}: {fault['msg']}. {remedy}") from error
    except FileNotFoundError as error:
        raise DownbowError(f"{error.filename}: this part of the model is missing. {remedy}") from error
    except (ValueError, KeyError, TypeError, RecursionError, zipfile.BadZipFile) as error:
        why = f"it lacks {error}" if isinstance(error, KeyError) else error
        raise DownbowError(f"{folder / 'card.json'}: not a Downbow model card ({why}). {remedy}") from error
    if any(len(network.head.bias) != len(card.classes_of(name)) for name, network in model.networks.items()):
        raise DownbowError(f"{folder / 'card.json'}: classes: the networks have another number of them. {remedy}")
    return model


def check_destination(folder: Path) -> None:
    """Refuse, before any long work, a place where saving would displace something other than a model."""
    if folder.exists() and not (folder / "card.json").is_file() and (folder.is_file() or any(folder.iterdir())):
        raise DownbowError(f"{folder}: this exists and is not a model. Choose a new folder for the output.")


def save_model(model: Model, folder: Path) -> Path | None:
    """Write the folder atomically. A model that was there is moved aside, never lost; returns where to."""
    check_destination(folder)
    folder, kept = folder.resolve(), None
    with atomic(folder) as draft:
        draft.mkdir()
        checksums = {}
        for branch, network in model.networks.items():
            head = io.BytesIO()
            np.savez_compressed(head, **asdict(network.head))
            contents = network.graph, head.getvalue(), network.weights, network.front
            for name, content in zip(_file_names(branch), contents, strict=False):
                (draft / name).write_bytes(content)
                checksums[name] = hashlib.sha256(content).hexdigest()
        stored = model.card.model_dump(mode="json") | {"checksums": checksums}
        (draft / "card.json").write_text(json.dumps(stored, indent=2, ensure_ascii=False) + "\n", encoding="utf-8")
        if (folder / "card.json").is_file():
            number = 1
            while (kept := folder.with_name(f"{folder.name}.previous-{number}")).exists():
                number += 1
            folder.rename(kept)
        elif folder.exists():
            folder.rmdir()
    return kept


def _file_names(branch: BranchName) -> list[str]:
    front = [FRONTS[branch]] if branch in FRONTS else []
    return [f"{branch}.tflite", f"{branch}.head.npz", f"{branch}.weights.npz", *front]


def _network(graph: bytes, head: bytes, weights: bytes, front: bytes = b"") -> Network:
    with np.load(io.BytesIO(head), allow_pickle=False) as arrays:
        return Network(graph, Head(**arrays), weights, front)
