import re

BESIDE_A_THREAD = """
import os, threading
from lapwise.common.silence import silenced

inside, written = threading.Event(), threading.Event()
def write():
    inside.wait()
    print("from Python", flush=True)
    os.write(2, b"from C")
    written.set()
threading.Thread(target=write).start()
with silenced():
    inside.set()
    written.wait()
"""


def test_another_thread_s_output_is_never_redirected(launch, tmp_path):
    (tmp_path / "program.py").write_text(BESIDE_A_THREAD)
    process = launch("program")
    assert process.wait(60) == 0
    assert process.log() == "from Python\nfrom C"


def test_a_drive_that_has_to_start_tensorflow_prints_only_its_own_lines(launch, tmp_path):
    (tmp_path / "make.py").write_text(
        "from models.keras_import import keras\n"
        "layers = [keras.Input((80, 160, 3)), keras.layers.Conv2D(1, 1, activation='sigmoid')]\n"
        "keras.Sequential(layers).save('lanes.keras')"
    )
    noisy = {"TF_ENABLE_ONEDNN_OPTS": "1", "LAPWISE_CACHE": str(tmp_path / "cache")}  # as on Windows
    maker = launch("make", env=noisy)
    assert (maker.wait(120), maker.log()) == (0, "")
    process = launch("drive", "--sim", "--laps", "0.02", "--lanes-model", "lanes.keras", "--signs", env=noisy)
    assert process.wait(120) == 0
    assert [line for line in process.log().splitlines() if not re.match("Opening|Serving|driving|Finished", line)] == []
