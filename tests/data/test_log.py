import csv
import io
import json
import re
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from data.__main__ import main
from data.images import encode_jpeg
from data.log.parse import AMBIGUOUS, parse_log
from data.log.read import read_recording, read_recordings
from data.log.summary import summarise
from data.unity_text import time_in_name
from lapwise.common.errors import InputError

FORMS = Path(__file__).parents[1] / "fixtures/log-forms"
EXPECTED = json.loads((FORMS / "expected.json").read_text(encoding="utf-8"))
REFUSED = {"header-only.csv": "no rows", "two-columns.csv": "throttle, brake and speed"}
LEFT_OUT = {
    "decimal-comma-no-spaces.csv": (4, "ambiguous"),
    "speed-lost-decimal-point.csv": (2, "speed"),
    "steering-out-of-range.csv": (3, "steering"),
}
JPEG = encode_jpeg(np.random.default_rng(0).integers(0, 40, (160, 320, 3), np.uint8))
CAMERAS = ("center", "left", "right")
NUMBERS = [
    [0, 0, 0, 7.883469e-05],
    [-0.08571429, 0.6484296, 0, 12.1822],
    [0.25, 1, 0, 30.19034],
    [-1, 0, 0.5, 21.47315],
]
PLAIN = (FORMS / "windows-no-spaces.csv").read_text(encoding="utf-8")
seeded = settings(derandomize=True, deadline=None, max_examples=300, database=None)


def put_images(folder, names):
    folder.mkdir(parents=True, exist_ok=True)
    for name in names:
        (folder / name).write_bytes(JPEG)


def write_log(folder, text):
    (folder / "driving_log.csv").write_bytes(text.encode())
    return folder


def numbers(recording):
    return np.column_stack((recording.steering, recording.throttle, recording.brake, recording.speed_mph)).tolist()


def record(folder, times_ms, steering=0.1):
    stamps = [f"2020_01_02_10_20_{ms // 1000:02}_{ms % 1000:03}" for ms in times_ms]
    put_images(folder / "IMG", [f"center_{stamp}.jpg" for stamp in stamps])
    values = np.broadcast_to(steering, len(stamps))
    return write_log(folder, "".join(f"IMG/center_{s}.jpg,,,{v},1,0,20\n" for s, v in zip(stamps, values, strict=True)))


@pytest.fixture
def home(tmp_path):
    put_images(tmp_path / "my lap é/IMG", EXPECTED["images"])
    return write_log(tmp_path / "my lap é", PLAIN)


@pytest.mark.parametrize("form", EXPECTED["files"])
def test_every_form_gives_its_rows(home, form):
    (home / "driving_log.csv").write_bytes((FORMS / form).read_bytes())
    if form in REFUSED:
        with pytest.raises(InputError, match=REFUSED[form]):
            read_recording(home)
        return
    recording = read_recording(home)
    rows = [row for row in EXPECTED["files"][form]["rows"] if not row.keys() & {"undetermined", "left_out"}]
    assert numbers(recording) == [[row[key] for key in ("steering", "throttle", "brake", "speed")] for row in rows]
    assert recording.images == [tuple(row[c] and str(home / "IMG" / row[c]) for c in CAMERAS) for row in rows]
    line, cause = LEFT_OUT.get(form, (None, ""))
    assert [problem.line for problem in recording.problems if cause in problem.reason] == [line] * bool(line)


