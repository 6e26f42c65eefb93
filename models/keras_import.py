"""Keras, imported without its libraries' start-up messages. That takes seconds, so driving never imports this."""

import logging
import os
import platform
from contextlib import suppress

from lapwise.common.errors import explaining_missing_dlls
from lapwise.common.quick_import import quick_import
from lapwise.common.silence import silenced

__all__ = ["keras"]

UNUSED_EXTRAS = ("IPython", "matplotlib", "pandas", "scipy.signal", "sklearn")  # Keras imports those that it finds

os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
if platform.machine() in ("x86_64", "AMD64"):
    os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "1")  # on processors where TensorFlow leaves it off, 1.5x quicker
# TensorFlow announces oneDNN before it reads its log level.
with explaining_missing_dlls(), silenced(), quick_import(without=UNUSED_EXTRAS):
    import keras

    with suppress(ImportError):  # on another backend, Keras would import it later, with its messages
        import tensorflow  # noqa: F401
for _library in ("tensorflow", "absl"):
    logging.getLogger(_library).setLevel(logging.ERROR)
