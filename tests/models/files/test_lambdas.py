import base64
import json
import marshal
from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf

from lapwise.common.errors import InputError
from models.convert import compile_model
from models.files.keras_reader.contents import Stored
from models.files.keras_reader.rebuild import rebuild
from models.runtime import Network

LINES = (Path(__file__).parents[2] / "fixtures/lambdas/bytecode.jsonl").read_text(encoding="utf-8").splitlines()
BY_PYTHON = {entry["python"]: entry["functions"] for entry in map(json.loads, LINES)}
PICTURE = np.random.default_rng(0).integers(0, 256, (1, 10, 14, 3)).astype(np.float32)
old = tf.compat.v1.image


def rebuilt(function, keras_version="2.15.0", **options):
    layer = {"name": "prepare", "batch_input_shape": [None, *PICTURE.shape[1:]], "function": function}
    config = {"class_name": "Sequential", "config": [{"class_name": "Lambda", "config": layer}]}
    return rebuild(Path("model.h5"), Stored(config, keras_version, False, "", {}, {}), **options).model


def saved(source, file_name="model.py", windows=False):
    code = next(each for each in compile(source, file_name, "exec").co_consts if hasattr(each, "co_code"))
    content = marshal.dumps(code)
    return [base64.b64encode(content.replace(b"\\", b"/") if windows else content).decode(), None, None]


EXPECTED = {
    "arithmetic": lambda x: 1 - (x / 127.5 - 1.0) * 2,
    "slices": lambda x: -x[:, 2:-3, ::2][..., 1:],
    "locals": lambda x: old.resize(x / 255, (4, 6), align_corners=True),
    "import from": lambda x: x.mean(axis=3, keepdims=True),
    "closure": lambda x: x / 255 - 0.5,
    "list": lambda x: x - [1, 2, 3],
    "shape": lambda x: x[:, 5:, :13],
}


@pytest.mark.parametrize("python", BY_PYTHON)
def test_every_python_gives_the_same_function(python):
    functions = BY_PYTHON[python]
    for name, expected in EXPECTED.items():
        np.testing.assert_allclose(rebuilt(functions[name])(PICTURE), expected(PICTURE), atol=1e-4, err_msg=name)
    for name, cause in {"system": r"'prepare' \(Lambda\) uses os\.system", "condition": "a condition"}.items():
        with pytest.raises(InputError, match=cause):
            rebuilt(functions[name])


@pytest.mark.parametrize(
    "formula",
    [
        "tf.image.resize(x, (7, 20), 'nearest')",
        "tf.image.resize(x, (7, 20), method='bicubic', antialias=True)",
        "tf.image.resize(x, (4, 5), tf.image.ResizeMethod.AREA)",
        "tf.compat.v1.image.resize(x, (7, 20))",
        "tf.compat.v1.image.resize_nearest_neighbor(x, (7, 20), align_corners=True)",
        "tf.image.rgb_to_hsv(x / 255 - 0.1)[..., 0]",
        "tf.image.rgb_to_yuv(tf.cast(x, tf.float32))[:, :, :, ::-1]",
        "__import__('tensorflow').image.rgb_to_grayscale(x)",
        "tf.image.per_image_standardization(x)",
        "tf.multiply(tf.atan(x / 100 - 1), 2)",
        "tf.clip_by_value(x, 20, 200) ** 2 / 1e4",
        "(x - tf.reduce_min(x)) / (tf.reduce_max(x) - tf.reduce_min(x))",
        "0.2 * x[:, :, :, :1] + 0.8 * tf.expand_dims(x[:, :, :, 1], -1)",
        "tf.image.crop_to_bounding_box(x, 1, 2, 3, 4)",
    ],
)
def test_operations_agree_with_tensorflow_both_saved_and_compiled(formula):
    expected = eval(formula, {"tf": tf, "x": tf.constant(PICTURE)})
    function = saved(f"lambda x: {formula}")
    np.testing.assert_allclose(rebuilt(function)(PICTURE), expected, atol=2e-4)
    network = Network(compile_model(rebuilt(function, for_compiling=True)))
    np.testing.assert_allclose(network(PICTURE[0]), expected[0], atol=2e-4)


@pytest.mark.parametrize(("version", "rule"), [("2.2.4", old.resize), ("2.4.0", tf.image.resize)])
def test_the_keras_version_picks_the_resize_rule(version, rule):
    model = rebuilt(saved("lambda x: tf.image.resize(x, (7, 9))"), version)
    np.testing.assert_allclose(model(PICTURE), rule(PICTURE, (7, 9)), atol=1e-4)


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("lambda x: eval('1') + x", "uses eval"),
        ("lambda x: __import__('os')", "uses __import__"),
        ("lambda x: x.__class__", r"uses \.__class__"),
        ("lambda x: tf.io.read_file('a')", r"tf\.io\.read_file"),
        ("lambda x: cv2.resize(x, (4, 4))", r"cv2\.resize"),
        ("lambda x: x / TOP", "TOP, whose value is not stored"),
        ("lambda x: (lambda: x)()", "inner function"),
        ("lambda x: x[1:]", "across the batch"),
        ("lambda x: x / 0", "divides by zero"),
        ("lambda x: tf.cast(x, 'uint8')", "casts to uint8"),
        ("lambda x: tf.image.resize(x, (99999, 99999))", "limit"),
        ("def f(x):\n a = 9\n return x * a ** a ** a ** a", "divides by zero|too large"),
        ("def f(x):\n a = (1, 1)\n" + " a = (a, a)\n" * 60 + " return x + a", "limit"),
    ],
)
def test_anything_else_is_refused_by_name(source, cause):
    with pytest.raises(InputError, match=f"'prepare'.*({cause})"):
        rebuilt(saved(source))


def test_bytes_that_windows_altered_are_mended_or_refused():
    unpacking = saved("def f(x):\n a, b = 2, 4\n return x * a + b", "C:\\model.py", windows=True)
    np.testing.assert_allclose(rebuilt(unpacking)(PICTURE), PICTURE * 2 + 4)
    with pytest.raises(InputError, match="47, which may have been altered"):
        rebuilt(saved("lambda x: x - 92", "C:\\model.py", windows=True))
