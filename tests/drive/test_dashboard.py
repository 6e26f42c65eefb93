import re
import socket
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
import requests
from playwright.sync_api import expect

from drive.dashboard import app as site
from drive.dashboard.status import Status
from drive.observers.live_view import LiveView
from drive.overlays.perception import Perception
from drive.settings import OverlaySettings
from lapwise.common.errors import InputError
from sim.options import open_world
from sim.settings import RemoteSettings
from sim.simulation import Simulation
from sim.unity.remote_drive import drive_from_server, drive_laps

expect.set_options(timeout=30_000)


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
            expect(page.locator("#state")).to_have_text("stopped")
            page.keyboard.press("x")
            eventually(lambda: simulation.car.speed_mph > 5)
            page.keyboard.press("r")
            expect(page.locator("#video")).to_contain_text("Saved as")
        finally:
            stop.set()
    page.locator("#speed").fill("25")
    signs_read = []

    def watchably(_metres):
        page.wait_for_timeout(10)
        signs_read.append(page.locator("#signs-read li").count())

    assert drive_laps(simulation, "127.0.0.1", process.port, advance=watchably).departures == 0
    assert simulation.progress_m >= simulation.goal_m
    assert any(signs_read)
    video = next(tmp_path.glob("lapwise_*.mp4"))
    assert played(video)[0][1].shape == (480, 960, 3)
    expect(page.locator("#video")).to_have_text(f"Saved as {video}")
    with page.expect_download() as download:
        page.click("#download")
    assert download.value.path().read_bytes() == video.read_bytes()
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
    server.site = site.dashboard(Status(server, view, "<img src=x>.h5"))
    return view


def test_a_crashed_overlay_is_reported_as_text_and_the_rest_goes_on(page, server, view, dial):
    page.goto(server.address)
    expect(page.locator("#model")).to_have_text("<img src=x>.h5")
    dial(server.port)
    expect(page.locator("#notices")).to_contain_text("attention overlay has stopped (<b>it broke</b>)")
    expect(page.locator("#picture")).to_be_visible()
    assert view.layers == {"lanes"}


def test_a_tab_that_reads_nothing_does_not_hold_up_the_car(server, view, dial, lap, eventually):
    client, jpeg = dial(server.port), min(lap.glob("IMG/center*")).read_bytes()

    def has_drawn_many():
        client.send_frame(jpeg, 0, 0, 9)
        assert client.receive() is not None
        return view.picture.number > 10

    with socket.create_connection(("127.0.0.1", server.port)) as tab:
        tab.sendall(b"GET /now?shown=0 HTTP/1.1\r\nHost: localhost\r\n\r\n" * 200)
        eventually(has_drawn_many)
    eventually(lambda: not view.is_watched)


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


def test_the_page_needs_its_token_and_says_when_that_has_changed(page, server, view):
    server.access.__init__(private=True)
    assert page.goto(f"http://127.0.0.1:{server.port}/").status == 403
    expect(page.locator("body")).to_contain_text("open the whole address that it printed")
    page.goto(server.address)
    expect(page.locator("#state")).to_have_text("waiting")
    page.click("#stopped")
    expect(page.locator("#stopped")).to_contain_text("Drive on")
    server.access.__init__(private=True)  # as a restart does
    expect(page.locator("#help")).to_contain_text("Open the new address")


def test_a_server_that_listens_everywhere_gives_an_address_for_a_phone(server, monkeypatch):
    assert server.address_for_others is None
    monkeypatch.setattr(server, "host", "0.0.0.0")
    monkeypatch.setattr("drive.server.server.own_network_address", lambda family: "192.168.1.7")
    assert server.address_for_others == f"http://192.168.1.7:{server.port}/"


