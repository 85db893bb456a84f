"""Fits a few layers and stores them where the fast path finds them."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ...streams.atomic import atomic
from ...streams.errors import import_extra
from ...streams.samples import Floats

BATCH = 128


def fit_layers(
    path: Path,
    features: Floats,
    targets: Floats,
    loss: Any,
    epochs: int,
    widths: Sequence[int],
    batch: int = BATCH,
) -> None:
    """Dense layers, stored for `run_layers`."""
    network = fitted(features, targets, loss, epochs, widths, batch=batch)
    with atomic(path) as draft:
        np.savez_compressed(draft, *(array.astype(np.float16) for array in network.get_weights()))


def fitted(
    features: Floats,
    targets: Floats,
    loss: Any,
    epochs: int,
    widths: Sequence[int],
    convolutions: Sequence[tuple[int, int]] = (),
    batch: int = BATCH,
) -> Any:
    """`targets` is (examples, outputs), `loss` gets the raw outputs, and a convolution is (filters, size)."""
    keras = import_extra("keras", "train")
    keras.utils.set_random_seed(0)
    network = keras.Sequential(
        [
            *(keras.layers.Conv2D(filters, size, strides=2, activation="relu") for filters, size in convolutions),
            keras.layers.Flatten(),
            *(keras.layers.Dense(width, activation="relu") for width in widths),
            keras.layers.Dense(targets.shape[1]),
        ]
    )
    steps = len(features) // batch
    rate = keras.optimizers.schedules.CosineDecay(2e-3, epochs * steps)
    network.compile(keras.optimizers.AdamW(rate, weight_decay=0.1), loss)
    rng = np.random.default_rng(0)
    # Batches are cut here, since Keras would first copy all of the examples.
    orders = (rng.permutation(len(features))[: steps * batch].reshape(steps, batch) for _ in range(epochs + 1))
    batches = ((features[rows].astype(np.float32), targets[rows]) for order in orders for rows in order)
    network.fit(batches, steps_per_epoch=steps, epochs=epochs, shuffle=False, verbose=0)
    return network
