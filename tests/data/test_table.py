"""Logs, waypoints and lists of signs all read the same after an ordinary re-save."""

import csv
import io
import re

import numpy as np
import pytest
from PIL import Image

from data.images import encode_jpeg
from data.log.read import read_recording
from data.signs.gtsdb import read_gtsdb
from data.signs.gtsrb import read_gtsrb
from lapwise.common.errors import InputError
from sim.world.waypoints import read_waypoints

pytestmark = pytest.mark.windows


def read_points(path):
    return read_waypoints(path)[0]


def saved(rows, delimiter=",", **dialect):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter, **dialect).writerows(rows)
    return text.getvalue()


def each_number(rows, change):
    return [[change(cell) if re.fullmatch(r"-?[\d.]+", cell) else cell for cell in row] for row in rows]


def with_commas(rows):
    return each_number(rows, lambda cell: f"{float(cell):.3f}".replace(".", ","))


FORMS = {
    "commas": saved,
    "semicolons": lambda rows: saved(rows, ";"),
    "tabs": lambda rows: saved(rows, "\t"),
    "quotes": lambda rows: saved(rows, quoting=csv.QUOTE_ALL),
    "spaces after commas": lambda rows: saved(rows).replace(",", ", "),
    "one quoted cell a row": lambda rows: saved([[line] for line in saved(rows, ";").splitlines()], quoting=1),
    "decimal commas": lambda rows: "sep=;\n" + saved(with_commas(rows), ";"),
    "quoted decimal commas": lambda rows: saved(with_commas(rows)),
    "exponents": lambda rows: saved(each_number(rows, lambda cell: f"{float(cell):E}")),
    "brackets for minus": lambda rows: saved(each_number(rows, lambda cell: re.sub("-(.*)", r"(\1)", cell))),
    "title and empty rows": lambda rows: saved([["My table", ""], [], *rows[:2], ["", ""], [" "], *rows[2:], [""] * 3]),
    "total": lambda rows: saved([*rows, ["Total", "5", "6"]]),
    "code fence": lambda rows: f"```csv\n{saved(rows)}```\n",
    "empty first column": lambda rows: saved([["", *row, ""] for row in rows]),
    "remarks": lambda rows: saved([[*row, "a, b;\nc"] for row in rows]),
    "capitals": lambda rows: saved(rows).upper(),
    "old Mac": lambda rows: saved(rows, lineterminator="\r"),
    "BOM": lambda rows: saved(rows).encode("utf-8-sig"),
    "Unicode text": lambda rows: saved(rows, "\t").encode("utf-16"),
    "Windows-1252": lambda rows: saved([["Données", ""], *rows], ";").encode("cp1252"),
}
WITH_A_HEADER = {
    "reversed columns": lambda rows: saved([row[::-1] for row in rows]),
    "index": lambda rows: saved([[str(index or ""), *row] for index, row in enumerate(rows)]),
    "units": lambda rows: saved([rows[0], ["(m)"] * len(rows[0]), *rows[1:]]),
    "header repeated": lambda rows: saved([*rows[:2], rows[0], *rows[2:]]),
}
ALL_FORMS = FORMS | WITH_A_HEADER


def write(path, content):
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


@pytest.mark.parametrize("form", ALL_FORMS)
def test_a_log(tmp_path, form):
    for name in "abc":
        (tmp_path / f"{name}.jpg").write_bytes(encode_jpeg(np.zeros((160, 320, 3), np.uint8)))
    rows = [["center", "left", "right", "steering", "throttle", "brake", "speed"]]
    rows += [["a.jpg", "b.jpg", "c.jpg", steering, "0.5", "0", "20.25"] for steering in ("-0.125", "0", "1")]
    log = read_recording(write(tmp_path / "driving_log.csv", ALL_FORMS[form](rows)))
    assert (log.steering.tolist(), log.speed_mph.tolist(), log.problems) == ([-0.125, 0, 1], [20.25] * 3, [])
    assert [image[-5:].lower() for image in log.images[0]] == ["a.jpg", "b.jpg", "c.jpg"]


@pytest.mark.parametrize(("form", "header"), [(form, True) for form in ALL_FORMS] + [(form, False) for form in FORMS])
def test_waypoints(tmp_path, form, header):
    rows = [["x", "y", "height"], ["166.5", "-44.25", "-79.75"], ["0", "12", "3"], ["-7.125", "1234.5", "0"]]
    points = read_points(write(tmp_path / "track.csv", ALL_FORMS[form](rows[0 if header else 1 :])))
    assert points.tolist() == [166.5 - 44.25j, 12j, -7.125 + 1234.5j]


@pytest.mark.parametrize(
    "text",
    [
        "# x y\n1234.5  2\n3   4\n",
        "# y_m,x_m\n2,1234.5\n# 9,9\n4,3\n",
        "X (m);Z (m)\n1.234,5 m;2 m\n3 m;4 m\n",
        'east,north\n"1,234.5",2\n3,4\n',
        "１２３４．５,2\n3,4\n",
    ],
    ids=range(5),
)
def test_waypoints_as_programs_and_people_write_them(tmp_path, text):
    assert read_points(write(tmp_path / "track.csv", text)).tolist() == [1234.5 + 2j, 3 + 4j]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("x,y\n179,31,98,67\n172,3,117\n", "decimal commas"),
        ("x,height\n1,2\n3,4\n", "no column named y"),
        ("#DIV/0!,2\n3,4\n", "Line 1.*not a number"),
        ("about 1,2\n3,4\n", "Line 1.*'about 1'"),
        ("1,2\n3,\n", "Line 2.*its y"),
    ],
    ids=range(5),
)
def test_doubtful_waypoints_are_refused_with_the_cause(tmp_path, text, words):
    with pytest.raises(InputError, match=words):
        read_points(write(tmp_path / "track.csv", text))


@pytest.mark.parametrize("form", ALL_FORMS)
def test_gtsrb_s_lists(tmp_path, form):
    (tmp_path / "Train").mkdir()
    names = [f"Train/{label:05}_{track:05}_00000.png" for label in (1, 14) for track in (0, 1)]
    for name in names:
        Image.new("RGB", (8, 8), (int(name[6:11]), 0, 0)).save(tmp_path / name)
    rows = [["Width", "ClassId", "Path"], *(["8", str(int(name[6:11])), name] for name in names)]
    for name in ("TRAIN.CSV", "test.csv") if form == "capitals" else ("Train.csv", "Test.csv"):
        write(tmp_path / name, ALL_FORMS[form](rows))
    sets = read_gtsrb(tmp_path)
    assert sets.test.labels.tolist() == sets.test.pictures[:, 0, 0, 0].tolist() == [1, 1, 14, 14]
    assert sets.training.labels.tolist() == sets.validation.labels.tolist() == [1, 14]


@pytest.mark.parametrize(("form", "header"), [(form, True) for form in WITH_A_HEADER] + [(f, False) for f in FORMS])
def test_gtsdb_s_list(tmp_path, form, header):
    Image.new("RGB", (8, 8)).save(tmp_path / "00000.ppm")
    rows = [["Filename", "leftCol", "topRow", "rightCol", "bottomRow", "ClassID"]]
    rows += [["00000.ppm", "1", "2", "10", "11", "5"], ["00000.ppm", "20", "2", "30", "11", "42"]]
    write(tmp_path / "gt.txt", ALL_FORMS[form](rows[0 if header else 1 :]))
    (scene,) = read_gtsdb(tmp_path, "train")
    assert (scene.boxes.tolist(), scene.labels.tolist()) == ([[1, 2, 11, 12], [20, 2, 31, 12]], [5, 42])
