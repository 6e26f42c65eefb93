import re
import shutil

import numpy as np
import pytest

import lapwise
from data.log import read_recording
from lapwise.common.report.charts import Chart, Series, lay_out_chart
from lapwise.common.report.page import Report
from sim.evidence import evidence_of
from train.common.loop import Curves
from train.describe import Description
from train.lanes.evaluate import Score, ScoredPair
from train.lanes.report import write_report

SMALLEST_TEXT_PX = """() => Math.min(...[...document.querySelectorAll(".lapwise *")]
    .filter((element) => element.innerText?.trim()).map((element) => parseFloat(getComputedStyle(element).fontSize)))"""
RIGHTMOST_PX = """() => Math.max(...[...document.querySelectorAll(".lapwise *")]
    .map((element) => element.getBoundingClientRect().right))"""


def swerving(frame):
    return 0.5 + frame.mean() / 5000


@pytest.fixture(scope="module")
def replayed(lap, tmp_path_factory):
    """A report on two logs, for a model with many misses and one that cannot be scored."""
    page, lines = tmp_path_factory.mktemp("report") / "replay.html", (lap / "driving_log.csv").read_text().splitlines()
    logs = [lap / f"{'a-long-name-' * 9}{number}.csv" for number in (1, 2)]
    for log, part in zip(logs, (lines[:350], lines[350:]), strict=True):
        log.write_text("\n".join(part))
    results = lapwise.score([swerving, "<b>missing.h5"], log=logs, pitch=1.5, delay=30, report=page)
    return page, results, logs


def test_every_miss_is_numbered_on_its_log_s_map_and_can_be_reached(replayed, page):
    path, (model, *_), logs = replayed
    page.goto(path.as_uri())
    assert page.locator(".map a.severe").count() == model.off_road > 20
    assert page.locator(".map a").count() == page.locator("details").count() >= model.departures
    last = page.locator(".map a").last
    last.click()
    opened = page.locator(f"details[open]:has({last.get_attribute('href')})")
    assert re.fullmatch(
        rf"{last.text_content()}\. Left the .* of {re.escape(str(logs[1]))}", opened.inner_text().split("\n")[0]
    )
    text = page.inner_text(".lapwise")
    assert all(words in text for words in ("<b>missing.h5", "Not scored", "30 ms", "1.5 degrees"))
    assert [page.locator(f"table:has(td:text-is('{log}'))").count() for log in logs] == [2, 2]


@pytest.mark.parametrize("width", [390, 1280])
def test_a_report_is_legible_at_any_width_and_follows_dark_mode(replayed, page, width):
    page.set_viewport_size({"width": width, "height": 800})
    page.goto(replayed[0].as_uri())
    assert page.evaluate(RIGHTMOST_PX) <= page.evaluate("document.documentElement.scrollWidth") <= width
    assert page.evaluate(SMALLEST_TEXT_PX) >= 12
    assert page.locator(".conclusion").bounding_box()["y"] < 250
    page.emulate_media(color_scheme="dark")
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(17, 22, 29)"
    assert not re.search(r'(src|href)="(?!data:|#)', page.content())


def test_a_lead_up_never_spans_a_put_back():
    class Drive:
        distance_m = points = offset_m = steering = np.arange(40.0)
        logged_steering, judged, put_back, departures = None, np.ones(40, bool), (20, 26), (18, 25, 35)
        place = str

        def view(self, index):
            shown.append(index)
            return np.zeros((8, 8, 3), np.uint8)

    shown = []
    assert [miss.left_road for miss in evidence_of([Drive()], "").misses] == [True, True, False]
    assert shown == [2, 10, 20, 21, 26, 27, 35]


def test_a_long_chart_is_whole_and_keeps_its_peaks():
    metres, steering = np.linspace(0, 2700, 50_000), np.zeros(50_000)
    steering[-7] = -1
    layout = lay_out_chart(Chart("", "", "", [Series("", metres, steering)]))
    assert (layout.x_ticks[-1], layout.y_ticks[-1]) == ((74.1, "2,000"), (0.0, "0"))
    assert re.search(r"L99\.\d\d 100\.0", layout.paths[0])
    assert len(layout.paths[0]) < 25_000


@pytest.mark.parametrize("values", [[0.0], [np.nan, np.inf], [5, 5], [1e-9, 1e9], [0.001, 0.01]])
@pytest.mark.parametrize("log", [False, True])
def test_any_values_can_be_charted(values, log):
    (report := Report("")).chart(Chart("", "", "", [Series("", range(len(values)), values, "dots")], log=log))
    assert not re.search("nan|inf", report.html().partition("<svg")[2])


def test_left_out_lines_are_grouped_by_cause_on_one_scale(lap, tmp_path):
    lines = (lap / "driving_log.csv").read_text().splitlines()
    missing = [re.sub(r"\.jpg", "0.jpg", line) for line in lines[:400]]
    shutil.copytree(lap / "IMG", tmp_path / "IMG")
    (tmp_path / "log.csv").write_text("\n".join([*missing, *lines, lines[0].rsplit(",", 1)[0] + ",fast", ""]))
    recording = read_recording(tmp_path / "log.csv")
    html = Description([recording]).report().html()
    assert html.count('data-label="Cause"') == len({problem.reason for problem in recording.problems}) == 2
    assert ">1 to 400<" in html
    assert "line of the log" in html


def test_the_lane_report_s_best_frame_has_a_road(tmp_path):
    empty, road = np.zeros((8, 8, 4), np.uint8), np.full((8, 8, 4), 255, np.uint8)
    pairs = [ScoredPair("sky", empty, empty[..., 0] > 0, 1.0), ScoredPair("road", road, road[..., 0] > 0, 0.9)]
    curves = Curves(views=[1, 2], training={"loss": [0.2, 0.1]}, validation={})
    html = write_report(tmp_path / "lanes.html", [Score("pairs", 9, 2, 0.95, 0.5, pairs)], curves).read_text("utf-8")
    assert re.findall(r"<figcaption>(\w+): IoU", html.partition("Best frames")[2]) == ["road"]
