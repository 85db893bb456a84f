"""Training some networks, validating them and exporting them, for any instrument and recipe."""

from abc import ABC, abstractmethod
from collections.abc import Mapping

import numpy as np

from ..recognition.card import BranchName
from ..recognition.head import fit_head
from ..recognition.network import Network
from ..streams.samples import Floats
from .export import export
from .fitted import NEVER, Fitted
from .networks import Net
from .settings import Report, Settings, portion
from .tracks import Ints, batches

EXPORTING = 0.04  # its share of the progress bar


class Trainer(ABC):
    """A subclass numbers its examples, which are here called moments, in its own way."""

    nets: Mapping[BranchName, Net]
    first_round = 1.0
    """The share of training that leaves out the held-out material."""
    embedded_at_once = 32
    """Few enough that depth clips never fill the memory."""

    def __init__(self, labels: Ints, classes: int, settings: Settings) -> None:
        self.labels, self.classes, self.settings = labels, classes, settings

    @abstractmethod
    def fit(self, report: Report) -> None:
        """Train without the held-out moments."""

    def finish(self, report: Report) -> None:
        """Train on everything, now that validation is over. The papers never do."""
        return

    @abstractmethod
    def held(self, name: BranchName) -> tuple[Ints, Ints]:
        """The held-out moments: identifiers that any other trainer would give them too, and their numbers."""

    @abstractmethod
    def described(self, name: BranchName) -> Ints:
        """The moments whose embeddings describe what is familiar."""

    @abstractmethod
    def inputs(self, name: BranchName, moments: Ints) -> Floats: ...

    def front(self, name: BranchName) -> bytes:
        return b""

    def inherit(self, with_classifier: bool) -> None:
        """Load the weights of the model to start from, if there is one."""
        for name, network in self.settings.start_from.networks.items() if self.settings.start_from else ():
            if name in self.nets and network.weights:
                self.nets[name].load(network.weights, with_classifier)

    def embeddings(self, name: BranchName, moments: Ints) -> Floats:
        net = self.nets[name]
        return np.vstack([net.embeddings(self.inputs(name, x)) for x in batches(moments, self.embedded_at_once)])

    def run(self, report: Report) -> dict[BranchName, Fitted]:
        first, second = (1 - EXPORTING) * self.first_round, (1 - EXPORTING) * (1 - self.first_round)
        self.fit(portion(report, 0, first))
        validation = {name: self._validated(name) for name in self.nets}
        self.finish(portion(report, first, second))
        report("Exporting and checking", first + second)
        return {name: Fitted(self._exported(name), *validation[name]) for name in self.nets}

    def _classifier(self, name: BranchName, width: int) -> tuple[Floats, Floats]:
        """A paper's network has no output for `rest` unless the labels have it."""
        weights, bias = self.nets[name].classifier(width)
        missing = self.classes - len(bias)
        return np.pad(weights, ((0, 0), (0, missing))), np.pad(bias, (0, missing), constant_values=NEVER)

    def _validated(self, name: BranchName) -> tuple[Ints, Floats, Ints]:
        identifiers, moments = self.held(name)
        if len(moments) == 0:
            return identifiers, np.empty((0, self.classes)), moments
        embeddings = self.embeddings(name, moments)
        weights, bias = self._classifier(name, embeddings.shape[1])
        return identifiers, embeddings @ weights + bias, self.labels[moments]

    def _exported(self, name: BranchName) -> Network:
        net, moments = self.nets[name], self.described(name)
        embeddings = self.embeddings(name, moments)
        head = fit_head(*self._classifier(name, embeddings.shape[1]), embeddings, self.labels[moments])
        if not net.has_graph:
            return Network(b"", head, b"")
        graph = export(net, self.inputs(name, moments[[len(moments) // 3, -1]]))
        return Network(graph, head, net.save(), self.front(name))
