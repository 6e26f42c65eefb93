import os
import re
import shutil
import socket
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
import requests
from playwright.sync_api import expect, sync_playwright

from drive.dashboard import app as site
from drive.observers.live_view import LiveView
from drive.overlays.perception import Perception
from drive.settings import OverlaySettings
from sim.options import open_world
from sim.simulation import Simulation
from sim.unity.remote_drive import drive_laps

expect.set_options(timeout=30_000)


@pytest.fixture
def page():
    browser = os.environ.get("LAPWISE_CHROMIUM") or shutil.which("chromium")
    if not browser:
        pytest.skip("there is no chromium on PATH, and LAPWISE_CHROMIUM is not set")
    with sync_playwright() as playwright:
        opened = playwright.chromium.launch(executable_path=browser).new_page()
        errors = []
        opened.on("pageerror", errors.append)
        yield opened
        assert errors == []


def test_every_control_during_a_lap(page, serve, tmp_path, played, eventually):
    process = serve("--speed", "20")
    page.goto(process.address)
    expect(page.locator("#help")).to_contain_text("AUTONOMOUS MODE")
    simulation, stop = Simulation(open_world("lake")), threading.Event()
    with ThreadPoolExecutor(1) as pool:
        try:
            pool.submit(drive_laps, simulation, "127.0.0.1", process.port, True, stop)
            expect(page.locator("#state")).to_have_text("driving")
            expect(page.locator("#picture")).to_have_js_property("naturalWidth", 960)
            expect(page.locator("#offset-now")).to_have_text("–")
            page.click("#lanes")
            expect(page.locator("#offset-now")).to_have_text(re.compile(r"[-+]0\.\d\d m"))
            for key, switch in (("s", "#signs"), ("a", "#attention")):
                page.keyboard.press(key)
                expect(page.locator(switch)).to_be_checked()

            page.click("#recording")
            expect(page.locator("#video")).to_contain_text("Recording to")
            page.locator("#speed").fill("11")
            eventually(lambda: abs(simulation.car.speed_mph - 11) < 0.5 and simulation.time_s > 4)
            page.keyboard.press("+")
            expect(page.locator("#speed-shown")).to_have_text("12 mph")
            page.click("#stopped")
            eventually(lambda: abs(simulation.car.speed_mph) < 0.4)
            expect(page.locator("#stopped")).to_contain_text("Drive on")
            page.keyboard.press("x")
            eventually(lambda: simulation.car.speed_mph > 5)
            page.keyboard.press("r")
            expect(page.locator("#video")).to_contain_text("Saved as")
        finally:
            stop.set()
    page.locator("#speed").fill("25")

    def watchably(_metres):
        page.wait_for_timeout(15)

    assert drive_laps(simulation, "127.0.0.1", process.port, advance=watchably).departures == 0
    assert simulation.progress_m >= simulation.goal_m
    expect(page.locator("#signs-read li").first).to_be_visible()
    assert played(next(tmp_path.glob("lapwise_*.mp4")))[0][1].shape == (480, 960, 3)
    expect(page.locator("#notices")).to_be_empty()

    page.set_viewport_size({"width": 360, "height": 740})
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    process.kill()
    expect(page.locator("#state")).to_have_text("offline")
    serve("--port", process.port)
    expect(page.locator("#state")).to_have_text("waiting")


@pytest.fixture
def view(server):
    def no_model():
        raise RuntimeError("<b>it broke</b>")

    view = LiveView(server, lambda: Perception(no_model, OverlaySettings()), frozenset({"attention", "lanes"}))
    server.site = site.dashboard(server, view, "<img src=x>.h5")
    return view


def test_a_crashed_overlay_is_reported_as_text_and_the_rest_goes_on(page, server, view, dial):
    page.goto(server.address)
    expect(page.locator("#model")).to_have_text("<img src=x>.h5")
    dial(server.port)
    expect(page.locator("#notices")).to_contain_text("attention overlay has stopped (<b>it broke</b>)")
    expect(page.locator("#picture")).to_be_visible()
    assert view.layers == {"lanes"}


def test_a_stuck_tab_is_dropped_while_the_car_drives_on(monkeypatch, server, view, dial, lap, eventually):
    monkeypatch.setattr(site, "STUCK_AFTER_S", 0.3)
    client, jpeg = dial(server.port), min(lap.glob("IMG/center*")).read_bytes()

    def reported():
        client.send_frame(jpeg, 0, 0, 9)
        client.receive()
        return any("stopped reading" in notice for notice in server.notices)

    with socket.create_connection(("127.0.0.1", server.port)) as tab:
        tab.sendall(b"GET /events HTTP/1.1\r\nHost: localhost\r\n\r\n")
        eventually(reported)
    assert view.viewers == 0


@pytest.mark.parametrize(
    ("request_", "status"),
    [
        ({"json": {"speed": 12}}, 204),
        ({"json": {"speed": 12}, "headers": {"Origin": "http://other.example"}}, 403),
        ({"json": {"speed": 12}, "headers": {"Host": "other.example"}}, 403),
        ({"data": '{"speed": 12}'}, 415),
        ({"json": {"speed": 120}}, 400),
        ({"json": {"recording": "../elsewhere.mp4"}}, 400),
        ({"json": [1]}, 400),
    ],
)
def test_only_the_user_controls_it(server, view, request_, status):
    assert requests.post(f"{server.address}control", timeout=10, **request_).status_code == status
    assert server.controls.set_speed_mph == (12 if status == 204 else 9)
    assert not view.recorder.recording


def test_the_page_works_with_a_token(page, server, view):
    server.access.__init__(private=True)
    assert page.goto(f"http://127.0.0.1:{server.port}/").status == 403
    page.goto(server.address)
    expect(page.locator("#state")).to_have_text("waiting")
    page.click("#stopped")
    expect(page.locator("#stopped")).to_contain_text("Drive on")
