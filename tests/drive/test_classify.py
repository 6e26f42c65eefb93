import json
import subprocess
import sys

import pytest
from PIL import Image

from data.signs.draw import draw_sign
from drive.classify import main


@pytest.fixture
def pictures(tmp_path):
    """Paths, and the class of each."""
    Image.fromarray(draw_sign(14, 300)).save(tmp_path / "alpha é.png")
    page = Image.new("RGBA", (400, 260), "white")
    page.alpha_composite(Image.fromarray(draw_sign(33, 150)), (200, 40))
    exif = Image.Exif()
    exif[0x0112] = 6
    page.convert("RGB").rotate(90, expand=True).save(tmp_path / "turned.jpg", exif=exif)
    Image.fromarray(draw_sign(2, 90)).convert("LA").save(tmp_path / "grey.png")
    Image.new("RGB", (50, 80), "green").save(tmp_path / "blank.bmp")
    labels = {"turned.jpg": 33, "alpha é.png": 14, "blank.bmp": None, "grey.png": 2}
    return {str(tmp_path / name): label for name, label in labels.items()}


def test_json_has_a_line_an_image_in_order(pictures, capsys):
    main([*pictures, "--json"])
    lines = [json.loads(line) for line in capsys.readouterr().out.splitlines()]
    assert [(line["image"], line["class"]) for line in lines] == list(pictures.items())
    for line in lines:
        assert [list(entry) for entry in line["top"]] == [["class", "name", "probability"]] * 5
        probabilities = [entry["probability"] for entry in line["top"]]
        assert probabilities == sorted(probabilities, reverse=True)
        assert sum(probabilities) <= 1.00001


def test_a_folder_stands_for_its_pictures(pictures, tmp_path, capsys):
    main([str(tmp_path), "--json"])
    assert {line["image"]: line["class"] for line in map(json.loads, capsys.readouterr().out.splitlines())} == pictures


def test_text_and_chart(pictures, tmp_path, capsys):
    main([*pictures, "--chart", str(tmp_path / "chart.png")])
    text = capsys.readouterr().out
    assert "alpha é.png: Stop" in text
    assert "blank.bmp: unknown" in text
    with Image.open(tmp_path / "chart.png") as chart:
        assert chart.size == (800, 680)


def test_a_bad_image_fails_the_run_but_not_the_others(pictures, tmp_path, capsys):
    with pytest.raises(SystemExit, match="1"):
        main([str(tmp_path / "missing.png"), *pictures, "--json"])
    output = capsys.readouterr()
    assert "missing.png" in output.err
    assert len(output.out.splitlines()) == len(pictures)


def test_tensorflow_is_not_imported(pictures):
    script = "import sys; from drive.classify import main; main(sys.argv[1:]); assert 'tensorflow' not in sys.modules"
    assert subprocess.run([sys.executable, "-c", script, *pictures], capture_output=True).returncode == 0
