"""Editing a compiled (.tflite) model."""

from typing import Any

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema

from models.files.locate import TFLITE_MAGIC


def unpack(content: bytes) -> Any:
    """The model as Python objects that can be changed."""
    return schema.ModelT.InitFromPackedBuf(bytearray(content), 0)


def pack(model: Any) -> bytes:
    builder = flatbuffers.Builder()
    builder.Finish(model.Pack(builder), file_identifier=TFLITE_MAGIC)
    return bytes(builder.Output())


def with_settings(content: bytes, settings: str) -> bytes:
    """The model with `settings` in its metadata, under the name `lapwise`."""
    model = unpack(content)
    model.metadata = [*(model.metadata or ()), schema.MetadataT(name="lapwise", buffer=len(model.buffers))]
    model.buffers.append(schema.BufferT(data=np.frombuffer(settings.encode(), np.uint8)))
    return pack(model)
