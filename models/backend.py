"""TensorFlow and Keras, imported quietly. Only training may import this module."""

import contextlib
import logging
import os
import sys
import tempfile
from collections.abc import Iterator
from typing import Any

from ..streams.errors import import_extra


@contextlib.contextmanager
def quiet() -> Iterator[None]:
    """Hold back what TensorFlow's native code writes to the terminal, which no setting silences."""
    sys.stderr.flush()
    terminal = os.dup(2)
    with tempfile.TemporaryFile() as notes:
        os.dup2(notes.fileno(), 2)
        try:
            yield
        finally:
            os.dup2(terminal, 2)
            os.close(terminal)


os.environ["KERAS_BACKEND"] = "tensorflow"
os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
with quiet():
    tf: Any = import_extra("tensorflow", "train")
    keras: Any = import_extra("keras", "train")
    tf.zeros(1)
tf.get_logger().setLevel(logging.ERROR)
logging.getLogger("absl").setLevel(logging.ERROR)