def rewritten(cell=str, order=range(7), header="", **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows([cell(row.split(",")[i]) for i in order] for row in PLAIN.splitlines())
    return header + text.getvalue()


def with_comma(cell):
    return cell if "jpg" in cell else cell.replace(".", ",")


RESAVED = {
    "BOM": "\ufeff" + PLAIN,
    "semicolons": rewritten(with_comma, delimiter=";", header="sep=;\n"),
    "quoted decimal commas": rewritten(with_comma),
    "all quoted": rewritten(quoting=csv.QUOTE_ALL),
    "one quoted cell": "".join(f'"{line}"\n' for line in PLAIN.splitlines()),
    "title and empty rows": "Steering, lap 1,,\n\ncenter,left,right,steering,throttle,brake,speed\n,,,,,,\n" + PLAIN,
    "upper case": PLAIN.upper(),
    "comma in a folder": PLAIN.replace("driver", "Doe, Jo"),
    "columns moved": rewritten(order=(6, 3, 4, 5, 0, 1, 2), header="Speed,Steering,Throttle,Brake,Center,Left,Right\n"),
    "minus last": rewritten(lambda cell: re.sub(r"^-(.*)", r"\1-", cell)),
    "true minus": rewritten(lambda cell: re.sub(r"^-", "−", cell)),
}


@pytest.mark.parametrize("form", RESAVED)
def test_a_resaved_log_reads_the_same(home, form):
    recording = read_recording(write_log(home, RESAVED[form]))
    assert (numbers(recording), recording.problems, recording.stretches) == (NUMBERS, [], [range(4)])


@pytest.mark.parametrize("lost", [8, 10, 14, 30, 200])
def test_a_cut_last_line_is_reported(home, lost):
    recording = read_recording(write_log(home, PLAIN[:-lost]))
    assert (numbers(recording), list(map(str, recording.problems))) == (NUMBERS[:3], ["line 4: the line is cut short"])


@pytest.mark.parametrize("place", ["data/IMG", "img", ".", "../IMG", "a/b/frames"])
def test_images_are_found_near_the_log_in_any_case(tmp_path, place):
    (tmp_path / "lap").mkdir()
    put_images(tmp_path / "lap" / place, [name.upper() for name in EXPECTED["images"]])
    recording = read_recording(write_log(tmp_path / "lap", PLAIN))
    assert len(recording) == 4
    assert recording.frame(3, 2).shape == (160, 320, 3)


@pytest.mark.parametrize(
    "content", [None, b"", b"text", JPEG[:2000], encode_jpeg(np.zeros((80, 320, 3), np.uint8))], ids=range(5)
)
def test_a_bad_centre_image_costs_the_row_and_a_bad_side_image_only_itself(home, content, capsys):
    for name in (EXPECTED["images"][3], EXPECTED["images"][7]):
        (home / "IMG" / name).unlink() if content is None else (home / "IMG" / name).write_bytes(content)
    (recording,) = read_recordings([home, home / "driving_log.csv"])
    assert recording.lines == [1, 3, 4]
    assert [image is None for image in recording.images[1]] == [False, True, False]
    assert re.search(r"left out 1 row \(line 2\).*\n.*side image.*line 3", capsys.readouterr().err)


def test_a_log_that_is_mostly_bad_names_the_cause(tmp_path):
    with pytest.raises(InputError, match="press R"):
        read_recording(tmp_path)
    with pytest.raises(InputError, match=f"not found.*Looked in {re.escape(str(tmp_path))}"):
        read_recording(write_log(tmp_path, PLAIN))
    with pytest.raises(InputError, match="degrees"):
        read_recording(record(tmp_path, range(0, 3000, 100), [0] * 20 + [0.5] * 2 + [7.5] * 8))


def test_gaps_split_stretches_and_shuffled_rows_are_put_in_order(tmp_path):
    times = [*range(0, 1000, 100), *range(5000, 6000, 100)]
    for order in (times, np.random.default_rng(0).permutation(times)):
        recording = read_recording(record(tmp_path, order))
        assert recording.stretches == [range(10), range(10, 20)]
        assert summarise([recording]).km == pytest.approx(1.8 * 20 * 0.44704 / 1000, rel=1e-4)


def test_names_without_times_stand_alone_and_are_never_taken_from_another_folder(tmp_path):
    put_images(tmp_path / "plain", ["1.jpg", "2.jpg", "3.jpg"])
    put_images(tmp_path / "flipped", ["1.jpg"])
    names = ["plain/1", "flipped/1", "flipped/2", "plain/3"]
    recording = read_recording(write_log(tmp_path, "".join(f"/gone/{name}.jpg,,,0.1,1,0,9.5\n" for name in names)))
    assert [Path(images[0]).parent.name for images in recording.images] == ["plain", "flipped", "plain"]
    assert recording.stretches == [range(1), range(1, 2), range(2, 3)]


def test_a_driven_folder_gives_the_commands(tmp_path):
    names = [f"2024_05_06_07_08_09_{ms:03}.jpg" for ms in range(5)]
    put_images(tmp_path, names)
    (tmp_path / "run_2024_05_06_07_08_09_000.csv").write_text(
        "image,connection,steering_angle,throttle,speed,steering_command,throttle_command,reply_ms,problem,other,cte\n"
        f"{names[0]},1,-12.5,0.2,9.1,0.25,0.5,1.2,,,3\n{names[1]},1,6.25,0.5,9.2,-0.5,-0.01,1.2,,,3\n"
        f',1,,,,0,0,1.2,"no image, or steering",speed,\n{names[3]},2,0,0,0,0.1,1,1.2,,,3\n{names[4]},2,0,0,0,0.1,1'
    )
    recording = read_recording(tmp_path)
    assert numbers(recording) == [[0.25, 0.5, 0, 9.1], [-0.5, 0, 0.01, 9.2], [0.1, 1, 0, 0]]
    assert (recording.stretches, [each.line for each in recording.problems]) == ([range(2), range(2, 3)], [4, 6])
    assert time_in_name(names[1]) == 1714979289.001


DRIVEN = "image,connection,speed,steering_command,throttle_command,problem\n1.jpg,1,9,0.25,0.5,\n"


@pytest.mark.parametrize("place", ["run1", "runs/first", "data"])
def test_a_run_made_by_drive_is_used_only_when_named(tmp_path, capsys, place):
    (tmp_path / "data").mkdir()
    record(tmp_path / "data", [0, 100])
    put_images(tmp_path / place, ["1.jpg"])
    run = tmp_path / place / "run_2024_05_06_07_08_09_000.csv"
    run.write_text(DRIVEN)
    assert [each.source for each in read_recordings([tmp_path])] == [tmp_path / "data/driving_log.csv"]
    assert f"Left out {tmp_path / place}" in capsys.readouterr().err
    assert read_recording(run).steering.tolist() == [0.25]
    (tmp_path / "data/driving_log.csv").unlink()
    with pytest.raises(InputError, match="recorded by `drive`, name it"):
        read_recordings([tmp_path])
    assert read_recording(tmp_path / place).steering.tolist() == [0.25]


@pytest.mark.parametrize("place", ["data", "a/b/c", "a/b/c/d/e"])
def test_a_log_further_down_is_found_or_named(tmp_path, place):
    log = record(tmp_path / place, [0, 100]) / "driving_log.csv"
    (tmp_path / "history.csv").write_text("epoch,loss\n1,0.5\n")
    assert read_recording(tmp_path).source == log
    with pytest.raises(InputError, match=f"There is one at {re.escape(str(log))}"):
        read_recording(tmp_path / "driving_log.csv")


@pytest.mark.parametrize(
    ("header", "row", "brake"),
    [
        (
            "FrameId,Self Driving Model,Threshold,Lap Number,Loss,Steering Angle,Throttle,Brake,Speed,center,Tot OBEs",
            "0,m.h5,0.03,1,0.01,-0.25,0.5,0.125,20.5,runs/track1/IMG/1.jpg,0",
            0.125,
        ),
        ("frameId,cte,steering_angle,throttle,speed,ang_diff,center", "0,0.3,-0.25,0.5,20.5,0.1,IMG/1.jpg", 0),
        ("target_speed,speed,off center,steer,throttle,brake,file", "9,20.5,0.3,-0.25,0.5,0.125,1.jpg", 0.125),
    ],
    ids=["SelfOracle", "no brake", "similar names"],
)
def test_another_program_s_log_is_read_by_its_header(tmp_path, header, row, brake):
    put_images(tmp_path / "IMG", ["1.jpg"])
    recording = read_recording(write_log(tmp_path, f"{header}\n" + f"{row}\n" * 8))
    assert (numbers(recording), recording.problems) == ([[-0.25, 0.5, brake, 20.5]] * 8, [])


def test_rows_that_the_simulator_appends_ignore_a_header_in_another_order(home):
    header = "speed,brake,throttle,steering,right,left,center\n"
    recording = read_recording(write_log(home, rewritten(order=range(6, -1, -1), header=header) + PLAIN))
    assert numbers(recording) == NUMBERS * 2


def test_the_command_reports_and_exports(home, tmp_path, capsys):
    write_log(home, PLAIN.replace("0.25", "<b>"))
    main([str(home), "--report", str(tmp_path / "r.html"), "--export", str(home / "clean.csv")])
    assert re.search(r"3 good, 1 left out.*line 3: a value is not a number", capsys.readouterr().out, re.DOTALL)
    assert "&lt;b&gt;" in (tmp_path / "r.html").read_text(encoding="utf-8")
    assert (home / "clean.csv").read_text().startswith("center,left,right,steering,throttle,brake,speed\nIMG/center_")
    assert numbers(read_recording(home / "clean.csv")) == NUMBERS[:2] + NUMBERS[3:]
    with pytest.raises(SystemExit):
        main([str(home), "--export", str(home / "driving_log.csv")])


def written(low, high):
    return st.one_of(st.integers(low, high), st.floats(low, high, width=32)).map(lambda value: f"{value + 0:.7G}")


@seeded
@given(
    rows=st.lists(st.tuples(written(-1, 1), written(0, 1), written(0, 1), written(0, 31)), min_size=1, max_size=5),
    separator=st.sampled_from([",", ", ", ";", "\t"]),
    mark=st.sampled_from(".,"),
    folder=st.text("aé ,;\\/:1.", max_size=12),
)
def test_a_row_is_read_exactly_or_called_ambiguous(rows, separator, mark, folder):
    rows = [[text if text != "-0" else "0" for text in row] for row in rows]
    images = [f"/a{folder}a/{camera}.jpg" for camera in CAMERAS]
    text = "".join(separator.join(images + [cell.replace(".", mark) for cell in row]) + "\n" for row in rows)
    parsed, problems = parse_log(text)
    assert len(parsed) + len(problems) == len(rows)
    assert all(row.numbers == tuple(map(float, rows[row.line - 1])) for row in parsed)
    assert all(problem.reason == AMBIGUOUS and separator == mark for problem in problems)


@seeded
@given(
    st.lists(
        st.one_of(st.text(max_size=4), st.sampled_from([*',;"\n\t', "a.jpg", "0", "1e9", "nan", "steering", PLAIN]))
    )
)
def test_any_text_gives_only_possible_rows(pieces):
    rows, _ = parse_log("".join(pieces).replace("\r", "\n"))
    assert all(abs(row.numbers[0]) <= 1 and 0 <= row.numbers[3] <= 100 for row in rows)


def test_the_sample_lap(shared):
    recording = read_recording(shared / "data/lake-lap")
    assert (len(recording), recording.problems) == (870, [])
    assert summarise([recording]).km == pytest.approx(1.17, abs=0.06)
