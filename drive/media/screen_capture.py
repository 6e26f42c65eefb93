"""A live region of the screen as footage, and a page on which to watch what is drawn on it."""

import itertools
import logging
import threading
import time
import webbrowser
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import cv2
import mss
import numpy as np
from flask import Flask, Response
from werkzeug.serving import make_server

from data.images import Picture, encode_jpeg
from drive.media.sources import Footage, Shot
from drive.server.access import Guard
from lapwise.common.errors import InputError
from lapwise.common.messages import say
from sim.unity.protocol import DEFAULT_HOST

FRAME_S = 1 / 30
PAGE = """<!doctype html><title>Lapwise</title><body style="margin: 0; background: #0c1117">
<img src="live{query}" alt="The screen, with overlays" style="width: 100vw; height: 99vh; object-fit: contain">"""


def screen_footage(region: tuple[int, ...]) -> Footage:
    """`region` is left, top, width and height; empty for the whole first monitor."""
    try:
        screen = mss.MSS()
        area = dict(zip(("left", "top", "width", "height"), region, strict=True)) if region else screen.monitors[1]
        screen.grab(area)
    except mss.ScreenShotError as error:
        raise InputError(
            f"The screen cannot be captured ({error}). The region must lie on it, and Linux needs X11."
        ) from error

    def shots() -> Iterator[Shot]:
        with screen:
            for index in itertools.count():
                time_s = time.monotonic()
                picture = cv2.cvtColor(np.asarray(screen.grab(area)), cv2.COLOR_BGRA2RGB)
                yield Shot(index, np.asarray(picture, np.uint8), time_s, index > 0)
                time.sleep(max(0.0, time_s + FRAME_S - time.monotonic()))

    return Footage(shots(), None, is_video=True)


@contextmanager
def live_page() -> Iterator[Callable[[Picture], None]]:
    """Open a page in the browser, and yield a function that shows a picture on it."""
    app, newest = Flask(__name__), b""
    guard = Guard(private=True)  # the screen is not for this machine's other users

    @app.get("/")
    def page() -> str:
        return PAGE.format(query=guard.query)

    @app.get("/live")
    def live() -> Response:
        def parts() -> Iterator[bytes]:
            while True:
                if newest:
                    yield b"--frame\r\nContent-Type: image/jpeg\r\n\r\n" + newest + b"\r\n"
                time.sleep(FRAME_S)

        return Response(parts(), mimetype="multipart/x-mixed-replace; boundary=frame")

    def show(picture: Picture) -> None:
        nonlocal newest
        newest = encode_jpeg(picture)

    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    server = make_server(DEFAULT_HOST, 0, guard(app), threaded=True)
    address = f"http://{DEFAULT_HOST}:{server.server_port}/{guard.query}"
    say(f"Watch at {address}, outside the captured region. Ctrl-C stops.")
    for job in (server.serve_forever, lambda: webbrowser.open(address)):
        threading.Thread(target=job, daemon=True).start()
    try:
        yield show
    finally:
        server.shutdown()
