"""TensorFlow and Keras, imported quietly. Only training may import this module."""

import logging
import os
from typing import Any

from ..streams.errors import import_extra
from ..streams.quiet import quiet

os.environ["KERAS_BACKEND"] = "tensorflow"
os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
with quiet():
    tf: Any = import_extra("tensorflow", "train")
    keras: Any = import_extra("keras", "train")
    tf.zeros(1)
tf.get_logger().setLevel(logging.ERROR)
logging.getLogger("absl").setLevel(logging.ERROR)
