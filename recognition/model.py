"""A model folder: `card.json`, and for each branch a LiteRT graph, its head and the weights to train on from."""

import hashlib
import io
import json
import zipfile
from collections.abc import Collection, Mapping
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from itertools import compress
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import ValidationError

from ..streams.atomic import atomic
from ..streams.errors import DownbowError
from ..streams.kinds import STREAMS
from ..streams.samples import Sensor
from ..streams.signals import Facet
from .card import FORMAT, BranchName, Card, groups, key, uniform_weights
from .head import Head
from .instruments import INSTRUMENTS, Instrument
from .network import Network
from .old_cards import UNNAMED_NETWORKS, digested_fields, migrated

_REMEDY = "Restore the folder from a copy, or train the model again."


@dataclass(frozen=True)
class Model:
    card: Card
    networks: Mapping[BranchName, Network]
    loaded_for: str | None = None
    """The instrument that plays with it, if that is another of the card's family."""

    @property
    def instrument(self) -> Instrument:
        return INSTRUMENTS[self.loaded_for or self.card.instrument]

    @property
    def facets(self) -> list[Facet]:
        """Those that it can answer, with their classes."""
        found = ((answer.facet, answer.classes_in(self.card)) for answer in self.instrument.answers)
        return [facet.with_classes(classes) for facet, classes in found if classes]

    @cached_property
    def digest(self) -> str:
        """Identifies the model, and the small networks that run beside it, in the sessions that it recorded."""
        digest = hashlib.sha256(json.dumps(digested_fields(self.card), sort_keys=True).encode())
        for network in self.networks.values():
            digest.update(network.front + network.graph)
            digest.update(b"".join(array.tobytes() for array in asdict(network.head).values()))
        # 0.1.0 ran no other front ends than the card's.
        front_ends = [x for x in self.instrument.front_ends if self.card.format > 1 or x.sensor in self.card.sensors]
        for path in (path for front_end in front_ends for path in front_end.shipped):
            if (checksum := _checksum(path.read_bytes())) not in UNNAMED_NETWORKS:
                digest.update(checksum.encode())
        return digest.hexdigest()

    def classes_for(self, sensors: Collection[str]) -> list[str]:
        """Those that the networks of these sensors can name."""
        own = [
            network.head.aware
            for name, network in self.networks.items()
            if name in self.card.playing_branches and set(self.instrument.sensors_of(name)) & set(sensors)
        ]
        return list(compress(self.card.classes, np.any(own, axis=0))) if own else self.card.classes

    def front(self, branch: BranchName) -> bytes:
        """The small network that this branch was trained behind, if there is one."""
        return self.networks[branch].front if branch in self.networks else b""

    def require(self, sensors: Collection[str], source: str, learning: bool = False) -> None:
        """To play, a sensor whose front end needs no network will do. To learn, it will not."""
        alone = {each.sensor for each in self.instrument.front_ends if each.stands_alone(self.card) and not learning}
        if self.card.sensors.isdisjoint(sensors) and alone.isdisjoint(sensors):
            needed = " or ".join(STREAMS[sensor].source for sensor in sorted(self.card.sensors))
            present = " and ".join(sorted(sensors)) or "no sensor"
            raise DownbowError(
                f"{source}: the model needs {needed}, but this has {present}. "
                "Add that stream, or choose a model that was trained on this one."
            )

    def require_instrument(self, instrument: str, source: str) -> None:
        if INSTRUMENTS[instrument].family != self.instrument.family:
            raise DownbowError(f"{source} is for the {self.card.instrument}. Choose a model for the {instrument}.")

    def narrowed(self, branches: Collection[BranchName]) -> "Model":
        """The same model with only these of its branches."""
        card, kept = self.card, [name for name in self.card.branches if name in branches]
        sensors = {sensor for name in kept for sensor in self.instrument.sensors_of(name)}
        changes = {
            "branches": kept,
            "classes": card.classes_of(kept[0]),
            "front_ends": {sensor: version for sensor, version in card.front_ends.items() if sensor in sensors},
            "fusion": {key(group): card.fusion[key(group)] for group in groups(kept)},
            "still_below": {sensor: least for sensor, least in card.still_below.items() if sensor in sensors},
        }
        return replace(
            self, card=card.model_copy(update=changes), networks={name: self.networks[name] for name in kept}
        )


def versions(instrument: Instrument, sensors: Collection[Sensor]) -> dict[Sensor, int]:
    """A new card's `front_ends`."""
    return {sensor: instrument.branch_feeders[sensor].version for sensor in sorted(sensors)}


