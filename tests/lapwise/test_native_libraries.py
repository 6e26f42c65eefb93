import pytest

NOT_FOUND = "DLL load failed while importing _pywrap: Das angegebene Modul wurde nicht gefunden."


@pytest.mark.parametrize(
    ("library", "message", "command"),
    [
        ("ai_edge_litert", NOT_FOUND, ["drive", "--sim"]),
        ("ai_edge_litert", NOT_FOUND, ["models", "old.h5"]),
        ("tensorflow", "Could not find the DLL(s) 'msvcp140.dll or msvcp140_1.dll'.", ["models", "old.h5"]),
        ("tensorflow", f"Traceback (most recent call last):\nImportError: {NOT_FOUND}\n\nSee", ["models", "old.h5"]),
    ],
    ids=["LiteRT in drive", "LiteRT in models", "TensorFlow's own check", "TensorFlow's import"],
)
def test_a_missing_visual_c_runtime_gets_one_message(launch, tmp_path, fixtures, library, message, command):
    (tmp_path / f"{library}.py").write_text(f"raise ImportError({message!r})")  # found before the real one
    (tmp_path / "old.h5").write_bytes((fixtures / "legacy-models" / "k1_nvidia.h5").read_bytes())
    process = launch(*command, env={"LAPWISE_CACHE": str(tmp_path / "cache")})
    assert process.wait(60) == 1
    assert "Install the latest Microsoft Visual C++ Redistributable" in process.log().splitlines()[-1]
    assert "Traceback" not in process.log()