def test_a_recording_of_nothing_is_not_called_saved(page, server, view, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    page.goto(server.address)
    page.click("#recording")
    expect(page.locator("#video")).to_have_text("Waiting for frames to record.")
    page.click("#recording")
    expect(page.locator("#video")).to_have_text("No frames came, so nothing was saved.")
    expect(page.locator("#download")).to_be_hidden()
    assert (list(tmp_path.iterdir()), requests.get(f"{server.address}video", timeout=10).status_code) == ([], 404)


def test_a_failed_recording_is_told_beside_its_button_on_a_phone(page, server, view, monkeypatch):
    def refuse(_path):
        raise InputError("the disk is full")

    monkeypatch.setattr("drive.observers.video_recorder.prepare_output", refuse)
    page.set_viewport_size({"width": 390, "height": 740})
    page.goto(server.address)
    page.click("#recording")
    expect(page.locator("#video")).to_contain_text("cannot start: the disk is full")
    expect(page.locator("#video")).to_be_in_viewport()
    assert min(control.bounding_box()["height"] for control in page.locator("button, input").all()) >= 44
    assert page.evaluate("document.documentElement.scrollWidth") <= 390


def test_eight_tabs_agree_and_each_can_stop_the_car(page, server, view, eventually):
    tabs = [page, *(page.context.new_page() for _ in range(7))]
    for tab in tabs:
        tab.goto(server.address)
        expect(tab.locator("#speed-shown")).to_have_text("9 mph")
    slider = page.locator("#speed").bounding_box()
    knob_x, y = slider["x"] + 8 + (slider["width"] - 16) * 9 / 30, slider["y"] + slider["height"] / 2
    page.mouse.move(knob_x, y)
    page.mouse.down()
    page.mouse.move(knob_x + 100, y)
    page.mouse.move(knob_x, y)
    page.mouse.up()
    tabs[-1].locator("#speed").fill("4")
    expect(page.locator("#speed-shown")).to_have_text("4 mph")
    page.keyboard.press("-")
    eventually(lambda: server.controls.set_speed_mph == 3)
    tabs[-1].click("#stopped")
    for tab in tabs:
        expect(tab.locator("#stopped")).to_contain_text("Drive on")


def test_a_silent_link_is_offline_and_a_lost_stop_is_shown(page, server, view, dial, grey):
    page.goto(server.address)
    client = dial(server.port)
    while page.locator("#speed-now").text_content() != "7.0 mph":
        client.send_frame(grey(100), 0, 0, 7)
        client.receive()
    page.route("**/*", lambda route: None)  # nothing is answered, and nothing is refused
    expect(page.locator("#state")).to_have_text("offline", timeout=6000)
    expect(page.locator("#speed-now")).to_have_text("–")
    expect(page.locator("#model")).not_to_contain_text("frames/s")
    expect(page.locator("#lanes")).to_be_disabled()
    expect(page.locator("#picture")).to_have_css("opacity", "0.35")
    page.click("#stopped")
    expect(page.locator("#undelivered")).to_contain_text("The car may still be moving")
    expect(page.locator("#stopped")).to_contain_text("Stop the car")
    page.unroute_all(behavior="ignoreErrors")
    client.close()
    expect(page.locator("#state")).to_have_text("waiting")
    expect(page.locator("#speed-now")).to_have_text("–")


def test_a_built_in_lap_waits_while_stopped_and_ends_with_its_result(page, serve, eventually):
    process = serve("--sim", "--speed", "20")
    control = f"{process.address}control"
    eventually(lambda: requests.post(control, json={"stopped": True}, timeout=10).ok)
    page.goto(process.address)
    expect(page.locator("#state")).to_have_text("stopped")
    page.click("#stopped")
    assert process.wait(120) == 0
    page.wait_for_timeout(1000)
    expect(page.locator("#state")).to_have_text("finished")
    expect(page.locator("#help")).to_contain_text("Finished: 1.14 km, 0 departures")


def test_a_real_time_simulator_waits_for_a_stopped_car(server, monkeypatch):
    monkeypatch.setattr("sim.simulation.STALL_S", 0.2)
    server.controls.stopped = True
    threading.Timer(2.5, setattr, (server.controls, "stopped", False)).start()
    simulation = drive_from_server(RemoteSettings(port=server.port, real_time=True, laps=0.01, track="lake"))
    assert (simulation.stalled, simulation.progress_m >= simulation.goal_m) == (False, True)