def load_model(folder: Path | None, instrument: str | None = None) -> Model:
    """With no folder, the instrument's starter, by default the violin's. With both, the model must suit it."""
    if folder is None:
        return _starter(INSTRUMENTS[instrument or "violin"])
    if not (folder / "card.json").is_file():
        raise DownbowError(f"{folder}: not a model, as it has no card.json. Name a folder written by train or teach.")
    try:
        model = _read(folder)
    except ValidationError as error:
        fault = error.errors()[0]
        where = ".".join(map(str, fault["loc"])) or "card"
        raise DownbowError(f"{folder / 'card.json'}: {where}: {fault['msg']}. {_REMEDY}") from error
    except FileNotFoundError as error:
        raise DownbowError(f"{error.filename}: this part of the model is missing. {_REMEDY}") from error
    except (ValueError, KeyError, TypeError, RecursionError, zipfile.BadZipFile) as error:
        why = f"it lacks {error}" if isinstance(error, KeyError) else error
        raise DownbowError(f"{folder / 'card.json'}: not a Downbow model card ({why}). {_REMEDY}") from error
    if instrument:
        model.require_instrument(instrument, str(folder))
    return replace(model, loaded_for=instrument)


def _starter(instrument: Instrument) -> Model:
    if isinstance(instrument.starter, Path):
        return load_model(instrument.starter, instrument.name)
    branches = [name for front_end in instrument.front_ends for name in front_end.branches]
    card = Card(
        instrument=instrument.name,
        front_ends=versions(instrument, instrument.branch_feeders),
        classes=list(instrument.starter),
        branches=branches,
        fusion=uniform_weights(branches),
    )
    return Model(card, {})


def _read(folder: Path) -> Model:
    stored: dict[str, Any] = json.loads((folder / "card.json").read_bytes())
    if isinstance(stored["format"], int) and stored["format"] > FORMAT:
        raise DownbowError(f"{folder}: model format {stored['format']} is from a newer Downbow. Upgrade Downbow.")
    checksums, networks = stored.pop("checksums"), {}
    card = Card.model_validate(migrated(stored))
    _check_front_ends(card, folder)
    for branch in card.branches:
        if f"{branch}.tflite" not in checksums and (shipped := _shipped(card, branch)):
            networks[branch] = shipped
            continue
        files = {name: (folder / name).read_bytes() for name in _file_names(card, branch)}
        for name, content in files.items():
            if _checksum(content) != checksums[name]:
                raise DownbowError(f"{folder / name}: the file is damaged or from another model. {_REMEDY}")
        graph, head, *others = files.values()
        with np.load(io.BytesIO(head), allow_pickle=False) as arrays:
            networks[branch] = Network(graph, Head(**arrays), *others)
        if len(networks[branch].head.bias) != len(card.classes_of(branch)):
            raise DownbowError(f"{folder / 'card.json'}: classes: the networks have another number of them. {_REMEDY}")
    return Model(card, networks)


def _shipped(card: Card, branch: BranchName) -> Network | None:
    found = (x.shipped_network(card.classes) for x in INSTRUMENTS[card.instrument].front_ends if branch in x.branches)
    return next(found, None)


def _check_front_ends(card: Card, folder: Path) -> None:
    if card.instrument not in INSTRUMENTS:
        raise DownbowError(f"{folder}: this Downbow knows no instrument {card.instrument!r}. Upgrade Downbow.")
    known = INSTRUMENTS[card.instrument].branch_feeders
    for sensor, version in card.front_ends.items():
        own = known[sensor].version if sensor in known else 0
        if version != own:
            remedy = "Upgrade Downbow" if version > own else "Train the model again from its sessions"
            raise DownbowError(
                f"{folder}: the model needs version {version} of the {card.instrument}'s {sensor} front end, "
                f"and this Downbow has {f'version {own}' if own else 'none'}. {remedy}."
            )
    if unfed := set(card.branches).difference(*(known[sensor].branches for sensor in card.front_ends)):
        raise ValueError(f"none of its front ends has the branch {min(unfed)}")


def check_destination(folder: Path) -> None:
    """Refuse, before any long work, a place where saving would displace something other than a model."""
    if folder.exists() and not (folder / "card.json").is_file() and (folder.is_file() or any(folder.iterdir())):
        raise DownbowError(f"{folder}: this exists and is not a model. Choose a new folder for the output.")


def save_model(model: Model, folder: Path, without: Collection[BranchName] = ()) -> Path | None:
    """Write the folder atomically. A model that was there is moved aside, never lost; returns where to.

    The branches `without` are left out, and so load as Downbow ships them.
    """
    check_destination(folder)
    folder, kept = folder.resolve(), None
    with atomic(folder) as draft:
        draft.mkdir()
        checksums = {}
        for branch, network in model.networks.items():
            if branch in without:
                continue
            head = io.BytesIO()
            np.savez_compressed(head, **asdict(network.head))
            contents = network.graph, head.getvalue(), network.weights, network.front
            for name, content in zip(_file_names(model.card, branch), contents, strict=False):
                (draft / name).write_bytes(content)
                checksums[name] = _checksum(content)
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


def _file_names(card: Card, branch: BranchName) -> list[str]:
    front_ends = INSTRUMENTS[card.instrument].front_ends
    front = [each.front_file for each in front_ends if each.front_file and each.branches[0] == branch]
    return [f"{branch}.tflite", f"{branch}.head.npz", f"{branch}.weights.npz", *front]


def _checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
